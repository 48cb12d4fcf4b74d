"""Logistic regression: each training set's optimum, reached from the whole sample's."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from cvstudy.core.arrays import FloatArray, Predictions
from cvstudy.core.splits import Splits
from cvstudy.fitting.kernels.moments import Removals
from cvstudy.fitting.linear import LinearForm
from cvstudy.fitting.shortcut import Predictor, Problem, Shortcut, is_between, uncovered
from cvstudy.fitting.shortcuts.logistic.fits import Settings, WeightedSets, fit_sets
from cvstudy.fitting.shortcuts.logistic.guard import Shape
from cvstudy.fitting.shortcuts.shared.linear_predictor import LinearPredictor
from cvstudy.fitting.shortcuts.shared.totals import are_positive, class_counts, class_weights
from cvstudy.fitting.shortcuts.shared.training_sets import scaler_moments

DEFAULT_TOL, DEFAULT_MAX_ITER = 1e-4, 100
# Within these limits a default fit's probabilities come within 0.01 of the optimum's.
LIMITS = Shape(flatness=300.0, reach=400.0, condition=1e3)
# The same flatness moves scores further when they sum over more features than this.
MANY_FEATURES = 50
# A smaller tol or a larger max_iter loosens its limits in proportion, up to this factor.
MOST_LOOSENING = 100.0
# Labels that must clear a margin of their own allow a fit this many times as far from the optimum.
LABELS_LOOSENING = 5.0
# Past this many coefficients the Hessians cost more than refits do.
MOST_COEFFICIENTS = 160
# The optimum's scores are known well enough to settle a label beyond this.
TIE = 1e-5


class Logistic(Shortcut):
    name = "warm-started logistic"
    settings = frozenset(
        {"C", "penalty", "l1_ratio", "fit_intercept", "class_weight", "solver", "tol", "max_iter"}
        | {"random_state", "warm_start", "intercept_scaling"}
    )
    tolerance = 0.02
    takes_sparse = True
    score_tie = 1e-7

    def __init__(self, estimator: Any, problem: Problem, features: int | None = None) -> None:
        """`features` is how many the estimator sees, if the problem has them in fewer columns."""
        super().__init__(estimator, problem)
        self._features = features or problem.X.shape[2]

    @classmethod
    def obstacle(cls, estimator: Any, problem: Problem) -> str | None:
        (_, n, p), K = problem.X.shape, problem.n_classes
        if K < 2:
            return "the target does not have two or more classes"
        if _score_count(problem) * (min(n, p) + 1) > MOST_COEFFICIENTS:
            return f"refitting is as fast with {p} features and {K} classes"
        return uncovered(
            estimator,
            C=is_between(estimator.C, 0) and estimator.C > 0,
            penalty=getattr(estimator, "penalty", "l2") in ("deprecated", "l2", None),
            l1_ratio=estimator.l1_ratio in (0, None),
            solver=estimator.solver in ("lbfgs", "newton-cg", "newton-cholesky"),
            tol=is_between(estimator.tol, 0, DEFAULT_TOL),
            max_iter=is_between(estimator.max_iter, DEFAULT_MAX_ITER),
            class_weight=are_positive(estimator.class_weight, problem),
        )

    def fit(self, splits: Splits) -> Predictor:
        _, n, p = self.problem.X.shape
        if p <= n:
            form, reaches = self._solve(splits)
        else:
            form, reaches = (
                self._solve_scaled(splits) if self._rescaled else self._solve_wide(splits)
            )
        if not self._needs_exact_labels:
            return LinearPredictor(self.problem, splits, form, TIE)
        # No element of a refit's gradient exceeds tol, so ‖g‖ ≤ tol √D. A lead is two scores.
        S, D = form.coef.shape[1], form.coef.shape[1] * (p + 1)
        tol = max(self.estimator.tol, DEFAULT_TOL / MOST_LOOSENING)
        margins = TIE + 1.5 * min(S, 2) * tol * np.sqrt(D) * reaches
        return _CautiousPredictor(self.problem, splits, form, margins=margins)

    def _solve(self, splits: Splits) -> tuple[LinearForm, FloatArray]:
        problem, sets = self.problem, self._training_sets(splits)
        found, reaches = fit_sets(
            self._columns, problem.y, self._optima, self._wholes, sets, self._settings
        )
        found = found.reshape(len(splits), _score_count(problem), -1)
        coef = found[..., : problem.X.shape[2]]
        intercept = found[..., -1] if self.estimator.fit_intercept else 0 * found[..., -1]
        return _unscaled(coef, intercept, sets.means, sets.scales), reaches

    def _solve_wide(self, splits: Splits) -> tuple[LinearForm, FloatArray]:
        """The optimum lies in the span of the rows, and the penalty is the same in any basis."""
        basis, narrow = self._in_row_space
        form, reaches = narrow._solve(splits)
        coef = [
            form.coef[slice(*splits.first[sample : sample + 2])] @ basis[sample].T
            for sample in range(len(basis))
        ]
        return LinearForm(np.concatenate(coef), form.intercept), reaches

    def _solve_scaled(self, splits: Splits) -> tuple[LinearForm, FloatArray]:
        """Each scaler gives wide rows another span, so each split is a sample of its own."""
        problem, (means, scales) = self.problem, scaler_moments(self.problem, splits)
        coef = np.full((len(splits), _score_count(problem), means.shape[1]), np.nan)
        intercept, reaches = np.full(coef.shape[:2], np.nan), np.full(len(splits), np.nan)
        for split in np.flatnonzero(np.isfinite(scales).all(axis=1)).tolist():
            own = slice(splits.sample[split], splits.sample[split] + 1)
            X = (problem.X[own] - means[split]) / scales[split]
            alone = replace(problem, X=X, y=problem.y[own], centre=False, scale=False)
            counts = splits.counts(split)[None, None]
            one = Splits.from_counts(counts, counts == 0)
            form, (reaches[split],) = Logistic(self.estimator, alone)._solve_wide(one)
            coef[split], intercept[split] = form.coef[0], form.intercept[0]
        return _unscaled(coef, intercept, means, scales), reaches

    @cached_property
    def _in_row_space(self) -> tuple[FloatArray, "Logistic"]:
        basis, triangle = np.linalg.qr(self.problem.X.transpose(0, 2, 1))
        X = np.ascontiguousarray(triangle.transpose(0, 2, 1))
        return basis, Logistic(self.estimator, replace(self.problem, X=X), basis.shape[1])

    @cached_property
    def _optima(self) -> FloatArray:
        """Each whole sample's coefficients; NaN where they are so far out that no split passes."""
        X, settings = self.problem.X, self._settings
        zeros = np.zeros((len(X), _score_count(self.problem) * (X.shape[2] + settings.intercept)))
        limits = Shape(*(3 * limit for limit in settings.limits))
        lenient = settings._replace(limits=limits, enough=limits.flatness)
        wholes = self._wholes
        return fit_sets(self._columns, self.problem.y, zeros, wholes, wholes, lenient)[0]

    @cached_property
    def _columns(self) -> FloatArray:
        return np.ascontiguousarray(self.problem.X.transpose(0, 2, 1))

    @cached_property
    def _wholes(self) -> WeightedSets:
        return self._training_sets(Splits.whole(*self.problem.y.shape))

    def _training_sets(self, splits: Splits) -> WeightedSets:
        sizes = class_counts(self.problem, splits)
        sizes[sizes == 0] = np.nan
        weights = class_weights(self.estimator.class_weight, self.problem, sizes)
        totals = np.einsum("fk,fk->f", weights, sizes)
        if self._rescaled:
            means, scales = scaler_moments(self.problem, splits)
        else:
            means = np.zeros((len(splits), self.problem.X.shape[2]))
            scales = means + 1
        return WeightedSets(Removals.of(splits), weights / totals[:, None], totals, means, scales)

    @property
    def _needs_exact_labels(self) -> bool:
        return self.problem.exact and "labels" in self.problem.outputs

    @property
    def _rescaled(self) -> bool:
        return bool(self.problem.centre or self.problem.scale)

    @cached_property
    def _settings(self) -> Settings:
        estimator = self.estimator
        tighter = DEFAULT_TOL / max(estimator.tol, DEFAULT_TOL / MOST_LOOSENING)
        longer = min(estimator.max_iter / DEFAULT_MAX_ITER, MOST_LOOSENING)
        # A probability among several classes depends on two scores that can both be out.
        nearness = tighter / min(_score_count(self.problem), 2)
        if self._needs_exact_labels and self.problem.outputs == {"labels"}:
            nearness *= LABELS_LOOSENING
        flatness = LIMITS.flatness * (2 / 3 if self._features > MANY_FEATURES else 1)
        limits = Shape(nearness * flatness, nearness * LIMITS.reach, longer * LIMITS.condition)
        return Settings(
            C=np.inf if getattr(estimator, "penalty", "l2") is None else float(estimator.C),
            intercept=bool(estimator.fit_intercept),
            rescaled=self._rescaled,
            limits=limits,
            enough=0.0 if self._needs_exact_labels else limits.flatness,
        )


@dataclass(frozen=True, eq=False, kw_only=True)
class _CautiousPredictor(LinearPredictor):
    """Leaves to a refit any label that leads by less than its split's margin."""

    margins: FloatArray

    def held_out(self) -> Predictions:
        margins = np.repeat(self.margins, self.splits.test.sizes)
        return LinearPredictor(self.problem, self.splits, self.form, margins).held_out()

    def predict(self, models: slice, X: FloatArray) -> Predictions:
        margins = self.margins[models, None]
        return LinearPredictor(self.problem, self.splits, self.form, margins).predict(models, X)


def _score_count(problem: Problem) -> int:
    return problem.n_classes if problem.n_classes > 2 else 1


def _unscaled(
    coef: FloatArray, intercept: FloatArray, means: FloatArray, scales: FloatArray
) -> LinearForm:
    coef = coef / scales[:, None]
    return LinearForm(coef, intercept - np.einsum("fsp,fp->fs", coef, means))
