"""Random edits of every formulation with a capacity."""

import cvxpy as cp
import numpy as np

import choquet_opt as co
from tests.oracles.case import Case, awkward, oracle_value, random_weights
from tests.oracles.losses import random_loss, tail_mean
from tests.oracles.plain_capacity import PlainCapacity, random_rows, subsets


class Draw:
    """Criteria in [0, 1], a noisy signal of them, and the parameters that most formulations share."""

    def __init__(self, seed, extreme, most_rows=60):
        self.rng, self.extreme = rng, _ = np.random.default_rng(seed), extreme
        n, m = rng.integers(4, rng.choice([8, most_rows, most_rows])), int(rng.choice([1, 2, 2, 3, 3, 4, 4, 5, 5]))
        self.k = int(min(m, rng.choice([1, 2, 2, 3, m])))
        X = rng.random((n, m)) if rng.random() < 0.5 else rng.integers(0, 4, (n, m)) / 3
        signal = X @ rng.dirichlet(np.ones(m)) + 0.5 * X[:, :2].min(axis=1)
        self.signal = signal + rng.choice([0.02, 0.2, 2]) * rng.normal(size=n)
        self.X, self.y = awkward(rng, X, (self.signal > np.median(signal)).astype(int))
        self.weights, self.plain = random_weights(rng, n), PlainCapacity(m, self.k)
        self.alpha = self.cost()
        self.shared = {"k": self.k, "sample_weight": self.weights}

    def cost(self):
        return 10.0 ** (self.rng.integers(-6, 7) if self.extreme else self.rng.uniform(-2, -0.5))

    def unit(self):
        """For the formulations that take criteria on any common scale."""
        return 10.0 ** self.rng.integers(-9, 10) if self.extreme and self.rng.random() < 0.5 else 1.0

    def grades(self):
        levels = np.quantile(self.signal, np.sort(self.rng.random(self.rng.integers(1, 5))))
        return np.unique(np.r_[0, 1, np.searchsorted(levels, self.signal[2:])], return_inverse=True)[1]

    def case(self, model, objective, constraints, notes, shape=(), unit=1.0):
        """The model with up to two random rows. `shape` constrains the capacity alone; `unit` scales the objective."""
        plain, rows = self.plain, random_rows(self.rng, model["mu"], self.plain)
        edits = {name: rows[name]() for name in self.rng.permutation(list(rows))[: self.rng.integers(3)]}
        model = model.add(**{name: ours for name, (ours, _) in edits.items()})
        added = [*shape, *(row for _, theirs in edits.values() for row in theirs)]
        shape = [*added, *[plain.differences(1) >= 0] * ("monotone" in model.constraints)]
        # γ = 0 meets every row, so whether a normalised capacity does is a question of its own.
        optimum = oracle_value(0, [*shape, plain.scale == 1]) if added else 0
        if optimum == 0:
            optimum = oracle_value(objective, [*shape, *constraints], unit)
        methods = [{"solver": name} for name in co.solvers.available() if name != "search"]
        methods += [{"pricer": "pairs"}, {"pricer": "mincut", "tol": 1e-6}]
        return Case(model, optimum, [f"k={self.k}", f"m={plain.m}", *notes, *edits], self.X, methods)

    def likelihood(self, grades, bounded):
        """The proportional-odds loss, which for two grades is the logistic one, and the rows on its thresholds."""
        top, score, weights = grades.max(), self.plain.choquet(self.X), self.weights
        b = cp.Variable(top)
        up, down = np.flatnonzero((grades > 0) * weights), np.flatnonzero((grades < top) * weights)
        loss = weights[up] @ cp.logistic(b[grades[up] - 1] - score[up])
        loss += weights[down] @ cp.logistic(score[down] - b[grades[down]])
        for grade in range(1, top):
            if total := weights[grades == grade].sum():
                loss -= total * cp.log(1 - cp.exp(b[grade - 1] - b[grade]))
        return loss, [b[1:] >= b[:-1]] * int(top > 1) + [b >= 0, b <= self.plain.scale] * bounded

    def regression_loss(self, residual):
        name, level = self.rng.choice(["squared", "absolute", "quantile"]), self.rng.uniform(0.05, 0.95)
        quantile = cp.maximum(-level * residual, (1 - level) * residual)
        losses = {"squared": cp.square(residual), "absolute": cp.abs(residual), "quantile": quantile}
        return {"loss": str(name), "level": level if name == "quantile" else 0.5}, self.weights @ losses[name]


