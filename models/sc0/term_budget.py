"""The least hinge loss with at most `terms` terms."""

import choquet_opt as co


def build(X, y, *, terms=2, C=1.0, **parameters):
    model = co.sc0_procedure(X, y, C2=C, **parameters)
    return model.drop("penalty").add(budget=model["used"].sum() <= terms)


if __name__ == "__main__":
    data = co.datasets.load("bupa")
    result = build(data.scaled(1, 10), data.y).solve(time_limit=10)
    print(result.summary(), result["f"], sep="\n\n")
