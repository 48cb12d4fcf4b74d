"""Fit every training set of a batch, and hand back those whose path rounding could have changed.

Two implementations of L-BFGS drift apart by their rounding errors, which grow at each step: slowly
on well-scaled features, and within a few steps on others. So a path on which they may have grown
far is followed again with errors much larger than rounding's, and must end in the same place.
"""

from typing import NamedTuple

import numpy as np

from cvstudy.core.arrays import BoolArray, FloatArray, IntArray
from cvstudy.fitting.kernels.compiled import inner_kernel, kernel
from cvstudy.fitting.kernels.moments import Removals
from cvstudy.fitting.kernels.products import assign, largest_difference, transpose
from cvstudy.fitting.shortcuts.logistic.memory import Memory
from cvstudy.fitting.shortcuts.logistic.objective import Objectives
from cvstudy.fitting.shortcuts.logistic.path import Paths, Stopping, follow


class Drift(NamedTuple):
    # Up to this growth of its rounding errors, a path is not followed again.
    safe_growth: float
    # The second path's relative error in each residual, and the most that its scores may differ.
    noise: float
    most_distance: float


class Design(NamedTuple):
    """Some samples of a batch, with (samples, n, p) features and (B, n) classes."""

    samples: IntArray
    X: FloatArray
    y: IntArray
    # (samples, features, p) orthonormal columns if X holds coordinates in them; else empty.
    bases: FloatArray


class WeightedSets(NamedTuple):
    """F training sets. One with a NaN penalty is not fitted."""

    removals: Removals
    # (F, K) weights of a row of each class, which sum to 1 over a set's rows, and the (F,) λ.
    class_weights: FloatArray
    penalties: FloatArray
    # (F, p) values that each scaler subtracts and divides by; (F, 0) if there is none.
    means: FloatArray
    scales: FloatArray


@kernel
def fit_sets(
    design: Design,
    sets: WeightedSets,
    stopping: Stopping,
    drift: Drift,
    objectives: Objectives,
    paths: Paths,
    memory: Memory,
    coef: FloatArray,
    growth: FloatArray,
) -> None:
    """Write each sure fit's (D,) coefficients, in its scaler's units, and its errors' growth."""
    first, G = sets.removals.first, len(paths.coef)
    live, ends = np.empty(G, dtype=np.bool_), np.empty_like(paths.scores)
    origin = np.zeros(design.X.shape[2])
    for at, sample in enumerate(design.samples):
        # Any scaler's means will do as the origin that spares the others' shifts their digits.
        assign(origin[: sets.means.shape[1]], sets.means[first[sample]])
        _load_sample(objectives, design.X[at], design.y[sample], origin)
        for begin in range(first[sample], first[sample + 1], G):
            count = min(G, first[sample + 1] - begin)
            _load_sets(objectives, design.y[sample], origin, sets, begin, live[:count])
            solver, found = (objectives, design.bases[at], stopping), coef[begin : begin + count]
            _fit_side_by_side(solver, drift, live[:count], paths, memory, ends, found)
            assign(growth[begin : begin + count], paths.growth)


@inner_kernel
def _fit_side_by_side(
    solver: tuple[Objectives, FloatArray, Stopping],
    drift: Drift,
    live: BoolArray,
    paths: Paths,
    memory: Memory,
    ends: FloatArray,
    coef: FloatArray,
) -> None:
    S, growth, is_doubtful = len(solver[0].targets), paths.growth, False
    growth.fill(np.nan)
    follow(*solver, 0.0, live, paths, memory)
    for fit in range(len(live)):
        if not np.isnan(growth[fit]):
            assign(coef[fit], paths.coef[fit])
        live[fit] = growth[fit] > drift.safe_growth
        is_doubtful |= live[fit]
    if not is_doubtful:
        return
    for line in range(len(live) * S):
        assign(ends[line], paths.scores[line])
    follow(*solver, drift.noise, live, paths, memory)
    for line in range(len(live) * S):
        distance = largest_difference(ends[line], paths.scores[line])
        if np.isnan(growth[line // S]) or distance > drift.most_distance:
            coef[line // S].fill(np.nan)


@inner_kernel
def _load_sample(objectives: Objectives, X: FloatArray, y: IntArray, origin: FloatArray) -> None:
    Z, targets = objectives.Z, objectives.targets
    transpose(X, Z)
    for j, level in enumerate(origin):
        for i in range(len(X) if level else 0):
            Z[j, i] -= level
    Z[len(origin)].fill(1.0)
    for s in range(len(targets)):
        for i in range(len(y)):
            targets[s, i] = y[i] == (s if len(targets) > 1 else 1)


@inner_kernel
def _load_sets(
    objectives: Objectives,
    y: IntArray,
    origin: FloatArray,
    sets: WeightedSets,
    begin: int,
    live: BoolArray,
) -> None:
    weights, removals = objectives.weights, sets.removals
    for fit in range(len(live)):
        split = begin + fit
        live[fit] = not np.isnan(sets.penalties[split])
        objectives.penalties[fit] = sets.penalties[split]
        for i in range(len(y)):
            weights[fit, i] = sets.class_weights[split, y[i]]
        for at in range(removals.starts[split], removals.starts[split + 1]):
            weights[fit, removals.rows[at]] *= 1 - removals.weights[at]
        for j in range(sets.means.shape[1]):
            objectives.shifts[fit, j] = sets.means[split, j] - origin[j]
            objectives.factors[fit, j] = 1 / sets.scales[split, j]
