"""Rules on importance: no criterion dominates, the first outranks the last, and the first two complement each other."""

import choquet_opt as co


def build(X, y, *, cap=0.35, synergy=0.1, **parameters):
    model = co.choquistic(X, y, **parameters)
    mu = model["mu"]
    return model.add(
        no_dictator=mu.shapley() <= cap,
        ranking=mu.shapley(0) >= mu.shapley(X.shape[1] - 1),
        synergy=mu.interaction(0, 1) >= synergy,
    )


if __name__ == "__main__":
    data = co.datasets.load("lev")
    result = build(data.scaled(), data.y).solve()
    print(result.summary(), result["mu"].shapley(), result.binding(), sep="\n\n")
