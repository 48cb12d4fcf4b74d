import numpy as np
import pytest
from lightgbm import LGBMRegressor
from sklearn import ensemble, linear_model, svm
from sklearn.feature_selection import SelectKBest, VarianceThreshold
from sklearn.model_selection import GridSearchCV
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeRegressor

from cvstudy.advice.effort import FULL, LEAN, LEAST, effort_for
from cvstudy.advice.families import atlas_metric, family_of
from cvstudy.advice.rule import STARTS
from cvstudy.core.samples import Samples
from cvstudy.metrics import scorer_for
from studies.atlas import design
from studies.atlas.saved import COMMITTED, Atlas

RIDGE, TREE = linear_model.Ridge(), DecisionTreeRegressor()


class OwnTree(DecisionTreeRegressor):
    pass


def test_the_rule_starts_from_the_committed_atlas():
    assert Atlas(COMMITTED).starts() == STARTS


@pytest.mark.parametrize("problem", ["R1", "C1"])
def test_the_atlass_learners_are_put_in_their_own_families(problem):
    learners = design.learners(design.problems()[problem]).values()
    assert [family_of(one.estimator) for one in learners] == [one.family for one in learners]


@pytest.mark.parametrize(
    ("learner", "family"),
    [
        (make_pipeline(StandardScaler(), VarianceThreshold(), RIDGE), "penalised"),
        (make_pipeline(SelectKBest(), TREE), "tree"),
        (GridSearchCV(make_pipeline(StandardScaler(), RIDGE), {}), "tuned"),
        (GridSearchCV(TREE, {}), "tree"),
        (linear_model.LassoCV(), "tuned"),
        (ensemble.ExtraTreesRegressor(), "forest"),
        (LGBMRegressor(), "boosting"),
        (OwnTree(), "tree"),
        (MLPRegressor(), "unknown"),
    ],
    ids=lambda one: one if isinstance(one, str) else type(one).__name__,
)
def test_a_learners_family(learner, family):
    assert family_of(learner) == family


def test_each_metric_is_like_one_of_the_atlass():
    samples = Samples(np.zeros((1, 4, 1)), np.array([[0, 1, 0, 1]]), np.arange(2))
    likes = {"accuracy": "error", "f1": "error", "log_loss": "brier", "auc": "auc"}
    assert {name: atlas_metric(scorer_for(name, samples), True) for name in likes} == likes


@pytest.mark.parametrize(
    ("learner", "shape", "effort"),
    [
        (RIDGE, (4999, 10), FULL),
        (RIDGE, (500, 201), LEAN),
        (svm.SVR(), (999, 2), FULL),
        (svm.SVR(), (1000, 2), LEAN),
        (make_pipeline(ensemble.RandomForestRegressor()), (100, 2), LEAN),
        (ensemble.RandomForestRegressor(), (5000, 2), LEAST),
    ],
)
def test_costly_learners_and_large_tables_get_fewer_fits(learner, shape, effort):
    assert effort_for(learner, Samples(np.zeros((1, *shape)), np.zeros((1, shape[0])))) is effort
