"""Random edited models, each stated twice: with this package, and in plain cvxpy."""
