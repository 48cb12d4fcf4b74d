"""The three functions. A small call reaches scikit-learn before any shortcut is imported."""

from typing import Any

import numpy as np
from sklearn import model_selection

from cvstudy.cross_val.call import Call, Declined, require_plain


def cross_validate(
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
    return_train_score: bool = False,
    return_estimator: bool = False,
    return_indices: bool = False,
    error_score: float | str = np.nan,
) -> Any:
    """Return each split's scores and times, as `sklearn.model_selection.cross_validate` does.

    A shortcut is taken where it saves time, and any other call is passed to scikit-learn.
    """
    call = Call(estimator, X, y, groups, cv, n_jobs)
    options = {
        "n_jobs": n_jobs,
        "verbose": verbose,
        "params": params,
        "pre_dispatch": pre_dispatch,
        "return_train_score": return_train_score,
        "return_estimator": return_estimator,
        "return_indices": return_indices,
        "error_score": error_score,
    }
    with call.tried("cross_validate"):
        require_plain(**options)
        return _validated(call, scoring, return_train_score, return_indices)
    return model_selection.cross_validate(
        estimator, X, y, groups=groups, scoring=scoring, cv=call.cv, **options
    )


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
    with call.tried("cross_val_score"):
        require_plain(**options, error_score=error_score)
        if isinstance(scoring, list | tuple | dict):
            raise Declined("several metrics need cross_validate")
        return _validated(call, scoring)["test_score"]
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
    with call.tried("cross_val_predict"):
        require_plain(**options)
        call.require_gain()
        from cvstudy.cross_val.predicting import row_predictions

        return row_predictions(call, method)
    return model_selection.cross_val_predict(
        estimator, X, y, groups=groups, cv=call.cv, method=method, **options
    )


def _validated(call: Call, scoring: Any, train: bool = False, indices: bool = False) -> Any:
    metrics = len(scoring) if isinstance(scoring, list | tuple | dict) else 1
    call.require_gain(scores_a_split=metrics * (1 + train))
    from cvstudy.cross_val.scoring import split_scores

    return split_scores(call, scoring, train, indices)
