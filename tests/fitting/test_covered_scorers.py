"""Every learner and scorer that the manual calls covered gives a refit's numbers in a study."""

import numpy as np
import pytest
from sklearn import linear_model as lm
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.metrics import average_precision_score
from sklearn.model_selection import GridSearchCV, LeaveOneOut
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor

import cvstudy
from cvstudy.fitting.refit import can_supply
from cvstudy.generators import Custom, GaussianClasses, Linear
from cvstudy.learners import BestSubset, ForwardStepwise
from cvstudy.schemes import BiasCorrected
from tests.by_hand import records_of, small_study

pytestmark = pytest.mark.filterwarnings("ignore")

REGRESSORS = [
    (lm.LinearRegression(), {"fit_intercept": [True, False]}),
    (lm.Ridge(), {"alpha": [0.1, 30]}),
    (lm.RidgeCV(), {"fit_intercept": [True, False]}),
    (BestSubset(), {"size": [1, 2]}),
    (ForwardStepwise(), {"size": [1, 2]}),
    (KNeighborsRegressor(), {"n_neighbors": [1, 4]}),
    (DummyRegressor(), {"strategy": ["mean"]}),
]
CLASSIFIERS = [
    (lm.RidgeClassifier(), {"alpha": [0.1, 30]}),
    (lm.RidgeClassifierCV(), {"fit_intercept": [True, False]}),
    (KNeighborsClassifier(), {"n_neighbors": [1, 4], "weights": ["uniform", "distance"]}),
    (LinearDiscriminantAnalysis(), {"priors": [None, [0.2, 0.8]]}),
    (GaussianNB(), {"var_smoothing": [1e-9, 1.0]}),
    (DummyClassifier(), {"strategy": ["prior", "most_frequent"]}),
]
FOR_NUMBERS = [
    "r2",
    "neg_mean_squared_error",
    "neg_root_mean_squared_error",
    "neg_mean_absolute_error",
]
FOR_CLASSES = ["accuracy", "balanced_accuracy", "roc_auc", "neg_brier_score"]
SEARCHES = [
    *((*one, scoring) for one in REGRESSORS for scoring in FOR_NUMBERS),
    *(
        (*one, scoring)
        for one in CLASSIFIERS
        for scoring in FOR_CLASSES
        if "brier" not in scoring or can_supply(one[0], "probabilities")
    ),
]


def assert_same_as_refits(study):
    fast = study.run(1, progress=False)
    assert set(fast.scenarios.path) == {"shortcut"}, fast.scenarios.reason.tolist()
    columns = ["estimate", "truth", "fold_truth"]
    slow = records_of(study, shortcuts=False)
    assert slow.estimate.notna().any()
    np.testing.assert_allclose(fast.records[columns], slow[columns], atol=1e-9)


@pytest.mark.parametrize(("learner", "grid", "scoring"), SEARCHES, ids=lambda v: str(v)[:25])
def test_a_search_by_any_covered_scorer(learner, grid, scoring):
    study = small_study(
        generators={"g": Linear(3) if scoring in FOR_NUMBERS else GaussianClasses(3, 1.5)},
        learners={"m": GridSearchCV(learner, grid, scoring=scoring, cv=2)},
        schemes=cvstudy.k_sweep([2]),
        n=40,
        replicates=2,
        test_points=50,
    )
    assert_same_as_refits(study)


def coin_tosses(n, rng):
    X = rng.integers(0, 2, (n, 2))
    return X, np.where(X[:, 0] + rng.normal(size=n) > 0.5, "yes", "no")


@pytest.mark.parametrize(
    "learner",
    [
        lm.RidgeClassifier(),
        lm.RidgeClassifierCV(),
        lm.LogisticRegression(),
        LinearDiscriminantAnalysis(),
        GaussianNB(),
        DummyClassifier(),
        GridSearchCV(lm.RidgeClassifier(), {"alpha": [0.1, 30]}, scoring="roc_auc", cv=2),
    ],
    ids=lambda learner: type(learner).__name__,
)
def test_ties_between_scores_are_broken_as_a_refit_breaks_them(learner):
    halves = cvstudy.k_sweep([2])
    schemes = halves | {"corrected": BiasCorrected(halves["2-fold"])}
    study = small_study(
        generators={"g": Custom(coin_tosses, "classification")},
        learners={"m": learner},
        schemes=schemes if isinstance(learner, GridSearchCV) else schemes | {"loo": LeaveOneOut()},
        metrics={
            "auc": "auc",
            "own": lambda y, score: average_precision_score(y == "yes", score),
        },
        n=16,
        replicates=10,
        test_points=40,
    )
    assert_same_as_refits(study)
