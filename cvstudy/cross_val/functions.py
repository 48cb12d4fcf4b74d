"""The two functions. A call with few splits reaches scikit-learn with nothing more imported."""

from contextlib import suppress
from numbers import Integral, Real
from typing import Any

import numpy as np
from sklearn import get_config, model_selection

from cvstudy.core.compiling import CompileNotice
from cvstudy.cross_val.call import Call, Declined


def cross_val_score(
    estimator: Any,
    X: Any,
    y: Any = None,
    *,
    groups: Any = None,
    scoring: Any = None,
    cv: Any = None,
    n_jobs: int | None = None,
    verbose: int = 0,
    params: dict[str, Any] | None = None,
    pre_dispatch: int | str = "2*n_jobs",
    error_score: float | str = np.nan,
) -> Any:
    """Return one score for each split, as `sklearn.model_selection.cross_val_score` does.

    A shortcut is taken where it saves time, and any other call is passed to scikit-learn.
    """
    call = Call(estimator, X, y, groups, cv, n_jobs)
    options = {"n_jobs": n_jobs, "verbose": verbose, "params": params, "pre_dispatch": pre_dispatch}
    is_valid = isinstance(error_score, Real) or str(error_score) == "raise"
    with suppress(Declined), CompileNotice().here():
        if is_valid and _are_plain(**options) and call.has_many_splits():
            from cvstudy.cross_val.scoring import fold_scores

            return fold_scores(call, scoring)
    return model_selection.cross_val_score(
        estimator,
        X,
        y,
        groups=groups,
        scoring=scoring,
        cv=call.cv,
        error_score=error_score,
        **options,
    )


def cross_val_predict(
    estimator: Any,
    X: Any,
    y: Any = None,
    *,
    groups: Any = None,
    cv: Any = None,
    n_jobs: int | None = None,
    verbose: int = 0,
    params: dict[str, Any] | None = None,
    pre_dispatch: int | str = "2*n_jobs",
    method: str = "predict",
) -> Any:
    """Return each row's held-out prediction, as `sklearn.model_selection.cross_val_predict` does.

    A shortcut is taken where it saves time, and any other call is passed to scikit-learn.
    """
    call = Call(estimator, X, y, groups, cv, n_jobs)
    options = {"n_jobs": n_jobs, "verbose": verbose, "params": params, "pre_dispatch": pre_dispatch}
    with suppress(Declined), CompileNotice().here():
        if _are_plain(**options) and call.has_many_splits():
            from cvstudy.cross_val.held_out import row_predictions

            return row_predictions(call, method)
    return model_selection.cross_val_predict(
        estimator, X, y, groups=groups, cv=call.cv, method=method, **options
    )


def _are_plain(n_jobs: Any, verbose: Any, params: Any, pre_dispatch: Any) -> bool:
    """Say whether the options are valid, and ask for nothing that only real fits can give."""
    config = get_config()
    return (
        (n_jobs is None or (isinstance(n_jobs, Integral) and n_jobs != 0))
        and (isinstance(verbose, Integral) and verbose == 0)
        and (params is None or (isinstance(params, dict) and not params))
        and isinstance(pre_dispatch, Integral | str)
        and not (config["enable_metadata_routing"] or config["array_api_dispatch"])
    )
