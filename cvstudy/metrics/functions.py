"""Scoring with a user's function, one set of rows at a time or through its fast twin."""

import warnings
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice, pairwise
from typing import Any

import numpy as np
from sklearn import config_context
from sklearn.exceptions import UndefinedMetricWarning

from cvstudy.core.arrays import (
    Array,
    FloatArray,
    IntArray,
    Output,
    segment_sums,
    sizes_of,
    starts_of,
)
from cvstudy.core.samples import Points
from cvstudy.errors import InputError
from cvstudy.metrics.scorer import Scorer, jackknife_error, unit_numbers
from cvstudy.metrics.twins import Twin

JACKKNIFE_BLOCKS = 20
VALUES_AT_ONCE = 2**14
# How a function says that it has no value for these rows.
UNDEFINED = (ValueError, ArithmeticError, UndefinedMetricWarning)


@dataclass(frozen=True, eq=False)
class Call:
    """Calls the user's function with the user's own labels."""

    function: Callable[[Any, Any], Any]
    needs: Output
    classes: Array | None

    def __call__(self, y: Array, predicted: FloatArray) -> FloatArray:
        if self.classes is not None:
            y = self.classes[y]
            if self.needs == "labels":
                predicted = self.classes[predicted.astype(np.int64)]
        # Other metrics read the same arrays, so the function gets its own to change.
        return np.array(self.function(y.copy(), predicted.copy()), dtype=np.float64)

    def terms(self, y: Array, predicted: FloatArray) -> FloatArray:
        """Return per-row losses for one model's predictions, or for a stack of them."""
        n_classes = 0 if self.classes is None else len(self.classes)
        has_columns = self.needs == "probabilities" or (self.needs == "scores" and n_classes > 2)
        # A failed fit's row is marked elsewhere; its NaN must not reach the user's code.
        predicted = np.nan_to_num(predicted)
        if predicted.ndim == 1 + has_columns:
            return self._losses(y, predicted)[None]
        return np.stack([self._losses(y, of_model) for of_model in predicted])[None]

    def _losses(self, y: Array, predicted: FloatArray) -> FloatArray:
        """The rows come from many samples, so one with no loss must not spoil the others."""
        try:
            losses = self(y, predicted)
        except UNDEFINED:
            if len(y) <= 1:
                return np.full(len(y), np.nan)
            halves = (slice(len(y) // 2), slice(len(y) // 2, None))
            return np.concatenate([self._losses(y[half], predicted[half]) for half in halves])
        if losses.size != len(y):
            raise InputError(
                f"A metric returned shape {losses.shape} for {len(y)} rows; return one number "
                "always, or one for each row always."
            )
        return losses.reshape(len(y))


@dataclass(frozen=True, kw_only=True, eq=False)
class FunctionScorer(Scorer):
    """A function of whole sets of rows.

    The score is undefined where it is not finite, or where the function raises one of `UNDEFINED`.
    """

    call: Call

    def score(self, y: Array, predicted: FloatArray, starts: IntArray) -> FloatArray:
        if (np.diff(starts) == 1).all():
            # Single rows of a classifier repeat a few pairs, and each call can take a millisecond.
            rows = np.column_stack([y, predicted])
            _, first, same = np.unique(rows, axis=0, return_index=True, return_inverse=True)
            return self._on_each((y[[row]], predicted[[row]]) for row in first)[same.ravel()]
        return self._on_each((y[a:b], predicted[a:b]) for a, b in pairwise(starts.tolist()))

    def risk(self, points: Points, predicted: FloatArray) -> tuple[FloatArray, FloatArray]:
        block = unit_numbers(points) % JACKKNIFE_BLOCKS
        kept = (
            (points.y.compress(rows), one.compress(rows, axis=0))
            for one in predicted
            for rows in (block != left_out for left_out in range(block.max() + 1))
        )
        errors = jackknife_error(self._on_each(kept).reshape(len(predicted), -1))
        return self.risk_value(points, predicted), errors

    def risk_value(self, points: Points, predicted: FloatArray) -> FloatArray:
        return self._on_each((points.y, one) for one in predicted)

    def _on_each(self, sets: Iterable[tuple[Array, FloatArray]]) -> FloatArray:
        # The trial call has checked the arguments and shown any other warning once.
        with (
            warnings.catch_warnings(action="ignore"),
            config_context(skip_parameter_validation=True),
        ):
            warnings.simplefilter("error", UndefinedMetricWarning)
            return np.array([self._on(y, predicted) for y, predicted in sets])

    def _on(self, y: Array, predicted: FloatArray) -> float:
        if len(y) == 0 or np.isnan(predicted).any():
            return np.nan
        try:
            value = float(self.call(y, predicted))
        except UNDEFINED:
            return np.nan
        return value if np.isfinite(value) else np.nan


@dataclass(frozen=True, kw_only=True, eq=False)
class TwinScorer(FunctionScorer):
    """One of scikit-learn's functions, which its twin computes for many sets at once."""

    twin: Twin

    def score(self, y: Array, predicted: FloatArray, starts: IntArray) -> FloatArray:
        is_missing = sizes_of(starts) == 0
        if (gaps := np.isnan(predicted)).any():
            is_missing |= segment_sums(gaps.reshape(len(y), -1).sum(axis=1), starts) > 0
            predicted = np.where(gaps, 0.0, predicted)
        if is_missing.all():
            return np.full(len(is_missing), np.nan)
        with np.errstate(all="ignore"):
            values = self.twin(y, predicted, starts)
        return np.where(is_missing | ~np.isfinite(values), np.nan, values)

    def _on_each(self, sets: Iterable[tuple[Array, FloatArray]]) -> FloatArray:
        return np.concatenate([self.score(*joined) for joined in in_batches(sets)])


def in_batches(
    sets: Iterable[tuple[Array, FloatArray]],
) -> Iterator[tuple[Array, FloatArray, IntArray]]:
    """Lay sets of about one size end to end, as many at a time as stay in the cache."""
    remaining = iter(sets)
    for first in remaining:
        more = islice(remaining, VALUES_AT_ONCE // max(1, first[1].size))
        ys, predictions = zip(first, *more, strict=True)
        starts = starts_of(np.array([len(y) for y in ys]))
        yield np.concatenate(ys), np.concatenate(predictions), starts
