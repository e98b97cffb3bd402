"""Random edits of choquistic regression. The oracle's unknowns are γ times the Möbius masses."""

import itertools

import cvxpy as cp
import numpy as np

import choquet_opt as co
from tests.oracles.case import Case, awkward, oracle_value, random_weights
from tests.oracles.losses import random_loss, tail_mean


def subsets(items, sizes):
    return [frozenset(chosen) for size in sizes for chosen in itertools.combinations(items, size)]


def choquistic_case(seed, extreme=False):
    rng = np.random.default_rng(seed)
    n, m = rng.integers(4, 60), int(rng.integers(2, 6))
    k = int(rng.choice([1, 2, 2, min(3, m), m]))
    X = rng.random((n, m)) if rng.random() < 0.5 else rng.integers(0, 4, (n, m)) / 3
    signal = X @ rng.dirichlet(np.ones(m)) + 0.5 * X[:, :2].min(axis=1)
    X, y = awkward(rng, X, (signal + rng.choice([0.02, 0.2, 2]) * rng.normal(size=n) > np.median(signal)).astype(int))
    alpha = 10.0 ** (rng.integers(-6, 4) if extreme else rng.uniform(-2, -0.5))

    model = co.choquistic(X, y, k=k, alpha=alpha)
    mu, gamma, beta = model["mu"], model["gamma"], model["beta"]
    sets = subsets(range(m), range(1, k + 1))
    masses, b = cp.Variable(len(sets)), cp.Variable()
    scale = cp.sum(masses)

    def of(coefficient):
        return np.array([coefficient(S) for S in sets], dtype=float) @ masses

    def choquet(points):
        return np.column_stack([points[:, sorted(S)].min(axis=1) for S in sets]) @ masses

    def differences(order):
        """The discrete derivative with respect to each set of `order` criteria, at every coalition of the others."""
        rows = [
            [D <= S <= A | D for S in sets]
            for D in subsets(range(m), [order])
            for A in subsets(set(range(m)) - D, range(m - order + 1))
        ]
        return np.array(rows, dtype=float) @ masses

    def shapley(i):
        return of(lambda S: (i in S) / len(S))

    i, j = map(int, rng.choice(m, 2, replace=False))
    share, pair = rng.uniform(0.1, 0.8), rng.random((2, m))
    interaction = of(lambda S: ({i, j} <= S) / max(1, len(S) - 1))
    orness = of(lambda S: (m - len(S)) / (len(S) + 1) / (m - 1))
    rows = {
        "shapley floor": (mu.shapley(i) >= share, [shapley(i) >= share * scale]),
        "other floor": (mu.shapley(j) >= 0.5, [shapley(j) >= 0.5 * scale]),
        "shapley cap": (mu.shapley() <= share, [shapley(c) <= share * scale for c in range(m)]),
        "synergy": (mu.interaction(i, j) >= 0.2, [interaction >= 0.2 * scale]),
        "weak interaction": (abs(mu.interaction(i, j)) <= 0.05, [cp.abs(interaction) <= 0.05 * scale]),
        "value": (mu([i, j]) == share, [of(lambda S: {i, j} >= S) == share * scale]),
        "mass": (mu.moebius(i) <= 0.05, [of(lambda S: {i} == S) <= 0.05 * scale]),
        "orness": (co.between(0.55, mu.orness(), 0.7), [orness >= 0.55 * scale, orness <= 0.7 * scale]),
        "preference": (
            mu.choquet(pair[:1]) >= mu.choquet(pair[1:]) + 0.02,
            [choquet(pair[:1]) >= choquet(pair[1:]) + 0.02 * scale],
        ),
        "submodular": (mu.is_submodular(), [differences(2) <= 0]),
        "supermodular": (mu.is_supermodular(), [differences(2) >= 0]),
        "belief": (mu.is_belief(), [masses >= 0]),
    }
    others = ["no threshold", "not monotone", "sparse", "ridge", "cvar"]
    edits = list(rng.choice([*rows, *others], rng.integers(0, 4), replace=False))
    name, loss, plain_loss = random_loss(
        rng, gamma * (mu.choquet(X) - beta), choquet(X) - b, y, random_weights(rng, n), "logistic"
    )
    model = model.replace(loss=n * co.cvar(loss, 0.3) if "cvar" in edits else loss)
    model = model.add(**{edit: rows[edit][0] for edit in edits if edit in rows})
    objective = (n * tail_mean(plain_loss, 0.3) if "cvar" in edits else cp.sum(plain_loss)) + alpha * scale
    constraints = [scale >= 0, *(row for edit in edits if edit in rows for row in rows[edit][1])]
    if "no threshold" in edits:
        model = model.drop("threshold")
    else:
        constraints += [b >= 0, b <= scale]
    if "not monotone" in edits:
        # Without monotonicity only a floor on gamma keeps the normalised capacity finite.
        model = model.drop("monotone").add(floor=gamma >= 0.5)
        constraints += [scale >= 0.5]
    else:
        constraints += [differences(1) >= 0]
    if "sparse" in edits or "not monotone" in edits:
        model, objective = model.add(sparse=0.05 * co.norm1(gamma * mu.moebius())), objective + 0.05 * cp.norm1(masses)
    if "ridge" in edits:
        model = model.add(ridge=0.01 * co.sum_squares(gamma * mu.moebius()))
        objective += 0.01 * cp.sum_squares(masses)

    feasible = oracle_value(0, [*constraints, scale == 1])
    optimum = oracle_value(objective, constraints) if feasible == 0 else feasible
    methods = [{"solver": name} for name in co.solvers.available() if name != "search"]
    methods += [{"pricer": "pairs"}, {"pricer": "mincut", "tol": 1e-6}]
    return Case(model, optimum, [f"k={k}", f"m={m}", name, *edits], X, methods)
