from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import clone
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from cvstudy.core.samples import Samples
from cvstudy.core.splits import Splits
from cvstudy.fitting.choice import recognise
from tests.fitting.contract import FEW, check_batching, check_shortcut, fitter_for, make_splits
from tests.fitting.problems import CLASS_TRAPS, TRAPS, classification, messy


def logistic(scaler=None, **options):
    return make_pipeline(scaler or "passthrough", LogisticRegression(**options))


def check_optimum(learner, samples, **options):
    converged = clone(learner)
    converged[-1].set_params(solver="newton-cg", tol=1e-11, max_iter=1000)
    return check_shortcut(learner, samples, reference=converged, tolerance=2e-6, **options)


def worst_distance_from_default_refits(learner, samples, kind):
    fitter = fitter_for(learner, samples, ["probabilities"])
    splits = make_splits(kind, samples.n, range(len(samples)))
    found, expected = fitter.fit(splits), replace(fitter, route="").fit(splits)
    gaps = found.held_out["probabilities"] - expected.held_out["probabilities"]
    return np.abs(np.nan_to_num(gaps)).max()


def gaussian_classes(size, n, p, prior, separation=2.0):
    rng = np.random.default_rng(0)
    y = (rng.random((size, n)) < prior).astype(np.int64)
    X = rng.standard_normal((size, n, p)) + (y[..., None] - 0.5) * separation / np.sqrt(p)
    return Samples(X, y, np.arange(2))


def test_every_kind_of_split_reaches_the_optimum():
    check_optimum(logistic(), classification("97 rows"), taken=True)
    check_optimum(logistic(StandardScaler()), classification("tall", 3), taken=True)


@pytest.mark.parametrize(
    ("learner", "name", "n_classes"),
    [
        (logistic(), "one feature", 2),
        (logistic(), "correlated", 4),
        (logistic(), "wide", 2),
        (logistic(StandardScaler()), "wide", 2),
        (logistic(StandardScaler()), "mixed scales", 2),
        (logistic(StandardScaler(), fit_intercept=False), "shifted and scaled", 2),
        (logistic(StandardScaler(with_mean=False), C=0.05), "tall", 2),
        (logistic(fit_intercept=False), "tall", 3),
        (logistic(C=np.inf), "one feature", 2),
        (logistic(class_weight="balanced"), "imbalanced", 2),
        (logistic(class_weight={1: 3.0}), "tall", 3),
        (logistic(solver="newton-cholesky"), "tall", 2),
        (logistic(C=100, tol=1e-8, max_iter=10_000), "40 rows of 20 features", 2),
    ],
    ids=str,
)
def test_ordinary_inputs_take_the_shortcut(learner, name, n_classes):
    check_optimum(learner, classification(name, n_classes), kinds=FEW, taken=True)


@pytest.mark.parametrize("name", [*TRAPS, *CLASS_TRAPS])
def test_traps_stay_near_default_refits(name):
    for learner in [logistic(), logistic(StandardScaler(), C=100)]:
        assert worst_distance_from_default_refits(learner, classification(name), "3-fold") < 0.01


@pytest.mark.parametrize(
    ("name", "C"), [("breast cancer", 1), ("wine", 1), ("timestamp", 1), ("separable", 1e6)]
)
def test_fits_that_scikit_learn_ends_early_are_refitted(name, C):
    assert check_shortcut(logistic(C=C), classification(name), kinds=["whole"]) == 1


def test_a_training_set_without_a_class_is_refitted():
    for n_classes in (2, 3):
        samples = classification("class in one row", n_classes)
        assert 0 < check_optimum(logistic(), samples, kinds=["single rows"]) < 1


