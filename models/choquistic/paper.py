"""Choquistic regression as Fallah Tehrani, Cheng and Hüllermeier state it: plain maximum likelihood, no penalty."""

import choquet_opt as co


def build(X, y, *, k=None, alpha=0.0, **parameters):
    return co.choquistic(X, y, k=k, alpha=alpha, **parameters)


if __name__ == "__main__":
    data = co.datasets.load("lev")
    model = build(data.scaled(), data.y)
    result = model.solve()
    print(model, result.summary(), result["mu"].shapley(), sep="\n\n")
