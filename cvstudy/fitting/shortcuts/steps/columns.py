"""`ColumnTransformer`: some steps for some columns, and the results side by side."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.compose import ColumnTransformer, make_column_selector

from cvstudy.core.arrays import IntArray
from cvstudy.fitting.refit import steps_of
from cvstudy.fitting.shortcuts.steps.features import (
    Features,
    Folds,
    Uncovered,
    known_step,
    side_by_side,
    through,
)


@known_step(
    ColumnTransformer,
    *("transformers", "remainder", "sparse_threshold", "n_jobs", "verbose_feature_names_out"),
)
def by_column(step: Any, features: Features, folds: Folds) -> Features:
    # Columns go by their position, which a missing one would change.
    folds.hand_back(~features.present.all(axis=1))
    chosen = [(own, _positions(columns, features)) for _, own, columns in step.transformers]
    rest = np.delete(np.arange(len(features.kinds)), np.concatenate([at for _, at in chosen]))
    parts = [
        through(steps_of(own), _only(features, at), folds)
        for own, at in [*chosen, (step.remainder, rest)]
        if len(at) and not (isinstance(own, str) and own == "drop")
    ]
    if not parts:
        raise Uncovered
    joined = side_by_side(parts)
    if not any(part.is_sparse.any() for part in parts):
        return joined
    rows, stored, is_sparse = folds.counts.sum(axis=1), 0.0, np.zeros(1, dtype=bool)
    for part in parts:
        filled = folds.count(part.values != 0).sum(axis=1)
        stored += np.where(part.is_sparse, filled, rows * part.present.sum(axis=1))
        is_sparse = is_sparse | part.is_sparse
    is_thin = stored / (rows * joined.present.sum(axis=1)) < step.sparse_threshold
    return replace(joined, is_sparse=is_sparse & is_thin)


def _positions(columns: Any, features: Features) -> IntArray:
    header, everything = features.header, np.arange(len(features.kinds))
    if type(columns) is make_column_selector and header is not None:
        columns = columns(header)
    try:
        if isinstance(columns, slice):
            by_name = isinstance(columns.start, str) or isinstance(columns.stop, str)
        else:
            by_name = isinstance(next(iter(columns), None), str) and not isinstance(columns, str)
            columns = list(columns)
        if by_name and isinstance(columns, list):
            return np.array([header.columns.get_loc(name) for name in columns], dtype=np.int64)
        return np.asarray(
            pd.Series(everything, header.columns)[columns] if by_name else everything[columns]
        )
    except (AttributeError, IndexError, KeyError, TypeError, ValueError):
        # A single column, a function of the training rows, or names that an earlier step made.
        raise Uncovered from None


def _only(features: Features, at: IntArray) -> Features:
    values, present = features.values[..., at], features.present[:, at]
    return Features(values, present, features.kinds[at], features.has_gaps)
