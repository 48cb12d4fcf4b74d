"""Ridge without a few rows, as a low-rank update of the fit to the whole sample.

With residuals e = (I - H) Y, leaving out the rows R makes their residuals t = (I - H)_RR⁻¹ e_R and
the coefficients θ - V_Rᵀ t, where V = Z (ZᵀZ + penalty)⁻¹. The penalty must be the same throughout.
"""

from typing import NamedTuple

import numpy as np

from cvstudy.core.arrays import FloatArray, IntArray
from cvstudy.fitting.shortcuts.cholesky import factorise, solve
from cvstudy.fitting.shortcuts.compiled import kernel
from cvstudy.fitting.shortcuts.conditioning import is_conditioned
from cvstudy.fitting.shortcuts.ridge_system import Systems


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


@kernel
def update(systems: Systems, full: FullFit, most_rows: int) -> None:
    """Solve the pending splits that only leave rows out, and at most `most_rows` of them."""
    first, starts, rows, removals = systems.removals
    solutions, pending, limits = systems.solutions, systems.pending, systems.limits
    block, ones, work = np.empty((most_rows, most_rows)), np.ones(most_rows), np.empty(most_rows)
    for b in range(len(first) - 1):
        table, influence, maker = systems.table[b], full.influence[b], full.residual_maker[b]
        solution, residuals = full.solution[b], full.residuals[b]
        for split in range(first[b], first[b + 1]):
            start, m = starts[split], starts[split + 1] - starts[split]
            limit = limits[split] / full.amplification[b]
            if pending[split] and m <= most_rows and limit > 1 and _all_one(removals, start, m):
                _fill_block(table, influence, maker, rows, start, m, block)
                if factorise(block, m) and is_conditioned(block, ones, m, limit, work):
                    pending[split] = False
                    for s in range(len(solution)):
                        for i in range(m):
                            work[i] = residuals[rows[start + i], s]
                        solve(block, work, m)
                        for j in range(solution.shape[1]):
                            solutions[split, s, j] = solution[s, j]
                        for i in range(m):
                            row, residual = rows[start + i], work[i]
                            for j in range(solution.shape[1]):
                                solutions[split, s, j] -= residual * influence[row, j]


@kernel
def _all_one(removals: FloatArray, start: int, m: int) -> bool:
    ones = 0
    for at in range(start, start + m):
        ones += removals[at] == 1
    return ones == m


@kernel
def _fill_block(
    table: FloatArray,
    influence: FloatArray,
    maker: FloatArray,
    rows: IntArray,
    start: int,
    m: int,
    block: FloatArray,
) -> None:
    """Write the lower triangle of (I - H)_RR."""
    for i in range(m):
        row = rows[start + i]
        for k in range(i + 1):
            other = rows[start + k]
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
    inverses, size = np.zeros(matrices.shape), matrices.shape[1]
    for b in range(len(matrices)):
        factor = matrices[b]
        one = 1.0 if factorise(factor, size) else np.nan
        for j in range(size):
            inverses[b, j, j] = one
            solve(factor, inverses[b, j], size)
    return inverses
