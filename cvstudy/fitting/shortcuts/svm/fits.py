"""Fit every training set of a batch: a machine for a response, or for each pair of classes."""

from typing import NamedTuple

import numpy as np

from cvstudy.core.arrays import FloatArray, IntArray
from cvstudy.fitting.kernels.compiled import inner_kernel, kernel
from cvstudy.fitting.kernels.moments import Removals, training_counts
from cvstudy.fitting.kernels.products import padded
from cvstudy.fitting.shortcuts.svm.dual import LINES
from cvstudy.fitting.shortcuts.svm.features import Scalers, fit_scaler, load_features
from cvstudy.fitting.shortcuts.svm.kernel_rows import Products
from cvstudy.fitting.shortcuts.svm.machine import Room, Solver, fit, pose_pair, pose_response

# How far a kernel value may be from libsvm's before it is rounded, as a share of the size of the
# terms that make it. Once those reach the largest exponent, the rounding is anyone's guess.
ROUNDING, LARGEST_EXPONENT = 6e-16, 1e6


class Settings(NamedTuple):
    # 0 for the linear kernel, and NaN for one over p times the variance of all the values.
    gamma: float
    epsilon: float
    tol: float
    shrinking: bool
    most_distance: float


class BoundedSets(NamedTuple):
    removals: Removals
    # The sets' rows in their drawn order; empty if that is the sample's order.
    ordered_rows: IntArray
    ordered_starts: IntArray
    # (F, K) bounds C on each class's variables, or (F, 1) for a response; NaN not to fit.
    bounds: FloatArray


class Machines(NamedTuple):
    """F fits. Classes a < b have the coefficients coef[b - 1] on a's rows and coef[a] on b's."""

    # (F, K - 1, n), (F, pairs) and (F,). A NaN intercept has the split refitted.
    coef: FloatArray
    intercepts: FloatArray
    gammas: FloatArray
    scalers: Scalers


@kernel
def fit_sets(
    X: FloatArray,
    y: FloatArray,
    sets: BoundedSets,
    settings: Settings,
    products: Products,
    room: Room,
    machines: Machines,
) -> None:
    (count, n, p), first, scalers = X.shape, sets.removals.first, machines.scalers
    K, tables = sets.bounds.shape[1], np.empty(LINES * len(room.rows))
    for sample in range(count):
        is_loaded = False
        for split in range(first[sample], first[sample + 1]):
            bounds, coef, pair = sets.bounds[split], machines.coef[split], 0
            if np.isnan(bounds[0]):
                continue
            rows = _training_rows(sets, split, n)
            variance, offset = fit_scaler(X[sample], rows, scalers, split)
            gamma = 1 / (p * variance) if np.isnan(settings.gamma) else settings.gamma
            if products.is_scaled or not is_loaded:
                load_features(products, X[sample], scalers, split)
            is_loaded, machines.gammas[split] = True, gamma
            if np.isnan(variance) or not _keeps_digits(products.squares, rows, gamma):
                continue
            # A product feels the error in a scaler's means, which a distance does not.
            error = ROUNDING * (1 if gamma else 4 + offset)
            solver = Solver(gamma, error, settings.tol, settings.shrinking, settings.most_distance)
            # A response has the one machine that two classes would have.
            for a in range(len(coef)):
                for b in range(a + 1, len(coef) + 1):
                    if K == 1:
                        size = pose_response(room, y[sample], rows, bounds[0], settings.epsilon)
                    else:
                        size = pose_pair(room, y[sample], rows, bounds, a, b)
                    table = tables[: LINES * padded(size)].reshape(LINES, -1)
                    found = fit(room, table, size, products, solver, coef[b - 1], coef[a])
                    machines.intercepts[split, pair] = found
                    pair += 1


@kernel
def _training_rows(sets: BoundedSets, split: int, n: int) -> IntArray:
    if len(sets.ordered_starts):
        return sets.ordered_rows[sets.ordered_starts[split] : sets.ordered_starts[split + 1]]
    counts = training_counts(sets.removals, split, n)
    rows, at = np.empty(int(counts.sum()), dtype=np.int64), 0
    for row in range(n):
        for _ in range(int(counts[row])):
            rows[at] = row
            at += 1
    return rows


@inner_kernel
def _keeps_digits(squares: FloatArray, rows: IntArray, gamma: float) -> bool:
    """An exponent is a difference of squared lengths, and a product must fit in a float32."""
    largest = 0.0
    for row in rows:
        largest = max(largest, squares[row])
    return bool(gamma * largest < LARGEST_EXPONENT and largest < np.finfo(np.float32).max)
