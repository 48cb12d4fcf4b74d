"""Pieces from which generators build their truths: closed forms, and nodes for integrals."""

from collections.abc import Callable, Sequence
from math import isqrt

import numpy as np
from scipy.special import ndtr, ndtri, owens_t

from cvstudy.core.arrays import FloatArray, ratio
from cvstudy.fitting.fitter import Models
from cvstudy.fitting.linear import from_scores
from cvstudy.metrics import Scorer
from cvstudy.metrics.calibration import CalibrationScorer
from cvstudy.metrics.means import PROBABILITY_FLOOR, SQUARED

REGRESSION = (*SQUARED, "mae")

# A sigmoid is nearly polynomial between these scores.
SIGMOID_BENDS = (-16.0, -6.0, -2.0, 0.0, 2.0, 6.0, 16.0)
# Log loss also has corners where its clipping starts.
LOSS_BENDS = (float(np.log(PROBABILITY_FLOOR)), *SIGMOID_BENDS, float(-np.log(PROBABILITY_FLOOR)))
# Recalibrating a model moves its sigmoid anywhere, so panels are short in the score and in z.
EVERY_FEW_SCORES = tuple(np.linspace(LOSS_BENDS[0], LOSS_BENDS[-1], 19))
EVERY_HALF_DEVIATION = np.arange(-6.5, 7.0, 0.5)
MODELS_AT_ONCE = 512
MAX_STRATIFIED_FEATURES = 2
LEGENDRE_NODES, LEGENDRE_WEIGHTS = np.polynomial.legendre.leggauss(8)
# Panels that resolve the normal density; less than 1e-16 of it lies beyond them.
NORMAL_EDGES = np.array([-8.5, -5.0, -3.0, -1.0, 1.0, 3.0, 5.0, 8.5])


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
    """Say whether the joint law of label and prediction settles a classification metric."""
    return metric.needs == "labels" and (metric.kind is not None or metric.per_row)


def from_confusion(metric: Scorer, confusion: FloatArray) -> FloatArray:
    """Return the metric from each model's (K, K) probabilities P(y = row, prediction = column)."""
    size, n_classes, _ = confusion.shape
    y, called = np.divmod(np.arange(n_classes**2), n_classes)
    predicted = np.tile(called.astype(np.float64), (size, 1))
    return metric.weighted(y, predicted, confusion.reshape(size, -1))


def from_binary_scores(metric: Scorer, scores: FloatArray, probabilities: FloatArray) -> FloatArray:
    """Return the metric from (F, 2, Q) scores and their joint probabilities with each label."""
    size, _, nodes = probabilities.shape
    flat = np.broadcast_to(scores, probabilities.shape).reshape(size, -1, 1)
    predicted = from_scores(flat, 2, frozenset([metric.needs]))[metric.needs]
    return metric.weighted(np.repeat([0, 1], nodes), predicted, probabilities.reshape(size, -1))


def standardised(mean: FloatArray, sd: FloatArray, wins_ties: FloatArray | bool) -> FloatArray:
    """Return h with Φ(h) = P(N(mean, sd²) > 0), also where sd is 0."""
    nudged = np.where(mean == 0, np.where(wins_ties, 1e-100, -1e-100), mean)
    return np.asarray((nudged / np.maximum(sd, 1e-150)).clip(-40, 40))


def bivariate_normal(h: FloatArray, k: FloatArray, correlation: FloatArray) -> FloatArray:
    """Return P(U < h, V < k) for standard normals, through Owen's T; h and k must not be 0."""
    rho = correlation.clip(-1 + 1e-15, 1 - 1e-15)
    spread = np.sqrt(1 - rho**2)
    wedges = owens_t(h, (k / h - rho) / spread) + owens_t(k, (h / k - rho) / spread)
    probability = (ndtr(h) + ndtr(k)) / 2 - wedges - ((h > 0) != (k > 0)) / 2
    return np.asarray(probability.clip(0, 1))


def gauss_panels(edges: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Return Gauss-Legendre nodes and weights for the panels between sorted (..., E) edges."""
    half = np.diff(edges)[..., None] / 2
    nodes = edges[..., :-1, None] + half * (LEGENDRE_NODES + 1)
    flat = (*edges.shape[:-1], -1)
    return nodes.reshape(flat), (half * LEGENDRE_WEIGHTS).reshape(flat)


def normal_panels(*cuts: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Return (F, Q) nodes and weights for E g(Z), where each g is smooth between its cuts."""
    fixed = np.broadcast_to(NORMAL_EDGES, (len(cuts[0]), len(NORMAL_EDGES)))
    edges = np.concatenate([fixed, *cuts], axis=1).clip(NORMAL_EDGES[0], NORMAL_EDGES[-1])
    z, weights = gauss_panels(np.sort(edges))
    weights = weights * np.exp(-(z**2) / 2)
    return z, weights / weights.sum(axis=1, keepdims=True)


def crossings(levels: Sequence[float], offset: FloatArray, slope: FloatArray) -> FloatArray:
    """Return the (F, levels) values of z at which offset + slope·z reaches each level."""
    return np.asarray((levels - offset[:, None]) / np.where(slope == 0, 1e-100, slope)[:, None])


def score_cuts(metric: Scorer, mean: FloatArray, sd: FloatArray) -> FloatArray:
    """Return (F, cuts) values of z between which a metric of the score mean + sd·z is smooth."""
    if isinstance(metric, CalibrationScorer):
        even = np.tile(EVERY_HALF_DEVIATION, (len(mean), 1))
        return np.concatenate([crossings(EVERY_FEW_SCORES, mean, sd), even], axis=1)
    return crossings(LOSS_BENDS if metric.needs == "probabilities" else [0.0], mean, sd)


def is_stratified(p: int) -> bool:
    return p <= MAX_STRATIFIED_FEATURES


def sampling_method(p: int, size: int) -> str:
    if is_stratified(p):
        return f"stratified quadrature on {size // 2 * 2:,} points, with its error in truth_se"
    return f"{size:,} fresh test points, with the label noise integrated out"


def stratified_uniforms(size: int, p: int, rng: np.random.Generator) -> FloatArray:
    """Return two random points from each of size/2 equal cells of the unit interval or square.

    A mean over them is unbiased for any integrand, jumps included, and the differences within
    the cells measure its error, which falls as size^-1.5 on a line and size^-0.75 on a square.
    """
    cells = size // 2
    cell = np.repeat(np.arange(cells), 2)
    jitter = rng.random((p, len(cell)))
    if p == 1:
        return np.asarray((cell + jitter).T / cells)
    starts = np.arange(isqrt(cells) + 1) * cells // isqrt(cells)
    widths = np.diff(starts)
    start, width = np.repeat(starts[:-1], 2 * widths), np.repeat(widths, 2 * widths)
    across, up = (cell - start + jitter[0]) / width, (start + width * jitter[1]) / cells
    return np.column_stack([across, up])


def normal_quantiles(uniforms: FloatArray) -> FloatArray:
    return np.asarray(ndtri(uniforms.clip(1e-16, 1 - 1e-16)))


def normal_points(size: int, p: int, rng: np.random.Generator) -> FloatArray:
    """Return standard normal test points, stratified in one or two dimensions."""
    if is_stratified(p):
        return normal_quantiles(stratified_uniforms(size, p, rng))
    return rng.standard_normal((size, p))
