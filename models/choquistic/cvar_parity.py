"""Minimise the loss on the worst-fitted rows, while two groups get nearly the same mean utility.

`groups` marks the rows of one group. Without it, the groups are the upper and lower halves of the last criterion.
"""

import numpy as np

import choquet_opt as co


def build(X, y, *, groups=None, level=0.3, max_gap=0.1, **parameters):
    last = np.asarray(X)[:, -1]
    member = last > np.median(last) if groups is None else np.asarray(groups, dtype=bool)
    model = co.choquistic(X, y, **parameters)
    utility = model["mu"].choquet(X)
    gap = utility[member].mean() - utility[~member].mean()
    return model.replace(loss=len(X) * co.cvar(model["loss"], level)).add(parity=co.between(-max_gap, gap, max_gap))


if __name__ == "__main__":
    data = co.datasets.load("esl")
    model = build(data.scaled(oriented=True), data.y, max_gap=0.25)
    result = model.solve()
    print(model, result.summary(), result.binding(), sep="\n\n")
