"""Ridge on any training set with more rows than features, from a downdated Gram matrix."""

import numpy as np

from cvstudy.core.arrays import FloatArray
from cvstudy.fitting.kernels.cholesky import factorise, is_conditioned, solve
from cvstudy.fitting.kernels.compiled import kernel
from cvstudy.fitting.shortcuts.ridge.system import Systems

# Removed rows are multiplied this many at a time, which keeps them in the processor's cache.
PANEL = 128


@kernel
def downdate(systems: Systems, grams: FloatArray, penalties: FloatArray) -> None:
    """Solve the pending splits from the table's (B, C, w, w) Gram matrices by class.

    `penalties` is (F, q). A column's unit is its length in the whole sample, so that the guard
    also sees the digits lost in subtracting.
    """
    first, (outputs, q), width = systems.removals.first, systems.solutions.shape[1:], grams.shape[2]
    gram, product = np.empty((width, width)), np.empty((width, width))
    panels, units, work = np.empty((2, PANEL, width)), np.empty(q), np.empty(q)
    for b in range(len(grams)):
        for split in range(first[b], first[b + 1]):
            if not systems.pending[split]:
                continue
            _weigh(grams[b], systems.weights[split], gram)
            for j in range(q):
                gram[j, j] += penalties[split, j]
                units[j] = np.sqrt(gram[j, j])
            _subtract_rows(systems, b, split, panels, product, gram)
            if factorise(gram, q) and is_conditioned(gram, units, q, systems.limits[split], work):
                systems.pending[split] = False
                for s in range(outputs):
                    solve(gram, gram[q + s], q)
                    for j in range(q):
                        systems.solutions[split, s, j] = gram[q + s, j]


@kernel
def _weigh(grams: FloatArray, weights: FloatArray, gram: FloatArray) -> None:
    total, parts = gram.reshape(-1), grams.reshape(len(grams), -1)
    for at in range(len(total)):
        total[at] = weights[0] * parts[0, at]
    for c in range(1, len(parts)):
        for at in range(len(total)):
            total[at] += weights[c] * parts[c, at]


@kernel
def _subtract_rows(
    systems: Systems, b: int, split: int, panels: FloatArray, product: FloatArray, gram: FloatArray
) -> None:
    _, starts, rows, removals = systems.removals
    table, width = systems.table, len(gram)
    for start in range(starts[split], starts[split + 1], PANEL):
        m = min(PANEL, starts[split + 1] - start)
        for i in range(m):
            row = rows[start + i]
            weight = removals[start + i] * systems.weights[split, systems.classes[b, row]]
            for j in range(width):
                panels[0, i, j] = table[b, row, j]
                panels[1, i, j] = table[b, row, j] * weight
        np.dot(panels[0, :m].T, panels[1, :m], product)
        for j in range(width):
            for k in range(width):
                gram[j, k] -= product[j, k]
