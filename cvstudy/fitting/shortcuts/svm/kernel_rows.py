"""Rows of a training set's kernel matrix, made when they are first asked for.

libsvm rounds them to float32. That wipes out the difference between its arithmetic and ours,
except for a value so near the middle of two float32 numbers that it could go to either.
"""

from typing import NamedTuple

import numpy as np

from cvstudy.core.arrays import Array, BoolArray, FloatArray, IntArray
from cvstudy.fitting.kernels.compiled import inner_kernel
from cvstudy.fitting.kernels.elementary import exp
from cvstudy.fitting.kernels.products import times_matrix


class Products(NamedTuple):
    """The products of a sample's rows with one another. Splits with no scaler share them."""

    # The (n, p) features, their transpose, and the rows' squared lengths.
    features: FloatArray
    columns: FloatArray
    squares: FloatArray
    # (n, n), of which the rows in `is_made` are filled.
    values: FloatArray
    is_made: BoolArray

    @classmethod
    def blank(cls, n: int, p: int) -> "Products":
        is_made = np.empty(n, dtype=np.bool_)
        return cls(np.empty((n, p)), np.empty((p, n)), np.empty(n), np.empty((n, n)), is_made)


class KernelRows(NamedTuple):
    products: Products
    # The row of the sample that each of the l variables belongs to, and its squared length.
    rows: IntArray
    squares: FloatArray
    # (n, l) float32, by row of the sample.
    values: Array
    is_made: BoolArray
    # The kernel is exp(-gamma ‖x - z‖²), or x·z if gamma is 0.
    gamma: float
    # A value is rounded from 1 + `error` times itself. `is_doubtful[0]` is set if 1 - `error` times
    # itself would round otherwise.
    error: float
    is_doubtful: BoolArray


@inner_kernel
def make_row(kernel: KernelRows, row: int) -> None:
    products, rows, squares, values, is_made, gamma, error, is_doubtful = kernel
    if not products.is_made[row]:
        times_matrix(products.features[row], products.columns, products.values[row])
        products.is_made[row] = True
    own, square, out, doubts = products.values[row], products.squares[row], values[row], 0
    if gamma == 0:
        for k in range(len(rows)):
            value = own[np.uint64(rows[k])]
            out[k] = value + error * value
            doubts += out[k] != np.float32(value - error * value)
    else:
        for k in range(len(rows)):
            value = exp(-gamma * (square + squares[k] - 2 * own[np.uint64(rows[k])]))
            out[k] = value + error * value
            doubts += out[k] != np.float32(value - error * value)
    is_made[row] = True
    is_doubtful[0] |= doubts > 0
