"""Choquistic regression."""

from choquet_opt.capacity import CapacityVariable
from choquet_opt.capacity.inputs import require_unit_interval
from choquet_opt.core.arrays import Matrix
from choquet_opt.modeling import Model, Scale, Variable, between, logistic
from choquet_opt.modeling.inputs import nonnegative


def choquistic(X: Matrix, y: Matrix, *, k: int | None = 2, alpha: float = 0.01, sample_weight: Matrix = None) -> Model:
    """Maximum likelihood for P(y = 1 | x) = sigmoid(γ·(C_μ(x) − β)), over monotone normalised k-additive μ.

    X lies in [0, 1] with higher better, and y holds 0 and 1. `k=None` is a full capacity. The penalty alpha·γ keeps γ
    finite on separable data; `alpha=0` is the paper's model.
    """
    require_unit_interval(X)
    gamma = Scale("gamma")
    mu = CapacityVariable("mu", criteria=X, k=k, per=gamma)
    beta = Variable("beta", per=gamma)
    return Model(
        minimize={
            "loss": logistic(gamma * (mu.choquet(X) - beta), y, sample_weight),
            "penalty": nonnegative(alpha, "alpha") * gamma,
        },
        subject_to={"monotone": mu.is_monotone(), "normalized": mu.total == 1, "threshold": between(0, beta, 1)},
        name="choquistic",
    )
