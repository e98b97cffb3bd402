"""SC0 on at most `features` features, where those at the positions `exclusive` rule each other out."""

import choquet_opt as co

HALVES = co.ExponentSet(T=2)


def build(X, y, *, features=3, exclusive=(), C=0.1, exponents=HALVES, big_m=10.0, **parameters):
    model = co.sc0(X, y, C=C, exponents=exponents, big_m=big_m, **parameters)
    f, used = model["f"], model["used"]
    chosen = co.Binary("chosen", X.shape[1])
    links = {f"needs_{i}": f.uses(i) * used <= chosen[i] for i in range(X.shape[1])}
    model = model.add(**links, budget=chosen.sum() <= features)
    return model.add(exclusive=chosen[list(exclusive)].sum() <= 1) if exclusive else model


if __name__ == "__main__":
    data = co.datasets.load("bupa")
    result = build(data.scaled(1, 10), data.y, exclusive=[2, 3]).solve(time_limit=10)
    print(result.summary(), result["f"], sep="\n\n")
