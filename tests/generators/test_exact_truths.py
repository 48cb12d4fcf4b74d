"""Exact truths against a million fresh rows, and against adaptive quadrature."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import integrate, stats
from scipy.special import expit, ndtr
from sklearn import clone
from sklearn.dummy import DummyClassifier
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler

from cvstudy import generators as g
from cvstudy.fitting.linear import NEVER
from cvstudy.generators.integrals import bivariate_normal
from cvstudy.metrics import scorer_for
from cvstudy.metrics.resolve import CALIBRATION
from tests.generators import cases
from tests.generators.cases import OF_FRESH_ROWS, SERIES, block_of, exact_risk, truths

MILLION, PARTS = 1_000_000, 100
METHODS = {"labels": "predict", "scores": "decision_function", "probabilities": "predict_proba"}
CLIP = -np.log(np.finfo(float).eps)

SAMPLED_FOR_LINEAR_MODELS = {
    "three": {"auc", "log_loss", "brier"},
    "three wider": {"auc", "log_loss", "brier"},
    "curve": {"mae"},
    "friedman": {"mae"},
    "drift": {"mae"},
}
HAVE_EXACT_TRUTHS = [
    name for name in OF_FRESH_ROWS if name not in ("four", "nonlinear") and "custom" not in name
]


def assert_exact_truths_hold(generator, learner, block, X, y):
    """Compare with the spread of the metric over 100 parts of the rows; return those sampled."""
    samples, found = block.samples, truths(generator, learner, block)
    fitted, predictions = clone(learner).fit(samples.X[0], samples.y[0]), {}
    for metric in (metric for metric, risk in found.items() if risk.exact):
        scorer = scorer_for(metric, samples)
        if scorer.needs not in predictions:
            method = getattr(fitted, METHODS[scorer.needs], None)
            predictions[scorer.needs] = method(X) if method else fitted.predict_proba(X)[:, 1]
        parts = scorer.score(y, predictions[scorer.needs], np.arange(PARTS + 1) * len(y) // PARTS)
        if np.isnan(parts).all() and np.isnan(found[metric].value[0]):
            # A constant has no calibration slope.
            continue
        error = parts.std(ddof=1) / np.sqrt(PARTS)
        assert abs(found[metric].value[0] - parts.mean()) < 4 * error + 1e-12, metric
    return {metric for metric, risk in found.items() if not risk.exact}


def fresh_rows(generator):
    return getattr(generator, "test", generator).draw(MILLION, np.random.default_rng(7))[:2]


def continuations(generator, samples):
    """Run the sample's series on, one step at a time, for a million rows in all."""
    rng, paths, n = np.random.default_rng(7), MILLION // generator.horizon, samples.n
    history, beta, rows, responses = list(samples.y[0]), samples.state[0], [], []
    for time in range(n, n + generator.horizon):
        if isinstance(generator, g.Drift):
            beta = beta + rng.normal(
                0, generator.drift / np.sqrt(len(beta.T)), (paths, len(beta.T))
            )
            features = list(rng.normal(size=(generator.p, paths)))
            mean = (beta.T * features).sum(axis=0)
        else:
            features = history[::-1][: samples.p - generator.time]
            phi = np.ravel(getattr(generator, "coefficients", 1.0))
            mean = sum(weight * history[-1 - lag] for lag, weight in enumerate(phi))
        history.append(mean + rng.normal(0, generator.noise, paths))
        columns = [*features, time] if generator.time else features
        rows.append(np.column_stack([np.broadcast_to(column, paths) for column in columns]))
        responses.append(history[-1])
    return np.stack(rows, axis=1).reshape(MILLION, -1), np.stack(responses, axis=1).ravel()


@pytest.mark.parametrize("name", HAVE_EXACT_TRUTHS)
def test_linear_models_agree_with_a_million_fresh_rows(name):
    generator = OF_FRESH_ROWS[name]
    learner = make_pipeline(StandardScaler(), cases.linear_learner(generator))
    rows = fresh_rows(generator)
    sampled = assert_exact_truths_hold(generator, learner, block_of(generator), *rows)
    assert sampled == SAMPLED_FOR_LINEAR_MODELS.get(name, set())


