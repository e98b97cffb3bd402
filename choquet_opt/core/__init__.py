"""The standard form and the protocols that solvers, pricers and term families follow."""
