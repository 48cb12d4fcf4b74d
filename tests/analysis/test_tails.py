import numpy as np
import pytest
from scipy import stats

from cvstudy.analysis.statistics import pareto_shape
from tests.analysis.recordings import cell, only_row, results_of

pytestmark = pytest.mark.filterwarnings("error")


def pareto(index, size, seed=0):
    return np.random.default_rng(seed).random(size) ** -index


@pytest.mark.parametrize("shape", [-0.3, 0.0, 0.5, 1.5])
def test_the_shape_agrees_with_scipys_fit(shape):
    excesses = np.sort(stats.genpareto(shape, scale=3).rvs(1000, random_state=0))
    likeliest = stats.genpareto.fit(excesses, floc=0)[0]
    assert pareto_shape(excesses[None])[0] == pytest.approx(likeliest, abs=0.02)


@pytest.mark.parametrize("replicates", [20, 50, 100, 200])
@pytest.mark.parametrize("freedom", [4, 20])
def test_an_ordinary_mean_squared_error_is_rarely_flagged(replicates, freedom):
    estimates = np.random.default_rng(0).chisquare(freedom, size=(1000, replicates))
    assert results_of(cell(estimates)).summary()["heavy_tail"].mean() < 0.02


@pytest.mark.parametrize(("index", "tail"), [(0.2, ""), (0.62, "no variance"), (1.3, "no mean")])
def test_each_grade_blanks_what_does_not_exist(index, tail):
    row = only_row(results_of(cell(pareto(index, 20_000))).summary())
    assert (row["tail"], row["heavy_tail"]) == (tail, bool(tail))
    assert np.isnan(row["bias"]) == (tail == "no mean")
    for column in ("bias_mcse", "variance", "sd", "rmse", "rmse_expected"):
        assert np.isnan(row[column]) == bool(tail)
    assert row["median"] == pytest.approx(2**index, abs=4 * row["median_mcse"])


@pytest.mark.parametrize(("kind", "origin"), [("r2", 1), ("", 0)])
def test_a_scores_tail_is_its_lower_one(kind, origin):
    results = results_of(cell(origin - pareto(1.3, 1000)), kind=kind, greater_is_better=True)
    assert only_row(results.summary())["tail"] == "no mean"
    assert results.tables["tail"]["value"].min() > 1


def test_a_heavy_tail_is_found_far_from_zero():
    assert only_row(results_of(cell(1e4 + pareto(1.0, 2000))).summary())["heavy_tail"]


def test_bounded_and_tied_estimates_are_exempt():
    assert not results_of(cell(pareto(1.3, 1000)), bounded=True).summary()["heavy_tail"].any()
    tied = np.r_[np.ones(940), np.repeat([10.0, 1e3, 1e6], [45, 10, 5])]
    assert not results_of(cell(tied)).summary()["heavy_tail"].any()


def test_a_heavy_truth_spoils_the_bias_but_not_the_variance():
    estimate = np.random.default_rng(1).normal(size=2000)
    results = results_of(
        cell(estimate, pareto(1.3, 2000)), cell(2 * estimate, pareto(1.3, 2000), "b")
    )
    row = results.summary().iloc[0]
    assert row[["truth", "bias", "rmse"]].isna().all()
    assert row[["estimate_mcse", "variance_mcse"]].notna().all()
    assert only_row(results.compare("b", "10-fold"))["variance_ratio"] == pytest.approx(4)


def test_a_truth_with_a_few_values_a_step_higher_is_not_heavy():
    rng = np.random.default_rng(2)
    truth = 1 + 1e-3 * rng.random(1000) + 0.1 * rng.random(1000) * (rng.random(1000) < 0.03)
    assert not only_row(results_of(cell(rng.normal(size=1000), truth)).summary())["heavy_tail"]


def test_enough_replicates_clear_a_long_tail_that_is_no_power_law():
    """Rare outliers add a long exponential tail, which has every moment but a high Hill index."""
    rng = np.random.default_rng(3)
    estimates = 1 + rng.exponential(20, (10, 10_000)) * (rng.random((10, 10_000)) < 0.08)
    assert not results_of(cell(estimates)).summary()["heavy_tail"].any()
