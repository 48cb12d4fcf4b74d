"""A smaller job of the same kind, on which real fits are cheap enough to check a single call."""

from typing import Any

import numpy as np
from sklearn import clone
from sklearn.model_selection import GridSearchCV, ParameterGrid

from cvstudy.core.arrays import IntArray
from cvstudy.core.samples import Samples, take_rows
from cvstudy.fitting.refit import steps_of

FEW_TREES = 4
# So many trees all draw a given row about once in 10¹⁰.
ALWAYS_OUT_OF_BAG = 50
# With ten rows a feature, a solver that is picked by the table's shape stays the same.
FEW_ROWS, ROWS_A_FEATURE, ROWS_A_CLASS = 300, 10, 10


def few_rows(samples: Samples) -> IntArray:
    """Return some rows of the first sample, among which is every class."""
    wanted = min(samples.n, max(FEW_ROWS, ROWS_A_FEATURE * samples.p))
    rows = [np.random.default_rng(0).choice(samples.n, wanted, replace=False)]
    for label in range(samples.n_classes):
        rows.append(np.flatnonzero(samples.y[0] == label)[:ROWS_A_CLASS])
    return np.unique(np.concatenate(rows))


def small_sample(samples: Samples) -> Samples:
    rows = few_rows(samples)
    X = take_rows(samples.X[0], rows)
    groups = None if samples.groups is None else samples.groups[:1, rows]
    tables = X[None] if isinstance(X, np.ndarray) else [X]
    return Samples(tables, samples.y[:1, rows], samples.classes, groups)


def small_learner(learner: Any) -> Any:
    """Return a copy with few trees, or with only the first and last of a search's candidates."""
    last = steps_of(small := clone(learner))[-1]
    if type(last) is GridSearchCV:
        grid = ParameterGrid(last.param_grid)
        ends = [grid[at] for at in sorted({0, len(grid) - 1})]
        last.param_grid = [{name: [value] for name, value in end.items()} for end in ends]
        last.estimator = small_learner(last.estimator)
    elif hasattr(last, "n_estimators"):
        # The copy warns of rows with no out-of-bag prediction only if the forest itself might.
        is_large = last.n_estimators >= ALWAYS_OUT_OF_BAG
        if is_large and getattr(last, "oob_score", None) is True and last.bootstrap:
            last.oob_score = False
        last.n_estimators = min(last.n_estimators, FEW_TREES)
    return small
