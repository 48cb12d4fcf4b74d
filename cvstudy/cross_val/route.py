"""Whether a call takes a shortcut, and which.

The choice rests on the arguments alone, never on a clock or on what is already loaded: a shortcut
and a refit differ in their last digits, and a repeated call must give the same ones.
"""

from dataclasses import replace
from typing import Any

from sklearn.model_selection import GridSearchCV, LeaveOneOut, ParameterGrid

from cvstudy.cross_val.call import Call, Declined
from cvstudy.fitting.fitter import Fitter
from cvstudy.fitting.linearity import steps_of
from cvstudy.fitting.recognise import Recipe, recognise
from cvstudy.fitting.shortcuts import SHORTCUTS
from cvstudy.fitting.spot_check import disagreement

WITHOUT_NUMBA = dict.fromkeys(["LinearRegression", "Ridge"], "ridge_leave_one_out:RidgeLeaveOneOut")

# Costs are in small refits, so that they hold on a fast machine as on a slow one.
STARTING_NUMBA = 400
STARTING_NUMPY = 50
VALUES_A_REFIT = 50_000
EXTRA_STEP = 0.7
SLOW_LEARNERS = {"LogisticRegression": 3.0, "KNeighborsClassifier": 1.5}
# scikit-learn finds every row's neighbours once over all its folds, as the shortcut does, so
# there is only the overhead of each fold to save.
MOST_ROWS_A_SPLIT = {"KNeighborsClassifier": 10, "KNeighborsRegressor": 10}


def has_shortcut(estimator: Any) -> bool:
    steps = steps_of(estimator)
    return bool(steps) and type(steps[-1]).__name__ in SHORTCUTS


def with_shortcut(call: Call, fitter: Fitter, also_saved: float) -> Fitter:
    """Give the fitter a recipe that repays its start. A split saves its fit and `also_saved`."""
    n, p = fitter.samples.n, fitter.samples.p
    name = type(steps_of(fitter.learner)[-1]).__name__
    saved = call.count * (_refit_cost(fitter.learner, n * p) + also_saved)
    recipe: Recipe | str = "too little to save"
    try:
        if type(call.cv) is LeaveOneOut and saved >= STARTING_NUMPY:
            recipe = recognise(fitter.learner, fitter.samples, fitter.outputs, WITHOUT_NUMBA)
        is_worthwhile = saved >= STARTING_NUMBA and n / call.count <= MOST_ROWS_A_SPLIT.get(name, n)
        if isinstance(recipe, str) and is_worthwhile:
            recipe = recognise(fitter.learner, fitter.samples, fitter.outputs)
        if isinstance(recipe, str) or disagreement(replace(fitter, recipe=recipe)):
            raise Declined
    except (TypeError, ValueError) as error:
        # Nothing has validated the estimator's parameters yet.
        raise Declined from error
    return replace(fitter, recipe=recipe)


def _refit_cost(estimator: Any, values: int) -> float:
    *earlier, last = steps_of(estimator)
    cost = SLOW_LEARNERS.get(type(last).__name__, 1.0) + EXTRA_STEP * len(earlier)
    if type(last) is GridSearchCV:
        try:
            cost *= 5 * len(ParameterGrid(last.param_grid))
        except (TypeError, ValueError) as error:
            raise Declined from error
    return cost * (1 + values / VALUES_A_REFIT)
