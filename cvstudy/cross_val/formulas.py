"""scikit-learn's common scorers for all splits at once. NaN leaves a split to the scorer itself."""

from collections.abc import Callable
from functools import partial
from typing import TypeAlias

import numpy as np

from cvstudy.core.arrays import (
    Array,
    FloatArray,
    IntArray,
    ratio,
    segment_sums,
    sizes_of,
    starts_of,
)
from cvstudy.core.samples import Samples
from cvstudy.metrics import Scorer
from cvstudy.metrics.resolve import named_scorer, scorer_called

# From y, the answers and the start of each split's rows, to a score a split.
Formula: TypeAlias = Callable[[Array, FloatArray, IntArray], FloatArray]

# The weights of a class's predicted and true counts, in the sum that divides its hits.
SHARES = {"precision": (1.0, 0.0), "recall": (0.0, 1.0), "f1": (0.5, 0.5)}


def formula_for(name: str, samples: Samples) -> Formula | None:
    classes = [] if samples.classes is None else samples.classes.tolist()
    share, _, average = name.partition("_")
    if share in SHARES and (average in ("macro", "weighted") or (not average and 1 in classes)):
        return partial(_share_of_hits, classes, SHARES[share], average)
    if name == "average_precision" and classes[1:] == [1]:
        return _average_precision
    if name == "neg_log_loss" or (name == "roc_auc_ovr" and len(classes) > 2):
        return partial(_by_metric, named_scorer(name, len(classes)), len(classes))
    metric = scorer_called(name, len(classes))
    return partial(_by_metric, metric, len(classes)) if metric else None


def _by_metric(
    metric: Scorer, n_classes: int, y: Array, answers: FloatArray, starts: IntArray
) -> FloatArray:
    if n_classes == 2 and answers.ndim == 2:
        # A scorer sees only the second class's probability.
        second = answers[:, 1]
        answers = second if metric.needs == "scores" else np.column_stack([1 - second, second])
    scores = metric.score(y, answers, starts)
    # scikit-learn's names negate a loss, as some of cvstudy's do already.
    scores = scores if metric.greater_is_better else -scores
    if n_classes and metric.kind != "accuracy":
        scores[~_counts(y, n_classes, starts).all(axis=1)] = np.nan
    return scores


def _share_of_hits(
    classes: list[object],
    weights: tuple[float, float],
    average: str,
    y: Array,
    labels: FloatArray,
    starts: IntArray,
) -> FloatArray:
    predicted, true = (_counts(values, len(classes), starts) for values in (labels, y))
    hits = _counts(y, len(classes), starts, labels == y)
    shares = ratio(hits, weights[0] * predicted + weights[1] * true)
    shares[~true.all(axis=1)] = np.nan
    if not average:
        return shares[:, classes.index(1)]
    return np.asarray(np.average(shares, axis=1, weights=true if average == "weighted" else None))


def _average_precision(y: Array, answers: FloatArray, starts: IntArray) -> FloatArray:
    """Return the mean, over positive rows, of the precision among rows that score as high."""
    scores = answers[:, 1] if answers.ndim == 2 else answers
    split = np.arange(len(starts) - 1).repeat(sizes_of(starts))
    order = np.lexsort((-scores, split))
    is_last_tied = np.append((np.diff(scores[order]) != 0) | (np.diff(split) != 0), True)
    stops = np.flatnonzero(is_last_tied) + 1
    stop, start = stops.repeat(np.diff(stops, prepend=0)), starts[split]
    positives = starts_of(y[order])
    precision = (positives[stop] - positives[start]) / (stop - start)
    return ratio(segment_sums(precision * y[order], starts), np.diff(positives[starts]))


def _counts(labels: Array, n_classes: int, starts: IntArray, counted: Array | None = None) -> Array:
    """Return how often each split has each class, as (splits, classes)."""
    splits = len(starts) - 1
    cells = np.arange(splits).repeat(sizes_of(starts)) * n_classes + labels.astype(np.int64)
    return np.bincount(cells, counted, splits * n_classes).reshape(splits, n_classes)
