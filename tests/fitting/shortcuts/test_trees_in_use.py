"""The tree shortcuts behind studies, searches, the drop-in functions and the advice."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn import model_selection
from sklearn.datasets import load_diabetes, load_wine
from sklearn.ensemble import (
    ExtraTreesClassifier,
    GradientBoostingClassifier,
    GradientBoostingRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
)
from sklearn.model_selection import GridSearchCV, KFold, LeaveOneOut, ShuffleSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import BaseDecisionTree, DecisionTreeClassifier, DecisionTreeRegressor

import cvstudy
from cvstudy.core.randomness import seeded
from cvstudy.fitting.choice import routed
from cvstudy.fitting.fitter import Fitter
from cvstudy.fitting.refit import Refit
from cvstudy.generators import GaussianClasses, Linear
from cvstudy.schemes import BiasCorrected, Bootstrap, NotNested
from tests.fitting.problems import classification, regression

CV = KFold(3, shuffle=True)
FOREST, BOOSTING = RandomForestClassifier(4), GradientBoostingClassifier(n_estimators=3)


def check_study(learner, generator, schemes, refitted=0, **settings):
    settings |= {"replicates": 2, "test_points": 100}
    study = cvstudy.Study({"g": generator}, {"m": learner}, schemes, 40, **settings)
    plan = study.plan()
    assert (plan.path.item(), plan.refitted.item()) == ("shortcut", refitted), plan.reason.item()
    ours, theirs = (
        study.run(n_jobs=1, progress=False, shortcuts=taken).records for taken in (True, False)
    )
    assert (ours.status == "ok").all()
    pd.testing.assert_frame_equal(ours, theirs, rtol=1e-12, atol=1e-12)


@pytest.mark.parametrize("learner", [DecisionTreeClassifier(), FOREST, BOOSTING], ids=str)
def test_every_scheme_and_tied_scores_need_no_refit(learner):
    schemes = {
        "cv": CV,
        "shuffled": ShuffleSplit(2, test_size=0.3),
        "corrected": BiasCorrected(CV),
        ".632+": Bootstrap(3),
        "naive": Bootstrap(2, "naive"),
    }
    metrics = ["error", "auc", "brier"]
    check_study(learner, GaussianClasses(4, 1.5), schemes, metrics=metrics, fold_truth=True)


@pytest.mark.parametrize(
    ("learner", "generator"),
    [
        (DecisionTreeClassifier(), GaussianClasses(4, 1.5)),
        (FOREST, GaussianClasses(4, 1.5)),
        (GradientBoostingRegressor(n_estimators=3), Linear(4)),
    ],
    ids=["tree", "forest", "boosting"],
)
def test_a_grid_search_is_the_same_nested_or_not(learner, generator):
    search = GridSearchCV(learner, {"max_depth": [1, 4]}, cv=KFold(2, shuffle=True))
    check_study(search, generator, {"nested": KFold(2), "not nested": NotNested()})


def test_a_search_behind_a_scaler_is_refitted_in_the_end():
    search = GridSearchCV(DecisionTreeClassifier(), {"max_depth": [1, 4]}, cv=2)
    learner = make_pipeline(StandardScaler(), search)
    check_study(learner, GaussianClasses(4, 1.5), {"cv": CV}, refitted=1)


def test_a_small_forest_is_no_stand_in_for_a_large_one():
    """Its seed adds a variance that falls as one over the number of trees."""
    sample = regression("tall")
    X, outputs = sample.X[0], frozenset(["labels"])

    def variance_over_seeds(trees):
        forests = (RandomForestRegressor(trees, random_state=seed) for seed in range(12))
        fitters = (Fitter(forest, sample, outputs, route=route) for forest in forests)
        return np.var([fitter.full.predict(0, X + 0.1)["labels"] for fitter in fitters], 0).mean()

    route = routed(Fitter(RandomForestRegressor(1, random_state=0), sample, outputs)).route
    assert 14 < variance_over_seeds(5) / variance_over_seeds(100) < 28


@pytest.mark.parametrize(
    "learner",
    [
        DecisionTreeClassifier(),
        FOREST,
        BOOSTING,
        DecisionTreeRegressor(),
        RandomForestRegressor(4),
        GradientBoostingRegressor(n_estimators=20),
    ],
    ids=str,
)
def test_the_check_notices_a_scikit_learn_that_breaks_ties_otherwise(learner, monkeypatch):
    """Even on a sample so easy, or so coarse, that its own trees would show nothing."""
    is_classifier = hasattr(learner, "predict_proba")
    samples = classification("separable") if is_classifier else regression("integer features")
    fitter = Fitter(seeded(learner, 0), samples, frozenset(["labels"]))
    assert not isinstance(routed(fitter).route, str)
    fit = BaseDecisionTree._fit

    def fit_with_another_stream(tree, *arguments, **options):
        tree.random_state = 12345
        return fit(tree, *arguments, **options)

    monkeypatch.setattr(BaseDecisionTree, "_fit", fit_with_another_stream)
    assert "from a refit" in routed(fitter).route


@pytest.mark.parametrize("learner", [DecisionTreeRegressor(), RandomForestRegressor(4)], ids=str)
def test_the_check_notices_a_processor_that_rounds_otherwise(learner, monkeypatch):
    fit = BaseDecisionTree._fit

    def fit_in_other_units(tree, X, y, **options):
        fit(tree, X, 3 * y, **options).tree_.value[:] /= 3
        return tree

    monkeypatch.setattr(BaseDecisionTree, "_fit", fit_in_other_units)
    fitter = Fitter(seeded(learner, 0), regression("integer features"), frozenset(["labels"]))
    assert "from a refit" in routed(fitter).route


@pytest.mark.parametrize(
    ("learner", "load", "refits"),
    [
        (RandomForestClassifier(3, random_state=0), load_wine, False),
        (DecisionTreeRegressor(random_state=0), load_diabetes, False),
        (GradientBoostingRegressor(n_estimators=3, random_state=0), load_diabetes, True),
    ],
    ids=["classes", "whole responses", "boosting"],
)
def test_the_drop_in_is_exact_on_real_tables(learner, load, refits, monkeypatch, caplog):
    caplog.set_level("INFO", "cvstudy")
    X, y = load(return_X_y=True)
    X, y, fitted, fit = X[:170:2], y[:170:2], [], Refit.fit
    monkeypatch.setattr(Refit, "fit", lambda *given: fitted.append(1) or fit(*given))
    found = cvstudy.cross_val_predict(learner, X, y, cv=LeaveOneOut())
    np.testing.assert_array_equal(
        found, model_selection.cross_val_predict(learner, X, y, cv=LeaveOneOut())
    )
    assert len(fitted) < 5 and ("repeats a value" in caplog.text) == refits


def test_the_advice_is_the_same_by_either_path():
    class Refitted(DecisionTreeClassifier):
        pass

    sample = classification("tall")
    ours, theirs = (
        cvstudy.advise(kind(), sample.X[0], sample.y[0], progress=False)
        for kind in (DecisionTreeClassifier, Refitted)
    )
    assert ours.estimate == theirs.estimate


def test_a_refitted_forest_is_a_plain_one():
    sample = classification("tall", 3)
    learner = ExtraTreesClassifier(5, bootstrap=True, random_state=0)
    fitted = Refit(learner, sample, frozenset()).fit(np.arange(50))
    assert not hasattr(learner, "estimators_")
    plain = learner.fit(sample.X[0][:50], sample.y[0][:50])
    assert vars(fitted).keys() == vars(plain).keys()
    for ours, theirs in zip(fitted, plain, strict=True):
        assert ours.get_params() == theirs.get_params()
        np.testing.assert_array_equal(ours.tree_.threshold, theirs.tree_.threshold)


def test_another_process_loads_the_kernels_from_the_cache():
    """A recursive kernel compiles, but aborts the process that loads it."""
    check_study(BOOSTING, GaussianClasses(4, 1.5), {"cv": CV})
    code = """
from sklearn.ensemble import GradientBoostingClassifier
from cvstudy.fitting.shortcuts.trees.boosting import boost
from tests.fitting.contract import fitter_for
from tests.fitting.problems import classification
learner = GradientBoostingClassifier(n_estimators=2, random_state=0)
fitter_for(learner, classification("tall")).full.held_out
assert boost.stats.cache_hits and not boost.stats.cache_misses
"""
    subprocess.run([sys.executable, "-c", code], check=True)
