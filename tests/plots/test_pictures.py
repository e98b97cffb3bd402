import io

import numpy as np
import pandas as pd
import pytest

import choquet_opt as co

Figure = pytest.importorskip("matplotlib.figure").Figure

NAMES = ["$a^{$", "Доход " * 20]
RNG = np.random.default_rng(0)
X = pd.DataFrame(RNG.uniform(1, 5, (80, 2)), columns=NAMES).assign(kind=RNG.choice(["$x^{$", "y", "z"], 80))
TARGET = 2 * X[NAMES].min(axis=1) + (X["kind"] == "y")
COARSE = co.ExponentSet(T=1)


@pytest.fixture
def ax():
    ax = Figure().subplots()
    yield ax
    ax.figure.savefig(io.BytesIO(), format="svg")  # a name that is read as mathematics fails only when drawn


@pytest.fixture(scope="module")
def choquet():
    return co.ChoquetRegressor(2, 0.01).fit(X, TARGET)


@pytest.fixture(scope="module")
def signomial():
    return co.SignomialRegressor(exponents=COARSE).fit(X, TARGET)


def ticks(axis):
    return [label.get_text() for label in axis.get_ticklabels()]


def test_shapley_bars_and_intervals_stand_by_their_names(choquet, ax):
    intervals = choquet.bootstrap(X, TARGET, resamples=3)
    assert co.plots.shapley(choquet, intervals, ax=ax) is ax
    table = intervals.shapley.sort_values("estimate", ascending=False)
    assert [bar.get_width() for bar in ax.patches] == pytest.approx(table["estimate"].tolist())
    assert np.array(ax.collections[0].get_segments())[:, :, 0] == pytest.approx(table[["low", "high"]].to_numpy())
    assert ticks(ax.yaxis)[2] == table.index[2] == "kind" and max(map(len, ticks(ax.yaxis))) < 70


def test_an_interaction_lies_in_the_cell_of_its_pair(ax):
    mu = co.Capacity.from_moebius({"a": 0.5, "b": 0.2, "c": 0.3, ("a", "c"): -0.25, ("b", "c"): 0.25}, ["a", "b", "c"])
    assert co.plots.interactions(mu, limit=0.5, ax=ax).collections[0].get_clim() == (-0.5, 0.5)
    cells = {
        (ticks(ax.xaxis)[t.get_position()[0]], ticks(ax.yaxis)[t.get_position()[1]]): t.get_text() for t in ax.texts
    }
    assert cells == {("a", "c"): "−0.25", ("b", "c"): "0.25"}


def test_a_scale_shows_the_utilities(choquet, ax):
    co.plots.scale(choquet, "kind", ax=ax)
    assert ax.lines[0].get_ydata() == pytest.approx(choquet.scales_["kind"](ticks(ax.xaxis)))
    assert ticks(ax.xaxis)[-1] == "y"


def test_an_explanation_ends_at_the_prediction(choquet, ax):
    co.plots.explanation(choquet, X.iloc[3, ::-1], most=2, ax=ax)
    first, last = ax.patches
    assert first.get_x() == pytest.approx(choquet.intercept_) and ticks(ax.yaxis)[1] == "2 others"
    assert last.get_x() + last.get_width() == pytest.approx(choquet.predict(X[3:4])[0])


def test_terms_are_ordered_by_their_spread(ax):
    co.plots.terms(co.Signomial([[1, 0], [0, 1]], [1, -10], names=["a", "b"]), [[i, i] for i in range(1, 6)], ax=ax)
    assert ticks(ax.yaxis) == ["− b", "+ a"]
    assert [bar.get_width() for bar in ax.patches] == pytest.approx([20, 2])


@pytest.mark.parametrize("column", [NAMES[0], "kind"])
def test_partial_dependence_is_the_mean_prediction(signomial, ax, column):
    line = co.plots.partial_dependence(signomial, X, column, ax=ax).lines[0]
    values = ticks(ax.xaxis) if column == "kind" else line.get_xdata()
    assert line.get_ydata() == pytest.approx([signomial.predict(X.assign(**{column: x})).mean() for x in values])


def test_the_front_rings_the_chosen_length(signomial, ax):
    every, chosen = co.plots.front(signomial, ax=ax).lines
    assert list(every.get_ydata()) == signomial.front_["score"].tolist()
    assert list(chosen.get_xdata()) == [signomial.n_terms_]


def test_convergence_closes_on_the_bound(bupa, ax):
    result = co.sscr(*bupa, exponents=co.ExponentSet(T=3)).solve(pricer="enumerate")
    objective, bound = (np.asarray(line.get_ydata()) for line in co.plots.convergence(result, ax=ax).lines)
    assert objective[0] > objective[-1] == pytest.approx(result.objective) and bound[-1] == pytest.approx(objective[-1])


def test_the_wrong_kind_of_model_is_refused(choquet, signomial):
    for plot, model in ((co.plots.shapley, signomial), (co.plots.front, choquet), (co.plots.convergence, None)):
        with pytest.raises(co.DataError, match="this plot needs"):
            plot(model)


def test_a_report_gathers_what_applies_to_a_loaded_model(choquet, signomial, tmp_path):
    for model, sections in ((choquet, ["Importances", "Scales", "One row"]), (signomial, ["Formula", "Terms"])):
        page = co.report(co.load(co.save(model, tmp_path / "m.json")), X).html()
        assert all(f">{section}" in page for section in sections) and ">Solve<" not in page and "<img" in page


def test_a_report_without_matplotlib_keeps_its_tables(choquet, monkeypatch):
    monkeypatch.setattr("choquet_opt.plots.axes.find_spec", lambda name: None)
    page = co.report(choquet, X).html()
    assert "<img" not in page and "pip install matplotlib" in page and "<td>kind</td>" in page
