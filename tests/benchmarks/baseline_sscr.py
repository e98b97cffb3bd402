"""SSCR by column generation, as an expert would script it without this library.

Both scripts minimise ‖w‖₁ + C Σ hinge over the paper's exponents (‖d‖₁ ≤ 1, on a grid of 1/T), and share one pricer.
"""

import highspy
import numpy as np
import pulp

T = 100
TOLERANCE = 1e-4


def project(points):
    """Each row onto the unit L1 ball."""
    sizes = np.abs(points)
    ordered = -np.sort(-sizes, axis=1)
    shift = ((ordered.cumsum(axis=1) - 1) / np.arange(1, points.shape[1] + 1)).max(axis=1, keepdims=True)
    return np.sign(points) * np.maximum(sizes - np.maximum(shift, 0), 0)


def to_grid(points):
    """Round to multiples of 1/T, by largest remainder so as to stay within the ball."""
    steps = np.abs(points) * T
    whole = np.floor(steps + 1e-9)
    spare = np.round(steps.sum(axis=1)) - whole.sum(axis=1)
    rank = np.argsort(np.argsort(whole - steps, axis=1), axis=1)
    return np.sign(points) * (whole + (rank < spare[:, None])) / T


def ascent(logs, multipliers, active, known, rng, count, random_starts=20, steps=30):
    """Up to `count` dissimilar new exponents with |Σ multipliers · x^d| > 1, by batched projected gradient ascent."""
    used = multipliers != 0
    logs, multipliers = logs[used], multipliers[used]
    m = logs.shape[1]
    scattered = rng.normal(size=(random_starts, m)) * (rng.random((random_starts, m)) < 3 / m)
    points = np.vstack([np.eye(m), -np.eye(m), active, project(scattered)])
    points, signs = np.vstack([points, points]), np.repeat([1.0, -1.0], len(points))
    table = np.c_[multipliers, multipliers[:, None] * logs]

    def evaluate(points, signs):
        both = signs[:, None] * (np.exp(points @ logs.T) @ table)
        return both[:, 0], both[:, 1:]

    values, gradients = evaluate(points, signs)
    lengths = np.full(len(points), 0.3)
    for _ in range(steps):
        live = np.flatnonzero(lengths > 0.3 / T)
        if not len(live):
            break
        direction = gradients[live] / (np.linalg.norm(gradients[live], axis=1, keepdims=True) + 1e-300)
        trial = project(points[live] + lengths[live, None] * direction)
        new_values, new_gradients = evaluate(trial, signs[live])
        better = new_values > values[live]
        moved = np.abs(trial - points[live]).sum(axis=1) > 1e-9
        taken = live[better]
        points[taken], values[taken], gradients[taken] = trial[better], new_values[better], new_gradients[better]
        lengths[live] *= np.where(better, 1.5, 0.4) * moved

    points = np.unique(to_grid(points) + 0.0, axis=0)
    prices = np.abs(np.exp(points @ logs.T) @ multipliers)
    chosen = []
    for i in np.argsort(-prices):
        if prices[i] <= 1 + TOLERANCE or len(chosen) == count:
            break
        if points[i].tobytes() not in known and all(np.abs(points[i] - other).sum() > 0.1 for other in chosen):
            chosen.append(points[i])
    known.update(point.tobytes() for point in chosen)
    return np.array(chosen).reshape(-1, m)


def hot_started_highs(X, y, C, seed=0):
    """One HiGHS model, primal simplex from the last basis, ten columns a round. Gives the objective."""
    logs, signs, rng = np.log(X), np.where(y > 0, 1.0, -1.0), np.random.default_rng(seed)
    n, m = logs.shape
    highs = highspy.Highs()
    highs.silent()
    highs.setOptionValue("simplex_strategy", 4)
    rows = np.arange(n, dtype=np.int32)
    highs.addRows(n, np.ones(n), np.full(n, np.inf), 0, [], [], [])
    highs.addCols(n, np.full(n, float(C)), np.zeros(n), np.full(n, np.inf), n, rows, rows, np.ones(n))
    highs.addCol(0.0, -np.inf, np.inf, n, rows, signs)
    exponents, known = np.zeros((0, m)), set()
    while True:
        highs.run()
        solution = highs.getSolution()
        weights = np.array(solution.col_value[n + 1 :]).reshape(-1, 2).sum(axis=1)
        new = ascent(logs, signs * solution.row_dual, exponents[weights > 0], known, rng, count=10)
        if not len(new):
            return highs.getObjectiveValue()
        exponents = np.vstack([exponents, new])
        columns = signs * np.exp(new @ logs.T)
        k = 2 * len(new)
        entries = np.hstack([columns, -columns]).ravel()
        starts = np.arange(k, dtype=np.int32) * n
        highs.addCols(k, np.ones(k), np.zeros(k), np.full(k, np.inf), k * n, starts, np.tile(rows, k), entries)


def rebuilt_pulp(X, y, C, seed=0):
    """A new PuLP model solved by CBC for each column. Gives the objective."""
    logs, signs, rng = np.log(X), np.where(y > 0, 1.0, -1.0), np.random.default_rng(seed)
    n, m = logs.shape
    bundled = getattr(getattr(pulp, "PULP_CBC_CMD", None), "pulp_cbc_path", None)  # PuLP 4 finds CBC itself
    cbc = pulp.COIN_CMD(path=bundled, msg=False)
    exponents, known = np.zeros((0, m)), set()
    while True:
        problem = pulp.LpProblem("sscr")
        parts = [problem.add_variable(f"w{j}", 0) for j in range(2 * len(exponents))]
        slack = [problem.add_variable(f"s{i}", 0) for i in range(n)]
        bias = problem.add_variable("b")
        problem += pulp.lpSum(parts) + C * pulp.lpSum(slack)
        columns = signs[:, None] * np.exp(logs @ exponents.T)
        for i, entries in enumerate(np.c_[columns, -columns, signs, np.ones(n)].tolist()):
            problem += pulp.LpAffineExpression(zip([*parts, bias, slack[i]], entries, strict=True)) >= 1, f"r{i}"
        problem.solve(cbc)
        duals = np.array([row.pi for row in problem.constraints()])
        weights = np.array([part.value() for part in parts]).reshape(2, -1).sum(axis=0)
        new = ascent(logs, signs * duals, exponents[weights > 0], known, rng, count=1)
        if not len(new):
            return pulp.value(problem.objective)
        exponents = np.vstack([exponents, new])
