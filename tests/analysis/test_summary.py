import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from cvstudy import Results
from tests.analysis.recordings import (
    assert_near,
    cell,
    error_over_spread,
    only_row,
    recording_of,
    results_of,
)

pytestmark = pytest.mark.filterwarnings("error")


@given(st.integers(0, 10_000), st.integers(8, 40))
def test_figures_match_numpy_on_the_rows_that_succeeded(seed, size):
    rng = np.random.default_rng(seed)
    estimate, truth = rng.normal(size=(2, 3, size))
    estimate[rng.integers(3, size=4), rng.integers(size, size=4)] = np.nan
    shuffled = cell(estimate, truth).sample(frac=1, random_state=seed)
    summary = results_of(shuffled, bounded=True).summary().sort_values("generator")
    for row, x, t in zip(summary.itertuples(), estimate, truth, strict=True):
        ok = ~np.isnan(x)
        x, t = x[ok], t[ok]
        assert (row.replicates, row.failed) == (ok.sum(), size - ok.sum())
        jackknife = np.array([np.delete(x, i).var(ddof=1) for i in range(len(x))])
        expected = {
            "truth": t.mean(),
            "median": np.median(x),
            "bias": (x - t).mean(),
            "bias_mcse": stats.sem(x - t),
            "variance": x.var(ddof=1),
            "variance_mcse": np.sqrt((len(x) - 1) * jackknife.var()),
            "rmse": np.sqrt(((x - t) ** 2).mean()),
            "rmse_expected": np.sqrt(row.bias**2 + row.variance),
            "correlation": np.corrcoef(x, t)[0, 1],
            "fold_se": 10**-0.5,
        }
        assert {name: getattr(row, name) for name in expected} == pytest.approx(expected)


def test_a_sampled_truths_noise_is_taken_out():
    rng = np.random.default_rng(0)
    truth, own, noise = rng.normal(size=(3, 300, 500))
    records = cell(0.6 * truth + 0.8 * own, truth + noise, truth_se=1.0)
    summary = results_of(records).summary()
    for column, exact in {"rmse": np.hypot(0.4, 0.8), "truth_sd": 1, "correlation": 0.6}.items():
        assert summary[column].mean() == pytest.approx(exact, abs=4 * summary[column].sem())
        assert error_over_spread(summary, column) == pytest.approx(1, abs=0.16)


def test_nothing_is_reported_where_only_noise_is_left():
    estimate, noise = np.random.default_rng(1).normal(size=(2, 200, 300))
    summary = results_of(cell(estimate, 0.5 + noise, truth_se=1.0)).summary()
    assert summary["correlation"].notna().mean() < 0.05
    swamped = only_row(results_of(cell([0.1, -0.1, 0.2], truth_se=1.0)).summary())
    assert swamped[["rmse", "rmse_mcse"]].isna().all()


@pytest.mark.parametrize("rounding", [1e-16, 6e-12])
def test_a_truth_that_varies_only_by_rounding_has_no_correlation(rounding):
    estimate = np.random.default_rng(2).normal(size=100)
    row = only_row(results_of(cell(estimate, 0.5 + rounding * estimate)).summary())
    assert np.isnan(row["correlation"])
    assert row["truth_sd"] == row["truth_mcse"] == 0


@pytest.mark.parametrize(("centre", "spread"), [(0.5, 1e-7), (0, 1e-14)])
def test_a_small_spread_that_is_real_keeps_its_correlation(centre, spread):
    estimate = np.random.default_rng(2).normal(size=100)
    row = only_row(results_of(cell(estimate, centre + spread * estimate)).summary())
    assert row["correlation"] == pytest.approx(1)


def test_a_constant_estimate_has_no_spread():
    row = only_row(results_of(cell(np.full(50, 0.1), 0.5)).summary())
    assert row["sd"] == row["sd_mcse"] == row["median_mcse"] == 0
    assert row["rmse"] == pytest.approx(0.4)


def test_two_replicates_give_a_variance_but_no_error_for_it():
    row = only_row(results_of(cell([1.0, 3.0], [0.0, 1.0])).summary())
    assert row[["bias", "bias_mcse", "variance"]].tolist() == [1.5, 0.5, 2]
    assert row[["variance_mcse", "sd_mcse", "correlation_mcse"]].isna().all()


@pytest.mark.parametrize("survivors", [0, 1, 2])
@pytest.mark.parametrize("other_too", [False, True])
def test_every_table_survives_failures(survivors, other_too):
    healthy = np.random.default_rng(3).normal(size=30)
    failing = np.where(np.arange(30) < survivors, healthy, np.nan)
    cells = [
        cell(failing if other_too or k == 2 else healthy, 0.0, f"{k}-fold", learner, k)
        for k in (2, 10)
        for learner in "ab"
    ]
    results = results_of(*cells, reach=1.0)
    row = dict(results.tables)["summary"].iloc[0]
    assert row[["replicates", "failed", "fits"]].tolist() == [survivors, 30 - survivors, 2]
    assert np.isnan(row["bias"]) == (survivors == 0)
    assert np.isnan(row["bias_mcse"]) == (survivors < 2)
    assert "Some replicates failed" in repr(results)


def test_a_finite_population_has_no_correlation_and_says_why():
    estimate, own = np.random.default_rng(4).normal(size=(2, 2000))
    records = cell(estimate, own - estimate, truth_se=1.0)
    results = results_of(records, population_rows=500)
    row = only_row(results.summary())
    assert row[["correlation", "correlation_mcse", "truth_sd"]].isna().all()
    assert_near(row, "rmse", 2)
    assert "one fixed data set" in repr(results)


def test_the_medians_error_suits_tied_values():
    rates = np.random.default_rng(5).binomial(400, 0.3, size=(400, 60)) / 400
    summary = results_of(cell(rates), bounded=True).summary()
    assert (summary["median_mcse"] > 0).all()
    assert error_over_spread(summary, "median") == pytest.approx(1, abs=0.15)


def test_stacking_changes_no_figure_and_keeps_each_studys_traits():
    estimate = np.random.default_rng(6).pareto(0.7, size=500)
    apart = {
        name: Results(recording_of(cell(estimate), bounded=name == "bounded"))
        for name in ("free", "bounded")
    }
    stacked = Results.stacked(apart).summary()
    assert stacked["study"].tolist() == list(apart)
    assert stacked["heavy_tail"].tolist() == [True, False]
    joined = pd.concat([results.summary() for results in apart.values()], ignore_index=True)
    pd.testing.assert_frame_equal(stacked.drop(columns="study"), joined, check_dtype=False)


def test_undefined_folds_and_warnings_are_counted_over_failed_replicates_too():
    counts = {"undefined_folds": np.array([0, 2, 3]), "warnings": np.array([1, 0, 6])}
    row = only_row(results_of(cell([1.0, 2.0, np.nan], **counts)).summary())
    assert (row["failed"], row["undefined_folds"], row["warnings"]) == (1, 5, 7)
