"""Gaussian naive Bayes, from each training set's class means and variances."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from cvstudy.core.arrays import FloatArray, IntArray, Predictions
from cvstudy.core.splits import Splits
from cvstudy.fitting.kernels.compiled import inner_kernel, kernel
from cvstudy.fitting.kernels.moments import Removals, training_counts
from cvstudy.fitting.shortcut import Predictor, Problem, Shortcut, is_between, uncovered
from cvstudy.fitting.shortcuts.shared.class_moments import (
    Classes,
    are_priors,
    class_priors,
    class_shifts,
)
from cvstudy.fitting.shortcuts.shared.probabilities import from_probabilities
from cvstudy.fitting.shortcuts.shared.totals import class_counts
from cvstudy.fitting.shortcuts.shared.training_sets import scaler_moments

# A sum of squares that subtraction cuts to less than this share is summed afresh.
LEAST_SPREAD_KEPT = 1e-3
# A refit rounds a class mean too coarsely once it is this many deviations from zero.
LARGEST_OFFSET = 1e6
# Log densities below this are rounded enough to show, unless one class leads by `DECISIVE`.
LEAST_LOG_DENSITY = -1e4
DECISIVE = 40.0
TIE = 1e-7


class Normals(NamedTuple):
    """log p(x, k) = constant - ½ Σ precision (x - mean)², with shapes (F, K) and (F, K, p)."""

    constants: FloatArray
    means: FloatArray
    precisions: FloatArray


class NaiveBayes(Shortcut):
    name = "class moments"
    settings = frozenset({"priors", "var_smoothing"})

    @classmethod
    def obstacle(cls, estimator: Any, problem: Problem) -> str | None:
        if problem.n_classes < 2:
            return "the target does not have two or more classes"
        return uncovered(
            estimator,
            priors=are_priors(estimator.priors, problem.n_classes),
            var_smoothing=is_between(estimator.var_smoothing, 0),
        )

    @cached_property
    def classes(self) -> Classes:
        return Classes.of(self.problem)

    def fit(self, splits: Splits) -> Predictor:
        problem, sizes = self.problem, class_counts(self.problem, splits)
        means, variances = _class_moments(self.classes, Removals.of(splits), sizes)
        scales = np.ones((len(splits), means.shape[2]))
        if problem.scale:
            scales = scaler_moments(problem, splits)[1]
        constants = np.log(class_priors(self.estimator.priors, np.where(sizes > 0, sizes, np.nan)))
        normals = Normals(constants, means, precisions=variances)
        _smooth_and_invert(normals, sizes, scales, float(self.estimator.var_smoothing))
        return _NormalModels(problem, splits, normals)


@dataclass(frozen=True, eq=False)
class _NormalModels(Predictor):
    problem: Problem
    splits: Splits
    normals: Normals

    def held_out(self) -> Predictions:
        splits, test = self.splits, self.splits.test
        return self._from(
            _at_rows(self.normals, self.problem.X, splits.sample, test.starts, test.rows)
        )

    def predict(self, models: slice, X: FloatArray) -> Predictions:
        columns = np.ascontiguousarray(X.T)
        return self._from(_at_points(self.normals, models.start, models.stop, columns))

    def _from(self, logs: FloatArray) -> Predictions:
        """Turn (K, ...) log densities into predictions, overwriting them."""
        _subtract_largest(logs.reshape(len(logs), -1))
        outputs = self.problem.outputs
        # Log densities rank the classes too, and labels alone then need no exponential.
        if outputs != {"labels"}:
            np.exp(logs, out=logs)
            logs /= logs.sum(axis=0)
        return from_probabilities(np.moveaxis(logs, 0, -1), outputs, TIE)


@kernel
def _class_moments(
    classes: Classes, removals: Removals, sizes: FloatArray
) -> tuple[FloatArray, FloatArray]:
    """Return (F, K, p) means and variances: (Σr² - Σ w r²)/m - shift², over the removed rows."""
    (size, n, p), K = classes.residuals.shape, sizes.shape[1]
    means, variances = np.empty((len(sizes), K, p)), np.empty((len(sizes), K, p))
    for sample in range(size):
        residuals, y, spreads = classes.residuals[sample], classes.y[sample], np.zeros((K, p))
        for row in range(n):
            for j in range(p):
                spreads[y[row], j] += residuals[row, j] ** 2
        for split in range(removals.first[sample], removals.first[sample + 1]):
            shifts, lost = means[split], variances[split]
            class_shifts(classes, removals, sample, split, sizes[split], shifts)
            lost.fill(0.0)
            for at in range(removals.starts[split], removals.starts[split + 1]):
                row = removals.rows[at]
                for j in range(p):
                    lost[y[row], j] += removals.weights[at] * residuals[row, j] ** 2
            for k in range(K):
                for j in range(p):
                    kept = spreads[k, j] - lost[k, j] - sizes[split, k] * shifts[k, j] ** 2
                    if kept < LEAST_SPREAD_KEPT * spreads[k, j]:
                        kept = _spread(residuals[:, j], y, k, shifts[k, j], removals, split)
                    variances[split, k, j] = kept / sizes[split, k]
                    means[split, k, j] = classes.means[sample, k, j] + shifts[k, j]
    return means, variances


@kernel
def _spread(
    column: FloatArray, y: IntArray, k: int, mean: float, removals: Removals, split: int
) -> float:
    """Sum the squares of one class about its mean, over the training rows themselves."""
    counts, total = training_counts(removals, split, len(y)), 0.0
    for row in range(len(y)):
        if y[row] == k:
            total += counts[row] * (column[row] - mean) ** 2
    return total


@inner_kernel
def _smooth_and_invert(
    normals: Normals, sizes: FloatArray, scales: FloatArray, smoothing: float
) -> None:
    """Turn log priors and variances into constants and precisions, in place.

    Each variance gains `smoothing` times the largest variance of a feature, in the scaler's units.
    """
    constants, means, variances = normals
    for split in range(len(sizes)):
        largest = 0.0
        for j in range(means.shape[2]):
            overall = _overall_variance(sizes, means, variances, split, j)
            largest = max(largest, overall / scales[split, j] ** 2)
        for k in range(means.shape[1]):
            for j in range(means.shape[2]):
                variance = variances[split, k, j] + smoothing * largest * scales[split, j] ** 2
                accurate = means[split, k, j] ** 2 < LARGEST_OFFSET**2 * variance
                constants[split, k] -= 0.5 * np.log(variance / scales[split, j] ** 2)
                variances[split, k, j] = 1 / variance if accurate else np.nan


@inner_kernel
def _overall_variance(
    sizes: FloatArray, means: FloatArray, variances: FloatArray, split: int, j: int
) -> float:
    count, first, second = 0.0, 0.0, 0.0
    for k in range(sizes.shape[1]):
        offset = means[split, k, j] - means[split, 0, j]
        count += sizes[split, k]
        first += sizes[split, k] * offset
        second += sizes[split, k] * (variances[split, k, j] + offset**2)
    return second / count - (first / count) ** 2


@kernel
def _at_rows(
    normals: Normals, X: FloatArray, samples: IntArray, starts: IntArray, rows: IntArray
) -> FloatArray:
    """Return the (K, rows) log densities of each split's test rows."""
    constants, means, precisions = normals
    logs = np.empty((means.shape[1], len(rows)))
    for split in range(len(samples)):
        for k in range(means.shape[1]):
            for at in range(starts[split], starts[split + 1]):
                total = 0.0
                for j in range(means.shape[2]):
                    deviation = X[samples[split], rows[at], j] - means[split, k, j]
                    total += precisions[split, k, j] * deviation**2
                logs[k, at] = constants[split, k] - 0.5 * total
    return logs


