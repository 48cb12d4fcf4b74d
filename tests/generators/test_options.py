"""Blocks, prevalence, sparse means, spread and nonlinear labels are what they say."""

from itertools import combinations

import numpy as np
import pytest
from scipy import stats
from scipy.linalg import block_diag, toeplitz
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression
from sklearn.tree import DecisionTreeClassifier

from cvstudy import Metric
from cvstudy import generators as g
from cvstudy.engine.fingerprint import fingerprint
from cvstudy.generators.features import GaussianFeatures
from tests.generators.cases import block_of, exact_risk, truths

ROWS = 200_000
every_structure = pytest.mark.parametrize("structure", ["decaying", "equal"])


def correlations(sizes, correlation, structure):
    lags = [np.arange(size) if structure == "decaying" else np.arange(size) > 0 for size in sizes]
    return block_diag(*(toeplitz(correlation**lag) for lag in lags))


def points_of(generator, size=ROWS):
    return generator.test_points(None, size, np.random.default_rng(0))


@every_structure
@pytest.mark.parametrize(("size", "sizes"), [(3, [3, 3, 1]), (7, [7]), (50, [7]), (1, [1] * 7)])
def test_features_are_correlated_within_blocks_alone(structure, size, sizes):
    features = GaussianFeatures(7, 0.6, structure, size)
    root = features.correlate(np.eye(7)).T
    np.testing.assert_allclose(root @ root.T, correlations(sizes, 0.6, structure), atol=1e-12)
    np.testing.assert_allclose(features.loadings(np.eye(7)), root, atol=1e-12)
    np.testing.assert_allclose(features.whiten(root.T), np.eye(7), atol=1e-12)


@pytest.mark.parametrize("kind", [g.Linear, g.Logistic, g.GaussianClasses, g.Nonlinear])
def test_every_generator_with_a_correlation_draws_blocks(kind):
    generator = kind(5, 0, correlation=0.6, structure="equal", block_size=3)
    X = generator.draw(20_000, np.random.default_rng(0))[0]
    gaps = np.corrcoef(X.T) - correlations([3, 2], 0.6, "equal")
    assert np.abs(gaps).max() < 4 / np.sqrt(len(X))


@pytest.mark.parametrize("prevalence", [0.001, 0.1, 0.8])
def test_the_solved_intercept_gives_the_prevalence(prevalence):
    generator = g.Logistic(3, 2, prevalence=prevalence, mean=1, noise=1.5, correlation=0.3)
    log_odds = stats.norm(generator.constant + generator.beta.sum(), np.hypot(2, 1.5))
    assert log_odds.expect(expit) == pytest.approx(prevalence, abs=1e-8)
    y = generator.draw(ROWS, np.random.default_rng(0))[1]
    assert abs(y.mean() - prevalence) < 4 * stats.sem(y)


@every_structure
@pytest.mark.parametrize("n_classes", [2, 4])
def test_sparse_means_differ_in_the_informative_features_alone(structure, n_classes):
    options = {"correlation": 0.7, "structure": structure, "block_size": 4, "informative": 3}
    sparse, leaking = (
        g.GaussianClasses(6, 2, n_classes=n_classes, sparse_means=flag, **options)
        for flag in (True, False)
    )
    means = sparse.features.correlate(sparse.centres)
    assert np.abs(means[:, 3:]).max() < 1e-12
    assert np.abs(leaking.features.correlate(leaking.centres)[:, 3]).max() > 0.01
    precision = np.linalg.inv(correlations([4, 2], 0.7, structure))
    for one, other in combinations(means, 2):
        assert (one - other) @ precision @ (one - other) == pytest.approx(4)


def test_classes_of_unequal_spread_have_their_covariances_and_bayes_posterior():
    prior = [0.5, 0.3, 0.2]
    generator = g.GaussianClasses(
        3, 1, prior, informative=2, correlation=0.5, sparse_means=True, spread=4
    )
    points, joint = points_of(generator, 30_000), []
    for label, mean in enumerate(generator.features.correlate(generator.centres)):
        sds, X = np.array([2**label, 2**label, 1]), points.X[points.y == label]
        covariance = correlations([3], 0.5, "decaying") * np.outer(sds, sds)
        assert (np.abs(X.mean(axis=0) - mean) < 4 * stats.sem(X)).all()
        assert (
            np.abs(np.cov(X.T) - covariance) < 4 * np.outer(sds, sds) / np.sqrt(len(X) / 2)
        ).all()
        joint.append(prior[label] * stats.multivariate_normal(mean, covariance).pdf(points.X))
    np.testing.assert_allclose(points.probabilities.T, joint / np.sum(joint, axis=0), atol=1e-10)


