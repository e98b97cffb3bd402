"""A third family of terms: votes of the form "+1 if feature > threshold, else −1", chosen as in LPBoost."""

from dataclasses import dataclass

import numpy as np

import choquet_opt as co


def votes(points, rules):
    """A rule is a row (feature, threshold)."""
    return np.where(points[:, rules[:, 0].astype(int)] > rules[:, 1], 1.0, -1.0)


@dataclass
class Ensemble:
    rules: np.ndarray
    weights: np.ndarray
    bias: float = 0.0

    def __call__(self, X):
        return votes(np.asarray(X, dtype=float), self.rules) @ self.weights + self.bias


class ValuesAt(co.Functional):
    def __init__(self, points):
        self.points, self.size = np.asarray(points, dtype=float), len(points)

    def evaluate(self, ensemble):
        return ensemble(self.points)


class Rules(co.TermFamily):
    """One rule between each two neighbouring values of each feature."""

    default_pricer = "enumerate"

    def __init__(self, X):
        levels = [np.unique(column) for column in np.asarray(X, dtype=float).T]
        self.rules = np.array([(i, cut) for i, level in enumerate(levels) for cut in (level[1:] + level[:-1]) / 2])
        self.count = len(self.rules)

    def listed(self):
        return self.rules

    def columns(self, functional, terms):
        return votes(functional.points, terms)

    def function(self, terms, weights):
        return Ensemble(terms[weights != 0], weights[weights != 0])


class EnsembleVariable(co.FunctionVariable):
    def __init__(self, name, X):
        super().__init__(name)
        self.family, self.bias = Rules(X), co.Variable("bias")

    def __call__(self, X):
        return self.measure(ValuesAt(X), f"{self.name}(X)") + self.bias

    def represent(self, usage):
        return co.Representation(self.family)

    def finish(self, ensemble, point):
        return Ensemble(ensemble.rules, ensemble.weights, point.value(self.bias))


def build(X, y, *, C=0.1, sample_weight=None):
    f = EnsembleVariable("f", X)
    return co.Model(minimize={"penalty": co.norm1(f.weights), "loss": C * co.hinge(f(X), y, sample_weight)})


if __name__ == "__main__":
    X, y = co.datasets.load("heart")
    f = build(X, y).solve(verbose=True)["f"]
    for (feature, threshold), weight in zip(f.rules, f.weights, strict=True):
        print(f"{weight:+.3f} if {X.columns[int(feature)]} > {threshold:g}")
