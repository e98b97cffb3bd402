"""SSCR with a pricer of your own: random steps away from the terms in use. It knows nothing of the model's rows."""

import numpy as np

import choquet_opt as co


class RandomSteps:
    name = "random steps"

    def __init__(self, T, tries=2000):
        self.T, self.tries = T, tries

    def price(self, problem, deadline, rng):
        parents = problem.known[rng.integers(len(problem.known), size=self.tries)]
        steps = rng.integers(-self.T // 4, self.T // 4 + 1, parents.shape) * (rng.random(parents.shape) < 0.3)
        moved = parents + steps / self.T
        moved /= np.maximum(1, np.abs(moved).sum(axis=1, keepdims=True))
        terms = problem.family.admit(np.trunc(moved * self.T + 1e-9 * np.sign(moved)) / self.T)
        terms = terms[problem.is_new(terms)]
        return co.Priced(terms[np.argsort(-problem.price(terms))[:10]])


def build(X, y, **parameters):
    return co.sscr(X, y, **parameters)


if __name__ == "__main__":
    data = co.datasets.load("bupa")
    model = build(data.scaled(1, 10), data.y)
    for pricer in (RandomSteps(T=100), "ascent"):
        print(model.solve(pricer=pricer).summary())
