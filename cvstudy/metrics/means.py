"""Metrics that are a function of a few per-row means: every named one but AUC and calibration."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import erf

from cvstudy.core.arrays import (
    Array,
    FloatArray,
    IntArray,
    ratio,
    segment_means,
    segment_sums,
    starts_of,
)
from cvstudy.core.samples import Points
from cvstudy.metrics.scorer import Scorer, jackknife_error, unit_numbers

# The metrics that follow from the mean squared error and the responses' variance.
SQUARED = ("mse", "rmse", "r2")
# scikit-learn's log loss clips probabilities here.
PROBABILITY_FLOOR = float(np.finfo(np.float64).eps)


def _only(means: FloatArray) -> FloatArray:
    return np.asarray(means[0])


@dataclass(frozen=True, kw_only=True, eq=False)
class MeansScorer(Scorer):
    """combine(mean of terms): `terms(y, predicted)` stacks its quantities on a new first axis."""

    terms: Callable[[Array, FloatArray], Array]
    combine: Callable[[FloatArray], FloatArray] = _only
    # The terms' expectation over the response's noise, or None where that is not known.
    expected_terms: Callable[[Points, FloatArray], Array | None] | None = None
    # Whether to measure y from one of its own values, so a large offset costs no digits.
    recentre: bool = False

    def losses(self, y: Array, predicted: FloatArray) -> FloatArray:
        return np.asarray(self.terms(y, predicted)[0], dtype=np.float64)

    def score(self, y: Array, predicted: FloatArray, starts: IntArray) -> FloatArray:
        if self.recentre:
            origin = y[np.repeat(starts[:-1], np.diff(starts))]
            y, predicted = y - origin, predicted - origin
        return self.combine(segment_means(self.terms(y, predicted), starts))

    def risk(self, points: Points, predicted: FloatArray) -> tuple[FloatArray, FloatArray]:
        terms = np.asarray(self._terms_at(points, predicted), dtype=np.float64)
        total, count = terms.sum(axis=-1, keepdims=True), terms.shape[-1]
        sizes = np.ones(1, dtype=np.int64)
        if points.groups is not None:
            units = unit_numbers(points)
            sizes = np.bincount(units)
            terms = segment_sums(terms[..., np.argsort(units, kind="stable")], starts_of(sizes))
        leave_outs = self.combine(ratio(total - terms, count - sizes))
        return self.combine(total / count)[..., 0], jackknife_error(leave_outs, points.paired)

    def risk_value(self, points: Points, predicted: FloatArray) -> FloatArray:
        terms = np.asarray(self._terms_at(points, predicted), dtype=np.float64)
        return self.combine(terms.mean(axis=-1))

    def weighted(self, y: Array, predicted: FloatArray, weights: FloatArray) -> FloatArray:
        origin = y[0] if self.recentre else 0
        terms = self.terms(y - origin, predicted - origin)
        return self.combine(np.multiply(terms, weights, order="C").sum(axis=-1))

    def _terms_at(self, points: Points, predicted: FloatArray) -> Array:
        if points.probabilities is not None:
            by_class = (
                probability * self.terms(np.full(len(probability), label), predicted)
                for label, probability in enumerate(points.probabilities.T)
            )
            return np.asarray(sum(by_class))
        if points.mean is not None and self.expected_terms is not None:
            expected = self.expected_terms(points, predicted)
            if expected is not None:
                return expected
        origin = points.y[0] if self.recentre else 0
        return self.terms(points.y - origin, predicted - origin)


def squared_error(y: Array, predicted: FloatArray) -> Array:
    return ((y - predicted) ** 2)[None]


def expected_squared_error(points: Points, predicted: FloatArray) -> Array:
    assert points.mean is not None
    return squared_error(points.mean, predicted) + points.noise_variance


def absolute_error(y: Array, predicted: FloatArray) -> Array:
    return np.asarray(np.abs(y - predicted)[None])


def folded_normal_mean(mean: Array, variance: Array | float) -> FloatArray:
    """Return E|Z| for Z ~ N(mean, variance)."""
    sd = np.sqrt(np.maximum(variance, 1e-200))
    z = mean / sd
    return np.asarray(sd * np.sqrt(2 / np.pi) * np.exp(-(z**2) / 2) + mean * erf(z / np.sqrt(2)))


def expected_absolute_error(points: Points, predicted: FloatArray) -> Array | None:
    if points.mean is None or not points.normal_noise:
        return None
    return folded_normal_mean(points.mean - predicted, points.noise_variance)[None]


def r2_terms(y: Array, predicted: FloatArray) -> Array:
    return np.stack(np.broadcast_arrays((y - predicted) ** 2, y, y**2))


def expected_r2_terms(points: Points, predicted: FloatArray) -> Array:
    assert points.mean is not None
    terms = r2_terms(points.mean - points.mean[0], predicted - points.mean[0])
    terms[[0, 2]] += points.noise_variance
    return terms


def r2(means: FloatArray) -> FloatArray:
    return 1 - ratio(means[0], means[2] - means[1] ** 2)


def root(means: FloatArray) -> FloatArray:
    return np.asarray(np.sqrt(means[0]))


def wrong(y: Array, predicted: FloatArray) -> Array:
    return np.asarray(y != predicted)[None]


def right(y: Array, predicted: FloatArray) -> Array:
    return np.asarray(y == predicted)[None]


def class_terms(n_classes: int, y: Array, predicted: FloatArray) -> Array:
    """Return, for each class: is it the label, is it the prediction, is it both."""
    classes = np.arange(n_classes).reshape(-1, *[1] * predicted.ndim)
    actual, called = np.broadcast_arrays(y == classes, predicted == classes)
    return np.stack([actual, called, actual & called])


def _class_mean(by_class: FloatArray) -> FloatArray:
    """Add the classes in order: numpy's own mean changes its order with the size of the batch."""
    return np.asarray(sum(by_class) / len(by_class))


def balanced_accuracy(means: FloatArray) -> FloatArray:
    actual, _, both = means
    return _class_mean(ratio(both, actual))


def f1_by_class(means: FloatArray) -> FloatArray:
    actual, called, both = means
    return ratio(2 * both, actual + called)


def f1(means: FloatArray) -> FloatArray:
    return np.asarray(f1_by_class(means)[1])


def f1_macro(means: FloatArray) -> FloatArray:
    return _class_mean(f1_by_class(means))


def log_loss(y: Array, probabilities: FloatArray) -> Array:
    of_label = probabilities[..., np.arange(len(y)), y]
    return np.asarray(-np.log(of_label.clip(PROBABILITY_FLOOR, 1 - PROBABILITY_FLOOR))[None])


def brier(y: Array, probabilities: FloatArray) -> Array:
    """Return Σ(p - 1[y])² over the classes, halved for two classes as scikit-learn does."""
    n_classes = probabilities.shape[-1]
    if n_classes == 2:
        return squared_error(y, probabilities[..., 1])
    misses = probabilities - (y[:, None] == np.arange(n_classes))
    return np.asarray(np.square(misses, out=misses).sum(axis=-1)[None])
