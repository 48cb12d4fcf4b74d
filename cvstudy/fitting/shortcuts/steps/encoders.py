"""`OneHotEncoder` and `OrdinalEncoder`. A gap is a level like any other, and the last."""

from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder

from cvstudy.core.arrays import BoolArray, FloatArray
from cvstudy.fitting.shortcuts.steps.features import (
    OTHER,
    TEXT,
    Features,
    Folds,
    Uncovered,
    known_step,
    side_by_side,
)

# Past this many levels in a column, dense indicators cost more than scikit-learn's sparse ones.
MOST_LEVELS = 200


@known_step(OneHotEncoder, "categories", "drop", "sparse_output", "handle_unknown")
def one_hot(step: Any, features: Features, folds: Folds) -> Features:
    if not isinstance(step.drop, str | None):
        raise Uncovered
    is_silent = step.drop is None and step.handle_unknown in ("ignore", "infrequent_if_exist")
    parts = []
    for column in range(len(features.kinds)):
        _, is_level, known, is_unknown = _levels(step, features, folds, column)
        if not is_silent:
            folds.doubtful |= is_unknown
        if step.drop is not None:
            drops = (step.drop == "first") | (known.sum(axis=1, keepdims=True) == 2)
            known = known & ~(drops & (known.cumsum(axis=1) == 1))
        parts.append(features.become(is_level.astype(np.float64), known))
    is_sparse = np.array([bool(step.sparse_output)])
    return replace(side_by_side(parts), has_gaps=False, is_sparse=is_sparse)


@known_step(
    OrdinalEncoder, "categories", "handle_unknown", "unknown_value", "encoded_missing_value"
)
def ordinal(step: Any, features: Features, folds: Folds) -> Features:
    columns = []
    for column in range(len(features.kinds)):
        levels, is_level, known, is_unknown = _levels(step, features, folds, column)
        ranks = known.cumsum(axis=1) - 1.0
        # A special code that is also a level's rank is an error.
        for code in (step.unknown_value, step.encoded_missing_value):
            folds.hand_back(code is not None and (code >= 0) & (code <= ranks[:, -1]))
        ranks[:, np.isnan(levels)] = step.encoded_missing_value
        values = np.take_along_axis(ranks, is_level.argmax(axis=2), axis=1)
        if step.handle_unknown == "error":
            folds.doubtful |= is_unknown
        columns.append(np.where(is_unknown, step.unknown_value or 0, values))
    values = np.stack(columns, axis=2)
    return replace(features.become(values), has_gaps=bool(np.isnan(values).any()))


def _levels(
    step: Any, features: Features, folds: Folds, column: int
) -> tuple[FloatArray, BoolArray, BoolArray, BoolArray]:
    """Return a column's L levels, which of them each row has, and which each training set knows.

    Those are (L,), (·, rows, L) and (F, L); last comes (F, rows), whether a row's is unknown.
    """
    values, kind = features.values[..., column], features.kinds[column]
    is_learnt = isinstance(step.categories, str)
    if kind == OTHER or not (is_learnt or len(step.categories) == len(features.kinds)):
        raise Uncovered
    # Rounding would decide whether a computed value is a level of its own.
    if folds.is_rounded and (values % 1 > 0).any():
        raise Uncovered
    if is_learnt:
        levels = np.unique(values[:, : len(folds.y)])
    else:
        levels = _listed(step.categories[column], kind == TEXT, folds)
    if len(levels) > MOST_LEVELS:
        raise Uncovered
    folds.hand_back(~features.present[:, column])
    is_level = (values[..., None] == levels) | (np.isnan(values)[..., None] & np.isnan(levels))
    known = (folds.count(is_level) > 0) | (not is_learnt)
    is_known = is_level.astype(np.float64) @ known[..., None].astype(np.float64)
    return levels, is_level, known, is_known[..., 0] == 0


def _listed(categories: Any, is_text: bool, folds: Folds) -> FloatArray:
    if any(isinstance(one, str) != is_text or one is None for one in categories):
        raise Uncovered
    return np.array([folds.codes[one] if is_text else one for one in categories], np.float64)
