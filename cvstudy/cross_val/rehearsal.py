"""One small real fit, for what a shortcut cannot tell: dtypes, warnings and random draws."""

from collections.abc import Collection
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
from sklearn import clone
from sklearn.model_selection import GridSearchCV, KFold, StratifiedKFold

from cvstudy.core.black_box import attempt
from cvstudy.core.samples import Samples, take_rows
from cvstudy.cross_val.call import GLOBAL_STATE, Declined
from cvstudy.errors import cause_of
from cvstudy.fitting.miniature import few_rows, small_learner
from cvstudy.fitting.refit import steps_of

# scikit-learn's estimators draw their seeds below this.
SEED_BOUND = 2**31 - 1
MOST_SEEDS = 10_000


@dataclass(frozen=True)
class Rehearsal:
    # Of each method's answers.
    dtypes: dict[str, np.dtype[Any]]
    # How many seeds a fit draws from numpy's global state.
    seeds: int
    # Those that every fit gives, since they are about its settings.
    warnings: list[Warning]


def rehearse(estimator: Any, samples: Samples, y: Any, methods: Collection[str]) -> Rehearsal:
    """Fit a miniature of the job. `y` is as the caller gave it, on which the dtypes depend."""
    last, small = steps_of(estimator)[-1], small_learner(estimator)
    if _is_unseeded(getattr(last, "cv", None)):
        raise Declined("the estimator's own splitter shuffles with no random_state")
    found = _fitted(small, samples, y, methods)
    if found.seeds and type(last) is GridSearchCV:
        if not (isinstance(last.cv, Integral | None) or type(last.cv) in (KFold, StratifiedKFold)):
            raise Declined("a search with this splitter needs a random_state for its estimator")
        return _fitted(clone(estimator), samples, y, methods)
    if found.seeds and hasattr(last, "n_estimators"):
        if getattr(last, "subsample", 1) != 1:
            raise Declined("boosting with subsample needs a random_state")
        seeds = found.seeds * last.n_estimators // steps_of(small)[-1].n_estimators
        return Rehearsal(found.dtypes, seeds, found.warnings)
    return found


def _fitted(learner: Any, samples: Samples, y: Any, methods: Collection[str]) -> Rehearsal:
    X, rows = samples.X[0], few_rows(samples)

    def fit_and_ask() -> tuple[dict[str, np.dtype[Any]], int]:
        fitted = learner.fit(take_rows(X, rows), take_rows(y, rows))
        with np.errstate(divide="ignore"):
            answers = {name: getattr(fitted, name)(take_rows(X, rows[:1])) for name in methods}
        dtypes = {name: np.asarray(answer).dtype for name, answer in answers.items()}
        return dtypes, GLOBAL_STATE.randint(SEED_BOUND)

    made = attempt(fit_and_ask, 0)
    if made.answer is None:
        raise made.error or Declined()
    for warning in made.warnings:
        if not isinstance(warning, FutureWarning | DeprecationWarning):
            raise Declined(f"a trial fit warned ({cause_of(warning)})")
    dtypes, next_seed = made.answer
    seeds = np.random.RandomState(0).randint(SEED_BOUND, size=MOST_SEEDS)
    if len(drawn := np.flatnonzero(seeds == next_seed)) == 0:
        raise Declined(
            "the estimator uses numpy's global random numbers heavily; give it a random_state"
        )
    return Rehearsal(dtypes, int(drawn[0]), made.warnings)


def _is_unseeded(cv: Any) -> bool:
    return getattr(cv, "random_state", 0) is None and bool(getattr(cv, "shuffle", True))
