"""Least squares, ridge and the ridge classifier. Each split takes the cheapest solver that fits."""

from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
from sklearn.linear_model import LinearRegression

from cvstudy.core.arrays import BoolArray, FloatArray, IntArray, segment_sums
from cvstudy.core.splits import Splits
from cvstudy.fitting.kernels.moments import Removals
from cvstudy.fitting.linear import LinearForm
from cvstudy.fitting.shortcut import Predictor, Problem, Shortcut, is_penalty, uncovered
from cvstudy.fitting.shortcuts.ridge.dual import solve_rows
from cvstudy.fitting.shortcuts.ridge.gram import downdate
from cvstudy.fitting.shortcuts.ridge.limits import (
    null_penalty,
    penalty_is_felt,
    tall_limits,
    wide_limits,
)
from cvstudy.fitting.shortcuts.ridge.predictor import CentredPredictor
from cvstudy.fitting.shortcuts.ridge.system import Systems, centred_table
from cvstudy.fitting.shortcuts.ridge.update import FullFit, tall_fit, update, wide_fit
from cvstudy.fitting.shortcuts.shared.linear_predictor import LinearPredictor
from cvstudy.fitting.shortcuts.shared.totals import (
    are_positive,
    class_counts,
    class_weights,
    training_means,
)
from cvstudy.fitting.shortcuts.shared.training_sets import scaler_moments

DIRECT_SOLVERS = ("auto", "cholesky", "svd")


