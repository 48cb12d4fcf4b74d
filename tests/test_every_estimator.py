"""One contract for every estimator of scikit-learn, imbalanced-learn and LightGBM.

Two runs agree, the caller's data and the global random state are unchanged, and a row equals
plain scikit-learn's. Each estimator is told to work in place if it can.
"""

import inspect
import pickle
import random

import numpy as np
import pytest
from imblearn import pipeline as imbalanced
from imblearn.utils.testing import all_estimators as imbalanced_estimators
from lightgbm import LGBMClassifier, LGBMRegressor
from sklearn import clone
from sklearn.base import ClassifierMixin, RegressorMixin, TransformerMixin
from sklearn.feature_selection import f_regression
from sklearn.linear_model import Ridge, RidgeClassifier
from sklearn.model_selection import KFold
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import NeighborhoodComponentsAnalysis
from sklearn.pipeline import make_pipeline
from sklearn.utils import all_estimators

from cvstudy import InputError
from cvstudy.generators import Custom
from cvstudy.schemes import Resubstitution
from tests.by_hand import records_of, small_study

pytestmark = pytest.mark.filterwarnings("ignore")

N = 60
# Positive numbers and whole-number responses, so that nearly every estimator takes them.
POOL = np.random.default_rng(0).uniform(0.5, 3, size=(5000, 4))
SIGNAL = POOL[:, 0] + np.random.default_rng(1).uniform(0, 2, len(POOL))
TARGETS = {"regression": SIGNAL, "classification": (SIGNAL > 3.2).astype(int)}
QUICK = {"n_estimators": 3, "max_iter": 5, "max_subpopulation": 50, "max_trials": 5, "alphas": 3}
IN_PLACE = {"copy": False, "copy_X": False, "copy_x": False, "copy_X_train": False}
NEEDED = {
    "GaussianRandomProjection": {"n_components": 2},
    "SparseRandomProjection": {"n_components": 2},
    "LogisticRegression": {"tol": 1e-10, "max_iter": 1000},
    "Lasso": {"alpha": 0.01, "tol": 1e-10, "max_iter": 1000},
    "ElasticNet": {"alpha": 0.01, "tol": 1e-10, "max_iter": 1000},
    "LogisticRegressionCV": {"Cs": 2, "cv": 2},
    "RidgeCV": {"alphas": [0.1, 10]},
    "RidgeClassifierCV": {"alphas": [0.1, 10]},
    "OrthogonalMatchingPursuitCV": {"max_iter": 2},
    "Ridge": {"max_iter": None},
    "RidgeClassifier": {"max_iter": None},
    "OneHotEncoder": {"handle_unknown": "ignore"},
    "OrdinalEncoder": {"handle_unknown": "use_encoded_value", "unknown_value": -1},
    "SelectKBest": {"k": 2},
    "SelectPercentile": {"percentile": 50},
    "GenericUnivariateSelect": {"mode": "k_best", "param": 2},
    "RadiusNeighborsClassifier": {"radius": 3},
    "RadiusNeighborsRegressor": {"radius": 3},
    "InstanceHardnessThreshold": {"estimator": GaussianNB(), "cv": 2},
    "TunedThresholdClassifierCV": {"thresholds": 3, "cv": 2},
    "EasyEnsembleClassifier": {"estimator": GaussianNB()},
    "SelfTrainingClassifier": {"estimator": GaussianNB()},
    "SMOTENC": {"categorical_features": [0]},
    "CategoricalNB": {"min_categories": 3},
    "LatentDirichletAllocation": {"max_doc_update_iter": 2},
    "TargetEncoder": {"cv": 2},
    "LGBMClassifier": {"min_child_samples": 3, "verbose": -1},
    "LGBMRegressor": {"min_child_samples": 3, "verbose": -1},
    "ColumnTransformer": {"transformers": [("kept", "passthrough", [0, 1])]},
    "FeatureUnion": {"transformer_list": [("kept", "passthrough")]},
    "SparseCoder": {"dictionary": np.eye(4)},
}
# Plain scikit-learn cannot fit or apply these to one table of numbers and one response.
UNSUITED = {
    *("ClassifierChain", "MultiOutputClassifier", "MultiOutputRegressor", "RegressorChain"),
    *("MultiTaskElasticNet", "MultiTaskElasticNetCV", "MultiTaskLasso", "MultiTaskLassoCV"),
    *("DictVectorizer", "FeatureHasher", "HashingVectorizer", "PatchExtractor", "KernelCenterer"),
    *("LabelBinarizer", "LabelEncoder", "MultiLabelBinarizer", "IsotonicRegression", "TSNE"),
    *("CCA", "PLSCanonical", "PLSSVD", "MissingIndicator"),
}


