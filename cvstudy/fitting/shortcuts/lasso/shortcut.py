"""The lasso and the elastic net: the solver's own sweeps, which end short of the optimum."""

from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np

from cvstudy.core.arrays import BoolArray
from cvstudy.core.splits import Splits
from cvstudy.fitting.kernels.gram_rows import Columns, intercepts
from cvstudy.fitting.linear import LinearForm
from cvstudy.fitting.shortcut import Predictor, Problem, Shortcut, uncovered
from cvstudy.fitting.shortcuts.lasso.coordinate_descent import Descent
from cvstudy.fitting.shortcuts.lasso.fits import Settings, fit_by_columns, fit_by_gram
from cvstudy.fitting.shortcuts.shared.linear_predictor import LinearPredictor
from cvstudy.fitting.shortcuts.shared.training_sets import scaler_scales

# Below this, rounding decides whether the estimator converges.
LEAST_TOL = 1e-13
# A fit from the columns costs about this many multiplications for each of their values.
PASSES = 30
# Past both of these, the splits share little, and a refit too is mostly copying and sweeping.
MANY_FEATURES, LARGE_TABLE = 1000, 2_000_000


class ElasticNet(Shortcut):
    name = "a compiled form of scikit-learn's coordinate descent"
    settings = frozenset(
        {"alpha", "l1_ratio", "fit_intercept", "tol", "max_iter"}
        | {"precompute", "copy_X", "warm_start", "random_state"}
    )

    @classmethod
    def obstacle(cls, estimator: Any, problem: Problem) -> str | None:
        numbers = (estimator.alpha, estimator.l1_ratio, estimator.tol, estimator.max_iter)
        if not all(isinstance(number, Real) and float(number) > 0 for number in numbers):
            return "the shortcut needs a positive alpha, l1_ratio, tol and max_iter"
        if not isinstance(estimator.precompute, bool):
            return "the shortcut does not cover a precomputed Gram matrix"
        if problem.centre and not estimator.fit_intercept:
            return "the shortcut does not cover fit_intercept=False after centring"
        _, n, p = problem.X.shape
        if p > MANY_FEATURES and n * p > LARGE_TABLE:
            return f"refitting is as fast with {n:,} rows of {p:,} features"
        return uncovered(estimator, tol=estimator.tol >= LEAST_TOL)

    def fit(self, splits: Splits) -> Predictor:
        gram, means, variances = self._columns.gram(splits)
        p, by_gram = self.problem.X.shape[2], self._repays_gram(splits)
        units, coef = scaler_scales(self.problem, variances), np.full((len(splits), p), np.nan)
        for fit, wanted in ((fit_by_gram, by_gram), (fit_by_columns, ~by_gram)):
            if wanted.any():
                fit(gram, wanted, self._settings, units, Descent.blank(p), coef)
        centres = means if self.estimator.fit_intercept else np.zeros(means.shape)
        form = LinearForm(coef[:, None], intercepts(coef, centres)[:, None])
        return LinearPredictor(self.problem, splits, form)

    def _repays_gram(self, splits: Splits) -> BoolArray:
        """A Gram matrix costs p² for each removed row, and a share of the sample's n p²."""
        _, n, p = self.problem.X.shape
        rows = splits.removed.sizes + (n / splits.per_sample)[splits.sample]
        return np.asarray((p * rows <= PASSES * n) & (p < n))

    @cached_property
    def _columns(self) -> Columns:
        return Columns(self.problem.X, self.problem.y, centred=self.estimator.fit_intercept)

    @cached_property
    def _settings(self) -> Settings:
        net = self.estimator
        alpha, share = float(net.alpha), float(net.l1_ratio)
        return Settings(alpha * share, alpha * (1 - share), float(net.tol), int(net.max_iter))
