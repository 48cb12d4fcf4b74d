import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import minimize
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from cvstudy.core.samples import Samples
from cvstudy.core.splits import Splits
from cvstudy.fitting.choice import recognise
from cvstudy.fitting.shortcuts.logistic import shortcut
from cvstudy.fitting.shortcuts.logistic.line_search import Point, search
from cvstudy.fitting.shortcuts.logistic.loss import Line
from tests.fitting.contract import FEW, check_batching, check_shortcut, fitter_for, make_splits
from tests.fitting.problems import CLASS_TRAPS, TRAPS, classification, messy, with_labels

TOLERANCE = 1e-6
# Without a scaler, the solver's path on these depends on its rounding errors.
BADLY_SCALED = {
    *("timestamp", "mixed scales", "raw polynomial", "year and its square", "sentinel"),
    *("offset of 1e6", "offset of 1e7", "breast cancer", "wine"),
}


def logistic(scaler=None, **options):
    return make_pipeline(scaler or "passthrough", LogisticRegression(**options))


def check(learner, samples, **options):
    return check_shortcut(learner, samples, tolerance=TOLERANCE, **options)


def gaussian_classes(size, n, p, prior=0.5, separation=2.0):
    rng = np.random.default_rng(0)
    y = (rng.random((size, n)) < prior).astype(np.int64)
    X = rng.standard_normal((size, n, p)) + (y[..., None] - 0.5) * separation / np.sqrt(p)
    return Samples(X, y, np.arange(2))


def test_every_kind_of_split_stops_where_a_refit_does():
    check(logistic(), classification("97 rows"), taken=True)
    check(logistic(StandardScaler()), classification("tall", 3), taken=True)
    check(logistic(), classification("wide"), kinds=["loo", "holdout", "bootstrap"], taken=True)


@pytest.mark.parametrize(
    ("learner", "name", "n_classes"),
    [
        (logistic(), "one feature", 2),
        (logistic(), "correlated", 4),
        (logistic(), "wide", 3),
        (logistic(StandardScaler()), "wide", 2),
        (logistic(StandardScaler()), "mixed scales", 2),
        (logistic(StandardScaler()), "breast cancer", 2),
        (logistic(StandardScaler(), fit_intercept=False), "shifted and scaled", 2),
        (logistic(StandardScaler(with_mean=False), C=0.05), "tall", 2),
        (logistic(fit_intercept=False), "tall", 3),
        (logistic(C=np.inf), "one feature", 2),
        (logistic(class_weight="balanced"), "imbalanced", 2),
        (logistic(class_weight={1: 3.0}), "tall", 3),
        (logistic(tol=0.01), "tall", 2),
        (logistic(tol=1e-6, max_iter=10_000), "40 rows of 20 features", 2),
    ],
    ids=str,
)
def test_ordinary_inputs_take_the_shortcut(learner, name, n_classes):
    check(learner, classification(name, n_classes), kinds=FEW, taken=True)


def test_a_tolerance_too_small_to_reach_stops_on_the_fall_of_the_loss():
    assert check(logistic(tol=0), classification("97 rows"), kinds=["7-fold"]) < 0.6


def test_very_wide_data_gets_the_default_fit_and_not_the_optimum():
    samples = gaussian_classes(1, 40, 3000)
    check(logistic(), samples, kinds=["3-fold"], taken=True)
    X, y = samples.X[0], samples.y[0]
    default, optimum = (LogisticRegression(tol=tol).fit(X, y) for tol in (1e-4, 1e-10))
    assert np.abs(default.decision_function(X) - optimum.decision_function(X)).max() > 0.1


@pytest.mark.parametrize("name", [*TRAPS, *CLASS_TRAPS])
def test_traps_equal_refitting(name):
    samples = classification(name)
    plain = check(logistic(), samples, kinds=["3-fold"])
    scaled = check(logistic(StandardScaler(), C=10), samples, kinds=["3-fold"])
    if name == "float32":
        assert plain == scaled == 1
    elif name in BADLY_SCALED:
        assert plain > 0.5
        assert scaled < 0.5 or name.startswith("offset")
    else:
        assert plain < 0.5


def test_a_long_path_is_kept_only_if_it_does_not_drift(monkeypatch):
    """With no guard, some of these fits end far from a refit, which has not warned."""
    rng = np.random.default_rng(0)
    tables = [rng.standard_normal((60, 12)) * np.linspace(1, most, 12) for most in range(2, 34, 4)]
    samples, learner = with_labels(rng, tables, 3), logistic(max_iter=1000)
    assert 0 < check(learner, samples, kinds=["3-fold"]) < 1
    monkeypatch.setattr(shortcut, "MOST_GROWTH", np.inf)
    monkeypatch.setattr(shortcut, "MOST_CONDITION", np.inf)
    assert 0 < check_shortcut(learner, samples, kinds=["3-fold"], tolerance=1e-4) < 1
    monkeypatch.setattr(shortcut, "DRIFT", shortcut.DRIFT._replace(safe_growth=np.inf))
    with pytest.raises(AssertionError, match="differ from the refit's"):
        check_shortcut(learner, samples, kinds=["3-fold"], tolerance=1e-4)


