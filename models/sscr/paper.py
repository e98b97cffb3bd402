"""SSCR with Lee's settings: exponents within ±1, in steps of 0.01, whose magnitudes sum to at most 1."""

import choquet_opt as co

PAPER_EXPONENTS = co.ExponentSet(d_min=-1, d_max=1, S=1, T=100)


def build(X, y, *, C=1.0, exponents=PAPER_EXPONENTS, **parameters):
    return co.sscr(X, y, C=C, exponents=exponents, **parameters)


if __name__ == "__main__":
    data = co.datasets.load("bupa")
    model = build(data.scaled(1, 10), data.y)
    print(model, end="\n\n")
    print(model.solve(verbose=True)["f"])
