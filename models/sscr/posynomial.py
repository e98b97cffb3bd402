"""A posynomial plus a bias: no weight is negative, and a term costs more for each feature that it uses."""

import choquet_opt as co


def build(X, y, *, cost_per_feature=0.25, **parameters):
    model = co.sscr(X, y, **parameters)
    f = model["f"]
    return model.add(positive=f.weights >= 0).replace(penalty=co.norm1(f.weights, 1 + cost_per_feature * f.n_features))


if __name__ == "__main__":
    data = co.datasets.load("breast_cancer")
    result = build(data.scaled(1, 10), data.y).solve()
    print(result.summary(), result["f"], sep="\n\n")
