"""Leave-one-out least squares and ridge in numpy alone, for a call too brief to wait for numba."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from cvstudy.core.arrays import FloatArray, Predictions
from cvstudy.core.splits import Splits
from cvstudy.fitting.shortcut import Predictor, Problem, Shortcut, is_penalty, uncovered
from cvstudy.fitting.shortcuts.ridge.limits import SVD_CONDITION, null_penalty, tall_limits


class RidgeLeaveOneOut(Shortcut):
    """Answers only at the one row that a split both leaves out and tests."""

    name = "the formula for leave-one-out residuals"
    settings = frozenset({"alpha", "fit_intercept", "copy_X", "n_jobs", "random_state"})

    @classmethod
    def obstacle(cls, estimator: Any, problem: Problem) -> str | None:
        _, n, p = problem.X.shape
        if problem.centre or problem.scale or problem.n_classes or p >= n - 1:
            return (
                "the leave-one-out formula needs unscaled regression with more rows than features"
            )
        return uncovered(estimator, alpha=is_penalty(getattr(estimator, "alpha", 0)))

    def fit(self, splits: Splits) -> Predictor:
        X, y = self.problem.X, self.problem.y
        with np.errstate(all="ignore"):
            by_row = y - [self._residuals(*sample) for sample in zip(X, y, strict=True)]
        is_single = (splits.test.sizes == 1) & (splits.removed is splits.test)
        found = by_row.ravel()[splits.test_positions]
        return _HeldOut(np.where(is_single.repeat(splits.test.sizes), found, np.nan))

    def _residuals(self, X: FloatArray, y: FloatArray) -> FloatArray:
        """Return e_i / (1 - h_ii), or NaN where rounding would show."""
        alpha, centred = getattr(self.estimator, "alpha", 0), self.estimator.fit_intercept
        X = X[:, (X[0] * centred != X).any(axis=0)]
        (n, p), origin = X.shape, X.mean(axis=0) * centred
        X, y = X - origin, y - y.mean() * centred
        system = X.T @ X + alpha * np.eye(p)
        by_svd = not hasattr(self.estimator, "alpha")
        try:
            if by_svd and np.linalg.cond(system) > SVD_CONDITION:
                system += null_penalty(X)
            inverse_root = np.linalg.inv(np.linalg.cholesky(system))
            limit = tall_limits(system.diagonal(), n * origin**2, alpha, by_svd)
        except ValueError:
            # The system is singular, or no column varies.
            return np.full(n, np.nan)
        basis = X @ inverse_root.T
        kept = 1 - centred / n - np.einsum("ij,ij->i", basis, basis)
        amplification = (inverse_root**2 * system.diagonal()).sum()
        return np.where(kept * limit > amplification, (y - basis @ (y @ basis)) / kept, np.nan)


@dataclass(frozen=True, eq=False)
class _HeldOut(Predictor):
    values: FloatArray

    def held_out(self) -> Predictions:
        return {"labels": self.values}

    def predict(self, models: slice, X: FloatArray) -> Predictions:
        return {"labels": np.full((models.stop - models.start, len(X)), np.nan)}
