"""Ridge without a few rows, as a low-rank update of the fit to the whole sample.

With residuals e = (I - H) Y, leaving out the rows R makes their residuals t = (I - H)_RR⁻¹ e_R and
the coefficients θ - V_Rᵀ t, where V = Z (ZᵀZ + penalty)⁻¹. The penalty must be the same throughout.
"""

from typing import NamedTuple

import numpy as np

from cvstudy.core.arrays import FloatArray, IntArray
from cvstudy.fitting.kernels.compiled import inlined_kernel, inner_kernel
from cvstudy.fitting.kernels.short_rows import fetch_ahead, less_rows, short_dot
from cvstudy.fitting.kernels.stacks import Stack, inverses, solve_stack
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
    squares, inverse = diagonal.copy(), inverses(system)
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
    inverse = inverses(system + centre * unit / n)
    maker = inverse - centre / (n * (alpha + unit))
    influence = maker @ table[:, :, : p + 1]
    influence[:, :, p] = centre / n
    amplification = unit.ravel() * _diagonals(inverse).sum(axis=1)
    return FullFit(Y.mT @ influence, unit * (maker @ Y), influence, unit * maker, amplification)


def update(systems: Systems, full: FullFit, sizes: IntArray, most_rows: int) -> None:
    """Solve the pending splits that only leave rows out, and at most `most_rows` of them."""
    for m in range(sizes.min(), min(sizes.max(), most_rows) + 1):
        if m == 1:
            _update_single_rows(systems, full)
        elif len(splits := np.flatnonzero(systems.pending & (sizes == m))):
            _update(systems, full, splits, m, Stack.of(max(m, 1), systems.solutions.shape[1]))


@inner_kernel
def _update_single_rows(systems: Systems, full: FullFit) -> None:
    """One row needs no factorisation, and leave-one-out is most of a sweep's splits."""
    first, starts, rows, removals = systems.removals
    for b in range(len(first) - 1):
        table, influence, maker = systems.table[b], full.influence[b], full.residual_maker[b]
        solution, residuals = full.solution[b], full.residuals[b]
        for split in range(first[b], first[b + 1]):
            at, limit = starts[split], systems.limits[split] / full.amplification[b]
            if not (systems.pending[split] and starts[split + 1] == at + 1 and removals[at] == 1):
                continue
            row = rows[at]
            kept = _residual_weight(table, influence, maker, row, row)
            systems.pending[split] = not (limit > 1 and kept * limit > 1)
            for s in range(len(solution)):
                moved = systems.solutions[split, s]
                less_rows(solution[s], influence, (row,), (residuals[row, s] / kept,), moved)


@inner_kernel
def _update(systems: Systems, full: FullFit, splits: IntArray, m: int, stack: Stack) -> None:
    """Solve these splits, each of which changes m rows, a stack at a time."""
    first, starts, rows, removals = systems.removals
    lanes = stack.limits.shape[1]
    for at in range(0, len(splits), lanes):
        for lane in range(min(lanes, len(splits) - at)):
            split = splits[at + lane]
            b, left_out = systems.owners[split], rows[starts[split] : starts[split + 1]]
            for place in range(starts[split], starts[split + 1]):
                fetch_ahead(systems.table, b, rows, place, starts[first[b + 1]])
                fetch_ahead(full.influence, b, rows, place, starts[first[b + 1]])
            _write_block(systems.table[b], full, b, left_out, stack, lane)
            limit = systems.limits[split] / full.amplification[b]
            is_possible = limit > 1 and _all_one(removals, starts[split], m)
            stack.limits[0, lane] = limit if is_possible else 0.0
        solve_stack(stack, m)
        for lane in range(min(lanes, len(splits) - at)):
            split = splits[at + lane]
            b, left_out = systems.owners[split], rows[starts[split] : starts[split + 1]]
            systems.pending[split] = not stack.traces[0, lane] < stack.limits[0, lane]
            for s in range(len(stack.sides)):
                residuals, solution = stack.sides[s, :, lane], systems.solutions[split, s]
                less_rows(full.solution[b, s], full.influence[b], left_out, residuals, solution)


@inlined_kernel
def _all_one(removals: FloatArray, start: int, m: int) -> bool:
    for at in range(start, start + m):  # noqa: SIM110
        if removals[at] != 1:
            return False
    return True


@inlined_kernel
def _write_block(
    table: FloatArray, full: FullFit, b: int, rows: IntArray, stack: Stack, lane: int
) -> None:
    """Write the lower triangle of (I - H)_RR, and e_R."""
    influence, maker = full.influence[b], full.residual_maker[b]
    for i in range(len(rows)):
        row = rows[i]
        for k in range(i + 1):
            stack.matrices[i, k, lane] = _residual_weight(table, influence, maker, row, rows[k])
        for s in range(len(stack.sides)):
            stack.sides[s, i, lane] = full.residuals[b, row, s]


@inlined_kernel
def _residual_weight(
    table: FloatArray, influence: FloatArray, maker: FloatArray, row: int, other: int
) -> float:
    """Return one entry of I - H."""
    if len(maker):
        return float(maker[row, other])
    return (row == other) - short_dot(influence[row], table[other])


def _diagonals(matrices: FloatArray) -> FloatArray:
    """Return a writable view."""
    return np.asarray(np.einsum("bii->bi", matrices))
