"""Fit every training set of a batch, from its Gram matrix or its columns, whichever is cheaper."""

from typing import NamedTuple

import numpy as np

from cvstudy.core.arrays import BoolArray, FloatArray, IntArray
from cvstudy.fitting.kernels.compiled import inlined_kernel, inner_kernel, kernel
from cvstudy.fitting.kernels.gram_rows import FIRST_ROW, Gram, is_accurate, write_rows
from cvstudy.fitting.kernels.moments import training_counts
from cvstudy.fitting.kernels.products import padded
from cvstudy.fitting.shortcuts.lasso.coordinate_descent import Descent, Lines, descend


class Settings(NamedTuple):
    # The penalties a row, on the coefficients of the scaled features.
    l1: float
    l2: float
    tol: float
    max_iter: int


@kernel
def fit_by_gram(
    gram: Gram,
    wanted: BoolArray,
    settings: Settings,
    units: FloatArray,
    state: Descent,
    coef: FloatArray,
) -> None:
    """Write the wanted splits' (F, p) coefficients, unless they must be refitted."""
    q = gram.Z.shape[2]
    form = Lines(np.zeros((q, padded(q))), np.empty(padded(q)), np.empty(0), True)
    for split in range(len(wanted)):
        if wanted[split] and is_accurate(gram.squares, split):
            write_rows(gram, split, FIRST_ROW, form.lines)
            _fit(gram, split, settings, units, state, form, coef)


@kernel
def fit_by_columns(
    gram: Gram,
    wanted: BoolArray,
    settings: Settings,
    units: FloatArray,
    state: Descent,
    coef: FloatArray,
) -> None:
    """Do as `fit_by_gram` does. A row that is drawn c times is there once, multiplied by √c."""
    _, n, q = gram.Z.shape
    room = np.empty(q * padded(n))
    for split in range(len(wanted)):
        if wanted[split] and is_accurate(gram.squares, split):
            counts = training_counts(gram.removals, split, n)
            rows = np.flatnonzero(counts)
            length = padded(len(rows))
            lines = room[: q * length].reshape(q, length)
            _write_columns(gram.Z[gram.sample[split]], gram.shifts[split], rows, counts, lines)
            form = Lines(lines, np.empty(length), np.empty(length), False)
            _fit(gram, split, settings, units, state, form, coef)


@inner_kernel
def _write_columns(
    Z: FloatArray, shifts: FloatArray, rows: IntArray, counts: FloatArray, lines: FloatArray
) -> None:
    # A few columns at a time, so that both sides of the transposition stay in the cache.
    for begin in range(0, len(lines), 32):
        block, own_shifts = lines[begin : begin + 32], shifts[begin:]
        for i in range(len(rows)):
            row, root = Z[rows[i], begin:], np.sqrt(counts[rows[i]])
            for j in range(len(block)):
                block[j, i] = root * (row[j] - own_shifts[j])
        for i in range(len(rows), lines.shape[1]):
            for j in range(len(block)):
                block[j, i] = 0.0


@inlined_kernel
def _fit(
    gram: Gram,
    split: int,
    settings: Settings,
    units: FloatArray,
    state: Descent,
    form: Lines,
    coef: FloatArray,
) -> None:
    m = gram.sizes[split]
    for j in range(len(state.w)):
        unit, squares = units[split, j], gram.squares[split, j]
        state.w[j], state.units[j], state.squares[j] = 0.0, unit, squares
        state.l1[j], state.l2[j] = m * settings.l1 * unit, m * settings.l2 * unit**2
        state.per_curvature[j] = 1 / (squares + state.l2[j])
        state.wakes[j] = 0.0 if squares > 0 else np.inf
    if descend(state, form, settings.tol, settings.max_iter):
        for j in range(len(state.w)):
            coef[split, j] = state.w[j]
