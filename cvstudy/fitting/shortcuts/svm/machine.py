"""Pose the dual problem of a pair of classes or of a response, and solve it."""

from typing import NamedTuple

import numpy as np

from cvstudy.core.arrays import Array, BoolArray, FloatArray, IntArray
from cvstudy.fitting.kernels.compiled import inner_kernel
from cvstudy.fitting.kernels.products import padded
from cvstudy.fitting.shortcuts.svm.dual import BETA, DIAGONAL, HIGH, LOW, SLOPE, Dual, set_beta
from cvstudy.fitting.shortcuts.svm.kernel_rows import KernelRows, Products
from cvstudy.fitting.shortcuts.svm.smo import solve


class Room(NamedTuple):
    """Space for problems of up to l variables on n rows; see `Dual` and `KernelRows`."""

    # Each variable draws the fit at its row towards its target, and lies between 0 and its limit.
    rows: IntArray
    targets: FloatArray
    limits: FloatArray
    # Each variable's decision value less its target, where the first solution ended.
    misses: FloatArray
    variables: IntArray
    bound_part: FloatArray
    gathered: Array
    values: Array
    rounded: Array
    is_made: BoolArray
    is_doubtful: BoolArray

    @classmethod
    def blank(cls, n: int, variables: int) -> "Room":
        width = padded(variables + 1)
        (rows, places), (targets, limits, misses, part) = (
            np.zeros((2, width), np.int64),
            np.zeros((4, width)),
        )
        gathered, values, rounded = (
            np.empty(shape, np.float32) for shape in ((2, width), (n, width), padded(n))
        )
        flags = np.zeros(n, np.bool_), np.zeros(1, np.bool_)
        return cls(rows, targets, limits, misses, places, part, gathered, values, rounded, *flags)


class Solver(NamedTuple):
    gamma: float
    error: float
    tol: float
    shrinking: bool
    # The most that doubtful roundings of the kernel may change a decision value at a training row.
    most_distance: float


@inner_kernel
def pose_pair(room: Room, y: FloatArray, rows: IntArray, bounds: FloatArray, a: int, b: int) -> int:
    """Class a's rows come first and aim at 1, then class b's at -1. Return their number."""
    size = 0
    for label, sign in ((a, 1.0), (b, -1.0)):
        for row in rows:
            # Written in any case and kept if it is of the class, which spares a branch.
            room.rows[size], room.targets[size], room.limits[size] = row, sign, sign * bounds[label]
            size += y[row] == label
    return size


@inner_kernel
def pose_response(room: Room, y: FloatArray, rows: IntArray, bound: float, epsilon: float) -> int:
    """Each row has a variable that lifts the fit to y - ε, and one that lowers it to y + ε."""
    size = 0
    for sign in (1.0, -1.0):
        for row in rows:
            room.rows[size], room.limits[size] = row, sign * bound
            room.targets[size] = y[row] - sign * epsilon
            size += 1
    return size


@inner_kernel
def fit(
    room: Room,
    table: FloatArray,
    size: int,
    products: Products,
    solver: Solver,
    positive: FloatArray,
    negative: FloatArray,
) -> float:
    """Add each row's β of either sign to its coefficient. Return the intercept, or NaN to refit.

    If some kernel values could round either way, both ways must give the same answer.
    """
    variables, misses = room.variables, room.misses
    intercept = _solve(room, table, size, products, solver, 0.0)
    for k in range(size):
        beta = table[BETA, k]
        positive[room.rows[variables[k]]] += max(beta, 0.0)
        negative[room.rows[variables[k]]] += min(beta, 0.0)
        misses[variables[k]] = intercept - table[SLOPE, k]
    if room.is_doubtful[0]:
        for nudge in (1.0, -1.0):
            other = _solve(room, table, size, products, solver, nudge)
            for k in range(size):
                if not abs(other - table[SLOPE, k] - misses[variables[k]]) <= solver.most_distance:
                    return np.nan
    return intercept


@inner_kernel
def _solve(
    room: Room, table: FloatArray, size: int, products: Products, solver: Solver, nudge: float
) -> float:
    width, gamma = table.shape[1], solver.gamma
    for k in range(width):
        limit = room.limits[k] if k < size else 0.0
        table[LOW, k], table[HIGH, k], table[SLOPE, k] = (
            min(limit, 0.0),
            max(limit, 0.0),
            room.targets[k],
        )
        table[DIAGONAL, k] = 1.0 if gamma else products.squares[room.rows[k]]
        room.variables[k], room.bound_part[k] = k, 0.0
        set_beta(table, k, 0.0)
    room.is_made.fill(False)
    room.is_doubtful[0] = False
    dual = Dual(size, table, room.variables, room.targets, room.bound_part[:width], room.gathered)
    stores = room.rows[:width], room.values, room.is_made, room.rounded
    rows = KernelRows(products, *stores, gamma, solver.error, nudge, room.is_doubtful)
    return solve(dual, rows, solver.tol, solver.shrinking)
