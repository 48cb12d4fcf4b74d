"""Each generator draws what its description says, and refuses what it cannot."""

import numpy as np
import pytest
from scipy import stats
from scipy.linalg import toeplitz
from scipy.spatial.distance import pdist
from sklearn.datasets import make_friedman1
from sklearn.model_selection import GroupKFold, KFold
from sklearn.neighbors import KNeighborsRegressor

from cvstudy import InputError
from cvstudy import generators as g
from tests.by_hand import records_of, small_study
from tests.generators.cases import ALL, block_of, exact_risk, truths

ROWS = 200_000


def rows_of(generator):
    return generator.draw(ROWS, np.random.default_rng(2))


def assert_mean(values, expected):
    error = values.std(axis=0) / np.sqrt(len(values))
    assert (np.abs(values.mean(axis=0) - expected) <= 4 * error).all()


def assert_covariance(X, expected):
    assert_mean(X[:, :, None] * X[:, None, :], expected)


@pytest.mark.parametrize(
    ("structure", "first_row"), [("decaying", [1, 0.6, 0.36]), ("equal", [1, 0.6, 0.6])]
)
def test_correlated_features_keep_the_signal_and_the_noise(structure, first_row):
    generator = g.Linear(3, 0.5, 2, informative=2, correlation=0.6, structure=structure)
    X, y = rows_of(generator)
    assert_covariance(X, toeplitz(first_row))
    assert generator.beta == pytest.approx(np.array([2, 2, 0]) / np.sqrt(3.2))
    assert_mean((y - X @ generator.beta) ** 2, 0.25)


def test_heavy_tailed_noise_is_a_scaled_t():
    _, y = rows_of(g.Linear(1, 2, signal=0, noise_df=3))
    assert stats.kstest(y, stats.t(3, scale=2 / np.sqrt(3)).cdf).pvalue > 1e-4


def test_heteroscedastic_noise_grows_with_the_first_feature():
    X, y = rows_of(g.Linear(2, signal=0, heteroscedasticity=0.5))
    assert stats.kstest(y / np.exp(0.5 * X[:, 0] - 0.25), "norm").pvalue > 1e-4


def test_the_outliers_of_bengio_and_grandvalet_keep_the_clean_variances():
    c = 5.95
    generator = g.Linear(30, np.sqrt(1 / c), np.sqrt(3 / c), outliers=0.05)
    assert generator.beta == pytest.approx(np.full(30, np.sqrt(3 / (30 * c))))
    assert exact_risk(generator, "mse", generator.beta, 0) == pytest.approx(1)
    assert exact_risk(generator, "mse", np.zeros(30), 0) == pytest.approx(4)


@pytest.mark.parametrize("prior", [[0.8, 0.2], [0.4, 0.3, 0.2, 0.1]])
def test_class_means_are_equally_far_apart_with_unit_covariance(prior):
    generator = g.GaussianClasses(4, 3, prior)
    X, y = rows_of(generator)
    assert pdist(generator.centres) == pytest.approx(3)
    assert_mean(np.eye(len(prior))[y], prior)
    assert_covariance(X - generator.centres[y], np.eye(4))


def test_two_classes_differ_equally_in_every_feature():
    assert np.diff(g.GaussianClasses(4, 3).centres, axis=0) == pytest.approx(1.5)


def test_fixed_counts_are_rounded_and_shuffled():
    generator = g.GaussianClasses(2, 1, [0.6, 0.25, 0.15], fixed_counts=True)
    y = generator.draw_batch(2000, 11, np.random.default_rng(0)).y
    assert (np.sort(y) == np.repeat([0, 1, 2], [6, 3, 2])).all()
    assert_mean(y == 0, 6 / 11)


def test_friedman_is_scikit_learns_function():
    X, y = make_friedman1(50, random_state=0)
    assert g.Friedman(noise=0)._respond(X, np.random.default_rng(0)).y == pytest.approx(y)


def test_an_autoregression_is_stationary_from_its_first_row():
    drawn = g.Autoregressive([0.5, 0.3]).draw_batch(50_000, 4, np.random.default_rng(0))
    variance = 0.7 / (1.3 * (0.7**2 - 0.5**2))
    assert_mean(drawn.y**2, variance)
    assert_mean(drawn.y * drawn.X[..., 0], variance * 0.5 / 0.7)
    assert_mean((drawn.y - drawn.X @ [0.5, 0.3]) ** 2, 1)
    assert np.array_equal(drawn.X[:, 2:], np.stack([drawn.y[:, 1:-1], drawn.y[:, :-2]], axis=-1))


def test_drifting_coefficients_move_by_the_stated_step_and_end_in_the_state():
    drawn = g.Drift(3, noise=0, drift=0.5).draw_batch(50_000, 5, np.random.default_rng(0))
    assert_mean(drawn.y**2, 1 + 0.25 * np.arange(5))
    assert drawn.y[:, -1] == pytest.approx((drawn.X[:, -1] * drawn.state).sum(axis=1))


@pytest.mark.parametrize(("horizon", "expected"), [(1, 1.0), (20, 10.5)])
def test_carrying_a_random_walk_forward_costs_its_mean_number_of_steps(horizon, expected):
    generator = g.RandomWalk(horizon=horizon)
    risk = truths(generator, KNeighborsRegressor(1), block_of(generator), ["mse"])["mse"]
    assert risk.exact and risk.value[0] == pytest.approx(expected)


