from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from sklearn import model_selection as ms
from sklearn.linear_model import (
    Lasso,
    LogisticRegression,
    Ridge,
    RidgeClassifier,
    RidgeClassifierCV,
    RidgeCV,
)
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler
from sklearn.svm import SVC, SVR

from cvstudy import Study
from cvstudy.core.splits import Splits
from cvstudy.engine.simulate import simulate
from cvstudy.fitting.choice import recognise, routed
from cvstudy.fitting.fitter import Fitter
from cvstudy.fitting.shortcuts.searches.loo_errors import by_spectrum, without_one_row
from cvstudy.generators import Linear
from cvstudy.schemes import NotNested
from tests.fitting.contract import FEW, check_batching, check_shortcut, fitter_for
from tests.fitting.problems import ORDINARY, TRAPS, WIDE, classification, messy, regression

ALPHAS = np.logspace(-2, 3, 16)
GRID = {"alpha": [1.0, 6.0, 30.0]}
# A refitted search is a dozen fits, so searches are checked on fewer splits.
SOME = ("3-fold", "bootstrap")


def search(estimator=None, grid=GRID, cv=3, **options):
    return ms.GridSearchCV(estimator or Ridge(), grid, cv=cv, **options)


@pytest.mark.parametrize("name", [*ORDINARY, *WIDE])
def test_ridge_cv_takes_the_shortcut(name):
    check_shortcut(RidgeCV(ALPHAS), regression(name), kinds=FEW, taken=True)


@pytest.mark.parametrize("name", ["shifted and scaled", "wide"])
@pytest.mark.parametrize(
    "learner",
    [
        RidgeCV(ALPHAS, fit_intercept=False, gcv_mode="svd"),
        RidgeCV([3, 10, 3, 30], scoring="r2"),
        make_pipeline(StandardScaler(), RidgeCV(ALPHAS)),
    ],
    ids=["no intercept", "repeated penalty", "scaler"],
)
def test_each_setting_of_ridge_cv_takes_the_shortcut(learner, name):
    check_shortcut(learner, regression(name), kinds=FEW, taken=True)


@pytest.mark.parametrize("n_classes", [2, 3])
def test_the_classifier_takes_the_shortcut(n_classes):
    learner = RidgeClassifierCV(ALPHAS)
    check_shortcut(learner, classification("tall", n_classes), kinds=FEW, taken=True)


@pytest.mark.parametrize("centre", [True, False])
@pytest.mark.parametrize("name", ["tall", "wide"])
def test_inner_errors_are_scikit_learns(name, centre):
    samples = regression(name)
    X, Y = samples.X, samples.y[:, :, None]
    fitted = RidgeCV(ALPHAS, fit_intercept=centre, store_cv_results=True).fit(X[0, 1:], Y[0, 1:, 0])
    found = [by_spectrum(X[:, 1:], Y[:, 1:], ALPHAS, centre)]
    if name == "tall":
        found.append(without_one_row(X, Y, ALPHAS, centre, np.array([0]), np.array([0])))
    for errors in found:
        np.testing.assert_allclose(errors.mse[0], fitted.cv_results_.mean(axis=0), rtol=1e-9)


@pytest.mark.parametrize("name", TRAPS)
def test_traps_equal_refitting(name):
    check_shortcut(RidgeCV([1e-6, 1, 10]), regression(name), kinds=["2-fold", "single rows"])
    check_shortcut(search(grid={"alpha": [1e-6, 10]}, cv=2), regression(name), kinds=["holdout"])


@settings(max_examples=15)
@given(messy())
def test_messy_inputs_equal_refitting(samples):
    check_shortcut(RidgeCV(ALPHAS[::3]), samples, kinds=FEW)


SEARCHES = {
    "default": search(),
    "shuffled": search(
        cv=ms.KFold(3, shuffle=True, random_state=1), scoring="neg_mean_squared_error"
    ),
    "Monte Carlo": search(cv=ms.ShuffleSplit(2, random_state=0), scoring="neg_mean_absolute_error"),
    "forward": search(cv=ms.TimeSeriesSplit(2), scoring="neg_root_mean_squared_error"),
    "scaler outside": make_pipeline(StandardScaler(), search()),
    "steps inside": search(
        make_pipeline(PolynomialFeatures(), StandardScaler(), Ridge(10.0)),
        {"polynomialfeatures__degree": [1, 2]},
        cv=2,
    ),
    "RidgeCV with folds": RidgeCV(GRID["alpha"], cv=3),
}


@pytest.mark.parametrize("name", SEARCHES)
def test_searches_take_the_shortcut(name):
    check_shortcut(SEARCHES[name], regression("shifted and scaled"), kinds=SOME, taken=True)


