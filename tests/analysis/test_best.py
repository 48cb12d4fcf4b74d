import numpy as np
import pytest

from cvstudy import InputError
from tests.analysis.recordings import cell, only_row, results_of

pytestmark = pytest.mark.filterwarnings("error")


def test_one_of_many_equal_schemes_is_left_out_at_most_one_time_in_twenty():
    estimates = np.random.default_rng(0).normal(size=(8, 300, 100))
    table = results_of(*(cell(x, scheme=str(i)) for i, x in enumerate(estimates))).best()
    assert 0.95 <= len(table) / (8 * 300) < 1
    assert (table.groupby("generator")[["lowest", "cheapest"]].sum() == 1).all(axis=None)


def test_the_cheapest_is_chosen_among_those_that_tie():
    shared, own = np.random.default_rng(1).normal(size=(2, 2000))
    results = results_of(
        cell(1.02 * shared, scheme="2-fold", k=2),
        cell(shared * (1 + 1e-15), scheme="5-fold", k=5),
        cell(shared, scheme="loo", k=100),
    )
    # Two percent is far inside the unpaired error, so only pairing can see it.
    table = results.best().set_index("scheme")
    assert table["cheapest"].to_dict() == {"5-fold": True, "loo": False}
    assert table["lowest"].to_dict() == {"5-fold": False, "loo": True}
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
