"""scikit-learn's common metric functions, computed for many sets of rows at once.

A twin takes the rows of all the sets and their `starts`, and then those of the function's keywords
that it covers. It gives NaN where the function raises an error or warns that it is undefined.
"""

import inspect
from collections.abc import Callable
from functools import partial
from typing import Any, TypeAlias

import numpy as np
from sklearn import metrics as sk

from cvstudy.core.arrays import (
    Array,
    FloatArray,
    IntArray,
    Output,
    ratio,
    segment_means,
    segment_sums,
    sizes_of,
)
from cvstudy.metrics import means
from cvstudy.metrics.auc import AucScorer, weight_below
from cvstudy.metrics.scoring import Scoring

Twin: TypeAlias = Callable[[Array, FloatArray, IntArray], FloatArray]


def twin_of(function: Any, needs: Output, classes: Array | None) -> Twin | None:
    """Return the twin of a function, a partial of it or a scorer, if it covers their keywords."""
    scoring = function
    if not isinstance(function, Scoring):
        keywords = {}
        if type(function) is partial and not function.args:
            function, keywords = function.func, function.keywords
        scoring = Scoring("", function, keywords, 1, needs)
    known = OF_NUMBERS if classes is None else OF_LABELS if needs == "labels" else OF_SCORES
    twin = next((twin for theirs, twin in known.items() if theirs is scoring.function), None)
    if twin is None:
        return None
    twin = twin if classes is None else partial(twin, classes.tolist())
    takes = list(inspect.signature(twin).parameters)[3:]
    return partial(_as_scored, twin, scoring) if set(scoring.keywords) <= set(takes) else None


def _as_scored(
    twin: Callable[..., FloatArray], scoring: Scoring, y: Array, p: FloatArray, starts: IntArray
) -> FloatArray:
    return scoring.sign * twin(y, scoring.passed_on(p), starts, **scoring.keywords)


def _mse(y: Array, p: FloatArray, starts: IntArray) -> FloatArray:
    return segment_means((y - p) ** 2, starts)


def _rmse(y: Array, p: FloatArray, starts: IntArray) -> FloatArray:
    return np.sqrt(_mse(y, p, starts))


def _mae(y: Array, p: FloatArray, starts: IntArray) -> FloatArray:
    return segment_means(np.abs(y - p), starts)


def _msle(y: Array, p: FloatArray, starts: IntArray) -> FloatArray:
    return _mse(np.log1p(y), np.log1p(p), starts)


def _rmsle(y: Array, p: FloatArray, starts: IntArray) -> FloatArray:
    return np.sqrt(_msle(y, p, starts))


def _mape(y: Array, p: FloatArray, starts: IntArray) -> FloatArray:
    return segment_means(np.abs(y - p) / np.maximum(np.abs(y), np.finfo(np.float64).eps), starts)


def _pinball(y: Array, p: FloatArray, starts: IntArray, alpha: float = 0.5) -> FloatArray:
    return segment_means(np.maximum(alpha * (y - p), (alpha - 1) * (y - p)), starts)


def _of_each(reduce: Callable[..., Any], values: FloatArray, starts: IntArray) -> FloatArray:
    """Apply a numpy reduction to all the sets of one size at a time."""
    sizes = sizes_of(starts)
    found = np.full(len(sizes), np.nan)
    for size in np.unique(sizes[sizes > 0]).tolist():
        found[sizes == size] = reduce(values[starts[:-1][sizes == size, None] + np.arange(size)], 1)
    return found


def _of_errors(reduce: Callable[..., Any], y: Array, p: FloatArray, starts: IntArray) -> FloatArray:
    return _of_each(reduce, np.abs(y - p), starts)


def _explained(left: FloatArray, y: Array, starts: IntArray) -> FloatArray:
    """Where y is constant, that is 1 if nothing is left, and otherwise 0."""
    total = _of_each(np.var, y, starts)
    found = np.where(left == 0, 1.0, np.where(total == 0, 0.0, 1 - left / total))
    return np.asarray(found)


