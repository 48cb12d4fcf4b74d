"""Whether a call takes a shortcut, and which.

The choice rests on the arguments alone, never on a clock or on what is already loaded: a shortcut
and a refit differ in their last digits, and a repeated call must give the same ones.
"""

from dataclasses import replace
from typing import Any

from sklearn.linear_model import ElasticNet
from sklearn.model_selection import GridSearchCV, ParameterGrid

from cvstudy.core.splits import Splits
from cvstudy.cross_val.call import Call, Declined
from cvstudy.fitting.fitter import Fitter
from cvstudy.fitting.linearity import steps_of
from cvstudy.fitting.recognise import Recipe, recognise
from cvstudy.fitting.shortcut import Shortcut
from cvstudy.fitting.shortcuts import SHORTCUTS
from cvstudy.fitting.spot_check import disagreement

WITHOUT_NUMBA = dict.fromkeys(["LinearRegression", "Ridge"], "ridge.without_numba:RidgeLeaveOneOut")

# Costs are in small refits, so that they hold on a fast machine as on a slow one.
# Loading numba costs about 300, but only once a process, and such calls tend to come in loops.
STARTING_NUMBA = 75
STARTING_NUMPY = 50
VALUES_A_REFIT = 50_000
EXTRA_STEP = 0.7
SLOW_LEARNERS = {"LogisticRegression": 3.0, "KNeighborsClassifier": 1.5}
# On larger folds these shortcuts do as much arithmetic as the refits.
LARGEST_FOLD = {"LogisticRegression": 50, "KNeighborsClassifier": 30, "KNeighborsRegressor": 30}


def may_have_shortcut(call: Call) -> bool:
    """Look at the estimator's last step, which takes no import and no pass over the data."""
    steps = steps_of(call.estimator)
    if not steps or type(steps[-1]).__name__ not in SHORTCUTS:
        return False
    # Fits that draw from numpy's global state must really happen, if any splits depend on it.
    last = steps[-1]
    draws_a_seed = isinstance(last, ElasticNet) and last.random_state is None
    return not (_is_unseeded(getattr(last, "cv", None)) or (draws_a_seed and _is_unseeded(call.cv)))


def shortcut_and_splits(call: Call, fitter: Fitter, also_saved: float) -> tuple[Shortcut, Splits]:
    """Return a checked shortcut that repays its start. A split saves its fit and `also_saved`."""
    n, p = fitter.samples.n, fitter.samples.p
    saved = call.count * (_refit_cost(fitter.learner, n * p) + also_saved)
    if saved < (STARTING_NUMPY if call.count == n else STARTING_NUMBA):
        raise Declined
    splits = call.draw_splits(n)
    try:
        recipe = _recipe(fitter, splits, saved)
        if isinstance(recipe, str) or disagreement(replace(fitter, recipe=recipe)):
            raise Declined
    except (TypeError, ValueError) as error:
        # Nothing has validated the estimator's parameters yet.
        raise Declined from error
    shortcut = replace(fitter, recipe=recipe).shortcut
    assert shortcut is not None
    return shortcut, splits


def _recipe(fitter: Fitter, splits: Splits, saved: float) -> Recipe | str:
    job = fitter.learner, fitter.samples, fitter.outputs
    if splits.removed is splits.test and (splits.test.sizes == 1).all():
        recipe = recognise(*job, WITHOUT_NUMBA)
        if isinstance(recipe, Recipe):
            return recipe
    largest = LARGEST_FOLD.get(type(steps_of(fitter.learner)[-1]).__name__, splits.n)
    if saved < STARTING_NUMBA or splits.removed.sizes.mean() > largest:
        raise Declined
    return recognise(*job)


def _refit_cost(estimator: Any, values: int) -> float:
    *earlier, last = steps_of(estimator)
    cost = SLOW_LEARNERS.get(type(last).__name__, 1.0) + EXTRA_STEP * len(earlier)
    if type(last) is GridSearchCV:
        try:
            cost *= 5 * len(ParameterGrid(last.param_grid))
        except (TypeError, ValueError) as error:
            raise Declined from error
    return cost * (1 + values / VALUES_A_REFIT)


def _is_unseeded(cv: Any) -> bool:
    return getattr(cv, "random_state", 0) is None and bool(getattr(cv, "shuffle", True))
