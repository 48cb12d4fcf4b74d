"""Fit an estimator of a precomputed kernel by choosing rows alone, as the engine does."""

from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags

from cvstudy.errors import InputError


def takes_kernel(estimator: Any) -> bool:
    try:
        return bool(get_tags(estimator).input_tags.pairwise)
    except AttributeError:
        # An estimator need not inherit scikit-learn's tags.
        return False


def by_rows(estimator: Any, kernel: Any) -> tuple[Any, Any]:
    """Return the kernel with each row's number appended, and an estimator that takes its rows."""
    n = kernel.shape[0]
    if kernel.shape != (n, n):
        raise InputError(
            f"X has shape {kernel.shape}, but the estimator takes a precomputed kernel or "
            f"distances; give the ({n}, {n}) matrix between all rows."
        )
    numbers = np.arange(n, dtype=np.float32)[:, None]
    if sparse.issparse(kernel):
        numbered = sparse.hstack([kernel, sparse.csr_array(numbers)], format="csr")
    else:
        numbered = np.hstack([kernel, numbers])
    return Pipeline([("columns", _TrainingColumns()), ("estimator", estimator)]), numbered


class _TrainingColumns(BaseEstimator):  # type: ignore[misc]
    """Keeps the kernel's columns that belong to the training rows."""

    def fit(self, X: Any, y: Any = None) -> Self:
        numbers = X[:, [-1]]
        self.rows_ = (numbers.toarray() if sparse.issparse(X) else numbers).ravel().astype(int)
        return self

    def transform(self, X: Any) -> Any:
        return X[:, self.rows_]