def test_the_one_bad_fold_is_refitted():
    """Without its one row on the wrong side, the sample is separable and has no optimum."""
    X, y = np.linspace(-1, 1, 20).reshape(1, 20, 1), (np.arange(20) >= 10).astype(np.int64)
    y[0] = 1
    fitter = fitter_for(logistic(C=np.inf), Samples(X, y[None], np.arange(2)))
    models = fitter.fit(Splits.leave_one_out(1, 20))
    assert np.isfinite(models.held_out["scores"]).all()
    assert models.refitted == {0}


@settings(max_examples=15)
@given(st.sampled_from([2, 3]).flatmap(messy), st.sampled_from([0.1, 1, 30]), st.booleans())
def test_messy_inputs_stay_near_default_refits(samples, C, scale):
    learner = logistic(StandardScaler() if scale else None, C=C)
    assert worst_distance_from_default_refits(learner, samples, "3-fold") < 0.01


@pytest.mark.parametrize(("n", "p", "prior"), [(20, 10, 0.5), (50, 20, 0.5), (100, 10, 0.1)])
def test_small_and_imbalanced_samples_are_refitted_only_for_a_missing_class(n, p, prior):
    fitter = fitter_for(logistic(), gaussian_classes(30, n, p, prior))
    for kind in ("2-fold", "7-fold", "loo"):
        models = fitter.fit(make_splits(kind, n, range(30)))
        assert len(models.held_out["labels"]) == 30 * n
        assert models.refitted == set(models.failures)


@pytest.mark.parametrize("n_classes", [2, 3])
def test_exact_labels_are_those_of_the_default_fit_even_on_the_boundary(n_classes):
    samples = classification("97 rows", n_classes)
    X, fitted = samples.X[0], LogisticRegression().fit(samples.X[0], samples.y[0])
    start, end = X[fitted.predict(X) == 0][0], X[fitted.predict(X) == 1][0]
    line = start + np.linspace(0, 1, 200_001)[:, None] * (end - start)
    change = np.flatnonzero(np.diff(fitted.predict(line)))[0]
    points = line[change : change + 2]
    optimal, exact = (fitter_for(logistic(), samples, exact=exact).full for exact in (False, True))
    assert (optimal.predict(0, points)["labels"][0] != fitted.predict(points)).any()
    np.testing.assert_array_equal(exact.predict(0, points)["labels"][0], fitted.predict(points))


def test_a_tied_label_is_refitted_whichever_outputs_are_asked():
    X = np.array([0.0, -2, -1, 1, -1, 1, 2]).reshape(1, 7, 1)
    samples = Samples(X, np.array([[0, 0, 0, 0, 1, 1, 1]]), np.arange(2))
    for outputs in (["labels"], ["probabilities"]):
        models = fitter_for(logistic(), samples, outputs).fit(Splits.leave_one_out(1, 7))
        assert np.isfinite(models.held_out[outputs[0]]).all()
        assert models.refitted == {0}


def test_exact_labels_refit_few_folds():
    samples = classification("97 rows")
    fitter, splits = fitter_for(logistic(), samples, ["labels"], True), Splits.leave_one_out(1, 97)
    models, refits = fitter.fit(splits), replace(fitter, route="").fit(splits)
    np.testing.assert_array_equal(models.held_out["labels"], refits.held_out["labels"])
    assert len(models.refitted) < 5


def test_batching_changes_no_bit():
    check_batching(logistic(), classification("97 rows", size=3))
    check_batching(logistic(), classification("wide", size=2))
    balanced = logistic(StandardScaler(), class_weight="balanced")
    check_batching(balanced, classification("tall", 3, size=3))


@pytest.mark.parametrize(
    "setting",
    [
        {"max_iter": 10},
        {"tol": 0.01},
        {"solver": "liblinear"},
        {"l1_ratio": 1},
        {"C": -1},
        {"class_weight": {0: 0, 1: 1}},
    ],
    ids=str,
)
def test_other_settings_are_refitted(setting):
    reason = recognise(LogisticRegression(**setting), classification("tall"), {"labels"})
    assert next(iter(setting)) in reason