def _r2(y: Array, p: FloatArray, starts: IntArray) -> FloatArray:
    return np.where(sizes_of(starts) < 2, np.nan, _explained(_mse(y, p, starts), y, starts))


def _explained_variance(y: Array, p: FloatArray, starts: IntArray) -> FloatArray:
    return _explained(_of_each(np.var, y - p, starts), y, starts)


def _counts(classes: list[Any], labels: Array, starts: IntArray, weights: Any = None) -> FloatArray:
    """Return the (sets, classes) counts of the labels."""
    sets, width = len(starts) - 1, len(classes)
    cells = np.repeat(np.arange(sets) * width, sizes_of(starts)) + labels.astype(np.int64)
    return np.bincount(cells, weights, sets * width).reshape(sets, width).astype(np.float64)


def _tallies(classes: list[Any], y: Array, p: FloatArray, starts: IntArray) -> list[FloatArray]:
    """Return how often each class is the label, the prediction, and both."""
    count = partial(_counts, classes, starts=starts)
    return [count(y), count(p), count(y, weights=y == p)]


def _accuracy(classes: list[Any], y: Array, p: FloatArray, starts: IntArray) -> FloatArray:
    return segment_means(y == p, starts)


def _error(classes: list[Any], y: Array, p: FloatArray, starts: IntArray) -> FloatArray:
    return segment_means(y != p, starts)


def _balanced_accuracy(
    classes: list[Any], y: Array, p: FloatArray, starts: IntArray, adjusted: bool = False
) -> FloatArray:
    actual, _, both = _tallies(classes, y, p, starts)
    chance = 1 / (actual > 0).sum(axis=1)
    score = np.nansum(ratio(both, actual), axis=1) * chance
    return ratio(score - chance, 1 - chance) if adjusted else np.asarray(score)


def _share_of_hits(
    weights: tuple[float, float, float],
    classes: list[Any],
    y: Array,
    p: FloatArray,
    starts: IntArray,
    average: str = "binary",
    pos_label: Any = 1,
    zero_division: Any = "warn",
) -> FloatArray:
    """Return a class's hits over a weighted sum of its tallies, or the mean over the classes."""
    tallies = _tallies(classes, y, p, starts)
    if average == "binary":
        tallies = [one[:, [classes.index(pos_label)]] for one in tallies]
    elif average == "micro":
        tallies = [one.sum(axis=1, keepdims=True) for one in tallies]
    actual, called, both = tallies
    shares = ratio(both, weights[0] * actual + weights[1] * called + weights[2] * both)
    counted = (actual + called > 0) | (average == "binary")
    if zero_division != "warn":
        shares[np.isnan(shares)] = zero_division
        counted &= ~np.isnan(shares)
    sizes = counted * (actual if average == "weighted" else 1.0)
    sizes = np.where(sizes.any(axis=1, keepdims=True), sizes, counted)
    return ratio((np.where(counted, shares, 0) * sizes).sum(axis=1), sizes.sum(axis=1))


def _f_beta(
    classes: list[Any],
    y: Array,
    p: FloatArray,
    starts: IntArray,
    beta: float = 1.0,
    average: str = "binary",
    pos_label: Any = 1,
    zero_division: Any = "warn",
) -> FloatArray:
    of_precision = 1 / (1 + beta**2)
    weights = 1 - of_precision, of_precision, 0.0
    return _share_of_hits(weights, classes, y, p, starts, average, pos_label, zero_division)


def _matthews(classes: list[Any], y: Array, p: FloatArray, starts: IntArray) -> FloatArray:
    (actual, called, both), n = _tallies(classes, y, p, starts), sizes_of(starts)
    spread = (n**2 - (actual**2).sum(axis=1)) * (n**2 - (called**2).sum(axis=1))
    excess = n * both.sum(axis=1) - (actual * called).sum(axis=1)
    return np.where(spread == 0, 0.0, excess / np.sqrt(spread))