def choquistic_case(seed, extreme=False):
    """Beside the rows, the loss is replaced, blocks are dropped and penalties are added."""
    d = Draw(seed, extreme)
    rng, plain, X, n, b = d.rng, d.plain, d.X, len(d.X), cp.Variable()
    model = co.choquistic(X, d.y, k=d.k, alpha=d.alpha)
    mu, gamma, beta = model["mu"], model["gamma"], model["beta"]
    edits = [edit for edit in ("no threshold", "not monotone", "sparse", "ridge", "cvar") if rng.random() < 0.1]
    name, loss, plain_loss = random_loss(
        rng, gamma * (mu.choquet(X) - beta), plain.choquet(X) - b, d.y, d.weights, "logistic"
    )
    model = model.replace(loss=n * co.cvar(loss, 0.3) if "cvar" in edits else loss)
    objective = (n * tail_mean(plain_loss, 0.3) if "cvar" in edits else cp.sum(plain_loss)) + d.alpha * plain.scale
    constraints = [b >= 0, b <= plain.scale]
    if "no threshold" in edits:
        model, constraints = model.drop("threshold"), []
    if "not monotone" in edits:
        # Without monotonicity only a floor on gamma keeps the normalised capacity finite.
        model = model.drop("monotone").add(floor=gamma >= 0.5)
        constraints += [plain.scale >= 0.5]
    if "sparse" in edits or "not monotone" in edits:
        model = model.add(sparse=0.05 * co.norm1(gamma * mu.moebius()))
        objective += 0.05 * cp.norm1(plain.masses)
    if "ridge" in edits:
        model = model.add(ridge=0.01 * co.sum_squares(gamma * mu.moebius()))
        objective += 0.01 * cp.sum_squares(plain.masses)
    return d.case(model, objective, constraints, [name, *edits])


def ordinal_case(seed, extreme=False):
    d = Draw(seed, extreme)
    grades = d.grades()
    loss, constraints = d.likelihood(grades, bounded=True)
    model = co.ordinal_choquistic(d.X, 10 * grades - 3, alpha=d.alpha, **d.shared)
    return d.case(model, loss + d.alpha * d.plain.scale, constraints, [f"{grades.max() + 1} grades"])


def sparse_case(seed, extreme=False):
    d = Draw(seed, extreme)
    l1, ridge = d.cost() * (d.rng.random() < 0.8), d.cost() * (d.rng.random() < 0.5)
    loss, constraints = d.likelihood(d.y, bounded=True)
    if d.k > 1:
        joint = d.plain.masses[d.plain.m :]
        loss += l1 * cp.norm1(joint) + ridge * cp.sum_squares(joint)
    model = co.sparse_choquistic(d.X, d.y, alpha=d.alpha, l1=l1, ridge=ridge, **d.shared)
    return d.case(model, loss + d.alpha * d.plain.scale, constraints, [f"l1={l1:g}", f"ridge={ridge:g}"])


def choquet_regression_case(seed, extreme=False):
    """The oracle works in units of one, whatever those of the model."""
    d = Draw(seed, extreme)
    unit, fit_scale, fit_intercept = d.unit(), d.rng.random() < 0.5, d.rng.random() < 0.5
    options, loss = d.regression_loss(d.plain.choquet(d.X) + fit_intercept * cp.Variable() - d.signal)
    size, alpha = unit ** (2 if options["loss"] == "squared" else 1), d.alpha * (fit_scale and d.rng.random() < 0.5)
    options |= {"fit_scale": fit_scale, "fit_intercept": fit_intercept, "alpha": alpha * size}
    model = co.choquet_regression(unit * d.X, unit * d.signal, **options, **d.shared)
    constraints = [] if fit_scale else [d.plain.scale == 1]
    return d.case(model, loss + alpha * d.plain.scale, constraints, [str(options), f"unit={unit:g}"], unit=size)


