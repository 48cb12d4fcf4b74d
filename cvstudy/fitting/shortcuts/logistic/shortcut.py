"""Logistic regression: the default solver's own path, which ends short of the optimum."""

from typing import Any, NamedTuple

import numpy as np

from cvstudy.core.arrays import FloatArray, IntArray
from cvstudy.core.splits import Splits
from cvstudy.fitting.kernels.moments import Removals
from cvstudy.fitting.kernels.products import padded
from cvstudy.fitting.linear import LinearForm
from cvstudy.fitting.shortcut import Predictor, Problem, Shortcut, is_between, uncovered
from cvstudy.fitting.shortcuts.logistic.fits import Design, Drift, WeightedSets, fit_sets
from cvstudy.fitting.shortcuts.logistic.memory import PAIRS, Memory
from cvstudy.fitting.shortcuts.logistic.objective import Objectives
from cvstudy.fitting.shortcuts.logistic.path import Paths, Stopping
from cvstudy.fitting.shortcuts.shared.linear_predictor import LinearPredictor
from cvstudy.fitting.shortcuts.shared.totals import are_positive, class_counts, class_weights
from cvstudy.fitting.shortcuts.shared.training_sets import scaler_moments

DRIFT = Drift(safe_growth=1e8, noise=1e-12, most_distance=1e-6)
# A path that need not be followed again ends within this of a refit's scores.
SAFE_DISTANCE = 1e-6
# Past these, L-BFGS-B's own linear algebra can lose more digits than a second path shows.
MOST_GROWTH, MOST_CONDITION = 1e40, 1e5
# The solver also warns after 15,000 evaluations, which this many steps cannot take.
MOST_STEPS = 700
# At most this many fits go side by side, and they hold at most about that many numbers.
MOST_FITS, MOST_VALUES = 16, 2**22
# A basis of a wide sample's rows is repaid if it has a split for every so many rows.
ROWS_A_SPLIT = 25
# Past both of these, a refit is mostly the same matrix products, and on fewer rows.
MANY_FEATURES, LARGE_TABLE = 100, 600_000


class _Fits(NamedTuple):
    # (F, S, p), (F, S) and (F,); see `Paths.growth`.
    coef: FloatArray
    intercept: FloatArray
    growth: FloatArray