def _kappa(classes: list[Any], y: Array, p: FloatArray, starts: IntArray) -> FloatArray:
    (actual, called, both), n = _tallies(classes, y, p, starts), sizes_of(starts)
    by_chance = (actual * called).sum(axis=1)
    return ratio(n * both.sum(axis=1) - by_chance, n**2 - by_chance)


def _auc(
    classes: list[Any], y: Array, p: FloatArray, starts: IntArray, multi_class: str = "raise"
) -> FloatArray:
    if multi_class == "ovo" and len(classes) > 2:
        raise ValueError("only one class against the rest is covered")
    found = AucScorer(name="auc", kind="auc", n_classes=len(classes)).score(y, p, starts)
    if len(classes) > 2:
        # scikit-learn then takes only probabilities, and not a decision function's values.
        found[segment_sums(~np.isclose(1, p.sum(axis=1)), starts) > 0] = np.nan
    return found


def _average_precision(
    classes: list[Any], y: Array, p: FloatArray, starts: IntArray, pos_label: Any = 1
) -> FloatArray:
    """Return the mean, over the positive rows, of the precision among rows that score as high."""
    if p.ndim > 1:
        raise ValueError("only two classes are covered")
    positive, sizes = (y == classes.index(pos_label)).astype(np.float64), sizes_of(starts)
    positives = segment_sums(positive, starts)
    missed, passed = weight_below(p, np.stack([positive, np.ones(len(y))]), starts, ties=False)
    precision = (positives.repeat(sizes) - missed) / (sizes.repeat(sizes) - passed)
    return np.asarray(segment_sums(positive * precision, starts) / np.maximum(positives, 1))


def _mean_loss(
    loss: Callable[[Array, FloatArray], Array],
    classes: list[Any],
    y: Array,
    p: FloatArray,
    starts: IntArray,
    labels: Any = None,
) -> FloatArray:
    """Without `labels`, scikit-learn needs every class among the rows."""
    is_binary_brier = loss is means.brier and p.ndim == 1
    found = segment_means(loss(y, p if p.ndim > 1 else np.column_stack([1 - p, p]))[0], starts)
    if labels is None and not is_binary_brier:
        found[~_counts(classes, y, starts).all(axis=1)] = np.nan
    return found


OF_NUMBERS: dict[Any, Callable[..., FloatArray]] = {
    sk.mean_squared_error: _mse,
    sk.root_mean_squared_error: _rmse,
    sk.mean_absolute_error: _mae,
    sk.mean_squared_log_error: _msle,
    sk.root_mean_squared_log_error: _rmsle,
    sk.mean_absolute_percentage_error: _mape,
    sk.mean_pinball_loss: _pinball,
    sk.median_absolute_error: partial(_of_errors, np.median),
    sk.max_error: partial(_of_errors, np.max),
    sk.r2_score: _r2,
    sk.explained_variance_score: _explained_variance,
}
OF_LABELS: dict[Any, Callable[..., FloatArray]] = {
    sk.accuracy_score: _accuracy,
    sk.zero_one_loss: _error,
    sk.hamming_loss: _error,
    sk.balanced_accuracy_score: _balanced_accuracy,
    sk.recall_score: partial(_share_of_hits, (1, 0, 0)),
    sk.precision_score: partial(_share_of_hits, (0, 1, 0)),
    sk.jaccard_score: partial(_share_of_hits, (1, 1, -1)),
    sk.f1_score: _f_beta,
    sk.fbeta_score: _f_beta,
    sk.matthews_corrcoef: _matthews,
    sk.cohen_kappa_score: _kappa,
}
OF_SCORES: dict[Any, Callable[..., FloatArray]] = {
    sk.roc_auc_score: _auc,
    sk.average_precision_score: _average_precision,
    sk.log_loss: partial(_mean_loss, means.log_loss),
    sk.brier_score_loss: partial(_mean_loss, means.brier),
}
