"""The lasso and the elastic net: the optimum, wherever the estimator itself stops close to it.

The descent starts from zero and sweeps in scikit-learn's order, so on its way to the optimum it
passes the point at which the estimator would stop, and the guard measures the distance between
the two. That costs less than any eigenvalue, and also catches a loose `tol`, a low `max_iter`,
mixed scales and a penalty just under the one that zeroes every coefficient.
"""

from functools import cached_property
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from cvstudy.core.arrays import FloatArray
from cvstudy.core.splits import Splits
from cvstudy.fitting.kernels.compiled import inner_kernel, kernel
from cvstudy.fitting.kernels.gram_rows import Columns, Gram, intercepts, is_accurate
from cvstudy.fitting.linear import LinearForm
from cvstudy.fitting.shortcut import Predictor, Problem, Shortcut, uncovered
from cvstudy.fitting.shortcuts.lasso.coordinate_descent import (
    Descent,
    duality_gap,
    leap,
    start,
    sweep,
)
from cvstudy.fitting.shortcuts.shared.linear_predictor import LinearPredictor
from cvstudy.fitting.shortcuts.shared.training_sets import scaler_scales

# The most that the estimator's own answer may differ at any row of the sample, as a share of the
# fitted values' standard deviation.
LARGEST_DISTANCE = 0.005
# The optimum is reached when a sweep moves the fitted values by this share of y's size.
SETTLED = 1e-8
# Below this, rounding decides whether the estimator converges.
LEAST_TOL = 1e-13
SWEEPS_A_LEAP = 10
MAX_LEAPS = 25


class Settings(NamedTuple):
    l1: float
    l2: float
    tol: float
    max_iter: int


class ElasticNet(Shortcut):
    name = "coordinate descent on each training set's cross-products"
    settings = frozenset(
        {"alpha", "l1_ratio", "fit_intercept", "tol", "max_iter"}
        | {"precompute", "copy_X", "warm_start", "random_state"}
    )
    tolerance = 0.01

    @classmethod
    def obstacle(cls, estimator: Any, problem: Problem) -> str | None:
        numbers = (estimator.alpha, estimator.l1_ratio, estimator.tol, estimator.max_iter)
        if not all(isinstance(number, Real) and float(number) > 0 for number in numbers):
            return "the shortcut needs a positive alpha, l1_ratio, tol and max_iter"
        if not isinstance(estimator.precompute, bool):
            return "the shortcut does not cover a precomputed Gram matrix"
        if problem.centre and not estimator.fit_intercept:
            return "the shortcut does not cover fit_intercept=False after centring"
        return uncovered(estimator, tol=estimator.tol >= LEAST_TOL)

    def fit(self, splits: Splits) -> Predictor:
        gram, means, variances = self._columns.gram(splits)
        units = scaler_scales(self.problem, variances)
        state = Descent.blank(*gram.whole.shape[1:])
        centres, offsets = means, np.zeros(means.shape)
        if not self.estimator.fit_intercept:
            centres, offsets = offsets, centres
        coef = _optima(gram, self._settings, units, offsets, self._reach, state)
        form = LinearForm(coef[:, None], intercepts(coef, centres)[:, None])
        return LinearPredictor(self.problem, splits, form)

    @cached_property
    def _columns(self) -> Columns:
        return Columns(self.problem.X, self.problem.y, centred=self.estimator.fit_intercept)

    @cached_property
    def _reach(self) -> FloatArray:
        return np.asarray(np.abs(self._columns.Z).max(axis=1))

    @cached_property
    def _settings(self) -> Settings:
        net = self.estimator
        alpha, share = float(net.alpha), float(net.l1_ratio)
        return Settings(alpha * share, alpha * (1 - share), float(net.tol), int(net.max_iter))


@kernel
def _optima(
    gram: Gram,
    settings: Settings,
    units: FloatArray,
    offsets: FloatArray,
    reach: FloatArray,
    state: Descent,
) -> FloatArray:
    """Return each split's optimal coefficients; NaN to refit. `offsets` are uncentred means."""
    w = state.w
    coef, shortfall = np.empty((len(units), len(w))), np.empty(len(w))
    for split in range(len(units)):
        start(gram, split, settings.l1, settings.l2, units, state)
        is_safe = is_accurate(gram.squares, split)
        is_safe = is_safe and _descend_as_estimator(gram, split, settings, state)
        for j in range(len(w)):
            shortfall[j] = w[j]
        is_safe = is_safe and _descend_to_optimum(gram, split, state)
        mean = 0.0
        for j in range(len(w)):
            coef[split, j] = w[j]
            shortfall[j] -= w[j]
            mean += w[j] * offsets[split, j]
        spread = _fitted_deviation(state, gram.squares[split, len(w)], mean, gram.sizes[split])
        allowed = LARGEST_DISTANCE * spread
        if not (is_safe and _moves_no_row(gram, split, shortfall, reach, allowed)):
            coef[split, 0] = np.nan
    return coef


@inner_kernel
def _descend_as_estimator(gram: Gram, split: int, settings: Settings, state: Descent) -> bool:
    """Stop by scikit-learn's rule, and say whether that was before `max_iter`."""
    allowed_gap = settings.tol * gram.squares[split, len(state.w)]
    if duality_gap(state) <= allowed_gap:
        return True
    for _ in range(settings.max_iter):
        step, largest, _ = sweep(gram, split, state)
        if step <= settings.tol * largest and duality_gap(state) <= allowed_gap:
            return True
    return False


@kernel
def _descend_to_optimum(gram: Gram, split: int, state: Descent) -> bool:
    settled = SETTLED**2 * gram.squares[split, len(state.w)]
    for _ in range(MAX_LEAPS):
        for _ in range(SWEEPS_A_LEAP):
            if sweep(gram, split, state)[2] <= settled:
                return True
        leap(gram, split, state)
    return False


@inner_kernel
def _fitted_deviation(state: Descent, y_squares: float, mean: float, m: float) -> float:
    """Return the fitted values' standard deviation, from w'Gw = (y'y - y'r) - w'X'r."""
    squares = y_squares - state.slopes[0, len(state.w)]
    for j in range(len(state.w)):
        squares -= state.w[j] * state.slopes[0, j]
    return float(np.sqrt(max(squares / m - mean**2, 0.0)))


@inner_kernel
def _moves_no_row(
    gram: Gram, split: int, change: FloatArray, reach: FloatArray, allowed: float
) -> bool:
    """Say whether this change of coefficients moves every row's prediction by at most `allowed`.

    `reach` is each column's largest size, which gives a bound that usually settles it.
    """
    sample, bound, at_centre = gram.sample[split], 0.0, 0.0
    for j in range(len(change)):
        bound += abs(change[j]) * reach[sample, j]
        at_centre += change[j] * gram.shifts[split, j]
    if bound + abs(at_centre) <= allowed:
        return True
    for row in range(gram.Z.shape[1]):
        moved = -at_centre
        for j in range(len(change)):
            moved += change[j] * gram.Z[sample, row, j]
        if not abs(moved) <= allowed:
            return False
    return True