class Logistic(Shortcut):
    name = "a compiled form of scikit-learn's L-BFGS solver"
    settings = frozenset(
        {"C", "penalty", "l1_ratio", "fit_intercept", "class_weight", "tol", "max_iter"}
        | {"random_state", "warm_start", "intercept_scaling"}
    )
    tolerance = 1e-4
    takes_sparse = True
    score_tie = 1e-7

    def __init__(self, estimator: Any, problem: Problem) -> None:
        super().__init__(estimator, problem)
        self._scores = problem.n_classes if problem.n_classes > 2 else 1
        self._has_scaler = problem.centre or problem.scale
        self._row_spaces: dict[int, tuple[FloatArray, FloatArray]] = {}

    @classmethod
    def obstacle(cls, estimator: Any, problem: Problem) -> str | None:
        if problem.n_classes < 2:
            return "the target does not have two or more classes"
        _, n, p = problem.X.shape
        if p > MANY_FEATURES and n * p > LARGE_TABLE:
            return f"refitting is as fast with {n:,} rows of {p:,} features"
        return uncovered(
            estimator,
            C=is_between(estimator.C, 0) and estimator.C > 0,
            penalty=getattr(estimator, "penalty", "l2") in ("deprecated", "l2", None),
            l1_ratio=estimator.l1_ratio in (0, None),
            class_weight=are_positive(estimator.class_weight, problem),
        )

    @property
    def values_a_fit(self) -> int:
        _, n, p = self.problem.X.shape
        return int(n + self._scores * p)

    def fit(self, splits: Splits) -> Predictor:
        (_, n, p), sets, F = self.problem.X.shape, self._training_sets(splits), len(splits)
        # Each scaler would give the rows another span.
        is_wide = p > 2 * n and not self._has_scaler
        rotated = is_wide & (splits.per_sample * ROWS_A_SPLIT >= n)
        found = _Fits(np.empty((F, self._scores, p)), np.empty((F, self._scores)), np.empty(F))
        if not rotated.all():
            samples = np.flatnonzero(~rotated)
            X = self.problem.X[samples] if rotated.any() else self.problem.X
            found = self._solve(samples, X, np.empty((len(X), 0, p)), sets)
        if rotated.any():
            self._solve_in_row_spaces(np.flatnonzero(rotated), sets, found)
        coef, intercept = found.coef, found.intercept
        if self._has_scaler:
            coef /= sets.scales[:, None]
            intercept -= np.einsum("fsp,fp->fs", coef, sets.means)
        distances = np.where(found.growth > DRIFT.safe_growth, self.tolerance, SAFE_DISTANCE)
        # A lead among several classes is the difference of two scores.
        ties = distances * min(self._scores, 2)
        return LinearPredictor(self.problem, splits, LinearForm(coef, intercept), ties)

    def _solve_in_row_spaces(self, samples: IntArray, sets: WeightedSets, found: _Fits) -> None:
        """The path stays in the span of the rows, and is the same in any orthonormal basis."""
        for sample in set(samples.tolist()) - set(self._row_spaces):
            basis, triangle = np.linalg.qr(self.problem.X[sample].T)
            self._row_spaces[sample] = basis, triangle.T
        bases, X = (np.array([self._row_spaces[b][part] for b in samples]) for part in (0, 1))
        narrow = self._solve(samples, X, bases, sets)
        for sample, basis in zip(samples, bases, strict=True):
            own = slice(*sets.removals.first[sample : sample + 2])
            slopes = narrow.coef[own].reshape(-1, basis.shape[1])
            np.matmul(slopes, basis.T, out=found.coef[own].reshape(len(slopes), -1))
            found.intercept[own], found.growth[own] = narrow.intercept[own], narrow.growth[own]

    def _solve(
        self, samples: IntArray, X: FloatArray, bases: FloatArray, sets: WeightedSets
    ) -> _Fits:
        """Fit the splits of these samples, and leave the others' coefficients NaN."""
        estimator, S, p, F = self.estimator, self._scores, X.shape[2], len(sets.penalties)
        n, d = padded(X.shape[1]), padded(p + 1)
        G = int(np.clip(MOST_VALUES // (S * (5 * n + 3 * PAIRS * d)), 1, MOST_FITS))
        steps = min(int(estimator.max_iter), MOST_STEPS)
        coef, growth = np.full((F, S, d), np.nan), np.zeros(F)
        fit_sets(
            Design(samples, X, self.problem.y, bases),
            sets,
            Stopping(float(estimator.tol), steps, MOST_GROWTH, MOST_CONDITION),
            DRIFT,
            Objectives.blank(G, S, n, p, bool(estimator.fit_intercept)),
            Paths.blank(G, S, n, S * d),
            Memory.blank(G, S * d),
            coef.reshape(F, -1),
            growth,
        )
        return _Fits(np.ascontiguousarray(coef[..., :p]), coef[..., p].copy(), growth)

    def _training_sets(self, splits: Splits) -> WeightedSets:
        estimator, sizes = self.estimator, class_counts(self.problem, splits)
        sizes[sizes == 0] = np.nan
        weights = class_weights(estimator.class_weight, self.problem, sizes)
        totals = np.einsum("fk,fk->f", weights, sizes)
        C = np.inf if getattr(estimator, "penalty", "l2") is None else float(estimator.C)
        means = scales = np.empty((len(splits), 0))
        if self._has_scaler:
            means, scales = scaler_moments(self.problem, splits)
            totals[np.isnan(scales).any(axis=1)] = np.nan
        weights = weights / totals[:, None]
        return WeightedSets(Removals.of(splits), weights, 1 / (C * totals), means, scales)
