"""Least squares on a subset of the features, chosen exhaustively or one feature at a time."""

from decimal import Decimal
from math import comb
from numbers import Integral
from typing import Any, ClassVar, Literal, Self

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from cvstudy.core.arrays import FloatArray, IntArray
from cvstudy.core.splits import Splits
from cvstudy.errors import InputError, require_count

# Every subset of 30 features is within the first limit: seconds, even if no branch can be cut.
MAX_SUBSETS = 2_000_000_000
MAX_TABLE_VALUES = 50_000_000
# A column that varies by less than this share of its size holds only rounding errors.
ROUNDING = 1e-15


class SubsetRegression(RegressorMixin, BaseEstimator):
    """What the two searches share: the settings, the criterion and the final fit."""

    exhaustive: ClassVar[bool]

    def __init__(self, size: int | Literal["bic"] = "bic", max_size: int | None = None) -> None:
        self.size = size
        self.max_size = max_size

    def fit(self, X: Any, y: Any) -> Self:
        X, y = validate_data(self, X, y, dtype=np.float64, y_numeric=True)
        largest = self.largest_size(*X.shape)
        X, x_mean, x_unit = _standardised(X)
        y, y_mean, y_unit = _standardised(y.astype(np.float64))
        support = np.zeros(X.shape[1], dtype=bool)
        support[self._search(X, y, largest)] = True
        coef = np.zeros(X.shape[1])
        coef[support] = np.linalg.lstsq(X[:, support], y)[0]
        self.support_ = support
        self.coef_ = coef * y_unit / x_unit
        self.intercept_ = float(y_mean - x_mean @ self.coef_)
        return self

    def predict(self, X: Any) -> FloatArray:
        check_is_fitted(self)
        X = validate_data(self, X, dtype=np.float64, reset=False)
        # Unlike a BLAS product, this gives a row the same bits whichever rows come with it.
        return np.asarray((X * self.coef_).sum(axis=1) + self.intercept_)

    def largest_size(self, n: int, p: int) -> int:
        """Return the largest subset considered for n rows and p features, or refuse the job."""
        if isinstance(self.size, str) and self.size == "bic":
            if self.max_size is None:
                return p if p <= n - 2 else min(p, (n - 1) // 2)
            return max(0, min(require_count("max_size", self.max_size, 0), p, n - 2))
        if isinstance(self.size, bool) or not isinstance(self.size, Integral) or int(self.size) < 0:
            raise InputError(f"size={self.size!r} is not allowed; use a whole number or 'bic'.")
        if self.max_size is not None:
            raise InputError(
                f"max_size={self.max_size!r} limits a choice by BIC, but size={self.size} is "
                "fixed; use size='bic', or leave max_size out."
            )
        if int(self.size) > min(p, n - 1):
            raise InputError(
                f"size={self.size} is too large for n_samples={n} and n_features={p}; "
                f"use at most {min(p, n - 1)}, or 'bic'."
            )
        return int(self.size)

    def _search(self, X: FloatArray, y: FloatArray, largest: int) -> IntArray:
        # Imported here, so that numba loads at the first fit and not with the class.
        from cvstudy.fitting.kernels.gram_rows import Columns
        from cvstudy.fitting.kernels.subset_search import choose_subsets

        gram, _, _ = Columns(X[None], y[None]).gram(Splits.whole(1, len(y)))
        by_bic = self.size == "bic"
        chosen, counts = choose_subsets(gram, np.array([largest]), by_bic, self.exhaustive)
        return chosen[0, : counts[0]]


class BestSubset(SubsetRegression):
    """Least squares, with an intercept, on the best of all subsets, found by branch and bound.

    `size` is a number of features, for the subset with the least RSS, or "bic", for the least
    n log(RSS/n) + size · log n among sizes 0 to `max_size`. By default that is every feature, or
    under half the rows if all the features would interpolate y, which BIC would always choose.

    Constant and redundant columns are never chosen, so a subset falls short of `size` when X has
    lower rank. After fitting, `support_` marks the chosen features, and `coef_` is 0 elsewhere.
    """

    exhaustive = True

    def largest_size(self, n: int, p: int) -> int:
        largest = super().largest_size(n, p)
        if self.size == "bic":
            count, term = 1, 1
            for size in range(largest):
                term = term * (p - size) // (size + 1)
                count += term
        else:
            count = comb(p, largest)
        values = (largest - 1) * p**2 if count > 1 else 0
        if count > MAX_SUBSETS:
            shown = f"{count:,}" if count < 10**18 else f"{Decimal(count):.1e}"
            problem = f"has {shown} subsets to compare, and the limit is {MAX_SUBSETS:,}"
        elif values > MAX_TABLE_VALUES:
            problem = f"needs {values:,} values in memory, and the limit is {MAX_TABLE_VALUES:,}"
        else:
            return largest
        setting = "max_size" if self.size == "bic" else "size"
        raise InputError(
            f"{self!r} on {p:,} features {problem}; use ForwardStepwise, or a smaller {setting}."
        )


class ForwardStepwise(SubsetRegression):
    """Least squares, with an intercept, on features added one at a time by largest fall in RSS.

    `size` is the number of steps, or "bic" to take `max_size` steps and keep the model with the
    least BIC along the way. The default `max_size` and the attributes are those of `BestSubset`.
    """

    exhaustive = False


def _standardised(values: FloatArray) -> tuple[FloatArray, FloatArray, FloatArray]:
    """Return the columns centred and within ±1, a constant one as 0, and their means and units."""
    # Measured from the first row, a large offset costs no digits.
    shifted = values - values[0]
    mean = values[0] + shifted.mean(axis=0)
    shifted -= shifted.mean(axis=0)
    reach = np.abs(shifted).max(axis=0)
    varies = reach > ROUNDING * np.abs(mean)
    unit = np.where(varies, reach, 1.0)
    return np.ascontiguousarray(shifted / unit * varies), mean, unit
