import numpy as np
import pytest
from scipy.special import ndtr

from cvstudy import InputError
from tests.analysis.recordings import cell, only_row, results_of

pytestmark = pytest.mark.filterwarnings("error")


def test_one_of_many_equal_schemes_is_left_out_at_most_one_time_in_twenty():
    estimates = np.random.default_rng(0).normal(size=(8, 300, 100))
    table = results_of(*(cell(x, scheme=str(i)) for i, x in enumerate(estimates))).best()
    assert 0.95 <= len(table) / (8 * 300) < 1
    assert (table.groupby("generator")["lowest"].sum() == 1).all()
    # None is ruled out, and that shows nothing.
    assert not table[["near_best", "cheapest"]].any(axis=None)


def test_the_cheapest_is_chosen_among_those_shown_to_be_within_the_margin():
    shared, own = np.random.default_rng(1).normal(size=(2, 2000))
    results = results_of(
        cell(1.02 * shared, scheme="2-fold", k=2),
        cell(shared * (1 + 1e-15), scheme="5-fold", k=5),
        cell(shared, scheme="loo", k=100),
    )
    # One percent is far inside the unpaired error, so only pairing can see it.
    table = results.best(margin=0.01).set_index("scheme")
    assert table["cheapest"].to_dict() == {"5-fold": True, "loo": False}
    assert table["lowest"].to_dict() == {"5-fold": False, "loo": True}
    assert results.best()["near_best"].tolist() == [True] * 3
    assert results.best()["cheapest"].tolist() == [True, False, False]
    assert len(results_of(cell(1.02 * own, scheme="a"), cell(shared, scheme="b")).best()) == 2


def test_the_target_can_change_the_winner():
    truth, noise = np.random.default_rng(2).normal(size=(2, 500))
    results = results_of(
        cell(truth + noise / 9, truth, "follows"), cell(noise / 9, truth, "steady")
    )
    assert only_row(results.best())["scheme"] == "follows"
    assert only_row(results.best(target="expected"))["scheme"] == "steady"
    assert results.tables["best"]["target"].tolist() == ["conditional", "expected"]
    with pytest.raises(InputError, match="'conditional', 'expected'"):
        results.best("fold_models")


def test_a_scheme_without_a_variance_is_not_best_however_small_it_looks():
    rng = np.random.default_rng(3)
    results = results_of(
        cell(1e-9 / rng.random(1000), scheme="heavy"), cell(rng.normal(size=1000), scheme="light")
    )
    assert only_row(results.best())["scheme"] == "light"
    assert only_row(results.notes().query("analysis == 'best'"))["where"] == "scheme heavy"


def test_a_lowest_that_seldom_succeeds_does_not_shelter_a_poor_scheme():
    poor, good, lucky = np.random.default_rng(4).normal(size=(3, 1000))
    lucky[4:] = np.nan
    results = results_of(
        cell(2 * poor, scheme="2-fold", k=2),
        cell(good, scheme="5-fold", k=5),
        cell(lucky / 9, scheme="10-fold"),
    )
    table = results.best().set_index("scheme")
    assert table["lowest"].to_dict() == {"5-fold": False, "10-fold": True}
    assert table["cheapest"].to_dict() == {"5-fold": True, "10-fold": False}


@pytest.mark.parametrize("replicates", [50, 400])
@pytest.mark.parametrize("tail", ["normal", "student", "exponential"])
def test_a_scheme_just_outside_the_margin_seldom_passes(tail, replicates):
    rng, runs = np.random.default_rng(5), 500
    size = (runs, replicates)
    gaps = {
        "normal": rng.normal(size=size),
        "student": rng.standard_t(4, size) / np.sqrt(2),
        "exponential": rng.exponential(size=size) - 1,
    }[tail]
    results = results_of(cell(1.101 * gaps, scheme="outside"), cell(rng.normal(size=size)))
    for target in ("conditional", "expected"):
        assert len(results.best(target).query("near_best and scheme == 'outside'")) < 0.05 * runs


def test_a_noisy_scheme_that_is_not_ruled_out_is_not_the_cheapest():
    steady, noisy = np.random.default_rng(6).normal(size=(2, 200))
    noisy[:2] = 12, -12
    table = results_of(cell(noisy, scheme="holdout", k=1), cell(steady), bounded=True).best()
    assert table["scheme"].tolist() == ["holdout", "10-fold"]
    assert not table["cheapest"][0]


def test_too_few_replicates_show_nothing_and_the_notes_say_so():
    gaps = np.resize([1.0, -1.0], 99)
    results = results_of(cell(gaps), cell(9 * gaps, scheme="poor"))
    assert not results.best()["cheapest"].any()
    assert "fewer than 100" in only_row(results.notes().query("analysis == 'best'"))["note"]


def test_a_poor_scheme_does_not_win_because_its_rival_has_an_outlier():
    poor, good = np.random.default_rng(7).normal(size=(2, 1000))
    results = results_of(cell(50 * poor, scheme="poor"), cell(1 / ndtr(good) ** 0.7))
    assert results.summary()["heavy_tail"].tolist() == [False, True]
    assert not only_row(results.best())["near_best"]


def test_a_scheme_is_shown_to_be_best_beside_a_far_worse_heavy_tail():
    good, wild = np.random.default_rng(8).normal(size=(2, 1000))
    results = results_of(cell(good), cell(1 / ndtr(wild) ** 2, scheme="wild"))
    for target in ("conditional", "expected"):
        assert only_row(results.best(target))["cheapest"]


@pytest.mark.parametrize("margin", [0, -0.1, 5, np.nan, "5%", True])
def test_a_margin_is_a_share(margin):
    with pytest.raises(InputError, match="use a share"):
        results_of(cell([1.0, 2.0, 4.0])).best(margin=margin)
