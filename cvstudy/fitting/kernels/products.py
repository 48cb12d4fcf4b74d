"""Small matrix products without BLAS's cost a call. Four lines at a time share each load."""

from cvstudy.core.arrays import FloatArray, IntArray
from cvstudy.fitting.kernels.compiled import inner_kernel


@inner_kernel
def matrix_times(matrix: FloatArray, vector: FloatArray, out: FloatArray) -> None:
    """Write A v."""
    blocked = len(matrix) // 4 * 4
    for j in range(0, blocked, 4):
        a, b, c, d = matrix[j], matrix[j + 1], matrix[j + 2], matrix[j + 3]
        first = second = third = fourth = 0.0
        for i in range(len(vector)):
            first += a[i] * vector[i]
            second += b[i] * vector[i]
            third += c[i] * vector[i]
            fourth += d[i] * vector[i]
        out[j], out[j + 1], out[j + 2], out[j + 3] = first, second, third, fourth
    for j in range(blocked, len(matrix)):
        out[j] = dot(matrix[j], vector)


@inner_kernel
def times_matrix(vector: FloatArray, matrix: FloatArray, out: FloatArray) -> None:
    """Write vᵀA."""
    blocked = len(matrix) // 4 * 4
    for i in range(len(out)):
        out[i] = 0.0
    for j in range(0, blocked, 4):
        a, b, c, d = matrix[j], matrix[j + 1], matrix[j + 2], matrix[j + 3]
        first, second, third, fourth = vector[j], vector[j + 1], vector[j + 2], vector[j + 3]
        for i in range(len(out)):
            out[i] += first * a[i] + second * b[i] + third * c[i] + fourth * d[i]
    for j in range(blocked, len(matrix)):
        add_multiple(out, vector[j], matrix[j])


@inner_kernel
def subtract_products(
    Z: FloatArray, rows: IntArray, weights: FloatArray, first: int, out: FloatArray
) -> None:
    """Subtract Σ w z[first + i] z from each out[i]; four z at a time, which saves stores."""
    in_fours = len(rows) // 4 * 4
    for r in range(0, in_fours, 4):
        a, b, c, d = Z[rows[r]], Z[rows[r + 1]], Z[rows[r + 2]], Z[rows[r + 3]]
        for i in range(len(out)):
            of_a, of_b = weights[r] * a[first + i], weights[r + 1] * b[first + i]
            of_c, of_d = weights[r + 2] * c[first + i], weights[r + 3] * d[first + i]
            for k in range(len(a)):
                out[i, k] -= of_a * a[k] + of_b * b[k] + of_c * c[k] + of_d * d[k]
    for r in range(in_fours, len(rows)):
        z = Z[rows[r]]
        for i in range(len(out)):
            of_z = weights[r] * z[first + i]
            for k in range(len(z)):
                out[i, k] -= of_z * z[k]


@inner_kernel
def dot(left: FloatArray, right: FloatArray) -> float:
    total = 0.0
    for i in range(len(left)):
        total += left[i] * right[i]
    return total


@inner_kernel
def add_multiple(target: FloatArray, factor: float, vector: FloatArray) -> None:
    for i in range(len(target)):
        target[i] += factor * vector[i]


@inner_kernel
def assign(target: FloatArray, vector: FloatArray) -> None:
    for i in range(len(target)):
        target[i] = vector[i]


@inner_kernel
def largest_difference(left: FloatArray, right: FloatArray) -> float:
    largest = 0.0
    for i in range(len(left)):
        largest = max(largest, abs(left[i] - right[i]))
    return largest


@inner_kernel
def padded(length: int) -> int:
    """Round up to whole vector registers, which spares a short loop its slow remainder."""
    return (length + 7) // 8 * 8


@inner_kernel
def transpose(matrix: FloatArray, out: FloatArray) -> None:
    """Write Aᵀ into a corner of `out`: a few rows at a time, so that both stay in the cache."""
    for begin in range(0, len(matrix), 32):
        rows = matrix[begin : begin + 32]
        for j in range(matrix.shape[1]):
            line = out[j, begin:]
            for i in range(len(rows)):
                line[i] = rows[i, j]
