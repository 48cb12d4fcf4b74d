import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import strategies as st
from sklearn.linear_model import LinearRegression, Ridge, RidgeClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler

from cvstudy.core.splits import Splits
from cvstudy.fitting.choice import recognise
from tests.fitting.contract import (
    FEW,
    check_batching,
    check_shortcut,
    check_trap,
    fitter_for,
    mostly_answered,
)
from tests.fitting.problems import (
    CLASS_TRAPS,
    ORDINARY,
    TOO_FEW_DIGITS,
    TRAPS,
    WIDE,
    classification,
    messy,
    regression,
    with_responses,
)


def scaled(estimator, **options):
    return make_pipeline(StandardScaler(**options), estimator)


REGRESSORS = [LinearRegression(), Ridge(), scaled(Ridge(3.0))]
VARIANTS = [
    LinearRegression(fit_intercept=False),
    Ridge(0.1, fit_intercept=False),
    Ridge(solver="svd"),
    scaled(LinearRegression()),
    scaled(Ridge(fit_intercept=False)),
    scaled(Ridge(fit_intercept=False), with_mean=False),
    scaled(Ridge(), with_std=False),
]
CLASSIFIERS = [
    RidgeClassifier(),
    RidgeClassifier(class_weight="balanced", fit_intercept=False),
    scaled(RidgeClassifier(class_weight={0: 3.0})),
]


@pytest.mark.parametrize("learner", REGRESSORS, ids=repr)
@pytest.mark.parametrize("name", [*ORDINARY, *WIDE])
def test_ordinary_inputs_take_the_shortcut(learner, name):
    check_shortcut(learner, regression(name), taken=True)


@pytest.mark.parametrize("learner", VARIANTS, ids=repr)
@pytest.mark.parametrize("name", ["shifted and scaled", "wide"])
def test_each_setting_takes_the_shortcut(learner, name):
    check_shortcut(learner, regression(name), kinds=FEW, taken=True)


@pytest.mark.parametrize("learner", CLASSIFIERS, ids=repr)
@pytest.mark.parametrize(("name", "n_classes"), [("imbalanced", 2), ("tall", 3), ("wide", 3)])
def test_the_classifier_takes_the_shortcut(learner, name, n_classes):
    check_shortcut(learner, classification(name, n_classes), kinds=FEW, taken=True)


def test_class_weights_go_by_label():
    samples = replace(classification("imbalanced"), classes=np.array([1, 5]))
    check_shortcut(RidgeClassifier(class_weight={1: 4, 5: 1}), samples, kinds=FEW, taken=True)


@pytest.mark.parametrize("last", [LinearRegression(), Ridge(), scaled(Ridge())], ids=repr)
def test_a_polynomials_constant_column_takes_the_shortcut(last):
    learner = make_pipeline(PolynomialFeatures(3), last)
    check_shortcut(learner, regression("one feature"), kinds=FEW, taken=True)


ILL_CONDITIONED = {
    *TOO_FEW_DIGITS,
    *("timestamp", "mixed scales", "raw polynomial", "year and its square", "nearly copied column"),
}
BEYOND = {
    LinearRegression(): {*ILL_CONDITIONED, "sentinel"},
    Ridge(1e-6): {*ILL_CONDITIONED, "full one-hot", "copied column", "as wide as a training set"},
    scaled(Ridge()): TOO_FEW_DIGITS,
}


@pytest.mark.parametrize("learner", BEYOND, ids=repr)
@pytest.mark.parametrize("name", TRAPS)
def test_traps_equal_refitting(learner, name):
    check_trap(learner, regression(name), name, BEYOND[learner], kinds=FEW)


@pytest.mark.parametrize("name", CLASS_TRAPS)
def test_class_traps_equal_refitting(name):
    learner = RidgeClassifier(class_weight="balanced")
    check_trap(learner, classification(name, 3), name, (), kinds=FEW)


def test_only_the_fold_that_loses_a_level_is_refitted():
    samples = regression("level in one row")
    models = fitter_for(LinearRegression(), samples).fit(Splits.leave_one_out(1, samples.n))
    assert np.isfinite(models.held_out["labels"]).all()
    assert models.refitted == {0}


@mostly_answered(messy(), st.sampled_from([*REGRESSORS, *VARIANTS, Ridge(0.0), Ridge(1e-4)]))
def test_messy_inputs_equal_refitting(samples, learner):
    return check_shortcut(learner, samples, kinds=FEW)


@pytest.mark.parametrize("name", ["97 rows", *WIDE])
def test_batching_changes_no_bit(name):
    for learner in REGRESSORS:
        check_batching(learner, regression(name, size=3), kinds=[*FEW, "ragged"])
    check_batching(CLASSIFIERS[1], classification(name, 3, size=3), kinds=FEW)


@pytest.mark.parametrize(
    "learner",
    [
        Ridge(solver="lsqr"),
        Ridge(positive=True),
        Ridge(np.array([1.0])),
        LinearRegression(tol=0.1),
        RidgeClassifier(class_weight={0: 0}),
    ],
    ids=repr,
)
def test_other_settings_are_refitted(learner):
    samples = classification("tall") if type(learner) is RidgeClassifier else regression("tall")
    assert isinstance(recognise(learner, samples, frozenset(["labels"])), str)


def test_leave_one_out_needs_memory_in_proportion_to_the_sample():
    rng = np.random.default_rng(0)
    samples = with_responses(rng, [rng.standard_normal((100_000, 50))])
    X, y = samples.X[0], samples.y[0]
    tracemalloc.start()
    held_out = fitter_for(Ridge(), samples).fit(Splits.leave_one_out(1, len(y))).held_out
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * X.nbytes
    assert held_out["labels"][0] == pytest.approx(Ridge().fit(X[1:], y[1:]).predict(X[:1])[0], 1e-9)


@pytest.mark.parametrize("name", ["full one-hot", "copied column"])
@pytest.mark.parametrize("intercept", [True, False])
def test_least_squares_on_dependent_columns_finds_the_shortest_solution(name, intercept):
    learner, samples = LinearRegression(fit_intercept=intercept), regression(name, size=2)
    check_shortcut(learner, samples, kinds=FEW, taken=True)
    check_batching(learner, samples, kinds=FEW)
