"""Make a fit repeatable: seed it and keep it to one thread, however deeply it is nested."""

import copy
import inspect
from collections.abc import Iterator
from functools import partial
from itertools import count
from typing import Any

from cvstudy.core.black_box import is_trusted

# Odd and large, so the seeds within one learner differ from those of its neighbours.
SEED_STEP = 0x9E3779B1
# LightGBM, XGBoost and CatBoost start threads by these, whatever limit the process has.
THREAD_SETTINGS = ("n_jobs", "nthread", "nthreads", "num_thread", "num_threads", "thread_count")


def seeded(value: Any, seed: int) -> Any:
    """Return a copy of an estimator or splitter in which no `random_state` is left at None."""
    return _fill(value, ((seed + step * SEED_STEP) % 2**32 for step in count()))


def _fill(value: Any, seeds: Iterator[int]) -> Any:
    if value is None or isinstance(value, str | int | float | type):
        return value
    if type(value) in (list, tuple):
        return type(value)(_fill(item, seeds) for item in value)
    if type(value) is dict:
        return {key: _fill(item, seeds) for key, item in value.items()}
    if inspect.isfunction(value) or isinstance(value, partial):
        parameter = inspect.signature(value).parameters.get("random_state")
        unseeded = parameter is not None and parameter.default is None
        return partial(value, random_state=next(seeds)) if unseeded else value
    is_splitter = hasattr(value, "split")
    if not (is_splitter or hasattr(value, "get_params")) or not hasattr(value, "__dict__"):
        return value
    filled = copy.copy(value)
    parts = vars(filled)
    parts.update({name: _fill(part, seeds) for name, part in parts.items()})
    never_shuffles = is_splitter and parts.get("shuffle") is False
    if parts.get("random_state", 0) is None and not never_shuffles:
        parts["random_state"] = next(seeds)
    # scikit-learn's own n_jobs goes through joblib, which a run makes sequential.
    if hasattr(filled, "set_params") and not _is_fitted_by_sklearn(filled):
        filled.set_params(**{name: 1 for name in THREAD_SETTINGS if name in filled.get_params()})
    return filled


def _is_fitted_by_sklearn(estimator: Any) -> bool:
    return is_trusted(getattr(type(estimator), "fit", estimator))
