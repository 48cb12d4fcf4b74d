"""`SelectKBest` and `SelectPercentile` by an F test, which ranks columns as R² does."""

from typing import Any

import numpy as np
from sklearn.feature_selection import SelectKBest, SelectPercentile, f_classif, f_regression

from cvstudy.core.arrays import FloatArray, IntArray
from cvstudy.fitting.kernels.compiled import kernel
from cvstudy.fitting.shortcuts.steps.features import Features, Folds, Uncovered, known_step

# R² is uncertain by this, times a column's raw sum of squares over that about its mean.
ROUNDING = 1e-13
# `f_classif` computes in float32 on short integers.
FLOAT32_ROUNDING = 1e-6


@known_step(SelectKBest, "score_func", "k", takes_sparse=True)
def k_best(step: Any, features: Features, folds: Folds) -> Features:
    offered = features.present.sum(axis=1)
    return _best(step, features, folds, offered if step.k == "all" else offered * 0 + step.k)


@known_step(SelectPercentile, "score_func", "percentile", takes_sparse=True)
def percentile(step: Any, features: Features, folds: Folds) -> Features:
    offered = features.present.sum(axis=1)
    # The threshold's place among the sorted scores. Just short of a score, rounding decides.
    place = (offered - 1) * ((100 - step.percentile) / 100)
    folds.hand_back((np.ceil(place) > place) & (np.ceil(place) < place + 1e-9))
    kept = offered if step.percentile == 100 else offered - 1 - place.astype(np.int64)
    return _best(step, features, folds, kept)


def _best(step: Any, features: Features, folds: Folds, kept: IntArray) -> Features:
    features, sets = features.complete(folds), len(folds.counts)
    values, q = np.ascontiguousarray(features.values), len(features.kinds)
    folds.hand_back((kept < 1) | (kept > features.present.sum(axis=1)))
    kept = np.broadcast_to(kept.clip(1, q), sets).copy()
    present = np.broadcast_to(features.present, (sets, q)).copy()
    chosen, is_clear = np.zeros((sets, kept.max()), np.int64), np.ones(sets, dtype=bool)
    targets, weights = _contrasts(step.score_func, folds)
    is_short = folds.has_short_integers and folds.n_classes and (values == values.round()).all()
    rounding = FLOAT32_ROUNDING if is_short else ROUNDING
    _choose(values, present, folds.counts, targets, weights, rounding, kept, chosen, is_clear)
    folds.hand_back(~is_clear)
    exists = np.arange(chosen.shape[1]) < kept[:, None]

    def back(coef: FloatArray, intercept: FloatArray) -> tuple[FloatArray, FloatArray]:
        widened, at = np.zeros((*coef.shape[:2], q)), exists.nonzero()
        widened.mT[at[0], chosen[at]] = coef.mT[at]
        return widened, intercept

    return features.become(_gathered(values, chosen), exists, back)


def _contrasts(test: Any, folds: Folds) -> tuple[FloatArray, FloatArray]:
    """Return (n, K) targets t and (F, K) weights w: Σ w (Σ t (x - x̄))² is the part explained."""
    if test is f_classif and folds.n_classes:
        targets = np.eye(folds.n_classes)[folds.y]
        return targets, 1 / (folds.counts @ targets)
    if test is f_regression and not folds.n_classes:
        y = folds.y - folds.y.mean()
        sums, squares = (folds.counts * y).sum(axis=1), (folds.counts * y**2).sum(axis=1)
        spread = squares - sums**2 / folds.counts.sum(axis=1)
        folds.hand_back(~(spread > 1e-3 * squares))
        return y[:, None], 1 / spread[:, None]
    raise Uncovered


