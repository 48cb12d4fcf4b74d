"""Rows of a training set's kernel matrix, made when they are first asked for.

libsvm rounds them to float32. That wipes out the difference between its arithmetic and ours,
except for a value so near the middle of two float32 numbers that it could go to either.
"""

from typing import NamedTuple

import numpy as np

from cvstudy.core.arrays import Array, BoolArray, FloatArray, IntArray
from cvstudy.fitting.kernels.compiled import inlined_kernel
from cvstudy.fitting.kernels.elementary import exp
from cvstudy.fitting.kernels.products import padded, times_matrix


class Products(NamedTuple):
    """The products of a sample's rows with one another. Splits with no scaler share them."""

    # The (n, p) features, their transpose, and the rows' squared lengths.
    features: FloatArray
    columns: FloatArray
    squares: FloatArray
    # (n, n), of which the rows in `is_made` are filled.
    values: FloatArray
    is_made: BoolArray
    # Whether a scaler made the features, whose last bits may then differ from a refit's.
    is_scaled: bool

    @classmethod
    def blank(cls, n: int, p: int, is_scaled: bool) -> "Products":
        width = padded(n)
        columns, squares, is_made = np.zeros((p, width)), np.zeros(width), np.zeros(n, np.bool_)
        return cls(np.empty((n, p)), columns, squares, np.empty((n, width)), is_made, is_scaled)


class KernelRows(NamedTuple):
    products: Products
    # The row of the sample that each of the l variables belongs to.
    rows: IntArray
    # (n, l) float32 by row of the sample, which of them are filled, and room for n more.
    values: Array
    is_made: BoolArray
    rounded: Array
    # The kernel is exp(-gamma ‖x - z‖²), or x·z if gamma is 0.
    gamma: float
    # A value's relative error is `error` times the size of the terms that make it. Before it is
    # rounded it is moved by `nudge` errors, and `is_doubtful[0]` is set if 1 and -1 would differ.
    error: float
    nudge: float
    is_doubtful: BoolArray


@inlined_kernel
def make_row(kernel: KernelRows, row: int) -> None:
    products, rows, values, is_made, rounded, gamma, error, nudge, is_doubtful = kernel
    own, squares, out, doubts = products.values[row], products.squares, values[row], False
    if not products.is_made[row]:
        times_matrix(products.features[row], products.columns, own)
        products.is_made[row] = True
    square = squares[row]
    for k in range(len(own)):
        lengths = gamma * (square + squares[k])
        value = exp(2 * gamma * own[k] - lengths) if gamma else own[k]
        spread = value * (error + error * lengths)
        rounded[k] = value + nudge * spread
        doubts |= np.float32(value + spread) != np.float32(value - spread)
    for k in range(len(rows)):
        out[k] = rounded[np.uint64(rows[k])]
    is_made[row] = True
    is_doubtful[0] |= doubts
