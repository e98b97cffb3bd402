"""Minimise the loss on the worst-fitted rows, while two groups get nearly the same mean utility.

`groups` gives each row one of two values. On the command line, pass its column as `--extra groups=COLUMN`.
"""

import numpy as np

import choquet_opt as co


def build(X, y, *, groups, level=0.3, max_gap=0.1, k=2, alpha=0.01):
    if len(names := np.unique(groups)) != 2:
        raise co.DataError(f"groups must take two values, and takes {len(names)}")
    member = np.asarray(groups) == names[0]
    model = co.choquistic(X, y, k=k, alpha=alpha)  # no sample_weight: the CVaR and the means count each row once
    utility = model["mu"].choquet(X)
    gap = utility[member].mean() - utility[~member].mean()
    return model.replace(loss=len(X) * co.cvar(model["loss"], level)).add(parity=co.between(-max_gap, gap, max_gap))


if __name__ == "__main__":
    data = co.datasets.load("esl")
    model = build(
        data.scaled(),
        data.y,
        groups=data.X["assessment_4"] > data.X["assessment_4"].median(),
        max_gap=0.25,
    )
    result = model.solve()
    print(model, result.summary(), result.binding(), sep="\n\n")
