"""Calibration: the logistic regression of the labels on the predicted log odds."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit, logit

from cvstudy.core.arrays import (
    Array,
    BoolArray,
    FloatArray,
    IntArray,
    ratio,
    segment_sums,
    sizes_of,
    starts_of,
)
from cvstudy.core.samples import Points
from cvstudy.metrics.means import PROBABILITY_FLOOR
from cvstudy.metrics.scorer import Scorer, standard_error, unit_numbers

# Classes whose log odds overlap by less than this are separated, but for rounding.
LEAST_OVERLAP = 1e-9
# The error that a Newton step leaves is about the square of its length.
LAST_STEP = 1e-6
MAX_STEPS = 200
# Probabilities of 0 and 1 leave the loss all but straight, and Newton's step all but endless.
LONGEST_SHIFT = 10.0


@dataclass(frozen=True, kw_only=True, eq=False)
class CalibrationScorer(Scorer):
    """The slope b of P(y=1) = sigmoid(a + b·logit p), or else the intercept a with b held at 1."""

    is_slope: bool

    def score(self, y: Array, predicted: FloatArray, starts: IntArray) -> FloatArray:
        rows = _Rows(_log_odds(predicted), y.astype(np.float64), np.ones(len(y)), starts)
        return self._reported(_fit(rows, self.is_slope))

    def weighted(self, y: Array, predicted: FloatArray, weights: FloatArray) -> FloatArray:
        return self._reported(_fit(_Rows.stacked(predicted, y, weights), self.is_slope))

    def risk(self, points: Points, predicted: FloatArray) -> tuple[FloatArray, FloatArray]:
        """A point's influence is its term in the likelihood equation, over the information."""
        y = points.y if points.probabilities is None else points.probabilities[:, 1]
        lines, x = _fit(_Rows.stacked(predicted, y, 1.0), self.is_slope), _log_odds(predicted)
        fitted = expit(lines[0, :, None] + lines[1, :, None] * x)
        variance, lever = fitted * (1 - fitted), np.ones_like(x)
        if self.is_slope:
            lever = x - ratio((variance * x).sum(axis=1), variance.sum(axis=1))[:, None]
        influence = ratio((y - fitted) * lever, (variance * lever**2).sum(axis=1, keepdims=True))
        units = unit_numbers(points)
        by_unit = np.stack([np.bincount(units, of_model) for of_model in influence])
        return self._reported(lines), standard_error(by_unit, points.paired)

    def _reported(self, lines: FloatArray) -> FloatArray:
        return np.asarray(lines[1 if self.is_slope else 0])


def _log_odds(probabilities: FloatArray) -> FloatArray:
    return np.asarray(logit(probabilities[..., 1].clip(PROBABILITY_FLOOR, 1 - PROBABILITY_FLOOR)))


@dataclass(frozen=True, eq=False)
class _Rows:
    """Segments of weighted rows, each with its log odds x and its chance y of being positive."""

    x: FloatArray
    y: FloatArray
    weights: FloatArray
    starts: IntArray

    @classmethod
    def stacked(cls, predicted: FloatArray, y: Array, weights: FloatArray | float) -> "_Rows":
        """Make a segment of each model's (Q, 2) probabilities."""
        x, y, weights = np.broadcast_arrays(_log_odds(predicted), y.astype(np.float64), weights)
        return cls(x.ravel(), y.ravel(), weights.ravel(), np.arange(len(x) + 1) * x.shape[1])

    def only(self, segments: BoolArray) -> "_Rows":
        if segments.all():
            return self
        kept, starts = self.spread(segments), starts_of(sizes_of(self.starts)[segments])
        return _Rows(self.x[kept], self.y[kept], self.weights[kept], starts)

    def spread(self, by_segment: Array) -> Array:
        return np.repeat(by_segment, sizes_of(self.starts))

    def total(self, values: Array) -> FloatArray:
        return segment_sums(values * self.weights, self.starts)


