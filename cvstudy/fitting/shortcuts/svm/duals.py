"""Pose the dual problem of a pair of classes or of a response, and solve it."""

from typing import NamedTuple

import numpy as np

from cvstudy.core.arrays import Array, FloatArray, IntArray
from cvstudy.fitting.kernels.compiled import kernel
from cvstudy.fitting.shortcuts.svm.kernel_rows import KernelRows, Products
from cvstudy.fitting.shortcuts.svm.smo import BETA, DIAGONAL, HIGH, LINES, LOW, SLOPE, Dual, solve

# The most that doubtful roundings of the kernel may change a decision value at a training row.
MOST_DISTANCE = 5e-8


class Variables(NamedTuple):
    """Each lies between 0 and its limit, and draws the fit at its row towards its target."""

    rows: IntArray
    targets: FloatArray
    limits: FloatArray


class Solver(NamedTuple):
    products: Products
    # Room for `KernelRows.values`.
    kernel_values: Array
    gamma: float
    error: float
    tol: float
    shrinking: bool


@kernel
def of_pair(y: FloatArray, rows: IntArray, bounds: FloatArray, a: int, b: int) -> Variables:
    """Class a's rows come first and aim at 1, then class b's at -1."""
    own, targets, limits = np.empty_like(rows), np.empty(len(rows)), np.empty(len(rows))
    count = 0
    for label, sign in ((a, 1.0), (b, -1.0)):
        for row in rows:
            if y[row] == label:
                own[count], targets[count], limits[count] = row, sign, sign * bounds[label]
                count += 1
    return Variables(own[:count], targets[:count], limits[:count])


@kernel
def of_response(y: FloatArray, rows: IntArray, bound: float, epsilon: float) -> Variables:
    """Each row has a variable that lifts the fit to y - ε, and one that lowers it to y + ε."""
    m = len(rows)
    own, targets, limits = np.empty(2 * m, dtype=np.int64), np.empty(2 * m), np.empty(2 * m)
    for at, row in enumerate(rows):
        own[at], targets[at], limits[at] = row, y[row] - epsilon, bound
        own[m + at], targets[m + at], limits[m + at] = row, y[row] + epsilon, -bound
    return Variables(own, targets, limits)


@kernel
def fit(variables: Variables, solver: Solver, positive: FloatArray, negative: FloatArray) -> float:
    """Add each row's β of either sign to its coefficient. Return the intercept, or NaN to refit.

    If some kernel values could round either way, the other way must give the same answer.
    """
    dual, intercept, is_doubtful = _solved(variables, solver, solver.error)
    if is_doubtful:
        other, other_intercept, _ = _solved(variables, solver, -solver.error)
        for k in range(len(variables.rows)):
            change = dual.table[SLOPE, k] - intercept - (other.table[SLOPE, k] - other_intercept)
            if dual.variables[k] != other.variables[k] or not abs(change) <= MOST_DISTANCE:
                return np.nan
    for k, variable in enumerate(dual.variables):
        beta = dual.table[BETA, k]
        (positive if beta > 0 else negative)[variables.rows[variable]] += beta
    return intercept


@kernel
def _solved(variables: Variables, solver: Solver, error: float) -> tuple[Dual, float, bool]:
    (rows, targets, limits), products = variables, solver.products
    size, n = len(rows), len(products.squares)
    table, squares = np.empty((LINES, size)), np.empty(size)
    for k in range(size):
        squares[k] = products.squares[rows[k]]
        table[LOW, k], table[HIGH, k] = min(limits[k], 0.0), max(limits[k], 0.0)
        table[DIAGONAL, k] = 1.0 if solver.gamma else squares[k]
    places, gathered = np.empty((2, size), dtype=np.int64), np.empty((2, size), dtype=np.float32)
    dual = Dual(table, places[0], targets, np.empty(size), places[1], gathered)
    flags = np.zeros(n + 1, dtype=np.bool_)
    kernel_rows = KernelRows(
        products, rows, squares, solver.kernel_values, flags[:n], solver.gamma, error, flags[n:]
    )
    intercept = solve(dual, kernel_rows, solver.tol, solver.shrinking)
    return dual, intercept, bool(flags[n])
