"""Linear models: which estimators are linear, their coefficients, and the predictions of those.

Being linear depends on the estimator alone, so a truth is the same with or without a shortcut.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import expit
from sklearn import linear_model as lm
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.feature_selection import SelectorMixin
from sklearn.model_selection import GridSearchCV, RandomizedSearchCV
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC, LinearSVR

from cvstudy.core.arrays import Array, FloatArray, Output, Predictions
from cvstudy.core.samples import Samples, class_positions
from cvstudy.fitting.refit import steps_of

# The intercept of a class that a model can never predict; finite, so differences stay defined.
NEVER = -1e30
Affine = tuple[FloatArray, FloatArray]

SEARCHES = (GridSearchCV, RandomizedSearchCV)
LINEAR = (
    *(lm.LinearRegression, lm.Ridge, lm.RidgeCV, lm.Lasso, lm.LassoCV, lm.LassoLars),
    *(lm.LassoLarsIC, lm.Lars, lm.ElasticNet, lm.ElasticNetCV, lm.BayesianRidge),
    *(lm.HuberRegressor, lm.QuantileRegressor, lm.OrthogonalMatchingPursuit, lm.SGDRegressor),
    *(lm.RidgeClassifier, lm.RidgeClassifierCV, lm.LogisticRegression, lm.LogisticRegressionCV),
    *(lm.Perceptron, LinearDiscriminantAnalysis, LinearSVC, LinearSVR, DummyRegressor),
)


@dataclass(frozen=True, eq=False)
class LinearForm:
    """F models with scores x·coef + intercept: `coef` is (F, S, p) and `intercept` (F, S).

    S is 1 for regression, where the score is the prediction, and for two classes, where a
    positive score picks the second. Otherwise S is the number of classes and the first largest
    score wins. Probabilities are the scores' sigmoid or softmax. A failed model is NaN.
    """

    coef: FloatArray
    intercept: FloatArray

    @classmethod
    def blank(cls, models: int, samples: Samples) -> "LinearForm":
        shape = (models, samples.n_classes if samples.n_classes > 2 else 1)
        return cls(np.full((*shape, samples.p), np.nan), np.full(shape, np.nan))


def from_scores(
    scores: FloatArray,
    n_classes: int,
    outputs: frozenset[Output],
    tie: float | FloatArray | None = None,
) -> Predictions:
    """Turn (..., S) scores into predictions. A label within `tie` of a boundary is NaN."""
    if n_classes == 0:
        return {"labels": scores[..., 0]}
    binary = n_classes == 2
    predictions: Predictions = {}
    if "labels" in outputs or tie is not None:
        if binary:
            labels, lead = scores[..., 0] > 0, np.abs(scores[..., 0])
        else:
            labels, lead = scores.argmax(axis=-1), np.diff(np.sort(scores)[..., -2:])[..., 0]
        is_clear = lead > (-1.0 if tie is None else tie)
        if "labels" in outputs:
            predictions["labels"] = np.where(is_clear, labels, np.nan)
        elif not is_clear.all():
            # The same models are refitted whichever outputs the other metrics need.
            scores = np.where(is_clear[..., None], scores, np.nan)
    if "scores" in outputs:
        predictions["scores"] = scores[..., 0] if binary else scores
    if "probabilities" in outputs:
        predictions["probabilities"] = (
            expit(scores * np.array([-1.0, 1.0])) if binary else _softmax(scores)
        )
    return predictions


def _softmax(scores: FloatArray) -> FloatArray:
    """scipy's makes two more copies, which with many classes are most of a study's memory."""
    shares: FloatArray = scores - scores.max(axis=-1, keepdims=True)
    np.exp(shares, out=shares)
    shares /= shares.sum(axis=-1, keepdims=True)
    return shares


def is_linear(estimator: Any) -> bool:
    *transformers, last = steps_of(estimator)
    if not all(_is_affine(step) for step in transformers):
        return False
    if type(last) in SEARCHES:
        return _searches_numbers_only(last) and is_linear(last.estimator)
    if type(last) is DummyClassifier:
        return last.strategy in ("most_frequent", "prior", "constant")
    return type(last) in LINEAR or type(last).__module__.startswith("cvstudy.learners")


def linear_form(fitted: Any, classes: Array | None, p: int) -> Affine:
    """Return the (S, p) coefficients and (S,) intercepts of a fitted linear estimator."""
    *transformers, last = steps_of(fitted)
    width = getattr(last, "n_features_in_", p)
    if type(last) in SEARCHES:
        coef, intercept = linear_form(last.best_estimator_, classes, width)
    else:
        coef, intercept = _own_form(last, width)
        if classes is not None:
            coef, intercept = _over_all_classes(coef, intercept, last.classes_, classes)
    for step in reversed(transformers):
        coef, intercept = before(step, coef, intercept)
    return coef, intercept


def _is_affine(step: Any) -> bool:
    is_selector = isinstance(step, SelectorMixin) and type(step).__module__.startswith("sklearn.")
    return is_selector or type(step) is StandardScaler or (type(step) is PCA and not step.whiten)


def _searches_numbers_only(search: Any) -> bool:
    grids = search.param_grid if type(search) is GridSearchCV else search.param_distributions
    return bool(search.refit) and all(
        hasattr(values, "rvs") or (np.asarray(values, dtype=object).ndim == 1 and _numbers(values))
        for grid in ([grids] if isinstance(grids, dict) else grids)
        for values in grid.values()
    )


def _numbers(values: Any) -> bool:
    return all(isinstance(v, int | float | np.number) and not isinstance(v, bool) for v in values)


def _own_form(fitted: Any, p: int) -> Affine:
    if type(fitted) is DummyRegressor:
        return np.zeros((1, p)), np.ravel(fitted.constant_).astype(np.float64)
    if type(fitted) is DummyClassifier:
        probabilities = fitted.predict_proba(np.zeros((1, p)))[0]
        logs = np.log(
            probabilities, out=np.full(len(probabilities), NEVER), where=probabilities > 0
        )
        return np.zeros((len(logs), p)), logs
    coef = np.atleast_2d(fitted.coef_).astype(np.float64)
    return coef, np.zeros(len(coef)) + fitted.intercept_


def _over_all_classes(
    coef: FloatArray, intercept: FloatArray, seen: Array, classes: Array
) -> Affine:
    """Give a score to every class, also those that the training set lacked."""
    scores = np.zeros((len(classes), coef.shape[1] + 1))
    scores[:, -1] = NEVER
    present = class_positions(seen, classes)
    scores[present] = 0
    if len(seen) > 1:
        scores[present[-len(coef) :]] = np.column_stack([coef, intercept])
    if len(classes) == 2:
        scores = scores[1:] - scores[:1]
    return scores[:, :-1], scores[:, -1]


def before(step: Any, coef: FloatArray, intercept: FloatArray) -> Affine:
    """Express scores on a step's output as scores on its input."""
    if type(step) is StandardScaler:
        coef = coef / step.scale_ if step.with_std else coef
        return coef, intercept - coef @ step.mean_ if step.with_mean else intercept
    if type(step) is PCA:
        coef = coef @ step.components_
        return coef, intercept - coef @ step.mean_
    support = step.get_support()
    widened = np.zeros((len(coef), len(support)))
    widened[:, support] = coef
    return widened, intercept
