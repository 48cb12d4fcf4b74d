"""Check the data given to `advise`, and bring them into the engine's form."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import is_classifier

from cvstudy.advice.features import Encoded, Features
from cvstudy.advice.kernel import takes_kernel
from cvstudy.core.arrays import Array, IntArray
from cvstudy.core.samples import Samples
from cvstudy.errors import InputError

LEAST_ROWS = 10


def features_of(estimator: Any, X: Any) -> Features:
    return Features(X.table if isinstance(X, Encoded) else _table(X), takes_kernel(estimator))


def sample_of(estimator: Any, X: Any, y: Any, groups: Any) -> Samples:
    table = X.numbers if isinstance(X, Encoded) else _table(X)
    n = table.shape[0]
    if n < LEAST_ROWS:
        raise InputError(
            f"There are {n} usable rows; comparing schemes needs {LEAST_ROWS} or more."
        )
    target = _column("y", y, n)
    if len(pd.unique(target)) < 2:
        raise InputError(f"The target is always {target[0]}; give one that varies.")
    numbers = None if groups is None else _places("groups", groups, n)[None]
    if is_classifier(estimator):
        classes, positions = np.unique(target, return_inverse=True)
        if 2 * len(classes) > n:
            raise InputError(
                f"The target has {len(classes)} different values in {n} rows, too many for "
                "classes; if they are numbers, use a model for regression, and otherwise another "
                "target."
            )
        return Samples([table], positions[None], classes, numbers)
    responses = pd.to_numeric(target, errors="coerce").astype(np.float64)
    if not (finite := np.isfinite(responses)).all():
        raise InputError(
            f"The target holds {target[~finite][0]!r}, but regression needs finite numbers; "
            "correct it, or use a classifier."
        )
    return Samples([table], responses[None], None, numbers)


def steps_of_time(time: Any, n: int) -> IntArray | None:
    """Number each row's time from 0. True means that the rows are in order."""
    if time is None or isinstance(time, bool):
        return np.arange(n) if time else None
    if pd.api.types.infer_dtype(_column("time", time, n)) == "string":
        raise InputError("time holds text, whose order is a guess; pass numbers or datetimes.")
    return _places("time", time, n)


def row_names(y: Any) -> pd.Index:
    return y.index if isinstance(y, pd.Series | pd.DataFrame) else pd.RangeIndex(len(y))


def _table(X: Any) -> Any:
    """Return something whose rows can be taken: a table, or a flat array of texts or records."""
    if sparse.issparse(X) or isinstance(X, pd.DataFrame):
        table = X.tocsr() if sparse.issparse(X) else X
    else:
        try:
            table = np.asarray(X, dtype=object if _has_text(X) else None)
        except ValueError:
            # Lists of words differ in length.
            table = np.fromiter(X, dtype=object)
    is_texts = table.ndim == 1 and table.size and isinstance(table[0], str | bytes | dict | list)
    if not is_texts and (table.ndim != 2 or table.shape[1] == 0):
        raise InputError(
            f"X has shape {table.shape}, and must be (rows, features) or a list of texts; for one "
            "feature, use X.reshape(-1, 1) or frame[['name']]."
        )
    return table


def _has_text(X: Any) -> bool:
    """numpy would pad every text in a list to the longest, and turn numbers beside it into text."""
    first = np.array(X[:1] if isinstance(X, list | tuple) else [], dtype=object)
    return any(isinstance(cell, str | bytes) for cell in first.ravel())


def _places(name: str, values: Any, n: int) -> IntArray:
    return np.asarray(pd.factorize(_column(name, values, n), sort=True)[0])


def _column(name: str, values: Any, n: int) -> Array:
    if isinstance(values, str):
        raise InputError(
            f"{name}={values!r} is a name; pass the column itself, as in {name}=frame[{values!r}], "
            "and leave it out of X."
        )
    column = np.asarray(values)
    if column.shape not in ((n,), (n, 1)):
        raise InputError(f"{name} has shape {column.shape}; give one value for each of {n} rows.")
    if (gaps := np.flatnonzero(pd.isna(column))).size:
        raise InputError(
            f"{name} is missing at position {gaps[0]} ({len(gaps)} in all); leave those rows out."
        )
    return column.ravel()
