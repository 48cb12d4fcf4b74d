"""Whole studies against exact theory and published figures."""

from math import comb

import numpy as np
import pandas as pd
import pytest
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.linear_model import LinearRegression, Ridge

from cvstudy import k_sweep
from cvstudy.generators import Custom, GaussianClasses, Linear
from tests.analysis.recordings import assert_near, in_pieces, only_row, run

NOISE, COIN = Linear(p=1, signal=0.0), GaussianClasses(p=1, separation=0.0)
MAJORITY = DummyClassifier(strategy="most_frequent")


def sample_mean_variance(n, k):
    return 2 / n**2 * (n - k + k**4 / (k - 1) ** 3)


def majority_variance(n, k):
    f = n // k
    ways = sum(
        comb(f - 1, j) ** 2 * comb(n - 2 * f, (n - f) // 2 - j)
        for j in range(f)
        if j <= (n - f) // 2
    )
    return 1 / (4 * n) + (k - 1) / k * ways / 2**n


def least_squares_risk(m, p):
    return (1 + 1 / m) * (m - 2) / (m - p - 2)


@pytest.fixture(scope="module")
def sample_mean():
    schemes = k_sweep([2, 5, 10, "loo"])
    return run(NOISE, DummyRegressor(), schemes, 60, 20_000, fold_truth=True, partitions=2)


@pytest.fixture(scope="module")
def majority():
    return run(COIN, MAJORITY, k_sweep([2, 5, 10, "loo"]), 60, 20_000)


@pytest.fixture(scope="module")
def least_squares():
    return run(Linear(p=5), LinearRegression(), k_sweep([2, 5, 10, "loo"]), 60, 20_000)


KS = np.array([2, 5, 10, 60])
SIZES = 60 - 60 / KS
EXACT = {
    "sample_mean": {"bias": 1 / SIZES - 1 / 60, "variance": sample_mean_variance(60, KS)},
    "majority": {"bias": 0 * KS, "variance": [majority_variance(60, int(k)) for k in KS]},
    "least_squares": {"bias": least_squares_risk(SIZES, 5) - least_squares_risk(60, 5)},
}


@pytest.mark.parametrize("name", EXACT)
def test_exact_results_reproduce(name, request):
    summary = request.getfixturevalue(name).summary()
    assert not summary["heavy_tail"].any()
    for column, exact in EXACT[name].items():
        assert_near(summary, column, exact)


def test_the_means_are_the_errors_at_each_training_size(sample_mean, least_squares, majority):
    assert_near(sample_mean.summary(), "estimate", 1 + 1 / SIZES)
    assert_near(least_squares.summary(), "estimate", least_squares_risk(SIZES, 5))
    assert_near(least_squares.summary(), "truth", least_squares_risk(60, 5))
    assert_near(majority.summary(), "truth", 0.5)
    assert majority.summary()["correlation"].isna().all()


@pytest.mark.parametrize("name", EXACT)
def test_monte_carlo_intervals_cover_the_exact_results(name, request):
    summary = in_pieces(request.getfixturevalue(name), 200).summary()
    for column, exact in EXACT[name].items():
        distance = (summary[column] - summary["k"].map(dict(zip(KS, exact, strict=True)))).abs()
        # 100 independent studies, whose four schemes are dependent: an error of at most 0.022.
        assert 0.89 < (distance < 1.96 * summary[f"{column}_mcse"]).mean() < 0.99


def test_intervals_cover_across_seeds():
    summaries = [
        run(NOISE, DummyRegressor(), k_sweep([2]), 20, 400, seed=seed).summary()
        for seed in range(60)
    ]
    table = pd.concat(summaries)
    for column, exact in {"bias": 1 / 10 - 1 / 20, "variance": sample_mean_variance(20, 2)}.items():
        errors = (table[column] - exact) / table[f"{column}_mcse"]
        # For 60 seeds, a coverage has an error of 0.028 and a spread one of 0.09.
        assert (errors.abs() < 1.96).mean() > 0.95 - 4 * 0.028
        assert errors.std() == pytest.approx(1, abs=4 * 0.09)


def sample_mean_parts(n, k):
    """The held-out residuals are normal, so the losses' covariance is twice theirs, squared."""
    fold = np.arange(n) % k
    apart = fold[:, None] != fold
    residuals = np.eye(n) - apart / apart.sum(axis=1, keepdims=True)
    shares = 2 * (residuals @ residuals.T) ** 2 / n**2
    sigma = np.trace(shares)
    omega, gamma = shares[~apart].sum() - sigma, shares[apart].sum()
    return {"sigma_part": sigma, "omega_part": omega, "gamma_part": gamma}


def test_the_sample_means_three_parts(sample_mean):
    exact = pd.DataFrame([sample_mean_parts(60, k) for k in KS])
    for part in exact:
        assert_near(sample_mean.decompose(), part, exact[part].to_numpy())
    within = exact["sigma_part"] + exact["omega_part"]
    correlation = (exact["gamma_part"] / within).to_numpy() / (KS - 1)
    assert_near(sample_mean.decompose(), "fold_correlation", correlation)


def test_the_sample_means_variance_from_the_sample_and_from_the_partition(sample_mean):
    # CV = (SS within + c·SS between)/n, and a random partition gives each its share of SS total.
    weight = 60 - KS + KS**2 / (KS - 1)
    from_sample = 2 * weight**2 / (60**2 * 59)
    table = sample_mean.decompose()
    assert_near(table, "sample_part", from_sample)
    assert_near(table, "partition_part", sample_mean_variance(60, KS) - from_sample)


def test_the_sample_means_bias_is_all_from_the_training_size(sample_mean):
    assert_near(sample_mean.decompose(), "size_bias", 1 / SIZES - 1 / 60)
    assert_near(sample_mean.decompose(), "other_bias", 0)
    curve = sample_mean.tables["learning_curve"]
    assert_near(curve, "fold_truth", 1 + 1 / curve["train_size"].to_numpy())


def figure_5(generator, replicates):
    learner, schemes = LinearRegression(fit_intercept=False), k_sweep([2, 5, 10, "loo"])
    return run(generator, learner, schemes, 120, replicates).decompose()


def test_bengio_and_grandvalets_figure_5_clean():
    table = figure_5(Linear(p=30, signal=3**0.5), 4000)
    published = {
        "sigma_part": [0.0733, 0.0362, 0.0325, 0.0303],
        "omega_part": [0.0777, 0.0038, 0.0015, 0],
        "gamma_part": [0.0509, 0.0212, 0.0146, 0.0104],
        "variance": [0.2019, 0.0612, 0.0486, 0.0407],
    }
    for column, values in published.items():
        assert_near(table, column, values, slack=0.06 * np.array(values))


def test_bengio_and_grandvalets_figure_5_with_outliers():
    c = 5.95
    table = figure_5(Linear(p=30, noise=c**-0.5, signal=(3 / c) ** 0.5, outliers=0.05), 4000)
    published = np.array([2.051, 1.521, 1.575, 1.657])
    assert_near(table, "variance", published, slack=0.06 * published)


def test_the_usual_intervals_miss_twice_as_often_as_they_should():
    intervals = ["pointwise", "fold_t", "nested"]
    results = run(
        Linear(p=20), LinearRegression(), k_sweep([10]), 100, 500, intervals=intervals, level=0.9
    )
    table = results.coverage().query("target == 'conditional'").set_index("interval")
    assert_near(table.loc["pointwise"], "coverage", 0.79)
    assert_near(table.loc["fold_t"], "coverage", 0.82)
    assert_near(table.loc["nested"], "coverage", 0.92, slack=0.03)
    assert table.loc["nested", "coverage"] > table.loc["fold_t", "coverage"] + 0.05
    assert_near(results.summary(), "correlation", 0)


def draw_line(n, rng):
    X = rng.standard_normal((n, 5))
    return X, X.sum(axis=1) + rng.standard_normal(n)


def test_rmse_does_not_move_with_the_number_of_test_points():
    generator = Custom(draw_line, "regression")
    few, many = (
        run(generator, Ridge(), k_sweep([5]), 60, 2000, test_points=size) for size in (40, 2000)
    )
    row, precise = only_row(few.summary()), only_row(many.summary())
    assert_near(row, "rmse", precise["rmse"])
    uncorrected = np.sqrt((few.records["gap"] ** 2).mean())
    assert uncorrected > precise["rmse"] + 10 * row["rmse_mcse"]


@pytest.mark.parametrize("intercept", [True, False])
def test_least_squares_at_its_threshold_prints_no_ordinary_mean(intercept):
    learner = LinearRegression(fit_intercept=intercept)
    results = run(Linear(p=20), learner, k_sweep([2, 10, "loo"]), 40, 500)
    summary = results.summary().set_index("scheme")
    assert summary["heavy_tail"].tolist() == [True, False, False]
    untrusted = ["estimate_mcse", "bias_mcse", "variance", "rmse", "rmse_expected", "correlation"]
    assert summary.loc["2-fold", untrusted].isna().all()
    assert summary.loc["2-fold", ["median", "median_mcse", "truth", "truth_mcse"]].notna().all()
    compared = only_row(results.compare("2-fold", "10-fold"))
    assert compared["heavy_tail"]
    assert compared[["bias_diff_mcse", "variance_ratio", "mse_ratio"]].isna().all()
    assert "2-fold" not in set(results.best()["scheme"])
    assert results.decompose()["sigma_part"].isna().tolist() == [True, False, False]
    assert "heavy tail" in repr(results)
