"""Each loss of a margin or residual, in this package and in cvxpy."""

import cvxpy as cp

import choquet_opt as co

CLASSIFICATION = {
    "logistic": (co.logistic, lambda z: cp.logistic(-z)),
    "hinge": (co.hinge, lambda z: cp.pos(1 - z)),
    "squared_hinge": (co.squared_hinge, lambda z: cp.square(cp.pos(1 - z))),
}
REGRESSION = {
    "squared": (co.squared, cp.square),
    "absolute": (co.absolute, cp.abs),
    "epsilon": (lambda *a: co.epsilon_insensitive(*a, epsilon=0.2), lambda r: cp.pos(cp.abs(r) - 0.2)),
    "huber": (lambda *a: co.huber(*a, delta=0.3), lambda r: cp.huber(r, 0.3) / 2),
    "quantile": (lambda *a: co.quantile(*a, level=0.8), lambda r: cp.maximum(-0.8 * r, 0.2 * r)),
}


def random_loss(rng, ours, theirs, y, weights, favourite):
    """A name, and the per-row loss of the two statements of a score."""
    name = favourite if rng.random() < 0.5 else rng.choice([*CLASSIFICATION, *REGRESSION])
    signs = 2.0 * y - 1
    if name in CLASSIFICATION:
        own, plain = CLASSIFICATION[name]
        return name, own(ours, y, weights), cp.multiply(weights, plain(cp.multiply(signs, theirs)))
    own, plain = REGRESSION[name]
    return name, own(ours, signs, weights), cp.multiply(weights, plain(theirs - signs))


def tail_mean(losses, level):
    t = cp.Variable()
    return t + cp.sum(cp.pos(losses - t)) / ((1 - level) * losses.size)
