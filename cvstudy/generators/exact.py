"""Pieces from which generators build exact truths."""

from collections.abc import Callable

import numpy as np
from scipy.special import ndtr, owens_t

from cvstudy.core.arrays import FloatArray, ratio
from cvstudy.core.linear import from_scores
from cvstudy.fitting.fitter import Models
from cvstudy.metrics import Scorer
from cvstudy.metrics.means import PROBABILITY_FLOOR, SQUARED

REGRESSION = (*SQUARED, "mae")

# A sigmoid is nearly polynomial between these scores.
SIGMOID_BENDS = (-16.0, -6.0, -2.0, 0.0, 2.0, 6.0, 16.0)
# Log loss also has corners where its clipping starts.
LOSS_BENDS = (float(np.log(PROBABILITY_FLOOR)), *SIGMOID_BENDS, float(-np.log(PROBABILITY_FLOOR)))
MODELS_AT_ONCE = 512


def of_linear(
    models: Models, risk: Callable[..., FloatArray], *by_model: FloatArray
) -> FloatArray | None:
    """Return risk(coef, intercept, *by_model) of linear models; None for any other learner."""
    if (form := models.linear) is None:
        return None
    arrays = (form.coef, form.intercept, *by_model)
    parts = (slice(at, at + MODELS_AT_ONCE) for at in range(0, len(models), MODELS_AT_ONCE))
    return np.concatenate([risk(*(array[part] for array in arrays)) for part in parts])


def from_mse(metric: Scorer, mse: FloatArray, response_variance: FloatArray | float) -> FloatArray:
    """Turn the mean squared error into whichever of MSE, RMSE and R² is asked for."""
    if metric.kind == "r2":
        return 1 - ratio(mse, np.asarray(response_variance))
    return np.sqrt(mse) if metric.kind == "rmse" else mse


def reads_confusion(metric: Scorer) -> bool:
    """Say whether the joint chances of label and prediction settle a classification metric."""
    return metric.needs == "labels" and (metric.kind is not None or metric.per_row)


def from_confusion(metric: Scorer, confusion: FloatArray) -> FloatArray:
    """Return the metric from each model's (K, K) chances P(y = row, prediction = column)."""
    size, n_classes, _ = confusion.shape
    y, called = np.divmod(np.arange(n_classes**2), n_classes)
    predicted = np.tile(called.astype(np.float64), (size, 1))
    return metric.weighted(y, predicted, confusion.reshape(size, -1))


def from_binary_scores(metric: Scorer, scores: FloatArray, chances: FloatArray) -> FloatArray:
    """Return the metric from (F, 2, Q) scores and their joint chances with each label."""
    size, _, nodes = chances.shape
    flat = np.broadcast_to(scores, chances.shape).reshape(size, -1, 1)
    predicted = from_scores(flat, 2, frozenset([metric.needs]))[metric.needs]
    return metric.weighted(np.repeat([0, 1], nodes), predicted, chances.reshape(size, -1))


def standardised(mean: FloatArray, sd: FloatArray, wins_ties: FloatArray | bool) -> FloatArray:
    """Return h with Φ(h) = P(N(mean, sd²) > 0), also where sd is 0."""
    nudged = np.where(mean == 0, np.where(wins_ties, 1e-100, -1e-100), mean)
    return np.asarray((nudged / np.maximum(sd, 1e-150)).clip(-40, 40))


def bivariate_normal(h: FloatArray, k: FloatArray, correlation: FloatArray) -> FloatArray:
    """Return P(U < h, V < k) for standard normals, through Owen's T; h and k must not be 0."""
    rho = correlation.clip(-1 + 1e-15, 1 - 1e-15)
    spread = np.sqrt(1 - rho**2)
    wedges = owens_t(h, (k / h - rho) / spread) + owens_t(k, (h / k - rho) / spread)
    chance = (ndtr(h) + ndtr(k)) / 2 - wedges - ((h > 0) != (k > 0)) / 2
    return np.asarray(chance.clip(0, 1))
