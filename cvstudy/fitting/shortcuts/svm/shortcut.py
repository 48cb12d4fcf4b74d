"""`SVC` and `SVR`: libsvm's own steps, on row products that a sample's splits share."""

from math import comb
from typing import Any

import numpy as np
from sklearn.base import is_classifier

from cvstudy.core.splits import RowSets, Splits
from cvstudy.fitting.kernels.moments import Removals
from cvstudy.fitting.shortcut import Predictor, Problem, Shortcut, is_penalty, uncovered
from cvstudy.fitting.shortcuts.shared.totals import are_positive, class_counts, class_weights
from cvstudy.fitting.shortcuts.svm.decisions import KernelPredictor
from cvstudy.fitting.shortcuts.svm.features import Scalers
from cvstudy.fitting.shortcuts.svm.fits import BoundedSets, Machines, Settings, fit_sets
from cvstudy.fitting.shortcuts.svm.kernel_rows import Products
from cvstudy.fitting.shortcuts.svm.machine import Room

# The row products hold n² numbers, and leave-one-out's coefficients K - 1 times as many.
MOST_ROWS, MOST_COEFFICIENTS = 2000, 2**24
# Past this many values, each product comes from main memory, as it does in a refit.
LARGE_TABLE = 2_000_000
# Each pair of classes makes its kernel rows over the whole sample.
MOST_CLASSES = 15
# With more rows than this behind a scaler, so many linear fits are handed back that none pays.
MOST_SCALED_LINEAR = 500


class SupportVectors(Shortcut):
    name = "libsvm's solver, with kernel values shared by all folds"
    settings = frozenset(
        {"C", "kernel", "gamma", "epsilon", "tol", "shrinking", "class_weight"}
        | {"degree", "coef0", "cache_size", "random_state"}
    )
    tolerance = 2e-6
    feels_rounding = True

    def __init__(self, estimator: Any, problem: Problem) -> None:
        super().__init__(estimator, problem)
        # Few small fits have a doubtful rounding, so they can afford to be strict with it.
        self._distance = self.tolerance / 2 * min(problem.X.shape[1] / 1000, 1)
        self.score_tie = 2 * self._distance

    @classmethod
    def obstacle(cls, estimator: Any, problem: Problem) -> str | None:
        (_, n, p), K = problem.X.shape, problem.n_classes
        if is_classifier(estimator) and K < 2:
            return "the target does not have two or more classes"
        if K and not is_classifier(estimator):
            return "the target has classes, and the learner is a regressor"
        if K > MOST_CLASSES:
            return f"refitting is as fast with {K} classes"
        if n > MOST_ROWS or _lines(problem) * n**2 > MOST_COEFFICIENTS:
            return f"the kernel values of {n:,} rows would take too much memory"
        if n * p > LARGE_TABLE:
            return f"refitting is as fast with {n:,} rows of {p:,} features"
        if estimator.kernel == "linear" and problem.is_rounded:
            return (
                "with a linear kernel, rounding in the earlier pipeline steps would change the fit"
            )
        if estimator.kernel == "linear" and _has_scaler(problem) and n > MOST_SCALED_LINEAR:
            return f"rounding would decide most fits of a linear kernel to {n:,} scaled rows"
        return uncovered(
            estimator,
            kernel=estimator.kernel in ("rbf", "linear"),
            C=is_penalty(estimator.C),
            gamma=estimator.kernel == "linear" or estimator.gamma != 0,
            class_weight=not K or are_positive(estimator.class_weight, problem),
        )

    @property
    def values_a_fit(self) -> int:
        _, n, p = self.problem.X.shape
        return int((_lines(self.problem) + 1) * n + 2 * p)

    def fit(self, splits: Splits) -> Predictor:
        problem, F, (_, n, p) = self.problem, len(splits), self.problem.X.shape
        machines = Machines(
            np.zeros((F, _lines(problem), n)),
            np.full((F, comb(_lines(problem) + 1, 2)), np.nan),
            np.empty(F),
            Scalers(bool(problem.centre), bool(problem.scale), *np.empty((2, F, p))),
        )
        variables = int(splits.train_sizes.max()) * (1 if problem.n_classes else 2)
        products, room = Products.blank(n, p, _has_scaler(problem)), Room.blank(n, variables)
        y, sets = problem.y.astype(np.float64), self._training_sets(splits)
        fit_sets(problem.X, y, sets, self._settings, products, room, machines)
        return KernelPredictor(problem, splits, machines, self.tolerance)

    def _training_sets(self, splits: Splits) -> BoundedSets:
        if self.problem.n_classes:
            sizes = class_counts(self.problem, splits)
            weights = class_weights(self.estimator.class_weight, self.problem, sizes.clip(1))
        else:
            sizes, weights = splits.train_sizes[:, None], np.ones((len(splits), 1))
        bounds = np.where(sizes.all(axis=1, keepdims=True), self.estimator.C * weights, np.nan)
        ordered = RowSets(*np.empty((2, 0), dtype=np.int64))
        if splits.ordered_train is not None:
            ordered = RowSets.of([splits.train(split) for split in range(len(splits))])
        return BoundedSets(Removals.of(splits), ordered.rows, ordered.starts, bounds)

    @property
    def _settings(self) -> Settings:
        svm, named = self.estimator, {"scale": np.nan, "auto": 1 / self.problem.X.shape[2]}
        gamma = 0 if svm.kernel == "linear" else named.get(svm.gamma, svm.gamma)
        numbers = float(gamma), float(svm.epsilon), float(svm.tol)
        return Settings(*numbers, bool(svm.shrinking), self._distance)


def _has_scaler(problem: Problem) -> bool:
    return bool(problem.centre or problem.scale)


def _lines(problem: Problem) -> int:
    return max(problem.n_classes - 1, 1)
