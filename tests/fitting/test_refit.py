import numpy as np
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier, ExtraTreeRegressor

from cvstudy.fitting.refit import Refit
from tests.fitting.contract import FEW, check_shortcut
from tests.fitting.problems import classification, regression


@pytest.mark.parametrize(
    ("learner", "samples"),
    [
        (
            DecisionTreeClassifier(max_features=1, max_leaf_nodes=9, random_state=3),
            classification("tall", 3),
        ),
        (ExtraTreeRegressor(random_state=3), regression("integer features")),
        (RandomForestClassifier(3, max_leaf_nodes=9, random_state=3), classification("tall")),
        (SVC(kernel="poly", random_state=3), classification("tall", 3)),
    ],
    ids=["tree", "extra tree", "forest", "SVC"],
)
def test_lean_refits_equal_plain_ones(learner, samples):
    assert check_shortcut(learner, samples, kinds=FEW, tolerance=1e-14) == 1


def test_every_fitted_estimator_keeps_its_own_seed():
    refit = Refit(SVC(random_state=3), classification("tall"), frozenset(["labels"]))
    assert [refit.fit(np.arange(end)).random_state for end in (40, 50)] == [3, 3]
