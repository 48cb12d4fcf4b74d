import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import ExtraTreesRegressor, RandomForestClassifier, RandomForestRegressor
from sklearn.feature_selection import SelectKBest, f_regression
from sklearn.linear_model import Ridge
from sklearn.metrics import log_loss, roc_auc_score
from sklearn.model_selection import KFold
from sklearn.pipeline import make_pipeline

import cvstudy
from cvstudy.fitting.refit import steps_of
from cvstudy.generators import Custom, GaussianClasses, Linear
from cvstudy.schemes import OutOfBag

N = 40


def study_of(learners, generator, metrics, **schemes):
    settings = {"metrics": metrics, "replicates": 2, "test_points": 100}
    return cvstudy.Study({"g": generator}, learners, {"oob": OutOfBag(), **schemes}, N, **settings)


def by_both_paths(learner, generator, metrics):
    """Return the second replicate's estimates by metric, its y, and scikit-learn's own forest."""
    study = study_of({"m": learner}, generator, metrics)
    ours, refitted = (
        study.run(n_jobs=1, progress=False, shortcuts=taken).records for taken in (True, False)
    )
    pd.testing.assert_frame_equal(ours, refitted, rtol=1e-12)
    assert (ours.fits == 1).all()
    sample = study.sample("g", N, 1)
    fitted = sample.learner("m")
    forest = steps_of(fitted)[-1].set_params(oob_score=True)
    fitted.fit(sample.X, sample.y)
    return ours.query("replicate == 1").set_index("metric").estimate, sample.y, forest


@pytest.mark.parametrize(
    "learner",
    [
        RandomForestRegressor(30),
        RandomForestRegressor(20, max_samples=0.5, oob_score=True),
        ExtraTreesRegressor(30, bootstrap=True),
        make_pipeline(SelectKBest(f_regression, k=2), RandomForestRegressor(30)),
    ],
    ids=["forest", "small bags", "extra trees", "pipeline"],
)
def test_it_is_scikit_learns_score_for_regression(learner):
    estimates, y, forest = by_both_paths(learner, Linear(4), ["r2", "mse"])
    assert estimates["r2"] == pytest.approx(forest.oob_score_, abs=1e-12)
    assert estimates["mse"] == pytest.approx(np.mean((y - forest.oob_prediction_) ** 2))


@pytest.mark.parametrize("class_weight", [None, "balanced", "balanced_subsample"])
def test_it_is_scikit_learns_score_for_classes(class_weight):
    learner = RandomForestClassifier(30, min_samples_leaf=3, class_weight=class_weight)
    metrics = ["accuracy", "auc", "log_loss"]
    estimates, y, forest = by_both_paths(learner, GaussianClasses(4, 1.5), metrics)
    chances = forest.oob_decision_function_
    expected = [forest.oob_score_, roc_auc_score(y, chances[:, 1]), log_loss(y, chances)]
    assert estimates[metrics].tolist() == pytest.approx(expected)


def test_a_row_that_every_tree_drew_is_left_out():
    with pytest.warns(UserWarning, match="OOB"):
        estimates, y, forest = by_both_paths(RandomForestRegressor(2), Linear(4), ["mse"])
    # scikit-learn predicts 0 there.
    scored = forest.oob_prediction_ != 0
    assert 0 < scored.sum() < N
    assert estimates["mse"] == pytest.approx(np.mean((y - forest.oob_prediction_)[scored] ** 2))


def test_it_takes_no_refit_and_skips_other_learners():
    learners = {
        "forest": RandomForestRegressor(5),
        "no bags": RandomForestRegressor(2, bootstrap=False),
        "ridge": Ridge(),
    }
    study = study_of(learners, Linear(4), ["mse"], cv=KFold(2))
    assert study.plan().refitted.tolist() == [0, 0, 0]
    records = study.run(n_jobs=1, progress=False).records
    assert set(records.query("scheme == 'oob'").learner) == {"forest"}


def test_a_class_that_the_sample_lacks_gets_no_votes():
    def draw(n, rng):
        y = rng.integers(1, 3, n)
        return rng.normal(size=(n, 2)) + y[:, None], y

    generator = Custom(draw, "classification", [0, 1, 2])
    estimates, _, forest = by_both_paths(RandomForestClassifier(20), generator, ["accuracy"])
    assert estimates["accuracy"] == pytest.approx(forest.oob_score_)
