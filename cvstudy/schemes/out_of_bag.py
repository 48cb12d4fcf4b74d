"""A forest's own estimate, from the rows that each of its trees did not draw."""

from functools import partial
from typing import Any, Protocol, runtime_checkable

import numpy as np

from cvstudy.core.arrays import FloatArray, Predictions, ratio
from cvstudy.core.samples import Samples, class_positions, copied
from cvstudy.fitting.refit import is_forest, steps_of
from cvstudy.fitting.shortcuts.shared.probabilities import from_probabilities
from cvstudy.schemes.base import Outcome, Scheme, Trial


@runtime_checkable
class _FastForest(Protocol):
    """The forest's shortcut, known by its shape since importing it would import numba."""

    def out_of_bag(self) -> FloatArray: ...


class OutOfBag(Scheme):
    """Predict each row by the trees that did not draw it, as `oob_score=True` does.

    It needs no fit but that to the whole sample. A row that every tree drew is left out. Learners
    that are not a random forest or extra trees with `bootstrap=True` are skipped.
    """

    def evaluate(self, trial: Trial) -> Outcome:
        samples, full = trial.block.samples, trial.fitter.full
        if isinstance(forest := trial.fitter.shortcut, _FastForest):
            means = forest.out_of_bag()
        else:
            means = np.full((*samples.y.shape, max(1, samples.n_classes)), np.nan)
        estimates = {scorer.name: np.full(len(samples), np.nan) for scorer in trial.scorers}
        for sample, own in enumerate(means):
            if np.isnan(own).all():
                refitted = full.ask(sample, partial(_means, samples[sample : sample + 1]))
                own = own if refitted is None else refitted
            if not (is_scored := ~np.isnan(own[:, 0])).any():
                continue
            y, predictions = samples.y[sample][is_scored], _predictions(trial, own[is_scored])
            for scorer in trial.scorers:
                scores = scorer.score(y, predictions[scorer.needs], np.array([0, len(y)]))
                estimates[scorer.name][sample] = scores[0]
        return Outcome(estimates, [full])

    def applies_to(self, learner: Any) -> bool:
        last = (steps_of(learner) or [None])[-1]
        return is_forest(last) and bool(last.bootstrap)


def _predictions(trial: Trial, means: FloatArray) -> Predictions:
    if trial.block.samples.n_classes == 0:
        return {"labels": means[:, 0]}
    return from_probabilities(means, trial.fitter.outputs, tie=None)


def _means(sample: Samples, fitted: Any) -> FloatArray:
    """Return each row's mean response, or class shares, over the trees that did not draw it."""
    *steps, forest = steps_of(fitted)
    X = copied(sample.X[0])
    for step in steps:
        X = step.transform(X)
    columns = [0] if sample.classes is None else class_positions(forest.classes_, sample.classes)
    sums, votes = np.zeros((sample.n, max(1, sample.n_classes))), np.zeros((sample.n, 1))
    for tree, bag, leaves in zip(
        forest.estimators_, forest.estimators_samples_, forest.apply(X).T, strict=True
    ):
        rows = np.flatnonzero(np.bincount(bag, minlength=sample.n) == 0)
        sums[rows[:, None], columns] += tree.tree_.value[leaves[rows], 0]
        votes[rows] += 1
    return ratio(sums, votes)
