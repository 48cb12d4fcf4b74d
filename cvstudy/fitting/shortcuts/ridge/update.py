"""Ridge without a few rows, as a low-rank update of the fit to the whole sample.

With residuals e = (I - H) Y, leaving out the rows R makes their residuals t = (I - H)_RR⁻¹ e_R and
the coefficients θ - V_Rᵀ t, where V = Z (ZᵀZ + penalty)⁻¹. The penalty must be the same throughout.
"""

from typing import NamedTuple

import numpy as np

from cvstudy.core.arrays import FloatArray, IntArray
from cvstudy.fitting.kernels.cholesky import factorise, invert, is_conditioned, solve
from cvstudy.fitting.kernels.compiled import inner_kernel, kernel
from cvstudy.fitting.shortcuts.ridge.system import Systems


class FullFit(NamedTuple):
    # (B, S, q) θ, (B, n, S) e and (B, n, q) V.
    solution: FloatArray
    residuals: FloatArray
    influence: FloatArray
    # (B, n, n) I - H for wide samples, and otherwise empty. It and e may share any factor.
    residual_maker: FloatArray
    # (B,) how much the fit amplifies rounding errors; NaN if it could not be made.
    amplification: FloatArray


def tall_fit(table: FloatArray, gram: FloatArray, penalties: FloatArray) -> FullFit:
    """Solve each sample's normal equations, given the table's Gram matrix and (B, q) penalties."""
    q = penalties.shape[1]
    system = gram[:, :q, :q].copy()
    diagonal = _diagonals(system)
    diagonal += penalties
    squares, inverse = diagonal.copy(), _inverses(system)
    solution = gram[:, q:, :q] @ inverse
    residuals = table[:, :, q:] - table[:, :, :q] @ solution.mT
    amplification = (squares * _diagonals(inverse)).sum(axis=1)
    no_maker = np.empty((len(table), 0, 0))
    return FullFit(solution, residuals, table[:, :, :q] @ inverse, no_maker, amplification)


def wide_fit(table: FloatArray, p: int, alpha: float, centre: bool) -> FullFit:
    """Work with the rows' products: I - H = α (XXᵀ + α)⁻¹, which has a limit as α falls to 0."""
    n, X, Y = table.shape[1], table[:, :, :p], table[:, :, p + 1 :]
    system = X @ X.mT
    diagonal = _diagonals(system)
    diagonal += alpha
    unit = diagonal.mean(axis=1)[:, None, None]
    # Centred rows leave the direction of 1 empty. Fill it to invert, and then take it out.
    inverse = _inverses(system + centre * unit / n)
    maker = inverse - centre / (n * (alpha + unit))
    influence = maker @ table[:, :, : p + 1]
    influence[:, :, p] = centre / n
    amplification = unit.ravel() * _diagonals(inverse).sum(axis=1)
    return FullFit(Y.mT @ influence, unit * (maker @ Y), influence, unit * maker, amplification)


def update(systems: Systems, full: FullFit, most_rows: int) -> None:
    """Solve the pending splits that only leave rows out, and at most `most_rows` of them."""
    _update(
        systems, full, np.empty((most_rows, most_rows)), np.ones(most_rows), np.empty(most_rows)
    )


@inner_kernel
def _update(
    systems: Systems, full: FullFit, block: FloatArray, ones: FloatArray, work: FloatArray
) -> None:
    first, starts, rows, removals = systems.removals
    for b in range(len(first) - 1):
        table, influence, maker = systems.table[b], full.influence[b], full.residual_maker[b]
        for split in range(first[b], first[b + 1]):
            start, m = starts[split], starts[split + 1] - starts[split]
            limit = systems.limits[split] / full.amplification[b]
            is_small = m <= len(block) and _all_one(removals, start, m)
            if not (systems.pending[split] and is_small and limit > 1):
                continue
            left_out, solution = rows[start : start + m], systems.solutions[split]
            _fill_block(table, influence, maker, left_out, block)
            # One row needs no factorisation, and leave-one-out is most of a sweep's splits.
            if m == 1:
                is_safe = block[0, 0] * limit > 1
            else:
                is_safe = factorise(block, m) and is_conditioned(block, ones, m, limit, work)
            systems.pending[split] = not is_safe
            for s in range(len(solution) if is_safe else 0):
                for i in range(m):
                    work[i] = full.residuals[b, left_out[i], s]
                if m == 1:
                    work[0] /= block[0, 0]
                else:
                    solve(block, work, m)
                _move(full.solution[b, s], influence, left_out, work, solution[s])


@inner_kernel
def _move(
    start: FloatArray, influence: FloatArray, rows: IntArray, residuals: FloatArray, end: FloatArray
) -> None:
    """Write θ - V_Rᵀ t."""
    for j in range(len(end)):
        end[j] = start[j]
    for i in range(len(rows)):
        row, residual = influence[rows[i]], residuals[i]
        for j in range(len(end)):
            end[j] -= residual * row[j]


@inner_kernel
def _all_one(removals: FloatArray, start: int, m: int) -> bool:
    ones = 0
    for at in range(start, start + m):
        ones += removals[at] == 1
    return ones == m


@inner_kernel
def _fill_block(
    table: FloatArray, influence: FloatArray, maker: FloatArray, rows: IntArray, block: FloatArray
) -> None:
    """Write the lower triangle of (I - H)_RR."""
    for i in range(len(rows)):
        row = rows[i]
        for k in range(i + 1):
            other = rows[k]
            if len(maker):
                block[i, k] = maker[row, other]
            else:
                hat = 0.0
                for j in range(influence.shape[1]):
                    hat += influence[row, j] * table[other, j]
                block[i, k] = (i == k) - hat


def _diagonals(matrices: FloatArray) -> FloatArray:
    """Return a writable view."""
    return np.asarray(np.einsum("bii->bi", matrices))


@kernel
def _inverses(matrices: FloatArray) -> FloatArray:
    """Invert each matrix, overwriting it; NaN where it is not positive definite."""
    inverses = np.empty(matrices.shape)
    for b in range(len(matrices)):
        invert(matrices[b], inverses[b])
    return inverses
