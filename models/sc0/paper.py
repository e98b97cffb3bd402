"""SC0 by Lee's procedure: SSCR with C₁ = 100 gives the pool and the big-M, and the MIP then gets 100 seconds."""

import choquet_opt as co


def build(X, y, *, C=0.1, **parameters):
    return co.sc0_procedure(X, y, C1=100, C2=C, **parameters)


if __name__ == "__main__":
    data = co.datasets.load("breast_cancer")
    model = build(data.scaled(1, 10), data.y)
    result = model.solve(time_limit=100)  # the paper's own method is model.solve("highs", time_limit=100)
    print(model, result.summary(), result["f"], sep="\n\n")