@pytest.mark.parametrize("name", SERIES)
def test_series_agree_with_a_million_steps_of_their_continuations(name):
    generator = SERIES[name]
    block = block_of(generator)
    rows = continuations(generator, block.samples)
    sampled = assert_exact_truths_hold(generator, LinearRegression(), block, *rows)
    assert sampled == SAMPLED_FOR_LINEAR_MODELS.get(name, set())
    if name in ("walk", "ar, one step"):
        assert not assert_exact_truths_hold(generator, cases.tree_learner(generator), block, *rows)


@pytest.mark.parametrize(
    ("generator", "learner", "sampled"),
    [
        (g.GaussianClasses(3, 5), LogisticRegression(C=1e12, tol=1e-12), set()),
        (g.GaussianClasses(3, 1, 0.3), DummyClassifier(strategy="most_frequent"), set()),
        (g.Logistic(3, intercept=1), DummyClassifier(strategy="prior"), set()),
        (
            g.GaussianClasses(3, 2, n_classes=3),
            make_pipeline(SelectKBest(k=1), LogisticRegression()),
            {"auc", "log_loss", "brier"},
        ),
        (
            g.NoSignal(3),
            cases.tree_learner(g.NoSignal(3)),
            {"f1", "f1_macro", "log_loss", "brier", *CALIBRATION},
        ),
        (g.Curve(), make_pipeline(PolynomialFeatures(5), LinearRegression()), {"mae"}),
    ],
    ids=["overconfident", "one class", "constant", "three on a line", "no signal", "polynomial"],
)
def test_awkward_models_agree_with_a_million_fresh_rows(generator, learner, sampled):
    rows = fresh_rows(generator)
    assert assert_exact_truths_hold(generator, learner, block_of(generator), *rows) == sampled


def normal_mean(function, corners):
    def integrand(z):
        return function(z) * np.exp(-z * z / 2) / np.sqrt(2 * np.pi)

    points = [z for z in corners if abs(z) < 9]
    return integrate.quad(integrand, -9, 9, points=points, limit=300, epsabs=1e-11)[0]


slopes = st.floats(-3, 3).map(lambda power: 10**power)
LOSSES = {
    "log_loss": lambda margin: min(np.logaddexp(0, -margin), CLIP),
    "brier": lambda margin: expit(-margin) ** 2,
    "error": lambda margin: margin < 0,
}


@pytest.mark.parametrize("metric", LOSSES)
@settings(max_examples=12)
@given(slope=slopes, boundary=st.floats(-3, 3), signal=st.floats(0.1, 30))
def test_binary_truths_match_adaptive_quadrature(metric, slope, boundary, signal):
    loss = LOSSES[metric]
    corners = [boundary + score / slope for score in (-CLIP, -5, 0, 5, CLIP)]

    def under_logistic(x):
        chance, score = expit(signal * x - 1), slope * (x - boundary)
        return chance * loss(score) + (1 - chance) * loss(-score)

    def under_classes(z):
        return 0.2 * loss(slope * (z + 1 - boundary)) + 0.8 * loss(-slope * (z - 1 - boundary))

    model = (metric, [slope], -slope * boundary)
    found = exact_risk(g.Logistic(1, signal, intercept=-1), *model)
    assert found == pytest.approx(normal_mean(under_logistic, [*corners, 1 / signal]), abs=1e-7)
    shifted = [corner + shift for corner in corners for shift in (-1, 1)]
    found = exact_risk(g.GaussianClasses(1, 2, 0.2), *model)
    assert found == pytest.approx(normal_mean(under_classes, shifted), abs=1e-7)


@pytest.mark.parametrize("df", [2.1, 3, 30, 1e5])
def test_the_true_line_has_the_mean_absolute_error_of_its_t_noise(df):
    expected = 2 * np.sqrt(df - 2) * df * stats.t(df).pdf(0) / ((df - 1) * np.sqrt(df))
    assert exact_risk(g.Linear(1, noise_df=df), "mae", [1], 0) == pytest.approx(expected, rel=1e-8)


