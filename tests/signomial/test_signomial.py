import json
import pickle

import numpy as np
import pandas as pd
import pytest

from choquet_opt.core.errors import DataError
from choquet_opt.signomial.signomial import Signomial

F = Signomial(
    [[1 / 3, -1, 0], [0, 2, 0.25], [1, 1, 1]],
    [-2.5, 1e-7 / 3, 0],
    1.7,
    names=["age", "bmi", "dose"],
    shift=[0, 1.5, -0.25],
    floor=[0, 0.5, 0.125],
)
X = np.array([[2.0, 3.0, 4.0], [0.5, -7.0, 0.3], [9.0, 0.0, 2.0]])


def by_hand(age, bmi, dose):
    bmi, dose = max(bmi + 1.5, 0.5), max(dose - 0.25, 0.125)
    return -2.5 * age ** (1 / 3) / bmi + 1e-7 / 3 * bmi**2 * dose**0.25 + 1.7


def test_values_formula_and_exports_agree():
    import cvxpy as cp

    expected = [by_hand(*row) for row in X]
    np.testing.assert_allclose(F(X), expected, rtol=1e-13)
    np.testing.assert_allclose(F.term_values(X).sum(axis=1) + F.bias, expected, rtol=1e-13)
    for row, value in zip(X, expected, strict=True):
        point = dict(zip(F.names, row, strict=True))
        assert eval(str(F), {}, point) == pytest.approx(value, rel=1e-13)
        assert F.to_cvxpy(cp.Constant(row)).value == pytest.approx(value, rel=1e-13)


def test_sympy_agrees():
    pytest.importorskip("sympy")
    expression = F.to_sympy()
    for row in X:
        point = {symbol: row[F.names.index(symbol.name)] for symbol in expression.free_symbols}
        assert float(expression.subs(point)) == pytest.approx(by_hand(*row), rel=1e-13)


def test_terms_are_merged_and_zeros_dropped():
    f = Signomial([[1, 0], [0, 0], [1, -0.0], [0, 1], [0, 1]], [1, 5, 2, 4, -4])
    assert (str(f), f.n_terms, f.features) == ("3 * x0 + 5", 1, ("x0",))
    assert f([[2, np.nan]]) == pytest.approx([11])


def test_tables_are_read_by_name():
    table = pd.DataFrame(X, columns=F.names).assign(note="text")[["dose", "note", "bmi", "age"]]
    np.testing.assert_array_equal(F(table), F(X))
    assert F(table.iloc[1]) == pytest.approx(F(X[1]))
    with pytest.raises(DataError, match="'age'"):
        F(table.drop(columns="age"))


@pytest.mark.parametrize(("column", "value"), [(0, 0.0), (0, -1.0), (1, np.nan), (1, -np.inf), (2, np.inf)])
def test_a_value_outside_the_domain_is_named(column, value):
    bad = X.copy()
    bad[2, column] = value
    with pytest.raises(DataError, match=f"'{F.names[column]}' is .* in row 2"):
        F(bad)


def test_gradients_and_elasticities_match_differences():
    differences = np.transpose([(F(X + step) - F(X - step)) / 2e-6 for step in 1e-6 * np.eye(3)])
    np.testing.assert_allclose(F.gradient(X), differences, atol=1e-8)
    np.testing.assert_allclose(F.elasticities(X), differences * X / F(X)[:, None], atol=1e-7)


def test_large_factors_and_terms_do_not_overflow():
    assert Signomial([[3, -3]], [2])([[1e200, 1e200]]) == pytest.approx([2])
    assert Signomial([[2]], [1e-300])([1e200]) == pytest.approx([1e100])
    cancelling = Signomial([[2, 0], [0, 2]], [1, -1])
    assert cancelling([[2e154, 1.9e154]]) == pytest.approx([0.39e308])
    assert cancelling([[1e200, 2e200]]).tolist() == [-np.inf]
    np.testing.assert_allclose(cancelling.elasticities([[1e200, 2e200]]), [[-2 / 3, 8 / 3]])


@pytest.mark.parametrize("floor", [0, [0.7, 2, 3]])
def test_a_change_of_units_composes(floor):
    unit, shift = np.array([2, 0.1, 30]), np.array([1, 8, 0])
    g = F.in_units(unit=unit, shift=shift, floor=floor, scale=-3, offset=2)
    np.testing.assert_allclose(g(X), 2 - 3 * F(np.maximum(X + shift, floor) / unit), rtol=1e-12)


@pytest.mark.parametrize("f", [F, Signomial(np.empty((0, 3)), [], 2.0)])
def test_round_trips_are_exact(f):
    for copy in (
        Signomial.from_dict(json.loads(json.dumps(f.to_dict(), allow_nan=False))),
        pickle.loads(pickle.dumps(f)),
    ):
        assert str(copy) == str(f)
        np.testing.assert_array_equal(copy(X), f(X))


def test_awkward_names_stay_text():
    f = Signomial([[0.5, 1]], [2e-9], names=["cost_$ {%}", "max"])
    assert str(f) == "2e-09 * `cost_$ {%}`**0.5 * `max`"
    assert f.to_latex() == r"2 \times 10^{-9} \cdot \text{cost\_\$ \{\%\}}^{0.5} \cdot \text{max}"


def test_a_posynomial_works_in_a_geometric_program():
    import cvxpy as cp

    x = cp.Variable(2, pos=True)
    f = Signomial([[1, 0], [0, 1], [-1, -1]], [1, 1, 8])
    assert cp.Problem(cp.Minimize(f.to_cvxpy(x))).solve(gp=True, solver="CLARABEL") == pytest.approx(6, rel=1e-6)