@kernel
def _choose(
    values: FloatArray,
    present: Any,
    counts: FloatArray,
    targets: FloatArray,
    weights: FloatArray,
    rounding: float,
    kept: IntArray,
    chosen: IntArray,
    is_clear: Any,
) -> None:
    """Write each training set's best columns in their own order, and whether they clearly are."""
    (sets, n), q, K = counts.shape, values.shape[2], targets.shape[1]
    whole, sums = np.empty((K + 3, q)), np.empty((K + 3, q))
    scores, errors, ones = np.empty(q), np.empty(q), np.ones(n)
    for at in range(sets):
        X = values[at % len(values)]
        if at < len(values):
            whole.fill(0.0)
            _add_rows(X, targets, ones, 0.0, whole)
        for k in range(K + 3):
            for j in range(q):
                sums[k, j] = whole[k, j]
        _add_rows(X, targets, counts[at], 1.0, sums)
        _explained(sums, whole, counts[at], targets, weights[at], rounding, scores, errors)
        is_clear[at] = _keep_best(scores, errors, present[at], kept[at], chosen[at])


@kernel
def _add_rows(
    X: FloatArray, targets: FloatArray, counts: FloatArray, already: float, sums: FloatArray
) -> None:
    """Bring the rows to these counts in the sums of z, z², x² and each t·z, where z = x - x₀."""
    for row in range(len(counts)):
        change, x, origin = counts[row] - already, X[row], X[0]
        for j in range(len(x) if change else 0):
            sums[0, j] += change * (x[j] - origin[j])
            sums[1, j] += change * (x[j] - origin[j]) ** 2
            sums[2, j] += change * x[j] ** 2
        for k in range(targets.shape[1]):
            weight = change * targets[row, k]
            for j in range(len(x) if weight else 0):
                sums[3 + k, j] += weight * (x[j] - origin[j])


@kernel
def _explained(
    sums: FloatArray,
    whole: FloatArray,
    counts: FloatArray,
    targets: FloatArray,
    weights: FloatArray,
    rounding: float,
    scores: FloatArray,
    errors: FloatArray,
) -> None:
    """Write each column's R², and how far scikit-learn's or ours may be out."""
    per_row = 1 / counts.sum()
    scores.fill(0.0)
    for k in range(len(weights)):
        share = 0.0
        for row in range(len(counts)):
            share += counts[row] * targets[row, k] * per_row
        for j in range(len(scores)):
            scores[j] += weights[k] * (sums[3 + k, j] - share * sums[0, j]) ** 2
    for j in range(len(scores)):
        per_spread = 1 / abs(sums[1, j] - sums[0, j] ** 2 * per_row)
        scores[j] *= per_spread
        errors[j] = rounding * (whole[1, j] + whole[2, j] + sums[2, j]) * per_spread


@kernel
def _keep_best(
    scores: FloatArray, errors: FloatArray, present: Any, kept: int, chosen: IntArray
) -> bool:
    """A column that is constant, in all or within each class, makes scikit-learn warn."""
    best = np.full(kept, -1.0)
    for j in range(len(scores)):
        if present[j] and not scores[j] + errors[j] < 1:
            return False
        if present[j] and scores[j] > best[0]:
            _replace_least(best, scores[j])
    size, weakest, strongest_left = 0, np.inf, -np.inf
    for j in range(len(scores)):
        if present[j] and scores[j] >= best[0] and size < kept:
            chosen[size], size, weakest = j, size + 1, min(weakest, scores[j] - errors[j])
        elif present[j]:
            strongest_left = max(strongest_left, scores[j] + errors[j])
    return weakest > strongest_left


@kernel
def _replace_least(heap: FloatArray, value: float) -> None:
    at = 0
    while 2 * at + 1 < len(heap):
        child = 2 * at + 1
        if child + 1 < len(heap) and heap[child + 1] < heap[child]:
            child += 1
        if heap[child] >= value:
            break
        heap[at], at = heap[child], child
    heap[at] = value


@kernel
def _gathered(values: FloatArray, chosen: IntArray) -> FloatArray:
    out = np.empty((len(chosen), values.shape[1], chosen.shape[1]))
    for at in range(len(chosen)):
        X = values[at % len(values)]
        for row in range(len(X)):
            for j in range(chosen.shape[1]):
                out[at, row, j] = X[row, chosen[at, j]]
    return out