def test_spread_alone_is_a_signal():
    generator = g.GaussianClasses(3, 0, spread=3)
    tree = DecisionTreeClassifier(max_depth=4, random_state=0)
    risk = truths(generator, tree, block_of(generator, 200), ["auc"])["auc"]
    assert risk.value[0] - 0.5 > 4 * risk.se[0] > 0


@pytest.mark.parametrize("shape", ["thresholds", "interactions", "checkerboard"])
@pytest.mark.parametrize("used", [2, 30])
def test_nonlinear_log_odds_have_their_signal_linear_share_and_prevalence(shape, used):
    options = {"nonlinearity": 0.7, "prevalence": 0.2, "correlation": 0.5}
    points = points_of(g.Nonlinear(used + 1, 1.5, shape=shape, informative=used, **options), 50_000)
    chance = points.probabilities[:, 1]
    centred = logit(chance) - logit(chance).mean()
    slopes = np.linalg.lstsq(points.X, centred)[0]
    unexplained = centred - points.X @ slopes
    for values, expected in [(chance, 0.2), (centred**2, 2.25), (unexplained**2, 0.7 * 2.25)]:
        assert abs(values.mean() - expected) < 4 * stats.sem(values)
    assert abs((points.y - chance).mean()) < 4 * stats.sem(points.y - chance)


@pytest.mark.parametrize("shape", ["thresholds", "interactions", "checkerboard"])
def test_a_tree_learns_what_no_linear_model_can(shape):
    generator = g.Nonlinear(3, 3, shape=shape)
    tree, line = (
        truths(generator, learner, block_of(generator, 400), ["auc"])["auc"]
        for learner in (DecisionTreeClassifier(min_samples_leaf=10), LogisticRegression())
    )
    assert abs(line.value[0] - 0.5) < 4 * line.se[0]
    assert tree.value[0] - 0.5 > 4 * tree.se[0]


@pytest.mark.parametrize("separation", [0.5, 2, 5])
@pytest.mark.parametrize(("times", "plus"), [(1, 0), (0.01, 0), (2, 0), (1, -7)])
def test_true_calibration_undoes_a_distortion_of_the_true_log_odds(separation, times, plus):
    models = [
        (g.GaussianClasses(1, separation / 2, 0.2), separation / 2, logit(0.2)),
        (g.Logistic(1, separation / 2, intercept=-1), separation / 2, -1),
        (
            g.GaussianClasses(1, min(separation, 5 / times**2), 0.5),
            min(separation, 5 / times**2),
            0,
        ),
    ]
    for generator, coef, intercept in models:
        model = [times * coef], times * intercept + plus
        slope = exact_risk(generator, "calibration_slope", *model)
        assert slope == pytest.approx(1 / times, rel=1e-7)
        if times == 1:
            found = exact_risk(generator, "calibration_intercept", *model)
            assert found == pytest.approx(-plus, abs=1e-7)


def test_an_option_identifies_a_part_once_it_is_set():
    pairs = [
        (g.Linear(4), g.Linear(4, block_size=2)),
        (g.Logistic(4), g.Logistic(4, prevalence=0.3)),
        (g.GaussianClasses(4, 1), g.GaussianClasses(4, 1, spread=2)),
        (g.GaussianClasses(4, 1), g.GaussianClasses(4, 1, sparse_means=True)),
        (g.Table(np.eye(4), np.arange(4) / 3), g.Table(np.eye(4), np.arange(4) / 3, replace=True)),
        (Metric(np.subtract), Metric(np.subtract, ideal=0)),
    ]
    assert all(fingerprint(a)["parameters"] != fingerprint(b)["parameters"] for a, b in pairs)


def test_a_nonlinear_response_has_its_stated_variance_and_linear_share():
    generator = g.Nonlinear(4, 2.0, shape="interactions", nonlinearity=0.75, task="regression")
    X, y = generator.draw(200_000, np.random.default_rng(0))
    explained = np.linalg.lstsq(X, y, rcond=None)[0]
    assert (y.mean(), y.var()) == pytest.approx((0, 2**2 + 1), abs=0.08)
    assert explained @ explained == pytest.approx(0.25 * 2**2, abs=0.04)
