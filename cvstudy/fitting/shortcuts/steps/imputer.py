"""`SimpleImputer`."""

from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np
from sklearn.impute import SimpleImputer

from cvstudy.core.arrays import FloatArray
from cvstudy.fitting.shortcuts.steps.features import (
    NEAR,
    NUMBER,
    OTHER,
    TEXT,
    Features,
    Folds,
    Uncovered,
    known_step,
    side_by_side,
)
from cvstudy.fitting.shortcuts.steps.statistics import modes, quantiles, summary
from cvstudy.fitting.shortcuts.steps.tables import DEFAULT_FILL


@known_step(SimpleImputer, "strategy", "fill_value", "add_indicator", "keep_empty_features")
def impute(step: Any, features: Features, folds: Folds) -> Features:
    if (features.kinds == OTHER).any():
        raise Uncovered
    fills, gaps = _fills(step, features, folds), np.isnan(features.values)
    missing = folds.count(gaps)
    # A column with nothing but gaps is dropped with a warning, or filled by another rule.
    folds.hand_back((missing == folds.counts.sum(axis=1, keepdims=True)).any(axis=1))
    # While the training sets agree, later steps have one table to work on.
    fills = fills[:1] if (fills == fills[0]).all() else fills
    values = np.where(gaps, np.nan_to_num(fills)[:, None], features.values)
    fills_zero = (np.abs(fills) < NEAR) & gaps.any(axis=1)
    if step.strategy == "mean" and fills_zero.any():
        folds.guard_zeros(features.values, values * fills_zero[:, None])
    filled = replace(features.become(values), kinds=features.kinds, has_gaps=False)
    if not step.add_indicator:
        return filled
    # Only the columns that have a gap in the sample can get an indicator.
    some = gaps[:, : len(folds.y)].any(axis=(0, 1))
    indicators = filled.become(gaps[..., some].astype(np.float64), missing[:, some] > 0)
    return side_by_side([filled, indicators])


def _fills(step: Any, features: Features, folds: Folds) -> FloatArray:
    folds.is_rounded |= step.strategy in ("mean", "median")
    if step.strategy == "mean":
        return summary(features.numbers(), folds).mean
    if step.strategy == "median":
        return np.asarray(quantiles(features.numbers(), folds, [0.5])[0])
    if step.strategy == "most_frequent":
        return modes(features, folds)
    fill = step.fill_value
    if step.strategy == "constant":
        if (features.kinds == TEXT).all() and isinstance(fill, str | None):
            return np.array([[folds.codes[DEFAULT_FILL if fill is None else fill]]])
        is_number = fill is None or (isinstance(fill, Real) and np.isfinite(float(fill)))
        if (features.kinds == NUMBER).all() and is_number:
            return np.array([[float(fill or 0)]])
    raise Uncovered
