"""The steps that scikit-learn's L-BFGS takes from zero, for G training sets side by side."""

from typing import NamedTuple

import numpy as np

from cvstudy.core.arrays import BoolArray, FloatArray
from cvstudy.fitting.kernels.compiled import inner_kernel
from cvstudy.fitting.kernels.products import add_multiple, dot
from cvstudy.fitting.shortcuts.logistic.line_search import Point, search
from cvstudy.fitting.shortcuts.logistic.loss import Line
from cvstudy.fitting.shortcuts.logistic.memory import PAIRS, Memory, learn, write_directions
from cvstudy.fitting.shortcuts.logistic.objective import (
    Objectives,
    is_flat,
    penalty_along,
    write_gradients,
    write_scores,
)

# The solver also stops after a step that lowers the objective by no more than this.
LEAST_FALL = 64 * float(np.finfo(np.float64).eps)
# Rounding could move a fall by this much.
FALL_ERROR = LEAST_FALL / 32
FEATURES_AT_ONCE = 16


class Stopping(NamedTuple):
    tol: float
    # The solver warns on reaching this many steps.
    max_iter: int
    # A path is given up once its `growth` exceeds this.
    most_growth: float
    # And once it has met curvatures this many times apart, which cost L-BFGS-B as many digits.
    most_condition: float


class Paths(NamedTuple):
    # (G, D).
    coef: FloatArray
    gradients: FloatArray
    directions: FloatArray
    # (G·S, n), then (2, n); see `Line`.
    scores: FloatArray
    along: FloatArray
    residuals: FloatArray
    scratch: FloatArray
    # (G,): the objective, its last fall, and the largest curvature that has been met.
    values: FloatArray
    falls: FloatArray
    stiffest: FloatArray
    # (G,): how much rounding errors may have grown; NaN if the fit must be handed back. A step that
    # suits the curvature c overshoots by stiffest / c in the stiffest direction.
    growth: FloatArray

    @classmethod
    def blank(cls, G: int, S: int, n: int, D: int) -> "Paths":
        by_row = *np.zeros((3, G * S, n)), np.zeros((2, n))
        return cls(*np.zeros((3, G, D)), *by_row, *np.zeros((4, G)))


@inner_kernel
def follow(
    objectives: Objectives,
    basis: FloatArray,
    stopping: Stopping,
    noise: float,
    live: BoolArray,
    paths: Paths,
    memory: Memory,
) -> None:
    """Take each live fit to where it stops, with this relative `noise` in every residual."""
    _start(objectives, live, paths)
    for steps in range(stopping.max_iter):
        _disturb(paths.residuals[: len(live) * len(objectives.targets)], noise, steps)
        write_gradients(objectives, paths.coef, paths.residuals, live, paths.gradients)
        if not _any_goes_on(objectives, basis, stopping, live, paths):
            return
        if steps:
            learn(memory, steps, paths.gradients, live)
        write_directions(memory, steps, paths.gradients, live, paths.directions)
        write_scores(objectives, paths.directions, len(live), paths.along)
        _step(objectives, steps, stopping.most_condition, live, paths, memory)
    for fit in range(len(live)):
        if live[fit]:
            paths.growth[fit] = np.nan


@inner_kernel
def _start(objectives: Objectives, live: BoolArray, paths: Paths) -> None:
    """At zero every class is as likely as any other."""
    targets, weights, scores, residuals = (
        objectives[1],
        objectives[2],
        paths.scores,
        paths.residuals,
    )
    S = len(targets)
    chance = 1 / max(S, 2)
    for fit in range(len(live)):
        if live[fit]:
            paths.coef[fit].fill(0.0)
            paths.values[fit], paths.falls[fit] = -np.log(chance), np.inf
            paths.stiffest[fit], paths.growth[fit] = 0.0, 1.0
            for s in range(S):
                scores[fit * S + s].fill(0.0)
                for i in range(scores.shape[1]):
                    residuals[fit * S + s, i] = weights[fit, i] * (chance - targets[s, i])


@inner_kernel
def _any_goes_on(
    objectives: Objectives, basis: FloatArray, stopping: Stopping, live: BoolArray, paths: Paths
) -> bool:
    """End the fits that the solver would stop, and give up those that rounding would decide."""
    S, p, goes_on = len(objectives.targets), objectives.shifts.shape[1], False
    room = paths.scratch[0, :FEATURES_AT_ONCE]
    for fit in range(len(live)):
        if live[fit]:
            fall = paths.falls[fit]
            is_sure = fall > FALL_ERROR and abs(fall - LEAST_FALL) > FALL_ERROR
            if not (is_sure and paths.growth[fit] <= stopping.most_growth):
                live[fit], paths.growth[fit] = False, np.nan
            elif fall < LEAST_FALL or is_flat(
                paths.gradients[fit], S, p, basis, stopping.tol, room
            ):
                live[fit] = False
            goes_on |= live[fit]
    return goes_on


@inner_kernel
def _step(
    objectives: Objectives,
    steps: int,
    most_condition: float,
    live: BoolArray,
    paths: Paths,
    memory: Memory,
) -> None:
    """Search along each direction, move there, and remember the move and the old gradient."""
    S, p, slot = len(objectives.targets), objectives.shifts.shape[1], steps % PAIRS
    for fit in range(len(live)):
        if not live[fit]:
            continue
        coef, gradient, direction = paths.coef[fit], paths.gradients[fit], paths.directions[fit]
        own = slice(fit * S, (fit + 1) * S)
        scores, along, weights = paths.scores[own], paths.along[own], objectives.weights[fit]
        line = Line(scores, along, objectives.targets, weights, paths.residuals[own], paths.scratch)
        start = Point(0.0, paths.values[fit], dot(gradient, direction))
        penalty = penalty_along(coef, direction, S, p, objectives.penalties[fit])
        # The first trial of all is a move of unit size.
        end = search(line, penalty, start, 1.0 if steps else 1 / np.sqrt(-start.slope))
        paths.values[fit] = end.value
        paths.falls[fit] = (start.value - end.value) / max(start.value, 1.0)
        for j in range(len(coef)):
            move = memory.moves[slot, fit, j] = end.length * direction[j]
            memory.changes[slot, fit, j] = gradient[j]
            coef[j] += move
        for s in range(S):
            add_multiple(scores[s], end.length, along[s])
        if steps:
            paths.stiffest[fit] = max(paths.stiffest[fit], memory.curvature[fit])
            paths.growth[fit] *= paths.stiffest[fit] / memory.curvature[fit]
            if paths.stiffest[fit] > most_condition * memory.bend[fit]:
                paths.growth[fit] = np.nan


@inner_kernel
def _disturb(values: FloatArray, noise: float, steps: int) -> None:
    """Scale each value by 1 ± noise. The sign is a bit of a hash of its place and the step."""
    for line in range(len(values) if noise else 0):
        for i in range(values.shape[1]):
            mixed = (i + 1) * 2654435761 + line * 2246822519 + steps * 40503
            values[line, i] *= 1 + noise if (mixed * mixed) & 2**31 else 1 - noise
