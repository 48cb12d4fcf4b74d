"""Which estimators are linear in their input, and a fitted one's coefficients.

The answer depends on the estimator alone, so a truth is the same with or without a shortcut.
"""

from typing import Any

import numpy as np
from sklearn import linear_model as lm
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.feature_selection import SelectorMixin
from sklearn.model_selection import GridSearchCV, RandomizedSearchCV
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC, LinearSVR

from cvstudy.core.arrays import Array, FloatArray
from cvstudy.core.linear import NEVER
from cvstudy.core.samples import class_positions

Affine = tuple[FloatArray, FloatArray]

SEARCHES = (GridSearchCV, RandomizedSearchCV)
LINEAR = (
    *(lm.LinearRegression, lm.Ridge, lm.RidgeCV, lm.Lasso, lm.LassoCV, lm.LassoLars),
    *(lm.LassoLarsIC, lm.Lars, lm.ElasticNet, lm.ElasticNetCV, lm.BayesianRidge),
    *(lm.HuberRegressor, lm.QuantileRegressor, lm.OrthogonalMatchingPursuit, lm.SGDRegressor),
    *(lm.RidgeClassifier, lm.RidgeClassifierCV, lm.LogisticRegression, lm.LogisticRegressionCV),
    *(lm.Perceptron, LinearDiscriminantAnalysis, LinearSVC, LinearSVR, DummyRegressor),
)


def steps_of(estimator: Any, subclasses: bool = False) -> list[Any]:
    """Return a pipeline's working steps in order, nested ones included; else the estimator.

    A subclass may do more than its steps, so it is opened only if that is asked for.
    """
    if type(estimator) is not Pipeline and not (subclasses and isinstance(estimator, Pipeline)):
        return [] if estimator is None or isinstance(estimator, str) else [estimator]
    return [inner for _, step in estimator.steps for inner in steps_of(step, subclasses)]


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
        coef, intercept = _before(step, coef, intercept)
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
        chances = fitted.predict_proba(np.zeros((1, p)))[0]
        logs = np.log(chances, out=np.full(len(chances), NEVER), where=chances > 0)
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


def _before(step: Any, coef: FloatArray, intercept: FloatArray) -> Affine:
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
