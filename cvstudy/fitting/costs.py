"""Whether a shortcut would repay its start on one call. Weighing that loads no shortcut.

Costs are counted in small refits, as in `Listing`.
"""

import math
from typing import Any

import numpy as np
from sklearn.model_selection import GridSearchCV, ParameterGrid

from cvstudy.fitting.refit import steps_of
from cvstudy.fitting.shortcuts import SHORTCUTS, VALUES_A_REFIT, Listing

# Each further step of a pipeline, each branch of a step, and taking rows of a DataFrame.
EXTRA_STEP, BRANCH, FRAME = 0.7, 2, 1
# The ensembles' listed costs are for this many trees, and a search's for this many folds.
LISTED_TREES, USUAL_FOLDS = 100, 5


def listings(learner: Any) -> list[Listing]:
    """Look at the learner's last step, which takes no import and no pass over the data."""
    kind = type((steps_of(learner) or [None])[-1])
    is_known = kind.__module__.startswith(("sklearn.", "cvstudy."))
    return SHORTCUTS.get(kind.__name__, []) if is_known else []


def unlisted(learner: Any) -> str:
    return f"{type((steps_of(learner) or [learner])[-1]).__name__} has no shortcut"


def repays(listing: Listing, learner: Any, X: Any, splits: int, also_saved: float) -> bool:
    """Say whether the start costs less than the splits save: each a refit, and `also_saved`."""
    refit = _refit_cost(learner, math.prod(np.shape(X))) + FRAME * hasattr(X, "iloc")
    return splits * (refit + also_saved) >= listing.start_cost


def _refit_cost(learner: Any, values: int) -> float:
    """Return the cost of one fit to a table of so many values."""
    *steps, last = steps_of(learner)
    cost = sum(map(_step_cost, steps)) * (1 + values / VALUES_A_REFIT)
    if type(last) is GridSearchCV:
        fits = USUAL_FOLDS * len(ParameterGrid(last.param_grid))
        return cost + fits * _refit_cost(last.estimator, values)
    if not (listed := listings(last)):
        return cost
    share = getattr(last, "n_estimators", LISTED_TREES) / LISTED_TREES
    return cost + float(share * listed[-1].refit_cost * (1 + values / listed[-1].doubled_by))


def _step_cost(step: Any) -> float:
    """A `ColumnTransformer` picks out the columns for each of its branches."""
    branches = [steps_of(branch[1]) for branch in getattr(step, "transformers", [])]
    return EXTRA_STEP + sum(BRANCH + sum(map(_step_cost, steps)) for steps in branches)
