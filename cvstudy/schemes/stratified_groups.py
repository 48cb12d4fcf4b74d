"""The folds of `StratifiedGroupKFold`, with each step of its search taken for all samples at once.

Groups are placed in turn, the most lopsided first. Each goes to the fold that leaves the classes
most evenly spread, or to the smaller of two that nearly tie. Sums are taken in scikit-learn's
order, since rounding settles many of the choices.
"""

import numpy as np

from cvstudy.core.arrays import FloatArray, IntArray


def stratified_group_folds(
    y: IntArray, groups: IntArray, n_classes: int, k: int, seeds: list[int] | None
) -> IntArray:
    """Return each of (B, n) rows' fold. Groups count from 0, and every class must be present."""
    each = np.arange(len(y))
    counts = np.zeros((len(y), groups.max() + 1, n_classes))
    np.add.at(counts, (each[:, None], groups, y), 1)
    turns = np.tile(np.arange(counts.shape[1]), (len(y), 1))
    for sample, size in enumerate(groups.max(axis=1) + 1):
        order = turns[sample, :size]
        if seeds is not None:
            np.random.RandomState(seeds[sample]).shuffle(order)
        order[:] = order[np.argsort(-counts[sample, order].std(axis=1), kind="stable")]
    totals, placed = counts.sum(axis=1), np.zeros((k, len(y), n_classes))
    folds = np.empty_like(turns)
    for group in turns.T:
        folds[each, group] = best = _best_folds(placed, counts[each, group], totals)
        placed[best, each] += counts[each, group]
    return np.take_along_axis(folds, groups, axis=1)


def _best_folds(placed: FloatArray, group: FloatArray, totals: FloatArray) -> IntArray:
    """Choose for each sample, given its folds' (K, B, classes) counts and its next group's."""
    tried = placed[:, None] + np.eye(len(placed))[:, :, None, None] * group
    unevenness, sizes = (tried / totals).std(axis=0).mean(axis=-1), placed.sum(axis=-1)
    best, least, smallest = np.zeros(len(group), np.int64), unevenness[0].copy(), sizes[0].copy()
    for fold, (uneven, size) in enumerate(zip(unevenness, sizes, strict=True)):
        is_better = (uneven < least) | ((uneven - least <= 1e-8 + 1e-5 * least) & (size < smallest))
        best[is_better] = fold
        np.copyto(least, uneven, where=is_better)
        np.copyto(smallest, size, where=is_better)
    return best
