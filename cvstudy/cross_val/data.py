"""The caller's X and y, as the samples that a shortcut takes."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import is_classifier

from cvstudy.core.samples import Samples, is_plain
from cvstudy.cross_val.call import Call, Declined
from cvstudy.fitting.refit import steps_of


def indexable(data: Any) -> Any:
    """Return a pandas object as it is, and a list or a plain array as an array."""
    if type(data) in (pd.DataFrame, pd.Series):
        return data
    if type(data) not in (np.ndarray, np.memmap, list, tuple):
        raise Declined(f"no shortcut covers data given as {type(data).__name__}")
    return np.asarray(data)


def samples_of(call: Call, numbered: bool) -> Samples:
    """Return the one sample; with its classes as 0, 1, 2... if they are to be `numbered`."""
    X, y = indexable(call.X), np.asarray(indexable(call.y))
    if not (X.ndim == 2 and X.size and y.shape == (len(X),)):
        raise Declined("a shortcut needs a table X, and one value of y for each row")
    # Only steps in front can make numbers of anything else.
    if not is_plain(X) and len(steps_of(call.estimator)) == 1:
        raise Declined("the features are not all float64, integer or boolean")
    tables = X[None] if isinstance(X, np.ndarray) else [X]
    if not is_classifier(call.estimator):
        if not (is_plain(y) and np.isfinite(y).all()):
            raise Declined("y is not all finite float64 or integer numbers")
        return Samples(tables, y[None].astype(np.float64))
    classes, positions = np.unique(y, return_inverse=True)
    if not 1 < len(classes) <= len(y) / 2 or pd.isna(classes).any():
        raise Declined("y has one class, a missing label, or under two rows a class")
    return Samples(tables, positions[None], np.arange(len(classes)) if numbered else classes)
