"""BFGS with a line search, run to convergence from a nearby fit and its inverse Hessian."""

from cvstudy.core.arrays import FloatArray
from cvstudy.fitting.kernels.compiled import inner_kernel
from cvstudy.fitting.kernels.products import add_multiple, dot, matrix_times
from cvstudy.fitting.shortcuts.logistic.loss import Objective, move_to, write_gradient

# The last step is one with gᵀH⁻¹g below this, which leaves the scores within about 1e-7.
CONVERGED = 1e-14
MOST_EVALUATIONS = 300
# A step is cut back while the slope at its end is uphill by this share of that at its start.
OVERSHOOT = 0.5


@inner_kernel
def minimise(objective: Objective, coef: FloatArray, inverse: FloatArray, work: FloatArray) -> bool:
    """Move `coef`, where the objective stands, to the minimum; say whether it got there.

    `inverse` starts as a guess at H⁻¹ and is overwritten, as is the (4, len(coef)) `work`.
    """
    gradient, change, step, image = work[0], work[1], work[2], work[3]
    write_gradient(objective, coef, gradient)
    evaluations = 0
    while evaluations < MOST_EVALUATIONS:
        matrix_times(inverse, gradient, step)
        decrement = dot(gradient, step)
        if not decrement >= CONVERGED:
            add_multiple(coef, -1.0, step)
            return decrement >= 0
        for j in range(len(coef)):
            change[j] = -gradient[j]
        taken, length = 0.0, 1.0
        while length != taken and evaluations < MOST_EVALUATIONS:
            add_multiple(coef, taken - length, step)
            move_to(objective, coef)
            write_gradient(objective, coef, gradient)
            evaluations += 1
            taken, length = length, length * _cut(-dot(gradient, step), decrement)
        add_multiple(change, 1.0, gradient)
        _learn(inverse, -taken, step, change, image)
    return False


@inner_kernel
def _cut(rise: float, fall: float) -> float:
    """Return the share of a step to keep, by the secant between the slopes -fall and rise."""
    return max(fall / (fall + rise), 0.1) if rise > OVERSHOOT * fall else 1.0


@inner_kernel
def _learn(
    inverse: FloatArray, length: float, step: FloatArray, change: FloatArray, image: FloatArray
) -> None:
    """Apply the BFGS update for the move s = length · step, which changed the gradient by y.

    B gains u stepᵀ + step uᵀ, where u = ((1 + yᵀBy / sᵀy) s / 2 - By) · length / sᵀy.
    """
    bend = length * dot(step, change)
    if not bend > 0:
        return
    matrix_times(inverse, change, image)
    along = 0.5 * length * (1 + dot(change, image) / bend)
    for j in range(len(step)):
        image[j] = (along * step[j] - image[j]) * (length / bend)
    for i in range(len(step)):
        own_step, own_image = step[i], image[i]
        for j in range(len(step)):
            inverse[i, j] += own_image * step[j] + own_step * image[j]
