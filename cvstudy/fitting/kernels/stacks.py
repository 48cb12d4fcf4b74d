"""Solve eight symmetric systems of one size at once, one in each lane.

A small factorisation spends its time waiting for roots and quotients, so eight cost little more
than one. A system's answer does not depend on its lane, or on the other lanes.
"""

from typing import NamedTuple

import numpy as np

from cvstudy.core.arrays import FloatArray
from cvstudy.fitting.kernels.cholesky import inverse_trace, lower_root, solve
from cvstudy.fitting.kernels.compiled import inner_kernel
from cvstudy.fitting.kernels.lanes import LANES, LanesArray, aligned_zeros, as_lanes, only_lane

# Eight larger matrices would not stay in the processor's cache, so their stack has one lane.
LARGEST_STACKED = 100


class Stack(NamedTuple):
    """The last axis of each array is the lane."""

    # (size, size, L) lower triangles, and (S, size, L) right-hand sides, which become the answers.
    matrices: FloatArray
    sides: FloatArray
    # (size, L) and (1, L), as `is_conditioned` takes them. An answer holds if trace < limit.
    units: FloatArray
    limits: FloatArray
    traces: FloatArray
    work: FloatArray

    @classmethod
    def of(cls, size: int, sides: int) -> "Stack":
        """Make room for systems of up to this size."""
        lanes = LANES if size <= LARGEST_STACKED else 1
        rows = aligned_zeros(size + sides + 4, size, lanes)
        units, limits, traces, work = rows[-4:]
        units.fill(1.0)
        return cls(rows[:size], rows[size:-4], units, limits[:1], traces[:1], work)


@inner_kernel
def solve_stack(stack: Stack, size: int) -> None:
    """Solve the systems in the top left corners, overwriting them, and write their traces."""
    matrices, sides, units, limits, traces, work = stack
    if matrices.shape[2] == LANES:
        vectors = as_lanes(units), as_lanes(limits), as_lanes(traces), as_lanes(work)
        _solve(as_lanes(matrices), as_lanes(sides), size, *vectors)
    else:
        vectors_alone = only_lane(units), only_lane(limits), only_lane(traces), only_lane(work)
        _solve(only_lane(matrices), only_lane(sides), size, *vectors_alone)


@inner_kernel
def _solve(
    matrix: LanesArray,
    sides: LanesArray,
    size: int,
    units: LanesArray,
    limit: LanesArray,
    trace: LanesArray,
    work: LanesArray,
) -> None:
    lower_root(matrix, size)
    trace[0] = inverse_trace(matrix, units, size, limit[0], work)
    for s in range(len(sides)):
        solve(matrix, sides[s], size)


def inverses(matrices: FloatArray) -> FloatArray:
    """Invert each of (B, size, size) matrices; NaN where one is not positive definite."""
    size, found = matrices.shape[1], np.empty(matrices.shape)
    _invert(matrices, Stack.of(size, size), found)
    return found


@inner_kernel
def _invert(matrices: FloatArray, stack: Stack, found: FloatArray) -> None:
    size, lanes = stack.units.shape
    stack.limits.fill(np.inf)
    for at in range(0, len(matrices), lanes):
        # Spare lanes repeat the last matrix.
        for j in range(size):
            for k in range(size):
                for lane in range(lanes):
                    stack.matrices[j, k, lane] = matrices[min(at + lane, len(matrices) - 1), j, k]
                    stack.sides[j, k, lane] = j == k
        solve_stack(stack, size)
        for lane in range(min(lanes, len(matrices) - at)):
            one = 1.0 if stack.traces[0, lane] < np.inf else np.nan
            for j in range(size):
                for k in range(size):
                    found[at + lane, j, k] = one * stack.sides[j, k, lane]
