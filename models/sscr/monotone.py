"""A signomial that rises in the features `rising`, at up to `points` of the rows and not between them."""

import numpy as np

import choquet_opt as co


def build(X, y, *, rising, points=100, **parameters):
    model = co.sscr(X, y, **parameters)
    grid = np.asarray(X)[:: max(1, -(-len(X) // points))]
    return model.add(rising=[model["f"].derivative(feature, grid) >= 0 for feature in np.ravel(rising).tolist()])


if __name__ == "__main__":
    data = co.datasets.load("pima")
    result = build(data.scaled(1, 10), data.y, rising=["glucose", "bmi", "age"]).solve()
    print(result.summary(), result.binding(), sep="\n\n")
