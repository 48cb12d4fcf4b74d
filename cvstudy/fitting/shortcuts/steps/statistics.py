"""Each training set's column statistics, over the rows that are no gap. None gives NaN."""

from typing import NamedTuple

import numpy as np

from cvstudy.core.arrays import FloatArray, IntArray
from cvstudy.fitting.kernels.compiled import kernel
from cvstudy.fitting.shortcuts.steps.features import Features, Folds


class Summary(NamedTuple):
    """(F, q) arrays. The variance is over the number of rows, not one less."""

    mean: FloatArray
    variance: FloatArray
    least: FloatArray
    most: FloatArray


def summary(features: Features, folds: Folds) -> Summary:
    found = np.empty((len(folds.counts), len(Summary._fields), features.values.shape[2]))
    _summarise(np.ascontiguousarray(features.values), folds.counts, found)
    return Summary(*found.transpose(1, 0, 2))


def quantiles(features: Features, folds: Folds, shares: list[float]) -> FloatArray:
    """Return (shares, F, q) quantiles, interpolated as numpy's are."""
    return _quantiles(*_in_order(features, folds), folds.counts, np.array(shares))


def modes(features: Features, folds: Folds) -> FloatArray:
    """Return the (F, q) most frequent values; the least of several."""
    return _modes(*_in_order(features, folds), folds.counts)


def _in_order(features: Features, folds: Folds) -> tuple[FloatArray, IntArray]:
    """Return (·, q, n) sorted columns with their gaps last, and the rows that they came from."""
    columns = np.ascontiguousarray(features.values[:, : len(folds.y)].mT)
    order = columns.argsort()
    return np.take_along_axis(columns, order, axis=2), order


@kernel
def _summarise(values: FloatArray, counts: FloatArray, out: FloatArray) -> None:
    (sets, n), q = counts.shape, values.shape[2]
    for at in range(sets):
        X, sizes = values[at % len(values)], np.zeros(q)
        mean, variance, least, most = out[at, 0], out[at, 1], out[at, 2], out[at, 3]
        for j in range(q):
            mean[j], variance[j], least[j], most[j] = 0.0, 0.0, np.inf, -np.inf
        for row in range(n):
            count, x = counts[at, row], X[row]
            for j in range(q if count else 0):
                sizes[j] += count if x[j] == x[j] else 0.0
                mean[j] += count * x[j] if x[j] == x[j] else 0.0
                least[j] = x[j] if x[j] < least[j] else least[j]
                most[j] = x[j] if x[j] > most[j] else most[j]
        for j in range(q):
            mean[j] = least[j] if least[j] == most[j] else mean[j] / sizes[j]
        for row in range(n):
            count, x = counts[at, row], X[row]
            for j in range(q if count else 0):
                variance[j] += count * (x[j] - mean[j]) ** 2 if x[j] == x[j] else 0.0
        for j in range(q):
            variance[j] /= sizes[j]


@kernel
def _quantiles(
    columns: FloatArray, rows: IntArray, counts: FloatArray, shares: FloatArray
) -> FloatArray:
    (sets, n), q = counts.shape, columns.shape[1]
    found = np.full((len(shares), sets, q), np.nan)
    for at in range(sets):
        trained = np.empty(int(counts[at].sum()) + 1)
        for j in range(q):
            column, order, size = columns[at % len(rows), j], rows[at % len(rows), j], 0
            for rank in range(n):
                for _ in range(int(counts[at, order[rank]]) if column[rank] < np.inf else 0):
                    trained[size] = column[rank]
                    size += 1
            for s in range(len(shares) if size else 0):
                place = shares[s] * (size - 1)
                low, high = trained[int(place)], trained[min(int(place) + 1, size - 1)]
                found[s, at, j] = low + (high - low) * (place - int(place))
    return found


@kernel
def _modes(columns: FloatArray, rows: IntArray, counts: FloatArray) -> FloatArray:
    (sets, n), q = counts.shape, columns.shape[1]
    found = np.full((sets, q), np.nan)
    for at in range(sets):
        for j in range(q):
            column, order, run, longest = (
                columns[at % len(rows), j],
                rows[at % len(rows), j],
                0.0,
                0.0,
            )
            for rank in range(n):
                continues = rank > 0 and column[rank] == column[rank - 1]
                run = counts[at, order[rank]] + (run if continues else 0.0)
                if run > longest and column[rank] < np.inf:
                    found[at, j], longest = column[rank], run
    return found
