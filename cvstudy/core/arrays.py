"""Array types, and sums over consecutive segments of an array."""

from collections.abc import Sequence
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

FloatArray: TypeAlias = NDArray[np.float64]
IntArray: TypeAlias = NDArray[np.int64]
BoolArray: TypeAlias = NDArray[np.bool_]
Array: TypeAlias = NDArray[Any]

Task: TypeAlias = Literal["regression", "classification"]
Output: TypeAlias = Literal["labels", "scores", "probabilities"]
# Labels are responses, or positions in the sorted classes, as floats. Scores are one number a
# row for two classes and one a class otherwise. Probabilities are one a class. NaN is "no answer".
Predictions: TypeAlias = dict[Output, FloatArray]


def joined(parts: Sequence[Predictions]) -> Predictions:
    """Lay predictions end to end along their first axis."""
    return {output: np.concatenate([part[output] for part in parts]) for output in parts[0]}


def starts_of(sizes: Array) -> IntArray:
    """Return the len(sizes) + 1 boundaries of consecutive segments with these sizes."""
    starts = np.zeros(len(sizes) + 1, dtype=np.int64)
    np.cumsum(sizes, out=starts[1:])
    return starts


def sizes_of(starts: IntArray) -> IntArray:
    """Undo `starts_of`. This is `np.diff` without its overhead, which a small block feels."""
    return starts[1:] - starts[:-1]


def segment_sums(values: Array, starts: IntArray) -> FloatArray:
    """Sum the last axis within each segment starts[i]:starts[i + 1]; an empty one gives 0."""
    values = np.asarray(values, dtype=np.float64)
    filled = starts[1:] > starts[:-1]
    if filled.all():
        one_each = len(filled) == values.shape[-1]
        return values if one_each else np.add.reduceat(values, starts[:-1], axis=-1)
    sums = np.zeros((*values.shape[:-1], len(filled)))
    if filled.any():
        sums[..., filled] = np.add.reduceat(values, starts[:-1][filled], axis=-1)
    return sums


def segment_means(values: Array, starts: IntArray) -> FloatArray:
    """Average the last axis within each segment; an empty one gives NaN."""
    return ratio(segment_sums(values, starts), sizes_of(starts))


def segment_variances(values: FloatArray, starts: IntArray) -> FloatArray:
    """Return each segment's unbiased variance; fewer than two values give NaN."""
    sizes = sizes_of(starts)
    deviations = values - np.repeat(segment_means(values, starts), sizes)
    return ratio(segment_sums(deviations**2, starts), sizes - 1)


def ratio(numerator: Array, denominator: Array) -> FloatArray:
    """Divide, giving NaN where the denominator is not positive."""
    quotient: FloatArray = numerator / np.where(denominator > 0, denominator, np.nan)
    return quotient
