"""Statistics of many cells' replicates at once, each with its Monte Carlo error.

A `Statistic` carries every replicate's influence on it. Arithmetic applies the delta method to
those, so a ratio or difference over the same replicates gets its paired error with no new formula.

Such an error exists only if the tail allows. One that falls like x^(−1/ξ) has a variance only for
ξ < 1/2 and a mean only for ξ < 1, and `upper_tails` estimates ξ.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import betainc

from cvstudy.analysis.significance import SAME
from cvstudy.core.arrays import (
    Array,
    BoolArray,
    FloatArray,
    IntArray,
    ratio,
    segment_sums,
    starts_of,
)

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
class Segments:
    """Consecutive runs of rows. Methods take one value a row and give one result a segment."""

    sizes: IntArray

    def __len__(self) -> int:
        return len(self.sizes)

    @cached_property
    def starts(self) -> IntArray:
        return starts_of(self.sizes)

    @cached_property
    def owner(self) -> IntArray:
        """The segment of each row."""
        return self.each(np.arange(len(self)))

    @cached_property
    def position(self) -> IntArray:
        """Each row's place within its segment."""
        return np.arange(self.starts[-1]) - self.each(self.starts[:-1])

    def each(self, by_segment: Array) -> Array:
        """Give each row its segment's value."""
        return np.repeat(by_segment, self.sizes)

    def where(self, keep: BoolArray) -> "Segments":
        return Segments(self.count(keep))

    def sum(self, values: Array) -> FloatArray:
        return segment_sums(values, self.starts)

    def count(self, flags: BoolArray) -> IntArray:
        return self.sum(flags).astype(np.int64)

    def min(self, values: FloatArray) -> FloatArray:
        """Return the least value that is not NaN, or infinity."""
        least = np.full(len(self), np.inf)
        filled = self.sizes > 0
        least[filled] = np.fmin(np.fmin.reduceat(values, self.starts[:-1][filled]), np.inf)
        return least

    def mean(self, values: Array) -> "Statistic":
        """Return the mean of the values that are not NaN. Mere rounding is no spread."""
        known = ~np.isnan(values)
        counts = self.count(known)
        mean = ratio(self.sum(np.where(known, values, 0)), counts)
        deviations = values - self.each(mean)
        deviations[~known] = 0
        is_constant = self.sum(np.abs(deviations)) <= SAME * counts * np.abs(mean)
        deviations[self.each(is_constant)] = 0
        weight = np.where(counts > 1, ratio(self.sizes, counts), np.nan)
        return Statistic(self, mean, deviations * self.each(weight))

    def deviations(self, values: FloatArray) -> FloatArray:
        return self.mean(values).influence

    def covariance(self, x: FloatArray, y: FloatArray) -> "Statistic":
        """Return the unbiased covariance with its jackknife error, which allows for kurtosis."""
        products = self.mean(self.deviations(x) * self.deviations(y))
        return Statistic(
            self,
            products.value * ratio(self.sizes, self.sizes - 1),
            products.influence * self.each(ratio(self.sizes, self.sizes - 2)),
        )

    def variance(self, values: FloatArray) -> "Statistic":
        return self.covariance(values, values)

    def ascending(self, values: FloatArray) -> Iterator[tuple[IntArray, FloatArray]]:
        """Yield the segments of each size, and their sorted values as a (segments, size) matrix."""
        for size in np.unique(self.sizes[self.sizes > 0]):
            which = np.flatnonzero(self.sizes == size)
            yield which, np.sort(values[self.starts[which, None] + np.arange(size)], axis=1)

    def quantiles(self, values: FloatArray, levels: list[float]) -> FloatArray:
        """Return a (levels, segments) array."""
        found = np.full((len(levels), len(self)), np.nan)
        for which, ordered in self.ascending(values):
            found[:, which] = np.quantile(ordered, levels, axis=1)
        return found

    def median(self, values: FloatArray) -> "Measurement":
        """Return the median, with its exact bootstrap error, which also suits tied values.

        The middle value of a resample of R is the i-th smallest with the probability that a
        Beta((R+1)/2, (R+1)/2) variable falls between (i−1)/R and i/R.
        """
        median, mcse = np.full((2, len(self)), np.nan)
        for which, ordered in self.ascending(values):
            size = ordered.shape[1]
            median[which] = (ordered[:, (size - 1) // 2] + ordered[:, size // 2]) / 2
            if size > 1:
                middle = (size + 1) / 2
                probabilities = np.diff(betainc(middle, middle, np.linspace(0, 1, size + 1)))
                shifts = ordered - median[which, None]
                shifts -= (shifts * probabilities).sum(axis=1, keepdims=True)
                mcse[which] = np.sqrt((shifts**2 * probabilities).sum(axis=1))
        return Measurement(median, mcse)


@dataclass(frozen=True, eq=False)
class Measurement:
    """A finished value and Monte Carlo error for each segment."""

    value: FloatArray
    mcse: FloatArray


@dataclass(frozen=True, eq=False)
class Statistic:
    """A value for each segment, whose error is to first order the mean of its rows' influences."""

    segments: Segments
    value: FloatArray
    influence: FloatArray

    @property
    def mcse(self) -> FloatArray:
        sizes = self.segments.sizes
        variance = ratio(self.segments.sum(self.influence**2), sizes * (sizes - 1))
        return np.where(np.isnan(self.value), np.nan, np.sqrt(variance))

    def __add__(self, other: "Statistic") -> "Statistic":
        return Statistic(self.segments, self.value + other.value, self.influence + other.influence)

    def __sub__(self, other: "Statistic") -> "Statistic":
        return Statistic(self.segments, self.value - other.value, self.influence - other.influence)

    def __mul__(self, other: "Statistic") -> "Statistic":
        influence = self._times(other.value) + other._times(self.value)
        return Statistic(self.segments, self.value * other.value, influence)

    def __truediv__(self, other: "Statistic") -> "Statistic":
        inverse = 1 / np.where(other.value == 0, np.nan, other.value)
        return self * Statistic(self.segments, inverse, other._times(-(inverse**2)))

    def scaled(self, factor: FloatArray) -> "Statistic":
        return Statistic(self.segments, self.value * factor, self._times(factor))

    def sqrt(self) -> "Statistic":
        """Return the square root, which is NaN for a negative value."""
        root = np.sqrt(np.where(self.value < 0, np.nan, self.value))
        slope = np.where(root == 0, 0, ratio(np.full(len(root), 0.5), root))
        return Statistic(self.segments, root, self._times(slope))

    def only(self, exists: BoolArray, trusted: BoolArray | None = None) -> "Statistic":
        """Make the value NaN where it does not exist, and the error where it is not trusted."""
        influence = self.influence if trusted is None else self._times(np.where(trusted, 1, np.nan))
        return Statistic(self.segments, np.where(exists, self.value, np.nan), influence)

    def where(self, keep: BoolArray, other: "Statistic") -> "Statistic":
        """Return this statistic in the segments to keep, and the other in the rest."""
        influence = np.where(self.segments.each(keep), self.influence, other.influence)
        return Statistic(self.segments, np.where(keep, self.value, other.value), influence)

    def as_share(self) -> Measurement:
        """Keep a proportion within [0, 1], with at least the error of one event in R replicates."""
        one_event = ratio(np.ones(len(self.segments)), self.segments.sizes)
        return Measurement(np.clip(self.value, 0, 1), np.maximum(self.mcse, one_event))

    def _times(self, by_segment: FloatArray) -> FloatArray:
        product: FloatArray = self.influence * self.segments.each(by_segment)
        return product


def with_errors(**statistics: Statistic | Measurement) -> dict[str, FloatArray]:
    """Return the columns `name` and `name_mcse` of each statistic."""
    columns: dict[str, FloatArray] = {}
    for name, statistic in statistics.items():
        columns |= {name: statistic.value, f"{name}_mcse": statistic.mcse}
    return columns


def upper_tails(
    segments: Segments, losses: FloatArray, unbounded: BoolArray, by_shape_alone: bool
) -> tuple[FloatArray, IntArray]:
    """Return each segment's ξ and its moments. A short tail must also stand out from chance.

    From k values, the shape of an exponential tail has a standard error of 1/√k. Skewness
    alone raises the Hill index but not the shape, and a few close values alone raise the shape
    but not the reach. A shape two of its errors, 1.5/√k, below 1/2 rules out a heavy tail.
    """
    sizes = np.minimum(segments.sizes / 5, 3 * np.sqrt(segments.sizes)).astype(np.int64)
    measured = segments.each(unbounded & (sizes >= LEAST_FOR_HILL))
    hill, shape, reach = _measure(segments.where(measured), losses[measured], sizes)
    index, error = np.fmax(hill, shape), ratio(np.ones(len(sizes)), np.sqrt(sizes))
    heavy = (hill > LONE_HILL_LIMIT) & (reach > LONE_HILL_REACH)
    heavy |= (hill > HILL_LIMIT) & (shape > 2.5 * error)
    if by_shape_alone:
        heavy |= shape > np.maximum(SHAPE_LIMIT, 3.5 * error)
    heavy &= (reach > LEAST_REACH) & ~(shape < SHAPE_LIMIT - 3 * error)
    return index, np.where(heavy, np.where(index > MEAN_LIMIT, NO_MEAN, NO_VARIANCE), ORDINARY)


def _measure(segments: Segments, losses: FloatArray, sizes: IntArray) -> FloatArray:
    """Return the Hill index and the shape of the `sizes` largest values, and their reach.

    The first two are NaN if many values are tied. The reach is how many interquartile ranges the
    largest value lies above the median.
    """
    hill, shape, reach = measures = np.full((3, len(segments)), np.nan)
    for which, ordered in segments.ascending(losses):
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
    return measures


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
