"""The interface through which schemes and generators use a metric."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from cvstudy.core.arrays import Array, BoolArray, FloatArray, IntArray, Output
from cvstudy.core.samples import Points

# A slow metric gets its fold scores and its truth's error in the first replicates, and then seldom.
FIRST_IN_DETAIL, DETAIL_STEP = 10, 100


@dataclass(frozen=True, kw_only=True, eq=False)
class Scorer(ABC):
    """A metric, bound to one generator's classes. Labels are positions in those classes."""

    # The name in the records, and the named metric that it computes (None for a user's own).
    name: str
    kind: str | None
    needs: Output = "labels"
    greater_is_better: bool = False
    # The best value, where that is neither the highest nor the lowest; it overrides the direction.
    ideal: float | None = None
    per_row: bool = False
    bounded: bool = False
    fold_mean: bool = False
    # Whether it may depend on the order of the scores, and so on how rounding breaks their ties.
    ranks: bool = False
    # Whether each set of rows takes a call of someone else's function.
    is_slow: bool = False

    def in_detail(self, replicates: range) -> BoolArray:
        """Say which replicates record the truth's standard error and the spread of the folds."""
        numbers = np.arange(replicates.start, replicates.stop)
        is_chosen = (numbers < FIRST_IN_DETAIL) | (numbers % DETAIL_STEP == 0)
        return np.asarray(is_chosen | (not self.is_slow))

    @abstractmethod
    def score(self, y: Array, predicted: FloatArray, starts: IntArray) -> FloatArray:
        """Return the metric on each segment of rows; NaN where it is undefined."""

    @abstractmethod
    def risk(self, points: Points, predicted: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Return S models' true values and standard errors, from (S, points, ...) predictions."""

    def risk_value(self, points: Points, predicted: FloatArray) -> FloatArray:
        """Return the true values alone, where their standard errors are most of the work."""
        return self.risk(points, predicted)[0]

    def losses(self, y: Array, predicted: FloatArray) -> FloatArray:
        """Return the values whose mean is the metric; only a per-row metric has them."""
        raise NotImplementedError(f"{self.name} is not a mean over rows")

    def weighted(self, y: Array, predicted: FloatArray, weights: FloatArray) -> FloatArray:
        """Return S models' true values when the Q responses `y` have the probabilities `weights`.

        `predicted` is (S, Q, ...), and `weights` (Q,) or (S, Q). AUC and a user's function of
        whole sets cannot be weighted.
        """
        raise NotImplementedError(f"{self.name} cannot be computed from weighted rows")


def standard_error(influence: Array, paired: bool = False) -> FloatArray:
    """Return the standard error of a sum over the last axis, of independent or paired terms."""
    if paired:
        return np.asarray(np.sqrt(((influence[..., ::2] - influence[..., 1::2]) ** 2).sum(axis=-1)))
    return np.asarray(np.sqrt(influence.shape[-1] * influence.var(axis=-1, ddof=1)))


def jackknife_error(leave_outs: FloatArray, paired: bool = False) -> FloatArray:
    """Return √((G-1)/G · Σ(θ_g - θ̄)²) from the G leave-one-unit-out values on the last axis."""
    return np.asarray(standard_error(leave_outs, paired) * (1 - 1 / leave_outs.shape[-1]))


def unit_numbers(points: Points) -> IntArray:
    """Number the independent units of the test points from 0."""
    if points.groups is None:
        return np.arange(len(points.y))
    return np.unique(points.groups, return_inverse=True)[1]