def test_clusters_leak_through_ungrouped_folds_only():
    study = small_study(
        generators={"g": g.Clustered(10)},
        learners={"m": KNeighborsRegressor(1)},
        schemes={"rows": KFold(2), "groups": GroupKFold(2)},
        n=60,
        replicates=40,
        test_points=200,
        fold_truth=True,
    )
    records = records_of(study, shortcuts=False)
    gaps = (records.estimate - records.fold_truth).groupby(records.scheme)
    standardised = gaps.mean() / gaps.sem()
    assert standardised["rows"] < -4 and abs(standardised["groups"]) < 4


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: g.Linear(0), "p=0"),
        (lambda: g.Linear(2.5), "p=2.5"),
        (lambda: g.Linear(10**12), "too large"),
        (lambda: g.Linear(2, noise=-1), "noise=-1"),
        (lambda: g.Linear(2, noise=np.nan), "noise=nan"),
        (lambda: g.Linear(2, signal="strong"), "signal='strong'"),
        (lambda: g.Linear(2, noise_df=2), "noise_df=2"),
        (lambda: g.Linear(2, outliers=5), "outliers=5"),
        (lambda: g.Linear(2, informative=3), "informative=3"),
        (lambda: g.Linear(2, coefficients=[1, 2, 3]), "3 coefficients but p=2"),
        (lambda: g.Linear(2, coefficients=[1, np.inf]), "finite numbers"),
        (lambda: g.Linear(2, signal=2, coefficients=[1]), "no effect"),
        (lambda: g.Linear(5, correlation=-0.5, structure="equal"), "from -0.25 to 1"),
        (lambda: g.Linear(2, correlation=-1), "cancel out"),
        (lambda: setattr(g.Linear(2), "signal", 3), "cannot change"),
        (lambda: type("Mine", (g.Linear,), {"draw": print}), "subclass Generator"),
        (lambda: g.Logistic(2, structure="band"), "Unknown structure"),
        (lambda: g.Linear(4, block_size=0), "block_size=0"),
        (lambda: g.Linear(9, correlation=-0.6, structure="equal", block_size=3), "from -0.5 to 1"),
        (lambda: g.Logistic(2, prevalence=10), "prevalence=10 .* to 0.9999"),
        (lambda: g.Logistic(2, prevalence=0.1, intercept=1), "leave one of them out"),
        (lambda: g.GaussianClasses(2, 1, spread=0), "spread=0"),
        (lambda: g.GaussianClasses(2, 1, sparse_means=3), "True or False"),
        (
            lambda: g.GaussianClasses(3, 1, correlation=-0.5, structure="equal", spread=2),
            "between -0.5 and 1",
        ),
        (lambda: g.Nonlinear(3, shape="ring"), "'thresholds'"),
        (lambda: g.Nonlinear(3, shape="interactions", informative=1), "2 or more"),
        (lambda: g.Nonlinear(3, informative=4), "3 or less"),
        (lambda: g.Nonlinear(3, nonlinearity=2), "nonlinearity=2"),
        (lambda: g.Nonlinear(3, shape="checkerboard", correlation=1), "do not vary"),
        (lambda: g.Shifted(g.Linear(10), ALL["resampled table"]), "cannot be shifted"),
        (lambda: g.GaussianClasses(2, 1, prior=1), "prior=1"),
        (lambda: g.GaussianClasses(2, 1, prior=[0.5, 0.6]), "sum to 1"),
        (lambda: g.GaussianClasses(2, 1, 0.2, n_classes=3), "one probability for each"),
        (lambda: g.GaussianClasses(2, 1, n_classes=4), "at least 3"),
        (lambda: g.GaussianClasses(2, 1, fixed_counts="yes"), "True or False"),
        (lambda: g.NoSignal(2, prior=0.01, fixed_counts=True).check_size(20), "n=100 or more"),
        (lambda: g.NoSignal(2, "regression", prior=0.1), "do not apply"),
        (lambda: g.NoSignal(2, noise=2), "does not apply"),
        (lambda: g.Curve(0.5), "not a function"),
        (lambda: g.Curve(np.sum), "one number for each"),
        (lambda: g.Curve(lambda x: np.where(x < 0.5, np.nan, x)), "returned nan at x="),
        (lambda: g.Curve(low=1, high=1), "not below"),
        (lambda: g.Friedman(4), "5 or more"),
        (lambda: g.Clustered(2, feature_share=2), "feature_share=2"),
        (lambda: g.Clustered(2, group_size=30).check_size(30), "single group"),
        (lambda: g.Autoregressive([0.7, 0.3]), "not stationary"),
        (lambda: g.RandomWalk(time=False), "no features"),
        (lambda: g.Drift(2, horizon=0), "horizon=0"),
        (lambda: g.Shifted(g.Linear(2), g.Linear(3)), r"features \(2 and 3\)"),
        (lambda: g.Shifted(g.Linear(2), g.Logistic(2)), "task"),
        (lambda: g.Shifted(g.Logistic(3), ALL["three"]), "classes"),
        (lambda: g.Shifted(g.Linear(1), g.RandomWalk()), "cannot be shifted"),
        (lambda: g.Shifted(g.Linear(1), g.Linear), "not a generator"),
    ],
)
def test_bad_parameters_are_refused(make, message):
    with pytest.raises(InputError, match=message):
        make()
