"""Linear discriminant analysis, from each training set's class means and pooled scatter."""

from functools import cached_property
from typing import Any

import numpy as np

from cvstudy.core.arrays import BoolArray, FloatArray, segment_sums
from cvstudy.core.splits import Splits
from cvstudy.fitting.kernels.moments import LARGEST_OFFSET, Removals
from cvstudy.fitting.linear import LinearForm
from cvstudy.fitting.shortcut import Predictor, Problem, Shortcut, uncovered
from cvstudy.fitting.shortcuts.discriminant.scores import Discriminants
from cvstudy.fitting.shortcuts.discriminant.tall import fit_tall
from cvstudy.fitting.shortcuts.discriminant.wide import fit_wide
from cvstudy.fitting.shortcuts.shared.class_moments import Classes, are_priors, class_priors
from cvstudy.fitting.shortcuts.shared.linear_predictor import LinearPredictor
from cvstudy.fitting.shortcuts.shared.totals import class_counts

# A refit drops directions in which the class means' spread is under 1e-8 of the largest.
LEAST_BETWEEN = 2e-8


class Discriminant(Shortcut):
    """The scores do not depend on the features' units or origin, so a scaler changes nothing."""

    name = "class means and covariance, updated for each fold"
    settings = frozenset({"priors", "store_covariance", "n_components"})

    @classmethod
    def obstacle(cls, estimator: Any, problem: Problem) -> str | None:
        p, K = problem.X.shape[2], problem.n_classes
        if K < 2:
            return "the target does not have two or more classes"
        return uncovered(
            estimator,
            priors=are_priors(estimator.priors, K),
            n_components=estimator.n_components in (None, *range(1, min(K - 1, p) + 1)),
        )

    @property
    def values_a_fit(self) -> int:
        _, n, p = self.problem.X.shape
        return int(n + self.problem.n_classes * p)

    @cached_property
    def classes(self) -> Classes:
        return Classes.of(self.problem)

    @cached_property
    def scatter(self) -> FloatArray:
        """Each sample's (p, p) sums of products within classes; NaN where they are too coarse."""
        X, residuals = self.problem.X, self.classes.residuals
        scatter: FloatArray = residuals.transpose(0, 2, 1) @ residuals
        spreads = np.einsum("bjj->bj", scatter)
        sizes = np.abs(self.classes.means).max(axis=1)
        coarse = sizes**2 * X.shape[1] >= LARGEST_OFFSET**2 * spreads
        spreads[coarse] = np.nan
        # A refit ignores a constant column if its means come out exact, as a whole number's do.
        # With any spread of its own, such a column gets a coefficient of zero here too.
        whole_number = (X[:, 0] == X[:, 0].round()) & (sizes < LARGEST_OFFSET)
        if (coarse & whole_number).any():
            constant = np.ptp(X, axis=1) == 0
            spreads[whole_number & constant & ~constant.all(axis=1, keepdims=True)] = 1.0
        return scatter

    def fit(self, splits: Splits) -> Predictor:
        K, sizes = self.problem.n_classes, class_counts(self.problem, splits)
        shape, removals = (*sizes.shape, self.problem.X.shape[2]), Removals.of(splits)
        priors, intercept = class_priors(self.estimator.priors, sizes), np.full(sizes.shape, np.nan)
        gaps, coef = np.zeros(shape), np.zeros(shape)
        found = Discriminants(sizes, priors, gaps, coef, intercept)
        # Each class's mean takes one dimension from the span of the distinct rows.
        is_wide = _distinct_rows(splits) - K < shape[2]
        if not is_wide.all():
            fit_tall(self.classes, self.scatter, removals, ~is_wide, found)
        if is_wide.any():
            fit_wide(self.problem.X, self.problem.y, removals, is_wide, found)
        if K == 2:
            coef, intercept = coef[:, 1:] - coef[:, :1], intercept[:, 1:] - intercept[:, :1]
        else:
            intercept[_loses_a_direction(gaps, coef, priors)] = np.nan
        return LinearPredictor(self.problem, splits, LinearForm(coef, intercept))


def _distinct_rows(splits: Splits) -> FloatArray:
    if splits.removed is splits.test:
        return splits.train_sizes
    return np.asarray(splits.n - segment_sums(splits.removals == 1, splits.removed.starts))


def _loses_a_direction(gaps: FloatArray, coef: FloatArray, priors: FloatArray) -> BoolArray:
    """Say which splits have class means so nearly in line that a refit would flatten them."""
    (_, K, p), roots = gaps.shape, np.sqrt(priors)[..., None]
    between = np.nan_to_num((roots * gaps) @ (roots * coef).transpose(0, 2, 1))
    eigenvalues = np.linalg.eigvalsh(between)
    flattened: BoolArray = eigenvalues[:, -min(K - 1, p)] <= LEAST_BETWEEN * eigenvalues[:, -1]
    return flattened
