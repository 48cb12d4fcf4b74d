"""Sums in numpy's order: by halves, down to blocks that are added in eight strands."""

from cvstudy.fitting.shortcuts.trees.native import Pointer, large_step, shifted, step

BLOCK, STRANDS = 128, 8
# Room for the halves that wait, two numbers to each.
PENDING_LENGTH = 128


@large_step
def pairwise_sum(values: Pointer, size: int, pending: Pointer) -> float:
    """This overwrites the values. It keeps its own stack, since numba cannot cache recursion."""
    ends, lefts = pending, shifted(pending, PENDING_LENGTH // 2)
    start, end, depth = 0, size, 0
    while True:
        while end - start > BLOCK:
            ends[depth], depth = end, depth + 1
            end = start + (end - start) // (2 * STRANDS) * STRANDS
        total = _block_sum(shifted(values, start), end - start)
        while depth and end == ends[depth - 1]:
            depth -= 1
            total = lefts[depth] + total
        if depth == 0:
            return total
        lefts[depth - 1], start, end = total, end, int(ends[depth - 1])


@step
def _block_sum(v: Pointer, size: int) -> float:
    total, stranded = 0.0, size - size % STRANDS
    if stranded:
        for start in range(STRANDS, stranded, STRANDS):
            for strand in range(STRANDS):
                v[strand] += v[start + strand]
        total = ((v[0] + v[1]) + (v[2] + v[3])) + ((v[4] + v[5]) + (v[6] + v[7]))
    for k in range(stranded, size):
        total += v[k]
    return total
