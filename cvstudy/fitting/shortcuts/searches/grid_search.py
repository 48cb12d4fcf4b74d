"""A grid search whose candidates all have a direct shortcut: nested cross-validation."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from cvstudy.core.arrays import Array, FloatArray, IntArray, segment_sums
from cvstudy.core.samples import Samples
from cvstudy.core.splits import Splits
from cvstudy.fitting.choice import recognise
from cvstudy.fitting.fitter import Fitter, Models
from cvstudy.fitting.refit import can_supply, candidates_of, steps_of
from cvstudy.fitting.shortcut import Predictor, Problem, Route, Shortcut, Stage
from cvstudy.fitting.shortcuts.searches.inner_splits import InnerSplitting, is_covered
from cvstudy.fitting.shortcuts.searches.winners import UNDECIDED, Chosen, clear_winners
from cvstudy.fitting.shortcuts.shared.training_sets import TrainingSets, training_sets
from cvstudy.fitting.ties import near_ties
from cvstudy.metrics import Scorer
from cvstudy.metrics.resolve import scorer_called

# How far a direct solver's predictions may be from a refit's, as a share of the response's scale.
PREDICTION_ERROR = 1e-10


class GridSearch(Shortcut):
    """Each training set is searched on its own, with the splits that its splitter would make."""

    may_cut = True
    name = "a grid search with a shortcut for each candidate"
    settings = frozenset(
        {"estimator", "param_grid", "scoring", "cv", "error_score", "n_jobs", "pre_dispatch"}
    )

    @classmethod
    def obstacle(cls, estimator: Any, problem: Problem) -> str | None:
        if not is_covered(estimator.cv):
            return f"the shortcut does not cover a search split by {type(estimator.cv).__name__}"
        scorer = scorer_called(estimator.scoring, problem.n_classes)
        if scorer is None or not can_supply(estimator.estimator, scorer.needs):
            return f"the shortcut does not cover scoring={estimator.scoring!r}"
        found = (_route(candidate, problem, scorer) for candidate in candidates_of(estimator))
        return next((f"in the search, {one}" for one in found if isinstance(one, str)), None)

    def __init__(self, estimator: Any, problem: Problem) -> None:
        super().__init__(estimator, problem)
        scorer = scorer_called(estimator.scoring, problem.n_classes)
        assert scorer is not None
        self._scorer, self._splitting = scorer, InnerSplitting(estimator, problem)
        self._candidates = list(candidates_of(estimator))
        self._by_owner: dict[int, list[Any]] = {}
        found = [_route(candidate, problem, scorer) for candidate in self._candidates]
        self._routes = [route for route in found if not isinstance(route, str)]
        loosest = max(route.tolerance for route in self._routes)
        self._error = loosest if loosest > Shortcut.tolerance else PREDICTION_ERROR
        if problem.n_classes:
            ties = [self._shortcut(c, problem).score_tie for c in range(len(found))]
            self.score_tie = max(filter(None, ties), default=None)

    @property
    def values_a_fit(self) -> int:
        return max(self._shortcut(c, self.problem).values_a_fit for c in range(len(self._routes)))

    @classmethod
    def spot_check(cls, learner: Any, sample: Samples) -> tuple[Samples, float]:
        tolerance = cls.tolerance
        for candidate in candidates_of(steps_of(learner)[-1]):
            route = recognise(candidate, sample, frozenset(["labels"]))
            if not isinstance(route, str):
                last = route.last if isinstance(route, Stage) else route
                own, allowed = last.spot_check(candidate, sample)
                tolerance = max(tolerance, allowed)
                if own is not sample:
                    return own, tolerance
        return sample, tolerance

    def fit(self, splits: Splits) -> Predictor:
        choices = np.full(len(splits), UNDECIDED)
        for sets, _, winners in self._searches(splits):
            choices[sets.splits] = winners
        return Chosen(splits, choices, lambda c: self._shortcut(c, self.problem))

    def winners_on_own_folds(self) -> Iterator[tuple[IntArray, IntArray, Models]]:
        """Search the whole samples, and yield each winner's models on the search's own splits.

        With them come the samples that it won, and their places among the models' samples.
        """
        for sets, inner, winners in self._searches(Splits.whole(*self.problem.y.shape)):
            for winner in np.unique(winners[winners != UNDECIDED]):
                candidate, route = self._candidates[winner], self._routes[winner]
                seeding = partial(self._seeded, winner, sets.owners)
                fitter = Fitter(candidate, sets.samples, self.problem.outputs, None, seeding, route)
                places = np.flatnonzero(winners == winner)
                yield sets.owners[places], places, fitter.fit(inner)

    def _seeded(self, candidate: int, owners: IntArray | None, sample: int) -> Any:
        """Return a candidate as it is seeded for a sample, or for one of its training sets."""
        if self.problem.seeding is None:
            return self._candidates[candidate]
        owner = sample if owners is None else int(owners[sample])
        if owner not in self._by_owner:
            self._by_owner[owner] = list(candidates_of(self.problem.seeding(owner)))
        return self._by_owner[owner][candidate]

    def _shortcut(
        self, candidate: int, problem: Problem, owners: IntArray | None = None
    ) -> Shortcut:
        route, learner = self._routes[candidate], self._candidates[candidate]
        seeding = partial(self._seeded, candidate, owners)
        if isinstance(route, Stage):
            samples = Samples(problem.X, problem.y, problem.classes, problem.groups)
            return route.on(
                Fitter(learner, samples, problem.outputs, None, seeding, route, problem.exact)
            )
        return route.of(learner, replace(problem, seeding=lambda at: steps_of(seeding(at))[-1]))

    def _searches(self, splits: Splits) -> Iterator[tuple[TrainingSets, Splits, IntArray]]:
        for sets in training_sets(self.problem, splits, splits.train_sizes > 1):
            inner, is_real = self._splitting.split(sets)
            if inner is not None:
                with np.errstate(all="ignore"):
                    winners = self._winners(sets, inner)
                yield sets, inner, np.where(is_real, winners, UNDECIDED)

    def _winners(self, sets: TrainingSets, inner: Splits) -> IntArray:
        samples, outputs = sets.samples, frozenset([self._scorer.needs])
        problem = Problem(samples.X, samples.y, samples.n_classes, outputs, samples.classes)
        problem = replace(problem, exact=self.problem.exact, is_rounded=self.problem.is_rounded)
        shortcuts = (self._shortcut(c, problem, sets.owners) for c in range(len(self._routes)))
        y = samples.y.take(inner.test_positions)
        scores = np.column_stack([self._mean_scores(one, inner, y) for one in shortcuts])
        if self._scorer.kind == "accuracy":
            # These are scikit-learn's numbers to the last bit, and its ties go to the first.
            winners = scores.argmax(axis=1)
        else:
            losses = 1 - scores if self._scorer.greater_is_better else scores
            winners = clear_winners(losses, self._error * _slopes(self._scorer, losses, samples.y))
        return np.where(np.isfinite(scores).all(axis=1), winners, UNDECIDED)

    def _mean_scores(self, shortcut: Shortcut, inner: Splits, y: Array) -> FloatArray:
        scorer, starts = self._scorer, inner.test.starts
        predicted = shortcut.fit(inner).held_out()[scorer.needs]
        by_fold = scorer.score(y, predicted, starts)
        is_unsure = np.isnan(predicted).reshape(len(y), -1).any(axis=1)
        is_unsure |= near_ties(shortcut, scorer, predicted, y, starts)
        by_fold[segment_sums(is_unsure, starts) > 0] = np.nan
        return np.asarray(by_fold.reshape(len(inner.per_sample), -1).mean(axis=1))


def _slopes(scorer: Scorer, losses: FloatArray, y: Array) -> FloatArray:
    """Return how far each loss moves when the predictions move by the response's scale."""
    if scorer.kind in ("mse", "rmse", "mae"):
        # A response far from zero has that many fewer digits in its residuals.
        unit = (y.std(axis=1) + 1e-5 * np.abs(y.mean(axis=1)))[:, None]
        slope = 2 * np.sqrt(losses) if scorer.kind == "mse" else 1
        return np.asarray(losses + slope * unit)
    return np.asarray(losses + 2 * np.sqrt(np.abs(losses)) + 1e-4)


def _route(candidate: Any, problem: Problem, scorer: Scorer) -> Route:
    sample = Samples(problem.X[:1], problem.y[:1], problem.classes)
    if (problem.centre or problem.scale) and len(steps_of(candidate)) > 1:
        return "the search holds a pipeline and also follows a scaler"
    outputs = problem.outputs | {scorer.needs}
    if lacking := sorted(output for output in outputs if not can_supply(candidate, output)):
        return f"a candidate gives no {lacking[0]}"
    return recognise(candidate, sample, outputs)