class Ridge(Shortcut):
    """A scaler is not applied to the rows: dividing a column by s multiplies its penalty by s²."""

    name = "one least-squares fit, updated for each fold"
    settings = frozenset(
        {"alpha", "fit_intercept", "class_weight", "solver", "copy_X", "n_jobs", "random_state"}
    )

    @classmethod
    def obstacle(cls, estimator: Any, problem: Problem) -> str | None:
        alpha, solver = getattr(estimator, "alpha", 0), getattr(estimator, "solver", "auto")
        if solver not in DIRECT_SOLVERS:
            return (
                f"solver={solver!r} only approximates the solution, so a shortcut would not match "
                "it"
            )
        if problem.n_classes and not hasattr(estimator, "class_weight"):
            return "a regressor is being fitted to class labels"
        class_weight = getattr(estimator, "class_weight", None)
        if class_weight and problem.centre and not estimator.fit_intercept:
            return "the shortcut does not cover class weights after centring with no intercept"
        has_weights = not class_weight or are_positive(class_weight, problem)
        return uncovered(estimator, alpha=is_penalty(alpha), class_weight=has_weights)

    def __init__(self, estimator: Any, problem: Problem) -> None:
        super().__init__(estimator, problem)
        self.alpha = float(getattr(estimator, "alpha", 0))
        self.is_least_squares = type(estimator) is LinearRegression
        self.by_svd = getattr(estimator, "solver", "svd") == "svd"
        self.class_weight = getattr(estimator, "class_weight", None)
        self.centred = bool(estimator.fit_intercept or problem.centre)
        _, self.n, self.p = problem.X.shape
        self.targets = targets_of(problem)
        self.table, self.origins, squares = centred_table(problem.X, self.targets, self.centred)
        self.squares, self.offsets = squares[:, : self.p], self.n * self.origins[:, : self.p] ** 2
        self._null_penalties: dict[int, FloatArray] = {}

    def fit(self, splits: Splits) -> Predictor:
        with np.errstate(all="ignore"):
            systems = self._systems(splits)
            scales = scaler_moments(self.problem, splits)[1] if self.problem.scale else None
            is_wide = self._distinct_rows(splits) <= self.p
            wide, tall = systems.pending & is_wide, systems.pending & ~is_wide
            if wide.any():
                self._solve_wide(systems._replace(pending=wide), splits, scales)
            if tall.any():
                self._solve_tall(systems._replace(pending=tall), splits, scales)
        intercept = self.origins[:, self.p + 1 :].repeat(splits.per_sample, axis=0)
        intercept[~systems.pending | wide | tall] = np.nan
        if self.centred and not self.estimator.fit_intercept:
            # Centred features give the same slopes as an intercept, but a prediction of mean 0.
            for s in range(intercept.shape[1]):
                intercept[:, s] -= training_means(self.targets[:, :, s], splits)
        on_table, form = (
            replace(self.problem, X=self.table),
            LinearForm(systems.solutions, intercept),
        )
        return CentredPredictor(LinearPredictor(on_table, splits, form), self.origins)

    def _systems(self, splits: Splits) -> Systems:
        weights, possible = np.ones((len(splits), 1)), splits.train_sizes > 1
        if self.problem.n_classes:
            counts = class_counts(self.problem, splits)
            possible &= counts.min(axis=1) > 0
            if self.class_weight:
                weights = class_weights(self.class_weight, self.problem, counts)
        solutions = np.empty((len(splits), self.targets.shape[2], self.p + 1))
        limits = np.empty(len(splits))
        training = Removals.of(splits), splits.sample
        return Systems(self.table, self._classes, weights, *training, limits, solutions, possible)

    def _solve_tall(self, systems: Systems, splits: Splits, scales: FloatArray | None) -> None:
        if scales is None:
            penalties = self._penalties
            systems.limits[:] = self._unscaled_limits.repeat(splits.per_sample)
        else:
            variances, penalties = scales**2, self._penalties[splits.sample]
            if self.alpha:
                penalties[:, :-1] *= variances
            squares = (self.squares[splits.sample] + penalties[:, :-1]) / variances
            offsets = self.offsets[splits.sample] / variances
            systems.limits[:] = tall_limits(squares, offsets, self.alpha, self.by_svd)
        # About where a downdate overtakes an update.
        most_rows = min(self.p + 1, 8 + self.p // 3)
        is_fixed = not self.class_weight and (scales is None or self.alpha == 0)
        if is_fixed and splits.removed.sizes.min() <= most_rows:
            update(systems, self._tall_fit, splits.removed.sizes, most_rows)
        if systems.pending.any():
            by_split = penalties.repeat(splits.per_sample, axis=0) if scales is None else penalties
            downdate(systems, self._grams, by_split)
            # Each split's scaler would make another solution the shortest.
            if self.is_least_squares and scales is None and systems.pending.any():
                grams = self._grams.copy()
                for sample in np.unique(splits.sample[systems.pending]).tolist():
                    grams[sample, 0, : self.p, : self.p] += self._null_penalty(sample)
                downdate(systems, grams, by_split)

    def _null_penalty(self, sample: int) -> FloatArray:
        if sample not in self._null_penalties:
            self._null_penalties[sample] = null_penalty(self.table[sample, :, : self.p])
        return self._null_penalties[sample]

    def _solve_wide(self, systems: Systems, splits: Splits, scales: FloatArray | None) -> None:
        total, offset = (self._totals(a, splits, scales) for a in (self.squares, self.offsets))
        systems.limits[:] = wide_limits(total, offset)
        if not self.is_least_squares:
            systems.limits[~penalty_is_felt(total, self.alpha, splits.train_sizes < self.p)] = 0
        # The whole sample's fit repays only several splits.
        is_shared = splits.per_sample.max() > 1
        if is_shared and not self.class_weight and scales is None and self.n <= self.p:
            update(systems, self._wide_fit, splits.removed.sizes, self.n // 2)
        if systems.pending.any():
            scales = np.ones((len(splits), self.p)) if scales is None else scales
            solve_rows(systems, scales, self.alpha, self.centred)

    @staticmethod
    def _totals(squares: FloatArray, splits: Splits, scales: FloatArray | None) -> FloatArray:
        """Add up (B, p) sums of squares in each split's own units."""
        if scales is None:
            return np.asarray(squares.sum(axis=1)[splits.sample])
        return np.asarray((squares[splits.sample] / scales**2).sum(axis=1))

    def _distinct_rows(self, splits: Splits) -> FloatArray:
        if splits.removed is splits.test:
            return splits.train_sizes
        return np.asarray(self.n - segment_sums(splits.removals == 1, splits.removed.starts))

    @cached_property
    def _classes(self) -> IntArray:
        return self.problem.y if self.class_weight else np.zeros(self.problem.y.shape, np.int64)

    @cached_property
    def _grams(self) -> FloatArray:
        if not self.class_weight:
            return (self.table.mT @ self.table)[:, None]
        members: list[BoolArray] = [self._classes == c for c in range(self.problem.n_classes)]
        return np.stack([(self.table * one[..., None]).mT @ self.table for one in members], axis=1)

    @cached_property
    def _penalties(self) -> FloatArray:
        """(B, q). Any penalty gives an empty column the coefficient 0, as least squares does."""
        penalties = np.full((len(self.table), self.p + 1), self.alpha)
        if self.is_least_squares:
            penalties[:, :-1] = (self.squares == 0) * self.squares.max(axis=1, keepdims=True)
        penalties[:, -1] = not self.centred
        return penalties

    @cached_property
    def _unscaled_limits(self) -> FloatArray:
        squares = self.squares + self._penalties[:, :-1]
        return tall_limits(squares, self.offsets, self.alpha, self.by_svd)

    @cached_property
    def _tall_fit(self) -> FullFit:
        return tall_fit(self.table, self._grams[:, 0], self._penalties)

    @cached_property
    def _wide_fit(self) -> FullFit:
        return wide_fit(self.table, self.p, self.alpha, self.centred)


def targets_of(problem: Problem) -> FloatArray:
    """Return (B, n, S) responses; a classifier's are ±1 for each class, or the second of two."""
    if not problem.n_classes:
        return problem.y[:, :, None]
    classes = np.arange(problem.n_classes == 2, problem.n_classes)
    return np.where(problem.y[:, :, None] == classes, 1.0, -1.0)
