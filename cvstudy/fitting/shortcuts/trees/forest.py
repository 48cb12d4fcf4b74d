"""The sum of a forest's trees at each asked point. A lone tree is a forest of one, with no bag.

A tree has the same seed in every fold, so its folds are grown together and share its draws.
"""

from typing import NamedTuple

from cvstudy.fitting.shortcuts.trees.criteria import forget_classes, weigh
from cvstudy.fitting.shortcuts.trees.feature_draws import seed_decks
from cvstudy.fitting.shortcuts.trees.grower import grow
from cvstudy.fitting.shortcuts.trees.native import Pointer, entry, phase, pointers, shifted, step
from cvstudy.fitting.shortcuts.trees.tables import Presorted, one_sample
from cvstudy.fitting.shortcuts.trees.twister import (
    count_integers,
    next_seed,
    rewind,
    seed_stream,
    uniform,
)
from cvstudy.fitting.shortcuts.trees.workspace import Fits, Rules, Work, for_fit, tree_seed

# How a tree's rows are drawn: not at all, uniformly, or in proportion to class weights.
NO_BAG, EVEN_BAG, WEIGHTED_BAG = range(3)


class Bagging(NamedTuple):
    trees: int
    # Whether the seed is a forest's, from which its trees' seeds are drawn.
    is_forest: bool
    bag: int
    # Whether each bag's classes are given equal weight in all.
    balances_bags: bool
    # Whether a tree answers only at the training rows that its bag lacks. Those are then asked.
    out_of_bag: bool
    # (F): the size of a bag. (F, width): the weights of classes within a tree.
    draws: Pointer
    class_weights: Pointer
    # For a weighted bag, the cumulative probabilities of `Fits.train`.
    probabilities: Pointer
    # Room for two streams, and for how often each place in a training set was drawn.
    forest_stream: Pointer
    tree_stream: Pointer
    times: Pointer
    # For each of `Fits.asked`: the (width) sums of the trees' values, and how many answered.
    sums: Pointer
    votes: Pointer


@entry
def add_trees(tables: Presorted, rules: Rules, fits: Fits, bagging: Bagging, work: Work) -> None:
    samples = len(fits.seeds)
    _add_trees(pointers(tables), rules, pointers(fits), pointers(bagging), pointers(work), samples)


@phase
def _add_trees(
    tables: Presorted, rules: Rules, fits: Fits, bagging: Bagging, work: Work, samples: int
) -> None:
    for sample in range(samples):
        fit, stop = fits.first[sample], fits.first[sample + 1]
        table, seed = one_sample(tables, sample), fits.seeds[sample]
        forget_classes(rules, work, table.n)
        if bagging.is_forest:
            seed_stream(bagging.forest_stream, seed)
        for tree in range(bagging.trees if fit < stop else 0):
            if bagging.is_forest:
                seed = tree_seed(fits, sample, tree, bagging.forest_stream)
            seed_stream(bagging.tree_stream, seed)
            if bagging.is_forest:
                seed = next_seed(bagging.tree_stream)
            else:
                seed = tree_seed(fits, sample, tree, bagging.tree_stream)
            seed_decks(work, table.p, seed)
            _add_tree(table, rules, fits, bagging, work, fit, stop)


@phase
def _add_tree(
    table: Presorted, rules: Rules, fits: Fits, bagging: Bagging, work: Work, fit: int, stop: int
) -> None:
    """Grow one tree of each of these fits' forests. Fits whose bags are the same share it."""
    last_size = 0
    while fit < stop:
        size = fits.train_starts[fit + 1] - fits.train_starts[fit]
        if size != last_size or bagging.bag == WEIGHTED_BAG:
            _draw_bag(fits, bagging, fit, size)
        last_size, end = size, fit + 1
        while bagging.bag == EVEN_BAG and end < stop and _has_same_bag(fits, bagging, end, size):
            end += 1
        rows = _fill_bag(table, rules, fits, bagging, work, fit, size)
        first, count = fits.asked_starts[fit], fits.asked_starts[end] - fits.asked_starts[fit]
        asked = 0
        for k in range(count):
            work.asked[asked] = fits.asked[first + k]
            asked += _answers(bagging, k)
        grow(table, for_fit(rules, fits, fit), work, fits.points, rows, asked, False)
        for k in range(count):
            if _answers(bagging, k):
                _vote(rules, bagging, work, first + k, work.leaf[fits.asked[first + k]])
        fit = end


@step
def _answers(bagging: Bagging, place: int) -> bool:
    return not bagging.out_of_bag or bagging.times[place] == 0


@step
def _vote(rules: Rules, bagging: Bagging, work: Work, answer: int, leaf: int) -> None:
    bagging.votes[answer] += 1
    for k in range(rules.width):
        bagging.sums[answer * rules.width + k] += work.values[leaf * rules.width + k]


@step
def _draw_bag(fits: Fits, bagging: Bagging, fit: int, size: int) -> None:
    """Draw places in the training set, so the order of its rows matters."""
    rewind(bagging.tree_stream)
    if bagging.bag == EVEN_BAG:
        count_integers(bagging.tree_stream, size, bagging.draws[fit], bagging.times)
        return
    for place in range(size):
        bagging.times[place] = bagging.bag == NO_BAG
    if bagging.bag == WEIGHTED_BAG:
        probabilities = shifted(bagging.probabilities, fits.train_starts[fit])
        for _ in range(bagging.draws[fit]):
            bagging.times[_first_above(probabilities, size, uniform(bagging.tree_stream))] += 1


@step
def _first_above(rising: Pointer, size: int, value: float) -> int:
    """Search by halves, among numbers of which the last is above the value."""
    low = 0
    while size > 1:
        half = size >> 1
        low += half * (rising[low + half - 1] <= value)
        size -= half
    return low


@step
def _has_same_bag(fits: Fits, bagging: Bagging, fit: int, size: int) -> bool:
    """Neighbouring leave-one-out folds differ in one place, which 37% of bags do not draw."""
    if fits.train_starts[fit + 1] - fits.train_starts[fit] != size:
        return False
    own, differences = shifted(fits.train, fits.train_starts[fit]), 0
    for place in range(size):
        differences += (own[place] != own[place - size]) & (bagging.times[place] > 0)
    return differences == 0


@step
def _fill_bag(
    table: Presorted, rules: Rules, fits: Fits, bagging: Bagging, work: Work, fit: int, size: int
) -> int:
    """List and weigh the rows that were drawn, and return their number."""
    train, rows = shifted(fits.train, fits.train_starts[fit]), 0
    for place in range(size):
        work.rows[rows] = train[place]
        work.counts[train[place]] = bagging.times[place]
        rows += bagging.times[place] > 0
    class_weights = shifted(bagging.class_weights, fit * rules.width)
    if bagging.balances_bags:
        _balance(table, rules, work, rows, bagging.draws[fit], class_weights)
    for k in range(rows):
        row = work.rows[k]
        factor = 1.0 if rules.has_counts else class_weights[int(table.y[row])]
        weigh(rules, work, row, table.y[row], work.counts[row] * factor)
    return rows


@step
def _balance(
    table: Presorted, rules: Rules, work: Work, rows: int, draws: int, weights: Pointer
) -> None:
    present = 0
    for label in range(rules.width):
        weights[label] = 0.0
    for k in range(rows):
        label = int(table.y[work.rows[k]])
        present += weights[label] == 0.0
        weights[label] += work.counts[work.rows[k]]
    for label in range(rules.width):
        weights[label] = draws / (present * weights[label])
