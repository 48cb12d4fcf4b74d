"""L-BFGS's estimate of the inverse Hessian from its last moves, for G fits at once."""

from typing import NamedTuple

import numpy as np

from cvstudy.core.arrays import BoolArray, FloatArray
from cvstudy.fitting.kernels.compiled import inlined_kernel, inner_kernel

PAIRS = 10


class Memory(NamedTuple):
    """Step k is in slot k % PAIRS. The fits take their steps together, and so share their slots."""

    # (PAIRS, G, D) moves s, and the changes y that they made to the gradient.
    moves: FloatArray
    changes: FloatArray
    # (PAIRS, G): 1 / s·y, and room for the recursion's coefficients.
    per_product: FloatArray
    shares: FloatArray
    # (G,): y·y / s·y of the last pair, which is taken for the curvature in unexplored directions.
    curvature: FloatArray
    # (G,): s·y / s·s of the last pair, which is the curvature along that move.
    bend: FloatArray

    @classmethod
    def blank(cls, G: int, D: int) -> "Memory":
        return cls(*np.zeros((2, PAIRS, G, D)), *np.zeros((2, PAIRS, G)), *np.ones((2, G)))


@inner_kernel
def learn(memory: Memory, steps: int, gradients: FloatArray, live: BoolArray) -> None:
    """Complete the last of the steps, whose `changes` hold the gradients from before it."""
    moves, changes, per_product, _, curvature, bend = memory
    slot = (steps - 1) % PAIRS
    for fit in range(len(live)):
        if live[fit]:
            ss = sy = yy = 0.0
            for j in range(gradients.shape[1]):
                change = changes[slot, fit, j] = gradients[fit, j] - changes[slot, fit, j]
                move = moves[slot, fit, j]
                ss, sy, yy = ss + move * move, sy + move * change, yy + change * change
            per_product[slot, fit], curvature[fit], bend[fit] = 1 / sy, yy / sy, sy / ss


@inner_kernel
def write_directions(
    memory: Memory, steps: int, gradients: FloatArray, live: BoolArray, out: FloatArray
) -> None:
    """Write -H⁻¹g by the two-loop recursion. Taking the fits in turn overlaps their sums."""
    moves, changes, per_product, shares, curvature, _ = memory
    oldest, D = max(steps - PAIRS, 0), out.shape[1]
    for fit in range(len(live)):
        for j in range(D):
            out[fit, j] = -gradients[fit, j] if live[fit] else 0.0
    for step in range(steps - 1, oldest - 1, -1):
        slot = step % PAIRS
        for fit in range(len(live)):
            if live[fit]:
                shares[slot, fit] = per_product[slot, fit] * _dot(moves, slot, out, fit)
                _add(out, fit, -shares[slot, fit], changes, slot)
    for fit in range(len(live) if steps else 0):
        flatness = 1 / curvature[fit] if live[fit] else 0.0
        for j in range(D):
            out[fit, j] *= flatness
    for step in range(oldest, steps):
        slot = step % PAIRS
        for fit in range(len(live)):
            if live[fit]:
                share = shares[slot, fit] - per_product[slot, fit] * _dot(changes, slot, out, fit)
                _add(out, fit, share, moves, slot)


@inlined_kernel
def _dot(pairs: FloatArray, slot: int, vectors: FloatArray, fit: int) -> float:
    total = 0.0
    for j in range(vectors.shape[1]):
        total += pairs[slot, fit, j] * vectors[fit, j]
    return total


@inlined_kernel
def _add(vectors: FloatArray, fit: int, share: float, pairs: FloatArray, slot: int) -> None:
    for j in range(vectors.shape[1]):
        vectors[fit, j] += share * pairs[slot, fit, j]
