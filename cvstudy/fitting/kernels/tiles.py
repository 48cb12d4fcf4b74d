"""Products of a few lines L with a matrix A, whose rows must come in fours.

Four lines meet four rows at a time, so that each load serves four multiplications. At these sizes
BLAS would spend as long on rearranging A.
"""

from cvstudy.core.arrays import FloatArray
from cvstudy.fitting.kernels.compiled import inner_kernel
from cvstudy.fitting.kernels.products import matrix_times, times_matrix

Four = tuple[float, float, float, float]


@inner_kernel
def multiply(lines: FloatArray, matrix: FloatArray, out: FloatArray) -> None:
    """Write L A."""
    tiled = len(lines) // 4 * 4
    out[:tiled].fill(0.0)
    for k in range(0, tiled, 4):
        w, x, y, z = out[k], out[k + 1], out[k + 2], out[k + 3]
        for j in range(0, len(matrix), 4):
            a, b, c, d = matrix[j], matrix[j + 1], matrix[j + 2], matrix[j + 3]
            of_w, of_x = _four(lines, k, j), _four(lines, k + 1, j)
            of_y, of_z = _four(lines, k + 2, j), _four(lines, k + 3, j)
            for i in range(len(w)):
                column = a[i], b[i], c[i], d[i]
                w[i], x[i] = _plus_dot(w[i], of_w, column), _plus_dot(x[i], of_x, column)
                y[i], z[i] = _plus_dot(y[i], of_y, column), _plus_dot(z[i], of_z, column)
    for k in range(tiled, len(lines)):
        times_matrix(lines[k], matrix, out[k])


@inner_kernel
def multiply_transposed(lines: FloatArray, matrix: FloatArray, out: FloatArray) -> None:
    """Write L Aᵀ."""
    tiled = len(lines) // 4 * 4
    for k in range(0, tiled, 4):
        w, x, y, z = lines[k], lines[k + 1], lines[k + 2], lines[k + 3]
        for j in range(0, len(matrix), 4):
            a, b, c, d = matrix[j], matrix[j + 1], matrix[j + 2], matrix[j + 3]
            of_w = of_x = of_y = of_z = (0.0, 0.0, 0.0, 0.0)
            for i in range(len(w)):
                column = a[i], b[i], c[i], d[i]
                of_w, of_x = _plus_multiple(of_w, w[i], column), _plus_multiple(of_x, x[i], column)
                of_y, of_z = _plus_multiple(of_y, y[i], column), _plus_multiple(of_z, z[i], column)
            for at in range(4):
                out[k, j + at], out[k + 1, j + at] = of_w[at], of_x[at]
                out[k + 2, j + at], out[k + 3, j + at] = of_y[at], of_z[at]
    for k in range(tiled, len(lines)):
        matrix_times(matrix, lines[k], out[k])


@inner_kernel
def _four(lines: FloatArray, k: int, j: int) -> Four:
    return lines[k, j], lines[k, j + 1], lines[k, j + 2], lines[k, j + 3]


@inner_kernel
def _plus_dot(total: float, u: Four, v: Four) -> float:
    return total + u[0] * v[0] + u[1] * v[1] + u[2] * v[2] + u[3] * v[3]


@inner_kernel
def _plus_multiple(u: Four, factor: float, v: Four) -> Four:
    return u[0] + factor * v[0], u[1] + factor * v[1], u[2] + factor * v[2], u[3] + factor * v[3]
