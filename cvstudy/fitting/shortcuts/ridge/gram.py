"""Ridge on any training set with more rows than features, from a downdated Gram matrix."""

import numpy as np

from cvstudy.core.arrays import FloatArray, IntArray
from cvstudy.fitting.kernels.compiled import inner_kernel
from cvstudy.fitting.kernels.lanes import LANES, aligned_zeros
from cvstudy.fitting.kernels.short_rows import add_lower_product, fetch_ahead, scale
from cvstudy.fitting.kernels.stacks import Stack, solve_stack
from cvstudy.fitting.shortcuts.ridge.system import Systems

# Removed rows are multiplied this many at a time, which keeps them in the processor's cache.
PANEL = 32


def downdate(systems: Systems, grams: FloatArray, penalties: FloatArray) -> None:
    """Solve the pending splits from the table's (B, C, w, w) Gram matrices by class.

    `penalties` is (F, q).
    """
    outputs, q = systems.solutions.shape[1:]
    width = -(-(q + outputs) // LANES) * LANES
    room = Stack.of(q, outputs), aligned_zeros(2, PANEL, width), aligned_zeros(width, width)
    _downdate(systems, grams, penalties, np.flatnonzero(systems.pending), *room)


@inner_kernel
def _downdate(
    systems: Systems,
    grams: FloatArray,
    penalties: FloatArray,
    splits: IntArray,
    stack: Stack,
    panels: FloatArray,
    gram: FloatArray,
) -> None:
    q, lanes = stack.units.shape
    for at in range(0, len(splits), lanes):
        for lane in range(min(lanes, len(splits) - at)):
            split = splits[at + lane]
            _weigh(grams[systems.owners[split]], systems.weights[split], gram)
            # A column's unit is its length in the whole sample, so that the guard also sees the
            # digits lost in subtracting.
            for j in range(q):
                gram[j, j] += penalties[split, j]
                stack.units[j, lane] = np.sqrt(gram[j, j])
            _subtract_rows(systems, split, panels, gram)
            _write_system(gram, stack, lane)
            stack.limits[0, lane] = systems.limits[split]
        solve_stack(stack, q)
        for lane in range(min(lanes, len(splits) - at)):
            split = splits[at + lane]
            systems.pending[split] = not stack.traces[0, lane] < stack.limits[0, lane]
            for s in range(len(stack.sides)):
                for j in range(q):
                    systems.solutions[split, s, j] = stack.sides[s, j, lane]


@inner_kernel
def _weigh(grams: FloatArray, weights: FloatArray, gram: FloatArray) -> None:
    gram.fill(0.0)
    for c in range(len(grams)):
        for j in range(grams.shape[1]):
            for k in range(grams.shape[2]):
                gram[j, k] += weights[c] * grams[c, j, k]


@inner_kernel
def _subtract_rows(systems: Systems, split: int, panels: FloatArray, gram: FloatArray) -> None:
    first, starts, rows, removals = systems.removals
    b, width = systems.owners[split], systems.table.shape[2]
    for start in range(starts[split], starts[split + 1], PANEL):
        m = min(PANEL, starts[split + 1] - start)
        for i in range(m):
            fetch_ahead(systems.table, b, rows, start + i, starts[first[b + 1]])
            row = rows[start + i]
            weight = removals[start + i] * systems.weights[split, systems.classes[b, row]]
            scale(systems.table[b, row], 1.0, panels[0, i])
            scale(systems.table[b, row], -weight, panels[1, i])
        add_lower_product(panels[0, :m], panels[1, :m], width, gram)


@inner_kernel
def _write_system(gram: FloatArray, stack: Stack, lane: int) -> None:
    q = len(stack.matrices)
    for j in range(q):
        for k in range(j + 1):
            stack.matrices[j, k, lane] = gram[j, k]
    for s in range(len(stack.sides)):
        for k in range(q):
            stack.sides[s, k, lane] = gram[q + s, k]