def allowances(X, y, weights):
    raw = []
    for column in X.T:
        (variance, shared), (_, spread) = np.cov(column, y, aweights=weights, ddof=0)
        rho = max(shared, 0) / np.sqrt(variance * spread) if variance * spread else 0
        pairs = [np.cov(column, other, aweights=weights) for other in X.T if np.ptp(other[weights > 0])]
        copies = sum(c[0, 1] ** 2 / (c[0, 0] * c[1, 1]) for c in pairs) if np.ptp(column[weights > 0]) else 1
        raw.append(((rho**2 + 0.003) ** 0.25 / (max(variance, 0.05) * (1 - rho**2) + 0.005)) ** 1.5 / copies**0.4)
    varying = [value for value, column in zip(raw, X.T, strict=True) if len(set(column[weights > 0])) > 1]
    return np.clip(raw / np.mean(varying or raw), 1 / 2, 2)


def shrunk_case(seed, extreme=False):
    d = Draw(seed, extreme)
    plain, m = d.plain, d.plain.m
    if d.rng.random() < 0.5:
        grades = d.grades()
        d.weights[[grades.argmin(), grades.argmax()]] = 1  # or a free threshold runs off
        allowed = allowances(d.X, np.unique(grades, return_inverse=True)[1], d.weights)
        loss, constraints = d.likelihood(grades, bounded=False)
        model, note = co.shrunk_choquistic(d.X, grades, alpha=d.alpha, **d.shared), f"{grades.max() + 1} grades"
    else:
        (options, loss), constraints = d.regression_loss(plain.choquet(d.X) + cp.Variable() - d.signal), []
        allowed = allowances(d.X, d.signal, d.weights)
        model, note = co.shrunk_choquet_regression(d.X, d.signal, alpha=d.alpha, **options, **d.shared), str(options)
    constant = np.flatnonzero(np.ptp(d.X, axis=0) == 0)
    used = [i for i in range(m) if i not in constant] or list(range(m))
    for order in range(1, min(d.k, len(used)) + 1):
        coalitions = subsets(used, [order])
        found = plain.interactions(coalitions) / (allowed[used] if order == 1 else 1)
        mean = cp.sum(found) / len(coalitions)
        apart, together = (1, 0.4) if order == 1 else 0.5 ** (order - 2) * np.array([5, 0.2])
        loss += d.alpha * (apart * cp.sum_squares(found - mean) + together * len(coalitions) * cp.square(mean))
    return d.case(model, loss, constraints, [note], [plain.shapley(i) == 0 for i in constant if len(constant) < m])


def preference_case(seed, extreme=False):
    """Pairs or ratings, under each of the three preference models."""
    d = Draw(seed, extreme, most_rows=14)
    rng, plain, n, unit = d.rng, d.plain, len(d.X), d.unit()
    if rng.random() < 0.5:
        y = d.grades()
        level = np.where(d.weights > 0, np.searchsorted(np.unique(y[d.weights > 0]), y), -9)
        pairs = np.argwhere(level[:, None] == level + 1)
        weights = d.weights[pairs].prod(axis=1)
    else:
        pairs = np.array([rng.choice(n, 2, replace=False) for _ in range(n)])
        y = pairs = np.where((np.diff(d.signal[pairs]) > 0) & (rng.random((n, 1)) < 0.97), pairs[:, ::-1], pairs)
        weights = d.weights
    pairs, weights = pairs[weights > 0], weights[weights > 0]
    lead = (plain.minima(d.X[pairs[:, 0]]) - plain.minima(d.X[pairs[:, 1]])) @ plain.masses
    kind = rng.choice(["logistic", "margin", "soft margin", "variance"][: 3 if plain.m == 1 else 4])
    X, margin, notes, normalized = unit * d.X, cp.Variable(), [kind, f"unit={unit:g}"], [plain.scale == 1]
    if kind == "logistic":
        model = co.preference_logistic(X, y, alpha=d.alpha * unit, **d.shared)
        return d.case(model, weights @ cp.logistic(-lead) + d.alpha * plain.scale, [], notes)
    if kind == "margin":
        return d.case(co.preference_margin(X, y, **d.shared), -margin, [*normalized, lead >= margin], notes, unit=unit)
    if kind == "soft margin":
        C = 1.01 / weights.sum() + d.cost()
        objective = C * weights @ cp.pos(margin - lead) - margin
        return d.case(co.preference_margin(X, y, C=C, **d.shared), objective, normalized, notes, unit=unit)
    least = rng.choice([0, 0.001, 0.02])
    model = co.preference_variance(X, y, margin=least * unit, **d.shared)
    return d.case(model, plain.variance(), [*normalized, lead >= least], notes)
