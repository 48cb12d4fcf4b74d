import numpy as np
import pytest
from scipy.stats import norm

from cvstudy import InputError
from cvstudy.analysis.verdicts import verdicts_of
from tests.analysis.recordings import assert_near, cell, only_row, results_of

pytestmark = pytest.mark.filterwarnings("error")


@pytest.mark.parametrize("sign", [1, -1])
def test_picks_match_the_normal_distribution_in_either_direction(sign):
    noise = np.random.default_rng(0).normal(size=(2, 2, 5000))
    cells = [
        cell(sign * (truth + spread * noise[i, truth]), sign * float(truth), scheme, learner)
        for i, (scheme, spread) in enumerate({"10-fold": 1, "holdout": 3}.items())
        for learner, truth in {"poor": 1, "good": 0}.items()
    ]
    table = results_of(*cells, greater_is_better=sign < 0).selection()
    wrong = norm.sf(1 / (np.array([1, 3]) * 2**0.5))
    assert_near(table, "correct", 1 - wrong)
    assert_near(table, "correct_expected", 1 - wrong)
    assert_near(table, "regret", wrong)
    assert_near(table, "picked_truth", sign * wrong)
    assert_near(table, "regret_diff", wrong - wrong[0])
    assert set(table["best_learner"]) == {"good"}


def test_tied_estimates_share_the_pick_and_tied_truths_are_both_right():
    a = cell([0.1 + 0.2, 1.0, 1.0, 5.0], [1.0, 2.0, 1.0, 1.0], learner="a")
    b = cell([0.3, 2.0, 2.0, np.nan], [4.0, 2.0, 0.0, 1.0], learner="b")
    for order in ((a, b), (b, a)):
        row = only_row(results_of(*order).selection())
        assert row[["replicates", "failed", "best_learner"]].tolist() == [3, 1, "a"]
        assert row["correct"] == pytest.approx((0.5 + 1 + 0) / 3)
        assert row["regret"] == pytest.approx((1.5 + 0 + 1) / 3)
        assert np.isnan(row["correct_expected"])
        assert row["tied"] == pytest.approx(1 / 3)


def test_learners_within_the_truths_noise_are_unresolved():
    results = results_of(
        cell([1.0, 1.0], 1.0, learner="a", truth_se=0.1),
        cell([2.0, 2.0], [1.1, 2.0], learner="b", truth_se=0.1),
    )
    assert only_row(results.selection())["unresolved"] == 0.5
    assert "test_points" in only_row(results.notes().query("analysis == 'selection'"))["note"]


def test_a_learner_that_always_fails_is_no_candidate():
    estimates = {"a": [1.0, 2.0], "broken": [np.nan] * 2, "b": [2.0, 1.0]}
    results = results_of(*(cell(x, learner=name) for name, x in estimates.items()))
    assert only_row(results.selection())[["learners", "replicates"]].tolist() == [2, 2]


def test_learners_that_never_succeed_together_give_no_figure():
    results = results_of(cell([1.0, np.nan], learner="a"), cell([np.nan, 1.0], learner="b"))
    row = only_row(results.selection())
    assert row["replicates"] == 0
    assert np.isnan(row["correct"])


def test_with_one_learner_the_argument_is_named():
    with pytest.raises(InputError, match=r"Study\(learners="):
        results_of(cell([1.0, 2.0])).selection()


def test_regrets_over_different_learners_are_not_compared():
    noise = np.random.default_rng(9).normal(size=200)
    truths = {"a": 2.0, "b": 3.0, "only under 10-fold": 1.0}
    cells = [cell(truth + noise, truth, learner=name) for name, truth in truths.items()]
    cells += [cell(truths[name] + noise, truths[name], "searches", name) for name in "ab"]
    table = results_of(*cells).selection().set_index("scheme")
    assert (table["regret"] == 0).all()
    assert table["regret_diff"].isna().to_dict() == {"10-fold": False, "searches": True}


def test_a_metric_with_an_ideal_value_is_ranked_by_its_distance_from_it():
    slopes = {"steep": (14.5, 3.0), "near": (0.9, 0.8), "flat": (0.2, 0.5)}
    cells = [cell([e] * 4, t, learner=name) for name, (e, t) in slopes.items()]
    # This scheme cannot tell a slope of 3 from one of 0.5.
    cells += [
        cell([e] * 4, t, "2-fold", name, 2)
        for e, (name, (_, t)) in zip((1.5, 3, 0.5), slopes.items(), strict=True)
    ]
    table = results_of(*cells, ideal=1.0, greater_is_better=True).selection()
    assert table.best_learner.tolist() == ["near", "near"]
    columns = ["correct", "picked_truth", "regret", "regret_diff"]
    assert np.allclose(table[columns], [[1, 0.8, 0, 0], [0, 1.75, 1.05, 1.05]])


@pytest.mark.parametrize(
    ("estimate", "truth", "direction"),
    [(0.9, 0.7, "optimistic"), (1.1, 1.4, "optimistic"), (1.5, 1.1, "pessimistic")],
)
def test_a_bias_towards_the_ideal_value_is_optimistic(estimate, truth, direction):
    estimates = np.random.default_rng(0).normal(estimate, 0.1, 200)
    tables = results_of(cell(estimates, truth), ideal=1.0).tables
    assert verdicts_of(tables).direction.item() == direction


def test_rare_picks_of_a_far_worse_learner_are_no_heavy_tail():
    rng = np.random.default_rng(0)
    good = cell(np.ones(300), rng.uniform(0.1, 0.3, 300), learner="good")
    bad = cell(rng.uniform(0.9, 2, 300), rng.uniform(10, 20, 300), learner="bad")
    table = results_of(good, bad).selection()
    assert not table.heavy_tail.item()
    assert abs(table.regret.item() - 14.8 / 11) < 4 * table.regret_mcse.item()
