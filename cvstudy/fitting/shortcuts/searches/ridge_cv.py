"""`RidgeCV` and `RidgeClassifierCV`, with the penalty chosen afresh on every training set."""

from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
from sklearn import linear_model as lm
from sklearn.model_selection import GridSearchCV

from cvstudy.core.arrays import FloatArray, IntArray
from cvstudy.core.splits import Splits
from cvstudy.fitting.shortcut import Predictor, Problem, Shortcut
from cvstudy.fitting.shortcuts.ridge.shortcut import Ridge, targets_of
from cvstudy.fitting.shortcuts.searches.grid_search import GridSearch
from cvstudy.fitting.shortcuts.searches.loo_errors import LooErrors, by_spectrum, without_one_row
from cvstudy.fitting.shortcuts.searches.winners import UNDECIDED, Chosen, clear_winners
from cvstudy.fitting.shortcuts.shared.training_sets import training_sets

# Over pooled residuals, all of these rank penalties as the squared error does.
SQUARED_SCORINGS = (None, "neg_mean_squared_error", "neg_root_mean_squared_error", "r2")
# scikit-learn diagonalises the unscaled XᵀX, so its own digits go with this condition number.
LARGEST_CONDITION = 1e7
ROUNDING = 1e-14


class RidgeCV(Shortcut):
    """With `cv` these estimators are a grid search; without, they minimise leave-one-out error."""

    name = "ridge with its penalty chosen per fold"
    settings = frozenset({"alphas", "fit_intercept", "scoring", "cv", "gcv_mode"})

    @classmethod
    def obstacle(cls, estimator: Any, problem: Problem) -> str | None:
        alphas = np.asarray(estimator.alphas)
        if alphas.dtype.kind not in "fi" or not ((alphas > 0) & np.isfinite(alphas)).all():
            return "the shortcut covers only positive penalties"
        if estimator.cv is not None:
            return GridSearch.obstacle(_as_search(estimator), problem)
        if estimator.scoring not in ((None,) if problem.n_classes else SQUARED_SCORINGS):
            return f"the shortcut does not cover scoring={estimator.scoring!r}"
        return Ridge.obstacle(_plain(estimator, 1.0), problem)

    def fit(self, splits: Splits) -> Predictor:
        if self.estimator.cv is not None:
            return self._search.fit(splits)
        with np.errstate(all="ignore"):
            choices = self._choose(splits)
        candidates = [_plain(self.estimator, alpha) for alpha in self._alphas]
        return Chosen(splits, choices, lambda c: Ridge.of(candidates[c], self.problem))

    def _choose(self, splits: Splits) -> IntArray:
        problem, centre = self.problem, bool(self.estimator.fit_intercept)
        choices = np.full(len(splits), UNDECIDED)
        is_tall = splits.n - 1 > problem.X.shape[2]
        lacks_one = (splits.removed.sizes == 1) & (splits.train_sizes == splits.n - 1)
        if is_tall and not (problem.centre or problem.scale) and lacks_one.any():
            owners = splits.sample[lacks_one]
            rows = splits.removed.rows[splits.removed.starts[:-1][lacks_one]]
            found = without_one_row(
                problem.X, targets_of(problem), self._alphas, centre, owners, rows
            )
            choices[lacks_one] = _winners(found)
        for sets in training_sets(
            problem, splits, (choices == UNDECIDED) & (splits.train_sizes > 1)
        ):
            targets = targets_of(replace(problem, y=sets.samples.y))
            choices[sets.splits] = _winners(
                by_spectrum(sets.samples.X, targets, self._alphas, centre)
            )
        return choices

    @cached_property
    def _alphas(self) -> FloatArray:
        """Without repeats, which would tie and yet give one model."""
        return np.unique(np.asarray(self.estimator.alphas, dtype=np.float64))

    @cached_property
    def _search(self) -> GridSearch:
        return GridSearch(_as_search(self.estimator), self.problem)


def _winners(found: LooErrors) -> IntArray:
    errors = ROUNDING * found.amplification * (found.mse + np.sqrt(found.mse * found.mean_square))
    winners = clear_winners(found.mse, errors)
    condition = np.take_along_axis(found.condition, winners[:, None], axis=1)[:, 0]
    return np.where(condition < LARGEST_CONDITION, winners, UNDECIDED)


def _plain(estimator: Any, alpha: float) -> Any:
    kind = lm.Ridge if type(estimator) is lm.RidgeCV else lm.RidgeClassifier
    return kind(alpha, fit_intercept=estimator.fit_intercept)


def _as_search(estimator: Any) -> Any:
    grid = {"alpha": np.ravel(estimator.alphas)}
    return GridSearchCV(_plain(estimator, 1.0), grid, cv=estimator.cv, scoring=estimator.scoring)
