"""Tell from a sample's largest values whether its distribution has a mean and a variance.

A tail that falls like x^(−1/ξ) has a variance only for ξ < 1/2 and a mean only for ξ < 1.
"""

from dataclasses import dataclass

import numpy as np

from cvstudy.analysis.groups import Groups
from cvstudy.core.arrays import BoolArray, FloatArray, IntArray, ratio

# How many moments a distribution has, as far as the analyses need to know.
NO_MEAN, NO_VARIANCE, ORDINARY = 0, 1, 2
TAIL_NAMES = np.array(["no mean", "no variance", ""], dtype=object)

HILL_LIMIT, SHAPE_LIMIT, MEAN_LIMIT = 0.4, 0.5, 0.8
LEAST_DISTINCT = 0.75
LEAST_REACH = 5
# What the Hill index needs when the shape does not support it.
LONE_HILL_LIMIT, LONE_HILL_REACH = 0.6, 6
LEAST_FOR_HILL, LEAST_FOR_SHAPE = 2, 5
SHAPE_GRID = 30


@dataclass(frozen=True, eq=False)
class Tails:
    """Two estimates of ξ for each group, from its `size` largest values; NaN where exempt."""

    size: IntArray
    hill: FloatArray
    shape: FloatArray
    # How many interquartile ranges the largest value lies above the median.
    reach: FloatArray

    @property
    def index(self) -> FloatArray:
        return np.fmax(self.hill, self.shape)

    def moments(self, by_shape_alone: bool = True) -> IntArray:
        """Grade each tail, asking of a short one that it also stand out from chance.

        From k values, the shape of an exponential tail has a standard error of 1/√k. Skewness
        alone raises the Hill index but not the shape, and a few close values alone raise the shape
        but not the reach. A shape two of its errors, 1.5/√k, below 1/2 rules out a heavy tail.
        """
        error = ratio(np.ones(len(self.size)), np.sqrt(self.size))
        heavy = (self.hill > LONE_HILL_LIMIT) & (self.reach > LONE_HILL_REACH)
        heavy |= (self.hill > HILL_LIMIT) & (self.shape > 2.5 * error)
        if by_shape_alone:
            heavy |= self.shape > np.maximum(SHAPE_LIMIT, 3.5 * error)
        heavy &= (self.reach > LEAST_REACH) & ~(self.shape < SHAPE_LIMIT - 3 * error)
        return np.where(heavy, np.where(self.index > MEAN_LIMIT, NO_MEAN, NO_VARIANCE), ORDINARY)


def tail_size(replicates: IntArray) -> IntArray:
    size: IntArray = np.minimum(replicates / 5, 3 * np.sqrt(replicates)).astype(np.int64)
    return size


def upper_tails(groups: Groups, losses: FloatArray, unbounded: BoolArray) -> Tails:
    """Measure the upper tail of each unbounded group, unless many of its values are tied."""
    sizes = tail_size(groups.sizes)
    hill, shape, reach = np.full((3, len(groups)), np.nan)
    measured = groups.each(unbounded & (sizes >= LEAST_FOR_HILL))
    for which, ordered in groups.where(measured).ascending(losses[measured]):
        size = sizes[which[0]]
        top, threshold = ordered[:, -size:], ordered[:, -size - 1, None]
        low, middle, high = np.quantile(ordered, [0.25, 0.5, 0.75], axis=1)
        with np.errstate(divide="ignore", invalid="ignore"):
            reach[which] = (ordered[:, -1] - middle) / (high - low)
        steps = np.diff(ordered[:, -size - 1 :], axis=1)
        distinct = (steps > 1e-9 * np.abs(top)).mean(axis=1) >= LEAST_DISTINCT
        # Ratios mean nothing on a scale that has no natural zero.
        positive = distinct & (ordered[:, 0] >= 0) & (threshold[:, 0] > 0)
        hill[which[positive]] = np.log(top[positive] / threshold[positive]).mean(axis=1)
        if size >= LEAST_FOR_SHAPE:
            shape[which[distinct]] = pareto_shape((top - threshold)[distinct])
    return Tails(sizes, hill, shape, reach)


def pareto_shape(excesses: FloatArray) -> FloatArray:
    """Fit a generalised Pareto shape to each row of ascending excesses.

    Given θ = shape/scale, the likeliest shape is the mean of log(1 + θx). The likeliest θ is
    erratic in short tails, so it is averaged over Zhang and Stephens' grid by profile likelihood.
    """
    size = excesses.shape[1]
    quartile, largest = excesses[:, size // 4, None], excesses[:, -1:]
    steps = np.sqrt(SHAPE_GRID / (np.arange(SHAPE_GRID) + 0.5)) - 1
    thetas = ratio(steps, 3 * quartile) - 1 / largest
    shapes = np.log1p(thetas[:, :, None] * excesses[:, None, :]).mean(axis=2)
    log_likelihood = size * (np.log(thetas / shapes) - shapes)
    weights = np.exp(log_likelihood - log_likelihood.max(axis=1, keepdims=True))
    theta = np.average(thetas, weights=weights, axis=1)
    shape: FloatArray = np.log1p(theta[:, None] * excesses).mean(axis=1)
    return shape