@pytest.mark.parametrize(("noise", "h"), [(1, 0.5), (0.01, 1), (1, 2)])
def test_heteroscedastic_absolute_error_matches_adaptive_quadrature(noise, h):
    def given_x(x):
        mean, sd = 2 * x - 0.7, noise * np.exp(h * x - h * h)
        return 2 * sd * stats.norm.pdf(mean / sd) + mean * (2 * ndtr(mean / sd) - 1)

    found = exact_risk(g.Linear(1, noise, heteroscedasticity=h), "mae", [-1], 0.7)
    assert found == pytest.approx(normal_mean(given_x, [0.34, 0.35, 0.36]), abs=1e-7)


@given(st.floats(0.01, 4), st.floats(0.01, 4), st.floats(-0.99, 0.99))
def test_bivariate_normal_matches_its_integral(h, k, rho):
    for a, b in [(h, k), (-h, k), (-h, -k), (1e-100, k), (1e-100, -1e-100)]:

        def below(z, a=a, b=b):
            return (z < a) * ndtr((b - rho * z) / np.sqrt(1 - rho**2))

        found = bivariate_normal(np.array(a), np.array(b), np.array(rho))
        assert found == pytest.approx(normal_mean(below, [a]), abs=1e-8)


@pytest.mark.parametrize(
    ("prior", "intercept", "error"),
    [
        (0.3, [0], 0.3),
        (0.3, [NEVER], 0.3),
        (0.3, [-NEVER], 0.7),
        ([0.5, 0.3, 0.2], [0, 0, 0], 0.5),
        ([0.5, 0.3, 0.2], [-1, 0, 0], 0.7),
        ([0.5, 0.3, 0.2], [NEVER, NEVER, 0], 0.8),
    ],
)
def test_a_constant_model_predicts_its_first_best_class(prior, intercept, error):
    coef = np.zeros((len(intercept), 2))
    found = exact_risk(g.GaussianClasses(2, 1, prior), "error", coef, intercept)
    assert found == pytest.approx(error, abs=1e-12)


def test_a_class_never_seen_is_always_missed():
    generator = g.GaussianClasses(2, 2, n_classes=3)
    found = exact_risk(generator, "error", generator.centres, [0, 0, NEVER])
    assert found == pytest.approx(2 / 3 * ndtr(-1) + 1 / 3)


def test_a_polynomial_of_the_highest_degree_is_integrated_to_nine_digits():
    generator = g.Curve(np.sin, low=-1, high=1)
    block = block_of(generator, n=60)
    learner = make_pipeline(PolynomialFeatures(25, include_bias=False), LinearRegression(tol=0))
    risk = truths(generator, learner, block, ["mse"])["mse"]
    fitted = learner.fit(block.samples.X[0], block.samples.y[0])
    x, weights = np.polynomial.legendre.leggauss(100)
    expected = weights @ (fitted.predict(x[:, None]) - np.sin(x)) ** 2 / 2 + 0.09
    assert risk.exact and risk.value[0] == pytest.approx(expected, rel=1e-8)


@pytest.mark.parametrize("function", [lambda x: x > 0.3, lambda x: np.sin(900 * x)])
def test_a_rough_curve_fails_the_quadrature_check_and_reports_an_error(function):
    generator = g.Curve(function)
    risk = truths(generator, LinearRegression(), block_of(generator))["mse"]
    assert not risk.exact and risk.se[0] > 0


def test_no_signal_needs_no_test_points_and_still_marks_a_failed_fit():
    generator = g.NoSignal(5000, fixed_counts=True)
    block, metrics = block_of(generator, n=50), ["error", "auc"]
    for risk in truths(generator, KNeighborsClassifier(1), block, metrics, 10**12).values():
        assert (risk.value[0], risk.se[0]) == (0.5, 0)
    assert np.isnan(truths(generator, KNeighborsClassifier(51), block, metrics)["error"].value[0])


def test_a_users_per_row_cost_has_an_exact_truth():
    def cost(y, predicted):
        return 5.0 * (y > predicted) + (y < predicted)

    found = exact_risk(g.GaussianClasses(1, 2, 0.2), cost, [1], -0.5)
    assert found == pytest.approx(0.2 * 5 * ndtr(-0.5) + 0.8 * ndtr(-1.5))


def test_shifted_is_judged_on_its_test_population():
    train = g.Linear(2)
    shifted = g.Shifted(train, replace(train, intercept=3))
    assert exact_risk(shifted, "mse", train.beta, 0) == pytest.approx(10)
