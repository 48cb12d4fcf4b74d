"""Gradient boosting: each stage fits a tree to the residuals, or one for each of many classes."""

import math
from typing import NamedTuple

from cvstudy.fitting.shortcuts.trees.criteria import weigh
from cvstudy.fitting.shortcuts.trees.feature_draws import seed_decks
from cvstudy.fitting.shortcuts.trees.grower import grow
from cvstudy.fitting.shortcuts.trees.native import Pointer, entry, phase, pointers, shifted, step
from cvstudy.fitting.shortcuts.trees.pairwise import pairwise_sum
from cvstudy.fitting.shortcuts.trees.tables import Presorted, one_sample
from cvstudy.fitting.shortcuts.trees.twister import rewind, seed_stream, uniform
from cvstudy.fitting.shortcuts.trees.workspace import Fits, Rules, Work, for_fit, tree_seed

# scikit-learn's own limits: the log-odds below which it changes formula, and the least curvature.
FAR_BELOW = -37.0
FLAT = 1e-150


class Stages(NamedTuple):
    number: int
    learning_rate: float
    subsample: float
    # 0 for regression. There is one score, or with more than two classes one for each.
    n_classes: int
    width: int
    # The samples' own rows are among `Fits.points`, from here on.
    own_points: int
    # (F, width): the scores before the first stage.
    initial: Pointer
    # Room for the stream; by place in the training set, for (width, n) scores and residuals, and
    # for the places that a stage draws; and for the Newton steps.
    stream: Pointer
    fitted: Pointer
    residuals: Pointer
    drawn: Pointer
    leaf_ends: Pointer
    slopes: Pointer
    curvatures: Pointer
    pending: Pointer
    # The (width) scores for each of `Fits.asked`.
    scores: Pointer


@entry
def boost(tables: Presorted, rules: Rules, fits: Fits, stages: Stages, work: Work) -> None:
    samples = len(fits.seeds)
    _boost(pointers(tables), rules, pointers(fits), pointers(stages), pointers(work), samples)


@phase
def _boost(
    tables: Presorted, rules: Rules, fits: Fits, stages: Stages, work: Work, count: int
) -> None:
    for sample in range(count):
        table = one_sample(tables, sample)
        seed_stream(stages.stream, fits.seeds[sample])
        for fit in range(fits.first[sample], fits.first[sample + 1]):
            rewind(stages.stream)
            _boost_one(table, for_fit(rules, fits, fit), fits, stages, work, fit, sample)


@phase
def _boost_one(
    table: Presorted,
    rules: Rules,
    fits: Fits,
    stages: Stages,
    work: Work,
    fit: int,
    sample: int,
) -> None:
    n, width, rate = table.n, stages.width, stages.learning_rate
    own_points = stages.own_points + sample * n
    train = shifted(fits.train, fits.train_starts[fit])
    size = fits.train_starts[fit + 1] - fits.train_starts[fit]
    asked = shifted(fits.asked, fits.asked_starts[fit])
    count = fits.asked_starts[fit + 1] - fits.asked_starts[fit]
    scores = shifted(stages.scores, fits.asked_starts[fit] * width)
    for label in range(width):
        for place in range(size):
            stages.fitted[label * n + place] = stages.initial[fit * width + label]
        for k in range(count):
            scores[k * width + label] = stages.initial[fit * width + label]
    rows, is_root_sorted = 0, False
    for stage in range(stages.number):
        if stage == 0 or stages.subsample < 1.0:
            rows, is_root_sorted = _draw_rows(stages, work, train, size), False
        _find_residuals(table, stages, train, rows)
        for label in range(width):
            fitted = shifted(stages.fitted, label * n)
            residuals = shifted(stages.residuals, label * n)
            for k in range(rows):
                work.rows[k] = row = train[stages.drawn[k]]
                weigh(rules, work, row, residuals[k], 1.0)
            for place in range(size):
                work.asked[place] = own_points + train[place]
            for k in range(count):
                work.asked[size + k] = asked[k]
            seed_decks(work, table.p, tree_seed(fits, sample, stage * width + label, stages.stream))
            leaves = grow(table, rules, work, fits.points, rows, size + count, is_root_sorted)
            is_root_sorted |= leaves > 1
            leaf_of = shifted(work.leaf, own_points)
            if stages.n_classes:
                _newton_steps(table, stages, work, train, rows, label, leaf_of, leaves)
            for place in range(size):
                fitted[place] += rate * work.values[leaf_of[train[place]]]
            for k in range(count):
                scores[k * width + label] += rate * work.values[work.leaf[asked[k]]]


@step
def _draw_rows(stages: Stages, work: Work, train: Pointer, size: int) -> int:
    """Take each place with the chance that leaves just enough, and return the number taken."""
    wanted, taken = max(1, int(stages.subsample * size)), 0
    for place in range(size):
        chance = uniform(stages.stream) if stages.subsample < 1.0 else 0.0
        work.counts[train[place]] = is_taken = chance * (size - place) < wanted - taken
        stages.drawn[taken] = place
        taken += is_taken
    return taken


@step
def _find_residuals(table: Presorted, stages: Stages, train: Pointer, rows: int) -> None:
    """Set the loss's negative gradient at each drawn row: y less its prediction or probability."""
    for k in range(rows):
        place = stages.drawn[k]
        y, score = table.y[train[place]], stages.fitted[place]
        if stages.n_classes == 0:
            stages.residuals[k] = y - score
        elif stages.n_classes > 2:
            scores, residuals = shifted(stages.fitted, place), shifted(stages.residuals, k)
            _softmax_residuals(scores, stages.width, table.n, y, residuals)
        elif score > FAR_BELOW:
            odds_against = math.exp(-score)
            stages.residuals[k] = (y * odds_against - (1 - y)) / (1 + odds_against)
        else:
            stages.residuals[k] = y - math.exp(score)


@step
def _softmax_residuals(scores: Pointer, width: int, n: int, y: float, into: Pointer) -> None:
    highest, total = scores[0], 0.0
    for label in range(1, width):
        highest = max(highest, scores[label * n])
    for label in range(width):
        into[label * n] = math.exp(scores[label * n] - highest)
        total += into[label * n]
    for label in range(width):
        into[label * n] = (y == label) - into[label * n] / total


@step
def _newton_steps(
    table: Presorted,
    stages: Stages,
    work: Work,
    train: Pointer,
    rows: int,
    label: int,
    leaf_of: Pointer,
    leaves: int,
) -> None:
    """Give each leaf its mean residual over its mean p·(1 − p), summed in the training order."""
    ends, width = stages.leaf_ends, stages.width
    for leaf in range(leaves + 1):
        ends[leaf] = 0
    for k in range(rows):
        ends[leaf_of[work.rows[k]] + 1] += 1
    for leaf in range(leaves):
        ends[leaf + 1] += ends[leaf]
    for k in range(rows):
        row, residual = train[stages.drawn[k]], stages.residuals[label * table.n + k]
        probability = (table.y[row] == (label if width > 1 else 1)) - residual
        at = ends[leaf_of[row]]
        stages.slopes[at], stages.curvatures[at] = residual, probability * (1 - probability)
        ends[leaf_of[row]] = at + 1
    start, shrinkage = 0, (width - 1) / width if width > 1 else 1.0
    for leaf in range(leaves):
        size = ends[leaf] - start
        slope = pairwise_sum(shifted(stages.slopes, start), size, stages.pending) / size
        curvature = pairwise_sum(shifted(stages.curvatures, start), size, stages.pending) / size
        work.values[leaf] = 0.0 if abs(curvature) < FLAT else slope * shrinkage / curvature
        start = ends[leaf]
