import numpy as np
import pytest
from scipy.stats import norm

from cvstudy import InputError
from tests.analysis.recordings import assert_near, cell, error_over_spread, only_row, results_of

pytestmark = pytest.mark.filterwarnings("error")


def test_each_target_and_side_matches_the_normal_distribution():
    truth, own = np.random.default_rng(0).normal(size=(2, 20_000))
    results = results_of(cell(truth + own + 0.5, truth, fold_truth=truth + 0.5), reach=1.5)
    table = results.coverage().set_index("target")
    gaps = {"conditional": norm(0.5), "expected": norm(0.5, 2**0.5), "fold_models": norm()}
    for target, gap in gaps.items():
        assert_near(table.loc[target], "truth_below", gap.sf(1.5))
        assert_near(table.loc[target], "truth_above", gap.cdf(-1.5))
        assert_near(table.loc[target], "coverage", gap.cdf(1.5) - gap.cdf(-1.5))
    assert table["width"].tolist() == pytest.approx([3] * 3)


def test_a_sampled_truths_noise_does_not_count_as_misses():
    estimate, noise = np.random.default_rng(1).normal(size=(2, 200, 500))
    results = results_of(cell(estimate, noise / 2, truth_se=0.5), reach=norm.ppf(0.95))
    table = results.coverage().query("target == 'conditional'")
    assert np.mean(np.abs(estimate - noise / 2) < norm.ppf(0.95)) < 0.87
    assert table["coverage"].mean() == pytest.approx(0.9, abs=4 * table["coverage"].sem())
    assert error_over_spread(table, "coverage") == pytest.approx(1, abs=0.2)


def test_the_error_allows_for_an_estimated_expected_truth():
    estimate, truth = np.random.default_rng(2).normal(size=(2, 300, 300))
    table = results_of(cell(estimate + 1, 4 * truth), reach=1.0).coverage()
    table = table.query("target == 'expected'")
    assert table["coverage"].std() > 2 * np.sqrt(0.25 / 300)
    assert error_over_spread(table, "coverage") == pytest.approx(1, abs=0.16)


def test_undefined_intervals_are_counted_and_a_full_score_keeps_an_error():
    results = results_of(cell([0.0, 0.1, np.nan, -0.1, 0.2]), reach=np.array([1, 1, 1, np.nan, 1]))
    row = only_row(results.coverage().query("target == 'conditional'"))
    assert row[["replicates", "failed", "coverage"]].tolist() == [3, 2, 1]
    assert row["coverage_mcse"] == pytest.approx(1 / 3)
    assert "fold_models" not in set(results.coverage()["target"])
    assert "fold_truth=True" in only_row(results.notes().query("analysis == 'coverage'"))["note"]


def test_the_zip_shows_the_misses_last_and_in_proportion():
    results = results_of(cell(np.random.default_rng(3).normal(size=5000)), reach=1.0)
    points = results.tables["zip"]
    assert points["covers"].is_monotonic_decreasing
    assert points["covers"].mean() == pytest.approx(results.coverage()["coverage"][0], abs=0.01)


def test_without_intervals_the_argument_is_named():
    with pytest.raises(InputError, match=r"Study\(intervals="):
        results_of(cell([1.0, 2.0])).coverage()


def test_a_truth_noisier_than_the_estimate_judges_no_single_interval():
    estimate, noise = np.random.default_rng(4).normal(size=(2, 2000))
    results = results_of(cell(estimate, 2 * noise, truth_se=2.0), reach=norm.ppf(0.95))
    table = results.coverage().set_index("target")
    assert np.isnan(table.loc["conditional", "coverage"])
    assert_near(table.loc["expected"], "coverage", 0.9)
    assert results.notes()["note"].str.contains("Raise Study(test_points", regex=False).any()


def test_a_truth_with_no_recorded_error_is_as_noisy_as_those_that_have_one():
    estimate, truth = np.random.default_rng(0).normal(0, [[1], [0.2]], size=(2, 500))
    sparse = np.where(np.arange(500) < 10, 0.2, np.nan)
    found, expected = (
        results_of(cell(estimate, truth, truth_se=errors), reach=1.5).coverage().coverage[0]
        for errors in (sparse, 0.2)
    )
    assert found == pytest.approx(expected)
