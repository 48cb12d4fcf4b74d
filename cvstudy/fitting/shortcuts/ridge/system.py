"""The penalised least-squares problems that the three ridge solvers share.

Split f minimises Σ_i w_i (Y_i - Z_i·θ)² + Σ_j penalty_j θ_j², where w_i is row i's count in the
training set times its class's weight, Z = [X - origin, 1] has q = p + 1 columns, and Y has S.
"""

from typing import NamedTuple

import numpy as np

from cvstudy.core.arrays import BoolArray, FloatArray, IntArray
from cvstudy.fitting.kernels.compiled import kernel
from cvstudy.fitting.kernels.moments import Removals, column_means


class Systems(NamedTuple):
    # (B, n, q + S): [Z, Y - origin]. Without an intercept the origin and Z's last column are 0.
    table: FloatArray
    # (B, n) each row's class and (F, C) each class's weight; with C = 1 all rows weigh the same.
    classes: IntArray
    weights: FloatArray
    removals: Removals
    # (F,) the sample that each split belongs to.
    owners: IntArray
    # (F,) the largest amplification of rounding errors that a split's answer may carry.
    limits: FloatArray
    # (F, S, q) the answers; and (F,) which splits still need one, which a solver clears.
    solutions: FloatArray
    pending: BoolArray


@kernel
def centred_table(
    X: FloatArray, Y: FloatArray, centre: bool
) -> tuple[FloatArray, FloatArray, FloatArray]:
    """Return the table, with the (B, q + S) origins and sums of squares of its columns."""
    size, n, p = X.shape
    width = p + 1 + Y.shape[2]
    table = np.empty((size, n, width))
    origins, squares = np.zeros((size, width)), np.zeros((size, width))
    for b in range(size):
        for i in range(n):
            for j in range(p):
                table[b, i, j] = X[b, i, j]
            table[b, i, p] = centre
            for s in range(Y.shape[2]):
                table[b, i, p + 1 + s] = Y[b, i, s]
        if centre:
            column_means(table[b], origins[b])
            origins[b, p] = 0.0
        for i in range(n):
            for j in range(width):
                table[b, i, j] -= origins[b, j]
                squares[b, j] += table[b, i, j] ** 2
    return table, origins, squares