@kernel
def _at_points(normals: Normals, first: int, last: int, columns: FloatArray) -> FloatArray:
    """Return the (K, models, points) log densities of points given as (p, points) columns."""
    constants, means, precisions = normals
    logs = np.empty((means.shape[1], last - first, columns.shape[1]))
    for split in range(first, last):
        for k in range(means.shape[1]):
            line = logs[k, split - first]
            line.fill(constants[split, k])
            for j in range(len(columns)):
                column, mean, half = columns[j], means[split, k, j], 0.5 * precisions[split, k, j]
                for point in range(len(line)):
                    line[point] -= half * (column[point] - mean) ** 2
    return logs


@inner_kernel
def _subtract_largest(logs: FloatArray) -> None:
    """Make each column's largest log density 0, or the column NaN if rounding could show."""
    for point in range(logs.shape[1]):
        largest, second, total = -np.inf, -np.inf, 0.0
        for k in range(len(logs)):
            value = logs[k, point]
            largest, second = max(largest, value), max(second, min(largest, value))
            total += value
        is_clear = largest > LEAST_LOG_DENSITY or largest - second > DECISIVE - TIE * largest
        largest = largest if is_clear and np.isfinite(total) else np.nan
        for k in range(len(logs)):
            logs[k, point] -= largest
