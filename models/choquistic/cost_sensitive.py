"""A likelihood in which a missed positive costs `miss_cost` times as much as a false alarm."""

import numpy as np

import choquet_opt as co


def build(X, y, *, miss_cost=5.0, sample_weight=None, **parameters):
    costs = np.where(np.asarray(y) == 1, miss_cost, 1.0)
    model = co.choquistic(X, y, **parameters)
    gamma, mu, beta = model["gamma"], model["mu"], model["beta"]
    weights = costs if sample_weight is None else costs * sample_weight
    return model.replace(loss=co.logistic(gamma * (mu.choquet(X) - beta), y, weights))


if __name__ == "__main__":
    data = co.datasets.load("lev")
    X = data.scaled()
    for miss_cost in (1, 5):
        result = build(X, data.y, miss_cost=miss_cost).solve()
        found = result["mu"].choquet(X)[data.y == 1] > result["beta"]
        print(f"miss_cost={miss_cost}: {found.mean():.0%} of positives found; {result.summary()}")
