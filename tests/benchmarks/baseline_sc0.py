"""The big-M model of SC0, handed to HiGHS as one would without this library."""

import time

import highspy
import numpy as np
from scipy import sparse


def big_m_model(X, y, pool, big_m, C, seconds):
    """Minimise Σ z + C·Σ slack subject to the margins and −M·z ≤ w ≤ M·z, on one thread.

    The objective returned is recomputed from the weights whose binaries are on.
    """
    signs = 2.0 * np.asarray(y) - 1
    margins = signs[:, None] * np.exp(np.log(X) @ pool.T)
    n, p = margins.shape
    eye = sparse.eye_array(p)
    matrix = sparse.block_array(
        [
            [margins, signs[:, None], sparse.eye_array(n), None],
            [eye, None, None, big_m * eye],
            [-eye, None, None, big_m * eye],
        ],
        format="csc",
    )
    lp = highspy.HighsLp()
    lp.num_row_, lp.num_col_ = matrix.shape
    lp.col_cost_ = np.concatenate([np.zeros(p + 1), np.full(n, C), np.ones(p)])
    lp.col_lower_ = np.concatenate([np.full(p, -big_m), [-np.inf], np.zeros(n + p)])
    lp.col_upper_ = np.concatenate([np.full(p, big_m), np.full(n + 1, np.inf), np.ones(p)])
    lp.row_lower_, lp.row_upper_ = np.concatenate([np.ones(n), np.zeros(2 * p)]), np.full(n + 2 * p, np.inf)
    lp.a_matrix_.start_, lp.a_matrix_.index_, lp.a_matrix_.value_ = matrix.indptr, matrix.indices, matrix.data
    lp.integrality_ = [highspy.HighsVarType.kContinuous] * (p + 1 + n) + [highspy.HighsVarType.kInteger] * p

    highs = highspy.Highs()
    for name, value in {"output_flag": False, "time_limit": float(seconds), "threads": 1}.items():
        highs.setOptionValue(name, value)
    highs.passModel(lp)
    start = time.perf_counter()
    assert highs.run() != highspy.HighsStatus.kError  # a baseline that never ran must not count as beaten
    report = {"objective": np.inf, "terms": 0, "seconds": time.perf_counter() - start}
    if highs.getInfo().primal_solution_status == highspy.kSolutionStatusFeasible:
        x = np.array(highs.getSolution().col_value)
        used = (x[-p:] > 0.5) & (x[:p] != 0)
        slack = np.maximum(0.0, 1 - margins[:, used] @ x[:p][used] - signs * x[p])
        report |= {"objective": float(used.sum() + C * slack.sum()), "terms": int(used.sum())}
    return report | {"bound": highs.getInfo().mip_dual_bound}