def learner_and_task(kind):
    needs_classes = hasattr(kind, "fit_resample") or kind is NeighborhoodComponentsAnalysis
    is_classifier = issubclass(kind, ClassifierMixin) or needs_classes
    parameters = inspect.signature(kind).parameters
    settings = {name: value for name, value in (QUICK | IN_PLACE).items() if name in parameters}
    inner = GaussianNB() if is_classifier else Ridge()
    for name, value in {"estimator": inner, "estimators": [("only", inner)]}.items():
        if name in parameters and parameters[name].default is inspect.Parameter.empty:
            settings[name] = value
    if "score_func" in parameters:
        settings["score_func"] = f_regression
    estimator = kind(**settings | NEEDED.get(kind.__name__, {}))
    if needs_classes:
        estimator = imbalanced.make_pipeline(estimator, RidgeClassifier())
    elif not issubclass(kind, ClassifierMixin | RegressorMixin):
        estimator = make_pipeline(estimator, Ridge())
    return estimator, "classification" if is_classifier else "regression"


def kinds():
    found = [kind for _, kind in [*all_estimators(), *imbalanced_estimators()]]
    usable = ClassifierMixin | RegressorMixin | TransformerMixin
    found = [kind for kind in found if issubclass(kind, usable) or hasattr(kind, "fit_resample")]
    found.remove(imbalanced.Pipeline)
    return [*found, LGBMClassifier, LGBMRegressor]


def views_of_the_pool(task):
    def draw(n, rng):
        start = rng.integers(len(POOL) - n)
        return POOL[start : start + n], TARGETS[task][start : start + n]

    return Custom(draw, task)


def everything_of_the_callers(learner):
    return pickle.dumps([POOL, TARGETS, learner, np.random.get_state(), random.getstate()])  # noqa: NPY002


def plain_error(sample, train, X, y):
    np.random.seed(sample.seed("m"))  # noqa: NPY002
    fitted = clone(sample.learner("m")).fit(sample.X[train], sample.y[train])
    return np.mean((np.ravel(fitted.predict(X.copy())) - y) ** 2)


@pytest.mark.parametrize("kind", kinds(), ids=lambda kind: kind.__name__)
def test_the_contract(kind):
    learner, task = learner_and_task(kind)
    before = everything_of_the_callers(learner)
    study = small_study(
        generators={"g": views_of_the_pool(task)},
        learners={"m": learner},
        schemes={"halves": KFold(2, shuffle=True), "training": Resubstitution()},
        n=N,
        replicates=2,
        test_points=20,
    )
    sample, everything = study.sample("g", N, 1), np.arange(N)
    if kind.__name__ in UNSUITED:
        with pytest.raises((ValueError, TypeError, AttributeError, IndexError)):
            plain_error(sample, everything, sample.X, sample.y)
        with pytest.raises(InputError, match="failed on each"):
            records_of(study)
        return
    records = records_of(study)
    assert everything_of_the_callers(learner) == before
    np.random.seed(1)  # noqa: NPY002
    assert records_of(study).equals(records)

    halves, training = records.query("replicate == 1").itertuples()
    assert training.estimate == pytest.approx(plain_error(sample, everything, sample.X, sample.y))
    assert halves.truth == pytest.approx(plain_error(sample, everything, *sample.test))
    try:
        errors = [
            plain_error(sample, a, sample.X[b], sample.y[b]) for a, b in sample.splits("halves")
        ]
    except (ValueError, RuntimeError):
        # A sampler may find too few rows of the rare class in a half.
        errors = [np.nan]
    assert halves.estimate == pytest.approx(np.mean(errors), nan_ok=True)
