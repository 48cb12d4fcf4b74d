"""What the grower is told, and the memory in which it works."""

from typing import Any, NamedTuple

import numpy as np
from scipy.special import xlogy

from cvstudy.fitting.shortcuts.trees.native import Pointer, step
from cvstudy.fitting.shortcuts.trees.twister import next_seed

SQUARED_ERROR, GINI, ENTROPY = range(3)

# A row's amounts, and so the sums of a node, are w, w·y and w·y², or w and then w under its class.
WEIGHT, FIRST, SQUARES = range(3)
# They are padded to a multiple of this, and added that many at a time.
LANES = 4

# A node's fate. One that is `COUNTED` is not grown: only its draws of features are accounted for.
LEAF, COUNTED, SEARCHED = range(3)
NODE = np.dtype(
    [
        # Its training rows are rows[start:start + size], and its points asked[first:stop].
        *((name, np.int64) for name in ("start", "size", "first", "stop", "depth", "fate")),
        # How many features are known to be constant in it, and whether its sorted lists are made.
        ("constants", np.int64),
        ("is_sorted", np.int64),
        ("impurity", np.float64),
    ]
)
Node = Any


class Rules(NamedTuple):
    criterion: int
    # The values in a leaf, and the amounts of a row.
    width: int
    amounts: int
    max_features: int
    max_depth: int
    # Whether every weight is a whole number.
    has_counts: bool
    # These may be shares of a training set, so `for_fit` fills them in.
    min_split: int = 2
    min_leaf: int = 1


class Fits(NamedTuple):
    """F training sets with no repeated row, and the points at which each model is asked."""

    # (B + 1): the fits of sample b are first[b]:first[b + 1]. (B): its seed.
    first: Pointer
    seeds: Pointer
    # (B, seeds_given): the seeds of a fit's trees, where they do not come from the sample's seed.
    tree_seeds: Pointer
    seeds_given: int
    # Rows in their drawn order, and rows of the (Q, p) float32 points; each with F + 1 starts.
    train: Pointer
    train_starts: Pointer
    asked: Pointer
    asked_starts: Pointer
    points: Pointer
    # (F)
    min_split: Pointer
    min_leaf: Pointer


@step
def tree_seed(fits: Fits, sample: int, tree: int, stream: Pointer) -> int:
    given: int = fits.seeds_given
    return fits.tree_seeds[sample * given + tree] if given else next_seed(stream)


@step
def for_fit(rules: Rules, fits: Fits, fit: int) -> Rules:
    return Rules(
        rules.criterion,
        rules.width,
        rules.amounts,
        rules.max_features,
        rules.max_depth,
        rules.has_counts,
        fits.min_split[fit],
        fits.min_leaf[fit],
    )


class Work(NamedTuple):
    """Its size is linear in n·p, however many trees are grown and however deep they are."""

    # The tree's rows, with each row's amounts, and how often it was drawn.
    rows: Pointer
    amounts: Pointer
    counts: Pointer
    # The points to place, the leaf of each point, and the values of each leaf.
    asked: Pointer
    leaf: Pointer
    values: Pointer
    # The nodes that wait; the sums of no rows, of the present node, and of the sides of a cut.
    stack: Any
    zeros: Pointer
    total: Pointer
    left: Pointer
    right: Pointer
    # See `feature_draws`.
    drawn: Pointer
    deck: Pointer
    constants: Pointer
    decks: Pointer
    states: Pointer
    cursor: Pointer
    # See `ordering`.
    lists: Pointer
    marks: Pointer
    bits: Pointer
    below: Pointer
    # See `gains`. By row: w·(y − mean), or for classes w and the label. By whole-number weight k:
    # 1/k + 1/(w − k), 1/k, and k² or k·log k. By class: the tallies, and the weight of one row.
    addends: Pointer
    labels: Pointer
    scale: Pointer
    inverse: Pointer
    terms: Pointer
    tallies: Pointer
    units: Pointer
    gains: Pointer
    bounds: Pointer


def workspace(n: int, p: int, rules: Rules, fits: Fits, heaviest: int) -> Work:
    """Make room for trees whose whole-number weights add up to at most `heaviest`."""

    def integers(size: int) -> Any:
        return np.empty(size, dtype=np.int32)

    whole = np.arange(heaviest + 1.0)
    return Work(
        rows=integers(n + 1),
        amounts=np.zeros(n * rules.amounts),
        counts=np.empty(n, dtype=np.int64),
        asked=integers(len(fits.asked) + n + 1),
        leaf=integers(len(fits.points)),
        values=np.empty(n * rules.width),
        stack=np.empty(n + 1, dtype=NODE),
        zeros=np.zeros(rules.amounts),
        total=np.empty(rules.amounts),
        left=np.empty(rules.amounts),
        right=np.empty(rules.amounts),
        drawn=integers(p),
        deck=integers(p),
        constants=integers(p),
        decks=integers((n + 1) * p),
        states=np.empty(n + 1, dtype=np.int64),
        cursor=np.empty(3, dtype=np.int64),
        lists=integers(3 * n * p + 1),
        marks=np.empty(n, dtype=np.int64),
        bits=np.empty(n // 64 + 1, dtype=np.int64),
        below=integers(n + 1),
        addends=np.empty(n),
        labels=integers(n),
        scale=np.empty(heaviest + 1),
        inverse=1 / np.maximum(whole, 1),
        terms=xlogy(whole, whole) if rules.criterion == ENTROPY else whole * whole,
        tallies=np.empty(2 * rules.width, dtype=np.int64),
        units=np.empty(rules.width),
        gains=np.empty(n + 1),
        bounds=np.empty(p),
    )