@pytest.mark.parametrize(
    "learner",
    [
        search(RidgeClassifier(), {"alpha": [0.1, 0.2, 50]}),
        search(KNeighborsClassifier(), {"n_neighbors": [7, 1, 3]}),
    ],
    ids=["ridge", "neighbours"],
)
def test_tied_accuracies_go_to_the_first_candidate_without_a_refit(learner):
    check_shortcut(learner, classification("tall", 3), kinds=["3-fold"], taken=True)


@pytest.mark.parametrize(
    ("learner", "n_classes"),
    [
        (search(Lasso(), {"alpha": [0.01, 0.1, 0.5]}), 0),
        (search(LogisticRegression(), {"C": [0.01, 0.3, 3]}), 3),
        (search(LogisticRegression(), {"C": [0.01, 1]}, scoring="neg_brier_score"), 2),
        (search(SVC(), {"C": [0.3, 10], "gamma": [0.03, 1]}), 2),
        (search(make_pipeline(StandardScaler(), SVR()), {"svr__C": [0.1, 3]}), 0),
    ],
    ids=["lasso", "logistic", "logistic by Brier score", "SVC", "scaled SVR"],
)
def test_searches_over_iterative_solvers_take_the_shortcut(learner, n_classes):
    samples = classification("tall", n_classes) if n_classes else regression("tall")
    check_shortcut(learner, samples, kinds=SOME, taken=True)


@pytest.mark.parametrize("scoring", ["roc_auc", "balanced_accuracy"])
def test_other_class_scorings_equal_refitting(scoring):
    learner = search(RidgeClassifier(), {"alpha": [0.1, 300]}, cv=2, scoring=scoring)
    assert check_shortcut(learner, classification("97 rows"), kinds=["3-fold"]) < 1


@pytest.mark.parametrize(
    "learner", [search(grid={"alpha": [1, 1 + 1e-13]}), RidgeCV([1, 1 + 1e-13])]
)
def test_near_ties_are_refitted(learner):
    assert check_shortcut(learner, regression("tall"), kinds=["2-fold"]) == 1


def test_groups_reach_the_inner_splitter():
    samples = replace(regression("tall"), groups=np.arange(60)[None] % 7)
    fast = fitter_for(search(grid={"alpha": ALPHAS[6:12]}, cv=ms.GroupKFold(2)), samples)
    splits = Splits.from_pairs(60, [list(ms.ShuffleSplit(3, random_state=0).split(samples.X[0]))])
    found, expected = fast.fit(splits), replace(fast, route="").fit(splits)
    np.testing.assert_allclose(found.held_out["labels"], expected.held_out["labels"], atol=1e-10)
    assert not found.refitted


def test_batching_changes_no_bit():
    for learner in (RidgeCV(ALPHAS), SEARCHES["shuffled"], SEARCHES["scaler outside"]):
        check_batching(learner, regression("tall", size=3), kinds=[*FEW, "ragged"])


@pytest.mark.parametrize(
    ("learner", "reason"),
    [
        (search(Lasso(positive=True)), "positive"),
        (search(grid={"solver": ["svd", "sag"]}), "sag"),
        (search(scoring="neg_max_error"), "scoring"),
        (search(cv=ms.LeavePOut(2)), "LeavePOut"),
        (search(refit=False), "refit"),
        (RidgeCV(scoring="neg_mean_absolute_error"), "scoring"),
    ],
)
def test_other_searches_are_refitted(learner, reason):
    assert reason in recognise(learner, regression("tall"), frozenset(["labels"]))


def test_a_study_of_a_seeded_search_is_the_same_either_way():
    learner = make_pipeline(StandardScaler(), search(cv=ms.KFold(3, shuffle=True)))
    schemes = {"nested": ms.KFold(2, shuffle=True), "not nested": NotNested()}
    study = Study({"linear": Linear(8)}, {"search": learner}, schemes, 30, ["mse", "mae"])
    (scenario,) = study.scenarios
    fast, slow = (
        simulate(one, one.span(range(5))) for one in map(scenario.prepared, (True, False))
    )
    assert fast.refits == 0 < slow.refits
    pd.testing.assert_frame_equal(fast.records.to_pandas(), slow.records.to_pandas(), rtol=1e-9)


def test_a_search_among_kinds_of_model_invents_no_probabilities():
    def route(output, scoring=None):
        kinds = {"model": [SVC(), LogisticRegression(C=1e-4)]}
        mixed = search(Pipeline([("model", LogisticRegression())]), kinds, scoring=scoring)
        return routed(Fitter(mixed, classification("tall"), frozenset([output]))).route

    assert not isinstance(route("labels"), str)
    assert "gives no probabilities" in route("probabilities")
    assert "gives no probabilities" in route("labels", "neg_brier_score")