@np.errstate(over="ignore", invalid="ignore")
def _fit(rows: _Rows, with_slope: bool) -> FloatArray:
    """Return the (2, segments) intercepts and slopes of greatest likelihood; NaN if there are none.

    Each segment takes Newton's steps, halved until they lower its loss, and stops on its own.
    """
    lines = np.full((2, len(rows.starts) - 1), np.nan)
    has_maximum = _has_maximum(rows, with_slope)
    left, rows = np.flatnonzero(has_maximum), rows.only(has_maximum)
    # Nearly constant log odds have a huge slope, which would cancel the intercept's digits.
    origin = rows.total(rows.x) / rows.total(np.ones(1))
    rows = replace(rows, x=rows.x - rows.spread(origin))
    intercept = np.log(rows.total(rows.y) / rows.total(1 - rows.y))
    line = np.stack([intercept, np.full(len(left), 0.0 if with_slope else 1.0)])
    step, lowest = np.zeros_like(line), np.full(len(left), np.inf)
    for _ in range(MAX_STEPS):
        if len(left) == 0:
            break
        loss, newton = _loss_and_step(rows, line + step, with_slope)
        # Near the maximum, the loss changes by less than its rounding.
        is_lower = (loss <= lowest * (1 + 1e-12)) & np.isfinite(newton).all(axis=0)
        line, lowest = np.where(is_lower, line + step, line), np.where(is_lower, loss, lowest)
        step = np.where(is_lower, newton, step / 2)
        is_done = is_lower & (np.abs(step) <= LAST_STEP * (1 + np.abs(line))).all(axis=0)
        lines[:, left[is_done]] = (line + step)[:, is_done]
        left, line, step, lowest = (one[..., ~is_done] for one in (left, line, step, lowest))
        rows = rows.only(~is_done)
    lines[0, has_maximum] -= lines[1, has_maximum] * origin
    return lines


def _has_maximum(rows: _Rows, with_slope: bool) -> BoolArray:
    """Both classes must occur; for a slope, each must somewhere outscore the other."""
    found = (rows.total(rows.y) > 0) & (rows.total(1 - rows.y) > 0) & ~np.isnan(rows.total(rows.x))
    if with_slope and found.any():
        own = rows.only(found)
        members = [(share * own.weights > 0) for share in (own.y, 1 - own.y)]
        high = [np.maximum.reduceat(np.where(m, own.x, -np.inf), own.starts[:-1]) for m in members]
        low = [np.minimum.reduceat(np.where(m, own.x, np.inf), own.starts[:-1]) for m in members]
        found[found.copy()] = np.minimum(high[0] - low[1], high[1] - low[0]) > LEAST_OVERLAP
    return found


def _loss_and_step(
    rows: _Rows, line: FloatArray, with_slope: bool
) -> tuple[FloatArray, FloatArray]:
    """Return each segment's negative log likelihood at its line, and Newton's step from there."""
    scores = rows.spread(line[0]) + rows.spread(line[1]) * rows.x
    # In terms of the less likely label, nothing overflows and small residuals keep their digits.
    odds, is_positive = np.exp(-np.abs(scores)), ~np.signbit(scores)
    rarer, missed = odds / (1 + odds), rows.y - is_positive
    loss = rows.total(np.log1p(odds) - missed * scores)
    doubt, variance = np.copysign(rarer, scores), rarer * (1 - rarer)
    information = rows.total(variance)
    shift = ratio(rows.total(missed) + rows.total(doubt), information)
    if not with_slope:
        return loss, np.stack([shift.clip(-LONGEST_SHIFT, LONGEST_SHIFT), np.zeros_like(shift)])
    # About the weighted mean of x, the two equations come apart.
    centre = ratio(rows.total(variance * rows.x), information)
    lever = rows.x - rows.spread(centre)
    tilt = ratio(rows.total((missed + doubt) * lever), rows.total(variance * lever**2))
    return loss, np.stack([shift - tilt * centre, tilt])
