"""A grid search whose candidates all have a direct shortcut: nested cross-validation."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn import clone
from sklearn.model_selection import ParameterGrid

from cvstudy.core.arrays import Array, FloatArray, IntArray, segment_sums
from cvstudy.core.samples import Samples
from cvstudy.core.splits import Splits
from cvstudy.fitting.fitter import Fitter, Models
from cvstudy.fitting.recognise import Recipe, recognise
from cvstudy.fitting.refit import can_supply
from cvstudy.fitting.shortcut import Predictor, Problem, Shortcut
from cvstudy.fitting.shortcuts.searches.choice import (
    UNDECIDED,
    Chosen,
    clear_winners,
    shortcut_of,
)
from cvstudy.fitting.shortcuts.searches.inner_splits import InnerSplitting, is_covered
from cvstudy.fitting.shortcuts.shared.training_sets import TrainingSets, training_sets
from cvstudy.fitting.ties import near_ties
from cvstudy.metrics import Scorer
from cvstudy.metrics.named import named_scorer

REGRESSION_SCORINGS = {
    None: "r2",
    "r2": "r2",
    "neg_mean_squared_error": "mse",
    "neg_root_mean_squared_error": "rmse",
    "neg_mean_absolute_error": "mae",
}
CLASS_SCORINGS = {
    None: "accuracy",
    "accuracy": "accuracy",
    "balanced_accuracy": "balanced_accuracy",
}
BINARY_SCORINGS = {**CLASS_SCORINGS, "roc_auc": "auc", "neg_brier_score": "brier"}
# The share of the response's scale by which inner predictions may differ from a refit's.
PREDICTION_ERROR = 1e-10


class GridSearch(Shortcut):
    """Each training set is searched on its own, with the splits that its splitter would make."""

    name = "grid search by shortcuts"
    settings = frozenset(
        {"estimator", "param_grid", "scoring", "cv", "error_score", "n_jobs", "pre_dispatch"}
    )

    @classmethod
    def obstacle(cls, estimator: Any, problem: Problem) -> str | None:
        if not is_covered(estimator.cv):
            return f"the shortcut does not cover a search split by {type(estimator.cv).__name__}"
        scorer = _scorer(estimator.scoring, problem.n_classes)
        if scorer is None or not can_supply(estimator.estimator, scorer.needs):
            return f"the shortcut does not cover scoring={estimator.scoring!r}"
        found = (_recipe(candidate, problem, scorer) for candidate in _candidates(estimator))
        return next((f"in the search, {one}" for one in found if isinstance(one, str)), None)

    def __init__(self, estimator: Any, problem: Problem) -> None:
        super().__init__(estimator, problem)
        scorer = _scorer(estimator.scoring, problem.n_classes)
        assert scorer is not None
        self._scorer, self._splitting = scorer, InnerSplitting(estimator, problem)
        self._candidates = list(_candidates(estimator))
        found = [_recipe(candidate, problem, scorer) for candidate in self._candidates]
        self._recipes = [recipe for recipe in found if isinstance(recipe, Recipe)]
        if problem.n_classes:
            ties = [shortcut_of(recipe, problem).score_tie for recipe in self._recipes]
            self.score_tie = max(filter(None, ties), default=None)

    def fit(self, splits: Splits) -> Predictor:
        choices = np.full(len(splits), UNDECIDED)
        for sets, _, winners in self._searches(splits):
            choices[sets.splits] = winners
        return Chosen(self.problem, splits, self._recipes, choices)

    def winners_on_own_folds(self) -> Iterator[tuple[IntArray, IntArray, Models]]:
        """Search the whole samples, and yield each winner's models on the search's own splits.

        With them come the samples that it won, and their places among the models' samples.
        """
        for sets, inner, winners in self._searches(Splits.whole(*self.problem.y.shape)):
            for winner in np.unique(winners[winners != UNDECIDED]):
                candidate, recipe = self._candidates[winner], self._recipes[winner]
                fitter = Fitter(candidate, sets.samples, self.problem.outputs, recipe=recipe)
                places = np.flatnonzero(winners == winner)
                yield sets.owners[places], places, fitter.fit(inner)

    def _searches(self, splits: Splits) -> Iterator[tuple[TrainingSets, Splits, IntArray]]:
        for sets in training_sets(self.problem, splits, splits.train_sizes > 1):
            inner, is_real = self._splitting.split(sets)
            if inner is not None:
                with np.errstate(all="ignore"):
                    winners = self._winners(sets.samples, inner)
                yield sets, inner, np.where(is_real, winners, UNDECIDED)

    def _winners(self, samples: Samples, inner: Splits) -> IntArray:
        problem = Problem(
            samples.X,
            samples.y,
            samples.n_classes,
            frozenset([self._scorer.needs]),
            classes=samples.classes,
        )
        y = samples.y.take(inner.test_positions)
        scores = np.column_stack([self._mean_scores(r, problem, inner, y) for r in self._recipes])
        if self._scorer.kind == "accuracy":
            # These are scikit-learn's numbers to the last bit, and its ties go to the first.
            winners = scores.argmax(axis=1)
        else:
            losses = 1 - scores if self._scorer.greater_is_better else scores
            winners = clear_winners(losses, _errors(self._scorer, losses, samples.y))
        return np.where(np.isfinite(scores).all(axis=1), winners, UNDECIDED)

    def _mean_scores(self, recipe: Recipe, problem: Problem, inner: Splits, y: Array) -> FloatArray:
        shortcut, scorer, starts = shortcut_of(recipe, problem), self._scorer, inner.test.starts
        predicted = shortcut.fit(inner).held_out()[scorer.needs]
        by_fold = scorer.score(y, predicted, starts)
        is_unsure = np.isnan(predicted).reshape(len(y), -1).any(axis=1)
        is_unsure |= near_ties(shortcut, scorer, predicted, y, starts)
        by_fold[segment_sums(is_unsure, starts) > 0] = np.nan
        return np.asarray(by_fold.reshape(len(problem.y), -1).mean(axis=1))


def _errors(scorer: Scorer, losses: FloatArray, y: Array) -> FloatArray:
    """Return how far each loss moves when the predictions move by their rounding error."""
    if scorer.kind in ("mse", "rmse", "mae"):
        # A response far from zero has that many fewer digits in its residuals.
        unit = (y.std(axis=1) + 1e-5 * np.abs(y.mean(axis=1)))[:, None]
        slope = 2 * np.sqrt(losses) if scorer.kind == "mse" else 1
        return np.asarray(PREDICTION_ERROR * (losses + slope * unit))
    return np.asarray(PREDICTION_ERROR * (losses + 2 * np.sqrt(np.abs(losses)) + 1e-4))


def _scorer(scoring: Any, n_classes: int) -> Scorer | None:
    known = {0: REGRESSION_SCORINGS, 2: BINARY_SCORINGS}.get(n_classes, CLASS_SCORINGS)
    name = known.get(scoring) if isinstance(scoring, str | None) else None
    return None if name is None else named_scorer(name, n_classes)


def _candidates(search: Any) -> Iterator[Any]:
    for parameters in ParameterGrid(search.param_grid):
        yield clone(search.estimator).set_params(**clone(parameters, safe=False))


def _recipe(candidate: Any, problem: Problem, scorer: Scorer) -> Recipe | str:
    sample = Samples(problem.X[:1], problem.y[:1], problem.classes)
    recipe = recognise(candidate, sample, problem.outputs | {scorer.needs})
    if isinstance(recipe, str):
        return recipe
    if recipe.shortcut.tolerance > Shortcut.tolerance:
        return f"{type(recipe.estimator).__name__} stops early, which could change the winner"
    if (problem.centre or problem.scale) and (recipe.stateless or recipe.scaler):
        return "the steps follow a scaler outside it"
    return recipe