def test_a_fit_that_would_warn_is_refitted():
    samples = classification("tall")
    steps = int(LogisticRegression().fit(samples.X[0], samples.y[0]).n_iter_[0])
    for max_iter, warns in ((steps, True), (steps + 1, False)):
        models = fitter_for(logistic(max_iter=max_iter), samples).full
        assert np.isfinite(models.held_out["scores"]).all()
        assert bool(models.refitted) == bool(models.warnings) == warns


@pytest.mark.parametrize("scale", [1e-3, 0.1, 1, 30, 3000])
def test_the_line_search_ends_where_scipys_does(scale):
    """A first trial of unit length falls far short on small features, and overshoots on large."""
    for seed in range(20):
        rng = np.random.default_rng(seed)
        x, y = scale * rng.standard_normal(8), rng.permutation(8) % 2.0

        def objective(w, x=x, y=y):
            z = w[0] * x
            slope = np.mean(x * (np.exp(z - np.logaddexp(0, z)) - y))
            return np.mean(np.logaddexp(0, z) - y * z), np.array([slope])

        options = {"maxiter": 1, "gtol": 0, "maxls": 50}
        expected = minimize(objective, [0.0], jac=True, method="L-BFGS-B", options=options).x[0]
        value, (slope,) = objective([0.0])
        by_row = np.zeros((1, 8)), -slope * x[None], y[None], np.full(8, 1 / 8), np.zeros((1, 8))
        start = Point(0.0, value, -(slope**2))
        end = search(Line(*by_row, np.zeros((2, 8))), (0.0, 0.0, 0.0), start, 1 / abs(slope))
        assert -slope * end.length == pytest.approx(expected, rel=1e-6)


def test_a_training_set_without_a_class_is_refitted():
    for n_classes in (2, 3):
        samples = classification("class in one row", n_classes)
        assert check(logistic(), samples, kinds=["single rows"]) == 1 / 3


def test_messy_inputs_equal_refitting():
    shares = []

    @settings(max_examples=30)
    @given(st.sampled_from([2, 3]).flatmap(messy), st.sampled_from([0.1, 1, 30]), st.booleans())
    def compare(samples, C, scale):
        shares.append(check(logistic(scale and StandardScaler(), C=C), samples, kinds=["3-fold"]))

    compare()
    assert np.mean(shares) < 0.5


@pytest.mark.parametrize(("n", "p", "prior"), [(20, 10, 0.5), (50, 20, 0.5), (100, 10, 0.1)])
def test_small_and_imbalanced_samples_are_refitted_only_for_a_missing_class(n, p, prior):
    fitter = fitter_for(logistic(), gaussian_classes(30, n, p, prior))
    for kind in ("2-fold", "7-fold", "loo"):
        models = fitter.fit(make_splits(kind, n, range(30)))
        assert len(models.held_out["labels"]) == 30 * n
        assert models.refitted == set(models.failures)


@pytest.mark.parametrize("n_classes", [2, 3])
def test_labels_are_those_of_the_default_fit_even_beside_the_boundary(n_classes):
    samples = classification("97 rows", n_classes)
    X, fitted = samples.X[0], LogisticRegression().fit(samples.X[0], samples.y[0])
    start, end = X[fitted.predict(X) == 0][0], X[fitted.predict(X) == 1][0]
    line = start + np.linspace(0, 1, 20_001)[:, None] * (end - start)
    change = np.flatnonzero(np.diff(fitted.predict(line)))[0]
    points, models = line[change : change + 2], fitter_for(logistic(), samples).full
    np.testing.assert_array_equal(models.predict(0, points)["labels"][0], fitted.predict(points))
    assert not models.refitted


def test_a_tied_label_is_refitted_whichever_outputs_are_asked():
    X = np.array([0.0, -2, -1, 1, -1, 1, 2]).reshape(1, 7, 1)
    samples = Samples(X, np.array([[0, 0, 0, 0, 1, 1, 1]]), np.arange(2))
    for outputs in (["labels"], ["probabilities"]):
        models = fitter_for(logistic(), samples, outputs).fit(Splits.leave_one_out(1, 7))
        assert np.isfinite(models.held_out[outputs[0]]).all()
        assert models.refitted == {0}


def test_batching_changes_no_bit():
    check_batching(logistic(), classification("97 rows", size=3))
    # Of these ragged samples, only some have enough splits to repay a basis of their rows.
    check_batching(logistic(), gaussian_classes(3, 60, 130), kinds=[*FEW, "ragged"])
    balanced = logistic(StandardScaler(), class_weight="balanced")
    check_batching(balanced, classification("tall", 3, size=3))


@pytest.mark.parametrize(
    "setting",
    [
        {"solver": "liblinear"},
        {"solver": "newton-cholesky"},
        {"l1_ratio": 1},
        {"C": -1},
        {"class_weight": {0: 0, 1: 1}},
    ],
    ids=str,
)
def test_other_settings_are_refitted(setting):
    reason = recognise(LogisticRegression(**setting), classification("tall"), {"labels"})
    assert next(iter(setting)) in reason


def test_a_large_wide_table_is_refitted():
    assert "as fast" in recognise(logistic(), gaussian_classes(1, 700, 1000), {"labels"})
