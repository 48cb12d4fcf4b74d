"""Columns that make a model look better than it is: row counters, and the target in disguise."""

import numpy as np
import pandas as pd
from scipy.special import gammaln

from cvstudy.advice.features import Features, codes_of, first_rows, is_whole, joint
from cvstudy.core.arrays import Array, FloatArray, IntArray

# The chance that noise passes for the target, over all the columns.
CHANCE = 1e-3
# Distinct whole numbers were handed out, not measured, if chance would tie this many pairs.
EXPECTED_TIES = 7
# With more values than this for each class, a column that fixes the class is an identifier.
VALUES_A_CLASS = 4
# From this many distinct values on both sides, an order that never differs is no accident.
MANY_VALUES = 15
FIRST_ROWS = 100
# At a cut, this many rows on each side lie within this share of a class's standard deviation.
NEAREST, SHARP = 3, 0.75
# Or the gaps at the cuts are within this multiple of those between other rows.
EVEN = 5


def find_counters(features: Features, rows: IntArray) -> list[int]:
    """Return the columns that number these rows."""
    return [at for at, values in features.columns(len(rows) - 1) if _is_counter(values[rows])]


def find_giveaways(features: Features, y: Array, units: IntArray | None) -> list[int]:
    """Return the columns that are the target in disguise. Rows of one unit may not be independent.

    `y` holds floats for regression, and the positions of classes as integers.
    """
    target = codes_of(y)
    limit = np.log(CHANCE / len(features.names))
    found = []
    for at, values in features.columns((len(y) - int(np.bincount(target).max())) // 2):
        rows = np.arange(len(y))
        if units is not None:
            rows = first_rows(joint(joint(units, target), codes_of(values)))
        known = rows[~pd.isna(values[rows])]
        # Being missing may be the sign, or a copy may have gaps.
        views = [rows, known] if len(rows) > len(known) >= len(rows) / 2 else [rows]
        if any(_gives_away(values[view], y[view], limit) for view in views):
            found.append(at)
    return found


def _is_counter(values: Array) -> bool:
    """Whole numbers, one a row, that run in the rows' order or are too close never to tie."""
    if not is_whole(values):
        return False
    known = values[np.isfinite(values)]
    count = len(known)
    if count < 0.9 * len(values) or len(pd.unique(known)) < count:
        return False
    steps, span = np.diff(known), np.ptp(known) + 1
    is_dense = span == count or count * (count - 1) / 2 > EXPECTED_TIES * span
    return bool(is_dense or (steps > 0).all() or (steps < 0).all())


def _gives_away(values: Array, y: Array, limit: float) -> bool:
    column, target = codes_of(values), codes_of(y)
    if not (column.any() and target.any()):
        return False
    if _relabels(column, target, limit):
        return True
    is_number = values.dtype.kind == "f" and np.isfinite(values).all()
    is_regression = y.dtype.kind == "f"
    if is_number and is_regression:
        is_line = abs(np.corrcoef(values, y)[0, 1]) > 1 - 1e-12 and column.max() > 2
        if is_line or (min(column.max(), target.max()) + 1 >= MANY_VALUES and _in_step(values, y)):
            return True
    return (is_number and _is_cut(values, target, limit)) or (
        is_regression and _is_cut(y, column, limit)
    )


def _relabels(column: IntArray, target: IntArray, limit: float) -> bool:
    """Say whether each of a few values, or "any other", belongs to a single class."""
    commonest = (column == np.bincount(column).argmax()).astype(np.int64)
    shares = np.bincount(target) / len(target)
    for codes in (column, commonest):
        if codes.max() < VALUES_A_CLASS * len(shares) and joint(codes, target).max() == codes.max():
            # A value's first row shows its class; every later row agrees by chance or by design.
            later = np.delete(target, first_rows(codes))
            if 2 * len(later) >= len(target) and np.log(shares[later]).sum() < limit:
                return True
    return False


def _in_step(values: FloatArray, y: FloatArray) -> bool:
    """Say whether one never falls, or never rises, as the other rises. Rounding may tie them."""
    # Nearly every column fails on its first rows, which spares sorting it.
    if len(y) > FIRST_ROWS and not _in_step(values[:FIRST_ROWS], y[:FIRST_ROWS]):
        return False
    return any((np.diff(v[np.lexsort((v, y))]) >= 0).all() for v in (values, -values))


def _is_cut(numbers: FloatArray, bands: IntArray, limit: float) -> bool:
    """Say whether the bands are ranges of the numbers that meet sharply.

    A strong feature may also part the classes, but its values thin out where they meet.
    """
    sizes = np.bincount(bands)
    if len(sizes) > len(bands) / NEAREST:
        return False
    order = np.argsort(numbers)
    ranked, cuts = numbers[order], np.flatnonzero(np.diff(bands[order])) + 1
    if len(cuts) != len(sizes) - 1 or (ranked[cuts] == ranked[cuts - 1]).any():
        return False
    log_chance = gammaln(len(sizes) + 1) + gammaln(sizes + 1).sum() - gammaln(len(bands) + 1)
    spread = (numbers - (np.bincount(bands, numbers) / sizes)[bands]).std()
    below, above = (ranked.take(at, mode="clip") for at in (cuts - NEAREST, cuts + NEAREST - 1))
    spacings = np.diff(ranked)
    # Narrow bands have little spread, but several cuts can be set against the usual spacing.
    is_even = len(cuts) > 1 and np.median(spacings[cuts - 1]) <= EVEN * np.median(spacings)
    is_sharp = is_even or np.median(above - below) <= SHARP * spread
    return bool(log_chance < limit and is_sharp)
