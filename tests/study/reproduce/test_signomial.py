import numpy as np
import pandas as pd
import pytest

import choquet_opt as co
from choquet_opt.study.reproduce import signomial_protocol as protocol
from choquet_opt.study.reproduce.signomial_tables import MIP, SEARCH, best_settings, summarise


@pytest.fixture(scope="module")
def run():
    data = co.datasets.load("bupa")
    return protocol.Run.of(data.X.to_numpy(float)[::2], data.y.to_numpy()[::2], 0, 0)


def fits(*rows):
    columns = ["run", "method", "setting", "validation", "test", "objective", "status"]
    return pd.DataFrame(rows, columns=columns).assign(**{"data set": "Pima"}, train=1.0, generated=9, selected=2)


def test_the_two_steps_of_sc0_are_the_papers_procedure(run):
    X, y = run.training(run.positive)
    assert (X.min(axis=0) == 1).all() and (X.max(axis=0) == 10).all()
    first = protocol.fit_sscr(run, protocol.C1)
    expected = co.sc0_procedure(X, y, C1=100, C2=0.1).solve()

    row = protocol.fit_sc0(run, np.array(first["pool"]), first["big_m"], 0.1, "search", 100)

    assert row["objective"] == pytest.approx(expected.objective)
    assert row["generated"] == first["generated"] > first["selected"] > row["selected"] == expected["f"].n_terms
    test = run.parts[2]
    assert row["test"] == np.mean((expected["f"](run.positive[test]) > 0) == run.y[test])


def test_both_solvers_prove_the_same_optimum_on_a_small_pool(run):
    mip, search = (protocol.fit_sc0(run, np.eye(6), 5.0, 0.5, solver, 100) for solver in ("highs", "search"))
    assert mip["status"] == search["status"] == "optimal"
    assert mip["objective"] == pytest.approx(search["objective"], rel=1e-4)


def test_the_svm_grid_has_the_papers_seventy_settings(run):
    assert len({row["setting"] for row in protocol.fit_svms(run)}) == 70


def test_pruning_goes_from_the_root_to_the_full_tree(run):
    accuracies = [row["train"] for row in protocol.fit_trees(run)]
    share = run.y[run.parts[0]].mean()
    assert accuracies[0] == pytest.approx(max(share, 1 - share))
    assert accuracies == sorted(accuracies) and accuracies[-1] > 0.8


def test_one_setting_is_chosen_for_all_runs_by_validation_alone():
    scores = {"simple": (0.7, 0.7), "best": (0.9, 0.6), "tied": (0.8, 0.7), "missed a run": (1.0, np.nan)}
    rows = [(run, MIP, name, pair[run], 1 - pair[run], 1, "limit") for name, pair in scores.items() for run in (0, 1)]
    assert list(best_settings(fits(*rows))["setting"]) == ["best", "best"]


def test_the_tables_hold_means_errors_and_the_papers_figures():
    tables, _ = summarise(
        fits(
            (0, SEARCH, "C2=1", 0.7, 0.6, 5.0, "optimal"),
            (1, SEARCH, "C2=1", 0.7, 0.8, 7.0, "limit"),
            (2, SEARCH, "C2=1", 0.7, 0.7, 3.0, "limit"),
            (0, MIP, "C2=1", 0.5, 0.5, 5.0000001, "limit"),
            (1, MIP, "C2=1", 0.5, 0.5, 6.0, "limit"),
            (2, MIP, "C2=1", np.nan, np.nan, np.nan, "limit"),
        )
    )
    shown = tables["table-2"].shown().set_index("method")
    assert shown.loc[SEARCH, ["test paper", "test ours"]].tolist() == ["0.749", "0.700 ± 0.058"]
    assert shown.loc[MIP, "setting"] == "C2=1 (2 of 3 runs)"
    assert tables["table-4"].shown()["setting"].tolist() == ["no answer"] * 2
    counts = {"models": 3, "MIP lower": 1, "search lower": 1, "MIP proved": 0, "search proved": 1}
    counts |= {"MIP stopped": 3, "search stopped": 2}
    assert tables["mip-and-search"].frame.iloc[0].drop("data set").to_dict() == counts
