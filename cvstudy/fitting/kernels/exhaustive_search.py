"""Branch and bound over subsets, on the correlations of [X, y] with the likeliest features first.

A node at depth d has chosen path[:d]. Its table holds the products of all later columns once the
chosen ones are projected out, in the upper triangle; the corner is its RSS. The branch that takes
feature a next can only add later ones, so it does no better than taking all of a, a + 1, ....
"""

from typing import NamedTuple

import numpy as np

from cvstudy.core.arrays import FloatArray, IntArray
from cvstudy.fitting.kernels.compiled import inner_kernel
from cvstudy.fitting.kernels.subset_criterion import REDUNDANT, beats, criterion


class Tree(NamedTuple):
    tables: FloatArray
    # bounds[d, a] is at most the RSS of any subset in that branch.
    bounds: FloatArray
    path: IntArray
    factor: FloatArray

    @classmethod
    def blank(cls, largest: int, q: int) -> "Tree":
        depth, path = largest - 1, np.empty(largest, dtype=np.int64)
        return cls(np.empty((depth, q, q)), np.empty((depth, q)), path, np.empty((q, q)))


@inner_kernel
def improve(
    tree: Tree, penalties: FloatArray, smallest: int, best: float, chosen: IntArray, size: int
) -> int:
    """Look for subsets of two or more that beat `best`; return the size of the best in `chosen`."""
    tables, bounds, path, factor = tree
    largest, p = len(penalties) - 1, tables.shape[1] - 1
    depth, path[0] = 0, -1
    _bound_branches(tables, depth, path[0], penalties[max(2, smallest)], best, bounds, factor)
    while depth >= 0:
        a = path[depth] = path[depth] + 1
        reach = max(depth + 2, smallest)
        if depth + p - a < reach or not beats(bounds[depth, a], penalties[reach], best):
            depth -= 1
            continue
        if tables[depth, a, a] <= REDUNDANT:
            continue
        if depth + 2 >= smallest:
            b, best = _best_partner(tables, depth, a, penalties[reach], best)
            if b >= 0:
                path[depth + 1], size = b, depth + 2
                for i in range(size):
                    chosen[i] = path[i]
        reach = max(depth + 3, smallest)
        if reach <= largest and beats(bounds[depth, a], penalties[reach], best):
            _project_out(tables, depth, a)
            depth += 1
            path[depth] = a
            _bound_branches(tables, depth, a, penalties[reach], best, bounds, factor)
    return size


@inner_kernel
def _best_partner(
    tables: FloatArray, depth: int, a: int, penalty: float, best: float
) -> tuple[int, float]:
    """Return the later feature that beats `best` by most together with a, or -1; and the best."""
    y, partner = tables.shape[1] - 1, -1
    per_a = 1 / tables[depth, a, a]
    slope = tables[depth, a, y] * per_a
    rss_with_a = tables[depth, y, y] - slope * tables[depth, a, y]
    for b in range(a + 1, y):
        left = tables[depth, b, b] - tables[depth, a, b] ** 2 * per_a
        rss = rss_with_a - (tables[depth, b, y] - slope * tables[depth, a, b]) ** 2 / left
        if left > REDUNDANT and beats(rss, penalty, best):
            partner, best = b, criterion(rss, penalty)
    return partner, best


@inner_kernel
def _project_out(tables: FloatArray, depth: int, a: int) -> None:
    q, per_a = tables.shape[1], 1 / tables[depth, a, a]
    for i in range(a + 1, q):
        slope = tables[depth, a, i] * per_a
        for k in range(i, q):
            tables[depth + 1, i, k] = tables[depth, i, k] - slope * tables[depth, a, k]


@inner_kernel
def _bound_branches(
    tables: FloatArray,
    depth: int,
    last: int,
    penalty: float,
    best: float,
    bounds: FloatArray,
    factor: FloatArray,
) -> None:
    """Add the features after `last` from the end backwards, until their RSS rules nothing out."""
    y = tables.shape[1] - 1
    rss = tables[depth, y, y]
    # At the last level, trying every pair costs less than the bounds would.
    is_useful = depth + 1 < len(tables)
    for a in range(y - 1, last, -1):
        if is_useful:
            rss -= _extend_backwards(tables, depth, a, factor)
            is_useful = not beats(rss, penalty, best)
        bounds[depth, a] = rss if is_useful else 0.0


@inner_kernel
def _extend_backwards(tables: FloatArray, depth: int, a: int, factor: FloatArray) -> float:
    """Put feature a in front of the later ones' Cholesky factor; return the fall in RSS.

    The factor's diagonal holds reciprocals, 0 for a redundant feature, and its last column y.
    """
    y = tables.shape[1] - 1
    left, cross = tables[depth, a, a], tables[depth, a, y]
    for i in range(y - 1, a, -1):
        rest = tables[depth, a, i]
        for k in range(i + 1, y):
            rest -= factor[a, k] * factor[i, k]
        factor[a, i] = rest * factor[i, i]
        left -= factor[a, i] ** 2
        cross -= factor[a, i] * factor[i, y]
    factor[a, a] = 1 / np.sqrt(left) if left > REDUNDANT else 0.0
    factor[a, y] = cross * factor[a, a]
    return float(factor[a, y] ** 2)
