"""Fit the logistic model to every training set of a batch, each from its sample's start."""

from typing import NamedTuple

import numpy as np

from cvstudy.core.arrays import FloatArray, IntArray
from cvstudy.fitting.kernels.compiled import inner_kernel, kernel
from cvstudy.fitting.kernels.moments import Removals
from cvstudy.fitting.shortcuts.logistic.descent import minimise
from cvstudy.fitting.shortcuts.logistic.guard import (
    Shape,
    anchor_at,
    inherited_shape,
    is_within,
)
from cvstudy.fitting.shortcuts.logistic.loss import Objective, move_to


class Settings(NamedTuple):
    C: float
    intercept: bool
    # Whether the training sets have scalers of their own.
    rescaled: bool
    limits: Shape
    # A flatness that passes with no need to know the reach; 0 if the reach is wanted anyway.
    enough: float


class WeightedSets(NamedTuple):
    """F training sets: (F, K) weights of a row of each class, and (F, p) scaler values.

    A set's weights sum to 1 over its rows, and `totals` (F,) is what they summed to before.
    """

    removals: Removals
    class_weights: FloatArray
    totals: FloatArray
    means: FloatArray
    scales: FloatArray


@kernel
def fit_sets(
    columns: FloatArray,
    y: IntArray,
    starts: FloatArray,
    wholes: WeightedSets,
    sets: WeightedSets,
    settings: Settings,
) -> tuple[FloatArray, FloatArray]:
    """Return (F, S·d) coefficients in each scaler's units, NaN to refit, and the (F,) reaches.

    The samples come transposed, as (B, p, n) `columns`.
    """
    (size, p, n), D, first = columns.shape, starts.shape[1], sets.removals.first
    coef, reaches = np.full((first[-1], D), np.nan), np.full(first[-1], np.nan)
    objective = _blank_objective(n, p + settings.intercept, D // (p + settings.intercept))
    inverse, work, own = np.empty((D, D)), np.empty((4, D)), np.empty(D)
    for sample in range(size):
        if np.isnan(starts[sample, 0]):
            continue
        _set_targets(objective.targets, y[sample])
        _set_features(objective.Z, columns[sample], wholes.means[sample], wholes.scales[sample])
        _set_weights(objective, y[sample], wholes, sample, settings.C, p)
        move_to(objective, starts[sample])
        anchor = anchor_at(objective, 0.0)
        for split in range(first[sample], first[sample + 1]):
            if np.isnan(sets.totals[split]):
                continue
            _set_weights(objective, y[sample], sets, split, settings.C, p)
            _copy(starts[sample], own)
            _copy(anchor.inverse.ravel(), inverse.ravel())
            drift = 0.0
            if settings.rescaled:
                _set_features(objective.Z, columns[sample], sets.means[split], sets.scales[split])
                move_to(objective, own)
                drift = _drift(wholes, sample, sets, split)
            else:
                _copy(anchor.scores.ravel(), objective.scores.ravel())
                _copy(anchor.probabilities.ravel(), objective.probabilities.ravel())
            if not minimise(objective, own, inverse, work):
                continue
            shape = inherited_shape(objective, anchor, drift)
            is_loose = settings.enough == 0 and shape.reach > 2 * anchor.shape.reach
            if is_loose or not is_within(shape, settings.limits):
                shape = anchor_at(objective, settings.enough).shape
            if is_within(shape, settings.limits):
                _copy(own, coef[split])
                reaches[split] = shape.reach
    return coef, reaches


@kernel
def _blank_objective(n: int, d: int, S: int) -> Objective:
    Z, targets, weights, penalties = np.ones((d, n)), np.empty((S, n)), np.empty(n), np.zeros(d)
    return Objective(
        Z, targets, weights, penalties, np.empty((S, n)), np.empty((S, n)), np.empty(n)
    )


@inner_kernel
def _set_targets(targets: FloatArray, y: IntArray) -> None:
    for s in range(len(targets)):
        for i in range(len(y)):
            targets[s, i] = y[i] == (s if len(targets) > 1 else 1)


@inner_kernel
def _set_features(
    Z: FloatArray, columns: FloatArray, means: FloatArray, scales: FloatArray
) -> None:
    for j in range(len(columns)):
        line, column, mean, factor = Z[j], columns[j], means[j], 1 / scales[j]
        for i in range(len(line)):
            line[i] = (column[i] - mean) * factor


@inner_kernel
def _set_weights(
    objective: Objective, y: IntArray, sets: WeightedSets, which: int, C: float, p: int
) -> None:
    weights, removals = objective.weights, sets.removals
    for i in range(len(y)):
        weights[i] = sets.class_weights[which, y[i]]
    for at in range(removals.starts[which], removals.starts[which + 1]):
        weights[removals.rows[at]] *= 1 - removals.weights[at]
    for j in range(p):
        objective.penalties[j] = 1 / (C * sets.totals[which])


@inner_kernel
def _drift(wholes: WeightedSets, sample: int, sets: WeightedSets, split: int) -> float:
    """Bound ‖T - I‖, where T takes a row from the whole sample's units to the split's."""
    stretch, shift = 0.0, 0.0
    for j in range(sets.means.shape[1]):
        scale = sets.scales[split, j]
        stretch = max(stretch, abs(wholes.scales[sample, j] / scale - 1))
        shift += ((wholes.means[sample, j] - sets.means[split, j]) / scale) ** 2
    return stretch + float(np.sqrt(shift))


@inner_kernel
def _copy(source: FloatArray, target: FloatArray) -> None:
    for j in range(len(source)):
        target[j] = source[j]
