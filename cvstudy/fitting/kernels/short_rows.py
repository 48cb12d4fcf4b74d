"""Arithmetic on rows of a few dozen numbers, eight at a time.

A row's last eight numbers overlap those before, which spares it a slow loop over the remainder.
"""

from cvstudy.core.arrays import FloatArray, IntArray
from cvstudy.fitting.kernels.compiled import inlined_kernel, inner_kernel
from cvstudy.fitting.kernels.lanes import LANES, Lanes, last, load, prefetch, store, total

Four = tuple[Lanes, Lanes, Lanes, Lanes]
# A row is asked for from memory this many rows before it is used.
AHEAD = 32


@inlined_kernel
def fetch_ahead(tables: FloatArray, b: int, rows: IntArray, at: int, end: int) -> None:
    """Start loading a later one of `rows`, which belong to tables[b] up to `end`.

    The processor cannot foresee shuffled rows, and would spend most of its time waiting for them.
    """
    _, n, width = tables.shape
    later = min(at + AHEAD, len(rows) - 1)
    start = ((b + (later >= end)) * n + rows[later]) * width
    for j in range(0, width + LANES - 1, LANES):
        prefetch(tables, start + j)


@inlined_kernel
def short_dot(left: FloatArray, right: FloatArray) -> float:
    """Multiply `left` with as many numbers from the start of `right`."""
    end = len(left) - LANES
    if end < 0:
        few = 0.0
        for j in range(len(left)):
            few += left[j] * right[j]
        return few
    sums, at = 0.0, 0
    while at < end:
        sums += load(left, at) * load(right, at)
        at += LANES
    return total(sums + last(load(left, end) * load(right, end), len(left) - at))


@inlined_kernel
def scale(row: FloatArray, factor: float, out: FloatArray) -> None:
    """Write a multiple of the row at the start of `out`."""
    end = len(row) - LANES
    if end < 0:
        for j in range(len(row)):
            out[j] = factor * row[j]
        return
    for step in range(0, len(row), LANES):
        at = min(step, end)
        store(out, at, factor * load(row, at))


@inlined_kernel
def less_rows(
    start: FloatArray,
    matrix: FloatArray,
    rows: IntArray | tuple[int],
    weights: FloatArray | tuple[float],
    out: FloatArray,
) -> None:
    """Write start - Σ weights[i] matrix[rows[i]]."""
    end = len(out) - LANES
    if end < 0:
        for j in range(len(out)):
            one = start[j]
            for i in range(len(rows)):
                one -= weights[i] * matrix[rows[i], j]
            out[j] = one
        return
    for step in range(0, len(out), LANES):
        at = min(step, end)
        eight = load(start, at)
        for i in range(len(rows)):
            eight -= weights[i] * load(matrix[rows[i]], at)
        store(out, at, eight)


@inner_kernel
def add_lower_product(left: FloatArray, right: FloatArray, size: int, out: FloatArray) -> None:
    """Add the lower triangle of leftᵀ right to out[:size, :size], and a little beyond it.

    All rows are padded to a multiple of eight numbers. Eight rows of `out` share each load.
    """
    for j in range(0, size, 8):
        for k in range(0, j + 1, LANES):
            upper, lower = _load_four(out, j, k), _load_four(out, j + 4, k)
            for i in range(len(left)):
                eight = load(right[i], k)
                upper = _plus_multiples(upper, left[i], j, eight)
                lower = _plus_multiples(lower, left[i], j + 4, eight)
            for at in range(4):
                store(out[j + at], k, upper[at])
                store(out[j + 4 + at], k, lower[at])


@inlined_kernel
def _load_four(rows: FloatArray, j: int, k: int) -> Four:
    return load(rows[j], k), load(rows[j + 1], k), load(rows[j + 2], k), load(rows[j + 3], k)


@inlined_kernel
def _plus_multiples(sums: Four, factors: FloatArray, j: int, eight: Lanes) -> Four:
    return (
        sums[0] + factors[j] * eight,
        sums[1] + factors[j + 1] * eight,
        sums[2] + factors[j + 2] * eight,
        sums[3] + factors[j + 3] * eight,
    )
