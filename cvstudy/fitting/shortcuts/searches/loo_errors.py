"""Ridge's leave-one-out error, mean((e_i / (1 - h_ii))²), within each training set, for many α."""

from typing import NamedTuple

import numpy as np

from cvstudy.core.arrays import FloatArray, IntArray
from cvstudy.fitting.kernels.compiled import kernel
from cvstudy.fitting.shortcuts.ridge.system import centred_table
from cvstudy.fitting.shortcuts.ridge.update import tall_fit


class LooErrors(NamedTuple):
    # Each is (sets, penalties): the error, a bound on the condition number of XᵀX + α, and one on
    # how much the error amplifies rounding.
    mse: FloatArray
    condition: FloatArray
    amplification: FloatArray
    # (sets, 1): the size of the responses, to which rounding errors are in proportion.
    mean_square: FloatArray


def by_spectrum(X: FloatArray, Y: FloatArray, alphas: FloatArray, centre: bool) -> LooErrors:
    """Diagonalise each of the (sets, m, p) training sets once, for all the penalties."""
    _, m, p = X.shape
    table = centred_table(X, Y, centre)[0]
    X, Y, is_tall = table[:, :, :p], table[:, :, p + 1 :], m > p
    values, vectors = np.linalg.eigh(X.mT @ X if is_tall else X @ X.mT)
    shrinkage = 1 / (values.clip(min=0)[:, :, None] + alphas)
    # With U = XV, H = U diag(shrinkage) Uᵀ; with the rows' vectors that product is (I - H) / α.
    basis = X @ vectors if is_tall else vectors
    diagonal, loadings = basis**2 @ shrinkage, basis.mT @ Y
    remaining = (1 - diagonal if is_tall else alphas * diagonal) - centre / m
    squares = np.zeros(remaining.shape)
    for s in range(Y.shape[2]):
        product = basis @ (loadings[:, :, s, None] * shrinkage)
        squares += (Y[:, :, s, None] - product if is_tall else alphas * product) ** 2
    condition = shrinkage[:, 0] / shrinkage[:, -1]
    # When wide, 1 - h_ii is small because α is, which the condition number already counts.
    amplification = condition / (np.abs(remaining).min(axis=1) if is_tall else 1 / m)
    return LooErrors((squares / remaining**2).mean(axis=1), condition, amplification, _size(Y))


def without_one_row(
    X: FloatArray, Y: FloatArray, alphas: FloatArray, centre: bool, owners: IntArray, rows: IntArray
) -> LooErrors:
    """Handle the training sets that lack one row of a tall sample, by leaving two rows out."""
    table, q = centred_table(X, Y, centre)[0], X.shape[2] + 1
    gram, columns = table.mT @ table, np.ascontiguousarray(table[:, :, :q].mT)
    mse, condition, amplification = np.empty((3, len(rows), len(alphas)))
    for a, alpha in enumerate(alphas):
        penalties = np.tile(np.r_[np.full(q - 1, alpha), not centre], (len(X), 1))
        full = tall_fit(table, gram, penalties)
        remaining = 1 - np.einsum("bij,bij->bi", full.influence, table[:, :, :q])
        residuals = np.ascontiguousarray(full.residuals.mT)
        mse[:, a], least = _leave_two_out(
            columns, full.influence, residuals, remaining, owners, rows
        )
        squares = np.einsum("bii->bi", gram)[:, : q - 1] + alpha
        of_sample = full.amplification * squares.sum(axis=1) / squares.min(axis=1)
        condition[:, a] = of_sample[owners] / np.abs(remaining[owners, rows])
        amplification[:, a] = condition[:, a] / least
    return LooErrors(mse, condition, amplification, _size(table[:, :, q:])[owners])


@kernel
def _leave_two_out(
    columns: FloatArray,
    influence: FloatArray,
    residuals: FloatArray,
    remaining: FloatArray,
    owners: IntArray,
    rows: IntArray,
) -> tuple[FloatArray, FloatArray]:
    """Without row r, e_i gains h_ir e_r / (1 - h_rr) and h_ii gains h_ir² / (1 - h_rr).

    Return each set's error, and a lower bound on its 1 - h_ii.
    """
    outputs, n = residuals.shape[1:]
    mse, least = np.empty(len(rows)), np.empty(len(rows))
    hat, inflation = np.empty(n), np.empty(n)
    for at in range(len(rows)):
        b, r = owners[at], rows[at]
        np.dot(influence[b, r], columns[b], hat)
        own, fourth_powers, total = 1 / remaining[b, r], 0.0, 0.0
        for i in range(n):
            inflation[i] = 1 / (remaining[b, i] - hat[i] ** 2 * own) ** 2
        inflation[r] = 0.0
        for i in range(n):
            fourth_powers += inflation[i] ** 2
        for s in range(outputs):
            shift = residuals[b, s, r] * own
            for i in range(n):
                total += (residuals[b, s, i] + hat[i] * shift) ** 2 * inflation[i]
        mse[at], least[at] = total / (n - 1), fourth_powers**-0.25
    return mse, least


def _size(Y: FloatArray) -> FloatArray:
    return np.asarray((Y**2).reshape(len(Y), -1).sum(axis=1, keepdims=True) / Y.shape[1])
