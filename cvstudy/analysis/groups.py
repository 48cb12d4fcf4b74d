"""Statistics of many groups of replicates at once, each with its Monte Carlo error.

A `Statistic` carries every replicate's influence on it. Arithmetic applies the delta method to
those, so a ratio or difference over the same replicates gets its paired error with no new formula.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import betainc

from cvstudy.core.arrays import (
    Array,
    BoolArray,
    FloatArray,
    IntArray,
    ratio,
    segment_sums,
    starts_of,
)

# Values that agree to this relative precision differ only by rounding.
ROUNDING = 1e-12
# With fewer replicates a Monte Carlo error is itself too rough to settle anything.
LEAST_REPLICATES = 50


@dataclass(frozen=True, eq=False)
class Groups:
    """Consecutive runs of rows. Methods take one value a row and give one result a group."""

    sizes: IntArray

    def __len__(self) -> int:
        return len(self.sizes)

    @cached_property
    def starts(self) -> IntArray:
        return starts_of(self.sizes)

    @cached_property
    def owner(self) -> IntArray:
        """The group of each row."""
        return self.each(np.arange(len(self)))

    @cached_property
    def position(self) -> IntArray:
        """Each row's place within its group."""
        return np.arange(self.starts[-1]) - self.each(self.starts[:-1])

    def each(self, by_group: Array) -> Array:
        """Give each row its group's value."""
        return np.repeat(by_group, self.sizes)

    def where(self, keep: BoolArray) -> "Groups":
        return Groups(self.count(keep))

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
        """Return the mean of the values that are not NaN."""
        known = ~np.isnan(values)
        counts = self.count(known)
        mean = ratio(self.sum(np.where(known, values, 0)), counts)
        deviations = values - self.each(mean)
        deviations[~known | (np.abs(deviations) <= ROUNDING * np.abs(values))] = 0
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
        """Yield the groups of each size, and their sorted values as a (groups, size) matrix."""
        for size in np.unique(self.sizes[self.sizes > 0]):
            which = np.flatnonzero(self.sizes == size)
            yield which, np.sort(values[self.starts[which, None] + np.arange(size)], axis=1)

    def quantiles(self, values: FloatArray, levels: list[float]) -> FloatArray:
        """Return a (levels, groups) array."""
        found = np.full((len(levels), len(self)), np.nan)
        for which, ordered in self.ascending(values):
            found[:, which] = np.quantile(ordered, levels, axis=1)
        return found

    def median(self, values: FloatArray) -> "Figure":
        """Return the median, with its exact bootstrap error, which also suits tied values.

        The middle value of a resample of R is the i-th smallest with the chance that a
        Beta((R+1)/2, (R+1)/2) variable falls between (i−1)/R and i/R.
        """
        median, mcse = np.full((2, len(self)), np.nan)
        for which, ordered in self.ascending(values):
            size = ordered.shape[1]
            median[which] = (ordered[:, (size - 1) // 2] + ordered[:, size // 2]) / 2
            if size > 1:
                middle = (size + 1) / 2
                chances = np.diff(betainc(middle, middle, np.linspace(0, 1, size + 1)))
                shifts = ordered - median[which, None]
                shifts -= (shifts * chances).sum(axis=1, keepdims=True)
                mcse[which] = np.sqrt((shifts**2 * chances).sum(axis=1))
        return Figure(median, mcse)


@dataclass(frozen=True, eq=False)
class Figure:
    """A finished value and Monte Carlo error for each group."""

    value: FloatArray
    mcse: FloatArray


@dataclass(frozen=True, eq=False)
class Statistic:
    """A value for each group, whose error is to first order the mean of its rows' influences."""

    groups: Groups
    value: FloatArray
    influence: FloatArray

    @property
    def mcse(self) -> FloatArray:
        sizes = self.groups.sizes
        variance = ratio(self.groups.sum(self.influence**2), sizes * (sizes - 1))
        return np.where(np.isnan(self.value), np.nan, np.sqrt(variance))

    def __add__(self, other: "Statistic") -> "Statistic":
        return Statistic(self.groups, self.value + other.value, self.influence + other.influence)

    def __sub__(self, other: "Statistic") -> "Statistic":
        return Statistic(self.groups, self.value - other.value, self.influence - other.influence)

    def __mul__(self, other: "Statistic") -> "Statistic":
        influence = self._times(other.value) + other._times(self.value)
        return Statistic(self.groups, self.value * other.value, influence)

    def __truediv__(self, other: "Statistic") -> "Statistic":
        inverse = 1 / np.where(other.value == 0, np.nan, other.value)
        return self * Statistic(self.groups, inverse, other._times(-(inverse**2)))

    def scaled(self, factor: FloatArray) -> "Statistic":
        return Statistic(self.groups, self.value * factor, self._times(factor))

    def sqrt(self) -> "Statistic":
        """Return the square root, which is NaN for a negative value."""
        root = np.sqrt(np.where(self.value < 0, np.nan, self.value))
        slope = np.where(root == 0, 0, ratio(np.full(len(root), 0.5), root))
        return Statistic(self.groups, root, self._times(slope))

    def only(self, exists: BoolArray, trusted: BoolArray | None = None) -> "Statistic":
        """Make the value NaN where it does not exist, and the error where it is not trusted."""
        influence = self.influence if trusted is None else self._times(np.where(trusted, 1, np.nan))
        return Statistic(self.groups, np.where(exists, self.value, np.nan), influence)

    def where(self, keep: BoolArray, other: "Statistic") -> "Statistic":
        """Return this statistic in the groups to keep, and the other in the rest."""
        influence = np.where(self.groups.each(keep), self.influence, other.influence)
        return Statistic(self.groups, np.where(keep, self.value, other.value), influence)

    def as_share(self) -> Figure:
        """Keep a proportion within [0, 1], with at least the error of one event in R replicates."""
        one_event = ratio(np.ones(len(self.groups)), self.groups.sizes)
        return Figure(np.clip(self.value, 0, 1), np.maximum(self.mcse, one_event))

    def _times(self, by_group: FloatArray) -> FloatArray:
        product: FloatArray = self.influence * self.groups.each(by_group)
        return product


def with_errors(**figures: Statistic | Figure) -> dict[str, FloatArray]:
    """Return the columns `name` and `name_mcse` of each figure."""
    columns: dict[str, FloatArray] = {}
    for name, figure in figures.items():
        columns |= {name: figure.value, f"{name}_mcse": figure.mcse}
    return columns
