"""Find scores that only rounding tells apart, since a metric that ranks them feels which way."""

import numpy as np

from cvstudy.core.arrays import Array, BoolArray, FloatArray, IntArray, sizes_of
from cvstudy.fitting.shortcut import Shortcut
from cvstudy.metrics import Scorer

# Near 1, a refit's probabilities are rounded to about this.
PROBABILITY_GRAIN = 1e-13


def near_ties(
    shortcut: Shortcut, scorer: Scorer, scores: FloatArray, y: Array, starts: IntArray
) -> BoolArray:
    """Mark each row whose score nearly equals another in its segment, where that could matter.

    `scores` has one value a row, or one a class. Probabilities of exactly 0 or 1 tie in a refit
    too, and are not marked.
    """
    tied, tie = np.zeros(len(y), dtype=bool), shortcut.score_tie
    if tie is None or not scorer.ranks or len(y) == 0:
        return tied
    has_margins = hasattr(shortcut.estimator, "decision_function")
    are_probabilities = scorer.needs == "probabilities" or not has_margins
    for column in scores.reshape(len(y), -1).T:
        ranked = np.sort(column)
        is_near = _is_near(ranked, tie, are_probabilities)
        # Sorting values is several times faster than sorting rows, and leaves few suspects.
        rows = np.flatnonzero(np.isin(column, np.append(ranked[1:][is_near], ranked[:-1][is_near])))
        if len(rows) == 0:
            continue
        segment = np.repeat(np.arange(len(starts) - 1), sizes_of(starts))
        rows = rows[np.lexsort((column[rows], segment[rows]))]
        joins = _is_near(column[rows], tie, are_probabilities) & (np.diff(segment[rows]) == 0)
        chain = np.append(0, np.cumsum(~joins))
        if scorer.kind == "auc":
            # It compares only rows of different classes.
            joins &= np.diff(y[rows]) != 0
        tied[rows] |= np.isin(chain, chain[1:][joins])
    return tied


def _is_near(ranked: FloatArray, tie: float, are_probabilities: bool) -> BoolArray:
    low, high = ranked[:-1], ranked[1:]
    if not are_probabilities:
        return np.asarray(high - low <= tie * (1 + np.abs(high)))
    reach = tie * np.minimum(high, 1 - low) + PROBABILITY_GRAIN * high
    return (high - low <= reach) & (high > 0) & (low < 1)
