"""The dummy estimators, from each training set's mean or class counts."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from cvstudy.core.arrays import FloatArray, Predictions
from cvstudy.core.splits import Splits
from cvstudy.fitting.linear import NEVER, LinearForm
from cvstudy.fitting.shortcut import Predictor, Problem, Shortcut, uncovered
from cvstudy.fitting.shortcuts.shared.totals import class_counts, training_means

STRATEGIES = ("mean", "most_frequent", "prior")


class Dummy(Shortcut):
    """Counts are exact, so a tied vote goes to the lowest class with no need of a refit."""

    name = "means and class counts, updated for each fold"
    settings = frozenset({"strategy", "random_state"})
    score_tie = None
    takes_sparse = True

    @classmethod
    def obstacle(cls, estimator: Any, problem: Problem) -> str | None:
        return uncovered(estimator, strategy=estimator.strategy in STRATEGIES)

    def fit(self, splits: Splits) -> Predictor:
        if self.estimator.strategy == "mean":
            means = training_means(self.problem.y, splits)
            return _Constants(self.problem, splits, {"labels": means})
        counts = class_counts(self.problem, splits)
        labels = counts.argmax(axis=1)
        if self.estimator.strategy == "prior":
            probabilities = counts / splits.train_sizes[:, None]
        else:
            probabilities = np.eye(self.problem.n_classes)[labels]
        answers: Predictions = {
            "labels": labels.astype(np.float64),
            "scores": probabilities[:, 1] if self.problem.n_classes == 2 else probabilities,
            "probabilities": probabilities,
        }
        return _Constants(self.problem, splits, answers)


@dataclass(frozen=True, eq=False)
class _Constants(Predictor):
    """Models that each give one answer everywhere."""

    problem: Problem
    splits: Splits
    answers: Predictions

    def held_out(self) -> Predictions:
        sizes = self.splits.test.sizes
        return {out: self.answers[out].repeat(sizes, axis=0) for out in self.problem.outputs}

    def predict(self, models: slice, X: FloatArray) -> Predictions:
        outputs = self.problem.outputs
        return {out: self.answers[out][models, None].repeat(len(X), axis=1) for out in outputs}

    def linear(self) -> LinearForm:
        if self.problem.n_classes:
            probabilities = self.answers["probabilities"]
            logs = np.log(
                probabilities, out=np.full(probabilities.shape, NEVER), where=probabilities > 0
            )
            intercept = np.diff(logs) if self.problem.n_classes == 2 else logs
        else:
            intercept = self.answers["labels"][:, None]
        return LinearForm(np.zeros((*intercept.shape, self.problem.X.shape[2])), intercept)
