"""Decision trees, random forests and gradient boosting, with their settings."""

from functools import cached_property
from numbers import Integral
from typing import Any

import numpy as np
from scipy.special import expit, logit
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.extmath import softmax

from cvstudy.core.arrays import Array, BoolArray, FloatArray, IntArray, Predictions, ratio
from cvstudy.core.splits import RowSets, Splits
from cvstudy.fitting.shortcut import Problem, is_between, uncovered
from cvstudy.fitting.shortcuts.shared.probabilities import from_probabilities
from cvstudy.fitting.shortcuts.trees.base import GROWTH, LARGEST_RESPONSE, Grown
from cvstudy.fitting.shortcuts.trees.boosting import Stages, boost
from cvstudy.fitting.shortcuts.trees.forest import (
    EVEN_BAG,
    NO_BAG,
    WEIGHTED_BAG,
    Bagging,
    add_trees,
)
from cvstudy.fitting.shortcuts.trees.jobs import Job
from cvstudy.fitting.shortcuts.trees.pairwise import PENDING_LENGTH
from cvstudy.fitting.shortcuts.trees.twister import STREAM_LENGTH
from cvstudy.fitting.shortcuts.trees.workspace import ENTROPY, GINI, SQUARED_ERROR, Fits, workspace

CRITERIA = {"squared_error": SQUARED_ERROR, "gini": GINI, "entropy": ENTROPY, "log_loss": ENTROPY}
# Class weights further apart than this vanish in each other's sums.
LIGHTEST, HEAVIEST = 1e-3, 1e3
# Whole numbers up to this have squares that a bag of any practical size sums exactly.
LARGEST_WHOLE = 2**14


class Tree(Grown):
    name = "trees that share one sorting of the rows"
    settings = GROWTH | {"criterion", "class_weight"}

    @classmethod
    def obstacle(cls, estimator: Any, problem: Problem) -> str | None:
        weights = getattr(estimator, "class_weight", None)
        is_plain = isinstance(weights, dict) and all(
            is_between(weight, LIGHTEST, HEAVIEST) for weight in weights.values()
        )
        is_covered = estimator.criterion in CRITERIA and (
            (estimator.criterion == "squared_error") == (problem.n_classes == 0)
        )
        return super().obstacle(estimator, problem) or uncovered(
            estimator,
            criterion=is_covered,
            class_weight=is_plain or isinstance(weights, str | None),
        )

    @property
    def width(self) -> int:
        return max(1, self.problem.n_classes)

    @property
    def trees(self) -> int:
        return int(getattr(self.estimator, "n_estimators", 1))

    def has_exact_sums(self, y: Array) -> BoolArray:
        is_whole = (y == np.round(y)) & (np.abs(y) <= LARGEST_WHOLE)
        return np.asarray(is_whole.all(axis=1) & self._has_counts)

    def covers(self, job: Job) -> BoolArray:
        """A dict that names a class which is not there may be an error."""
        if isinstance(self._class_weight, dict):
            return np.asarray(job.class_counts(self.width).all(axis=1))
        return super().covers(job)

    def run(self, job: Job, fits: Fits, out_of_bag: bool = False) -> FloatArray:
        rules = self.rules(CRITERIA[self.estimator.criterion], self._has_counts)
        n, p = job.table.n, job.table.p
        bagging = self._bagging(job)._replace(out_of_bag=out_of_bag)
        work = workspace(n, p, rules, fits, max(n, int(bagging.draws.max())))
        add_trees(job.table, rules, fits, bagging, work)
        return ratio(bagging.sums, bagging.votes[:, None])

    def predictions(self, answers: FloatArray) -> Predictions:
        if self.problem.n_classes == 0:
            return {"labels": answers[..., 0]}
        return from_probabilities(answers, self.problem.outputs, tie=None)

    @property
    def _class_weight(self) -> Any:
        return getattr(self.estimator, "class_weight", None)

    @property
    def _has_counts(self) -> bool:
        return self._class_weight is None

    def _bagging(self, job: Job) -> Bagging:
        return Bagging(
            trees=self.trees,
            is_forest=False,
            bag=NO_BAG,
            balances_bags=False,
            out_of_bag=False,
            draws=job.train.sizes,
            class_weights=self._class_weights(job),
            probabilities=np.empty(0),
            forest_stream=np.empty(STREAM_LENGTH, dtype=np.int64),
            tree_stream=np.empty(STREAM_LENGTH, dtype=np.int64),
            times=np.empty(job.table.n + 1, dtype=np.int32),
            sums=np.zeros((len(job.places), self.width)),
            votes=np.zeros(len(job.places), dtype=np.int64),
        )

    def _class_weights(self, job: Job) -> FloatArray:
        """Return each fit's (F, width) weights; that of a class which it lacks is never read."""
        if isinstance(self._class_weight, str):
            counts = job.class_counts(self.width)
            present = np.count_nonzero(counts, axis=1)[:, None]
            return ratio(job.train.sizes[:, None], present * counts)
        return np.tile(self._given_weights, (len(job.sample), 1))

    @cached_property
    def _given_weights(self) -> FloatArray:
        if self._class_weight is None:
            return np.ones(self.width)
        classes = self.problem.classes
        weights = compute_class_weight(self._class_weight, classes=classes, y=classes)
        return np.asarray(weights, dtype=np.float64)


class Forest(Tree):
    name = "forests that share one sorting of the rows"
    settings = Tree.settings | {"n_estimators", "bootstrap", "max_samples", "oob_score", "n_jobs"}

    @classmethod
    def obstacle(cls, estimator: Any, problem: Problem) -> str | None:
        bags = bool(estimator.bootstrap)
        return super().obstacle(estimator, problem) or uncovered(
            estimator,
            max_samples=bags or estimator.max_samples is None,
            oob_score=not estimator.oob_score or (bags and not callable(estimator.oob_score)),
            n_jobs=estimator.n_jobs != 0,
        )

    def out_of_bag(self) -> FloatArray:
        """Return the (B, n, width) means of the trees that did not draw each row; else NaN."""
        size, n = self.problem.y.shape
        whole, asked = Splits.whole(size, n), RowSets(np.arange(size * n), np.arange(size + 1) * n)
        answers = self.answers(whole, np.arange(size), self.rows, asked, out_of_bag=True)
        return answers.reshape(size, n, self.width)

    def covers(self, job: Job) -> BoolArray:
        """A share that makes a very small bag draws a warning, which only a refit can give."""
        if isinstance(self.estimator.max_samples, Integral | None):
            return super().covers(job)
        is_small = self._draws(job) < np.maximum(10, job.train.sizes ** (1 / 3))
        return np.asarray(super().covers(job) & ~is_small)

    @property
    def _bag(self) -> int:
        if not self.estimator.bootstrap:
            return NO_BAG
        return EVEN_BAG if self._class_weight in (None, "balanced_subsample") else WEIGHTED_BAG

    @property
    def _has_counts(self) -> bool:
        return self._class_weight is None or self._bag == WEIGHTED_BAG

    def _bagging(self, job: Job) -> Bagging:
        bagging = super()._bagging(job)
        if self._bag == WEIGHTED_BAG:
            rising = [np.cumsum(own / own.sum()) for own in self._row_weights(job)]
            bagging = bagging._replace(
                probabilities=np.concatenate([own / own[-1] for own in rising])
            )
        return bagging._replace(
            is_forest=True,
            bag=self._bag,
            balances_bags=self._bag == EVEN_BAG and not self._has_counts,
            draws=self._draws(job),
        )

    def _draws(self, job: Job) -> IntArray:
        share, sizes = self.estimator.max_samples, job.train.sizes
        if share is None or isinstance(share, Integral):
            return sizes if share is None else np.full(len(sizes), int(share))
        totals = sizes.tolist()
        if self._bag == WEIGHTED_BAG:
            totals = [own.sum() for own in self._row_weights(job)]
        return np.array([max(1, int(share * total)) for total in totals])

    def _row_weights(self, job: Job) -> list[FloatArray]:
        labels = job.y.astype(np.int64)
        by_class = self._class_weights(job)
        return [weights[labels[job.train.span(fit)]] for fit, weights in enumerate(by_class)]


class Boosting(Grown):
    name = "boosted trees that share one sorting of the rows"
    settings = GROWTH | {"n_estimators", "learning_rate", "subsample"}

    @classmethod
    def obstacle(cls, estimator: Any, problem: Problem) -> str | None:
        if hasattr(estimator, "predict_proba") != (problem.n_classes > 1):
            return "the shortcut does not cover this kind of target"
        return super().obstacle(estimator, problem)

    @property
    def width(self) -> int:
        return self.problem.n_classes if self.problem.n_classes > 2 else 1

    @property
    def trees(self) -> int:
        return int(self.estimator.n_estimators) * self.width

    def has_exact_sums(self, y: Array) -> BoolArray:
        return np.zeros(len(y), dtype=bool)

    def covers(self, job: Job) -> BoolArray:
        """A training set that lacks a class has other scores, and one row leaves none undrawn."""
        is_whole = job.train.sizes > 1
        if self.problem.n_classes:
            is_whole &= job.class_counts(self.problem.n_classes).all(axis=1)
        return is_whole

    def run(self, job: Job, fits: Fits) -> FloatArray:
        n, p, rules, width = job.table.n, job.table.p, self.rules(), self.width
        stages = Stages(
            number=int(self.estimator.n_estimators),
            learning_rate=float(self.estimator.learning_rate),
            subsample=float(self.estimator.subsample),
            n_classes=self.problem.n_classes,
            width=width,
            own_points=len(fits.points),
            initial=self._initial_scores(job),
            stream=np.empty(STREAM_LENGTH, dtype=np.int64),
            fitted=np.empty(width * n),
            residuals=np.empty(width * n),
            drawn=np.empty(n + 1, dtype=np.int32),
            leaf_ends=np.empty(n + 1, dtype=np.int64),
            slopes=np.empty(n),
            curvatures=np.empty(n),
            pending=np.empty(PENDING_LENGTH),
            scores=np.empty((len(job.places), width)),
        )
        own_rows = job.table.X.transpose(0, 2, 1).reshape(-1, p)
        fits = fits._replace(points=np.ascontiguousarray(np.concatenate([fits.points, own_rows])))
        boost(job.table, rules, fits, stages, workspace(n, p, rules, fits, n))
        return np.where(np.abs(stages.scores) < LARGEST_RESPONSE, stages.scores, np.nan)

    def predictions(self, answers: FloatArray) -> Predictions:
        if self.problem.n_classes == 0:
            return {"labels": answers[..., 0]}
        if self.width == 1:
            scores, second = answers[..., 0], expit(answers)
            labels, probabilities = scores >= 0, np.concatenate([1 - second, second], axis=-1)
        else:
            scores, labels = answers, answers.argmax(axis=-1)
            probabilities = softmax(answers.reshape(-1, self.width)).reshape(answers.shape)
        labels = np.where(np.isnan(answers).any(axis=-1), np.nan, labels)
        found = {"labels": labels, "scores": scores, "probabilities": probabilities}
        return {output: found[output] for output in self.problem.outputs}

    def _initial_scores(self, job: Job) -> FloatArray:
        """Return the training mean, or the link of the classes' shares."""
        if self.problem.n_classes == 0:
            return np.array([[job.y[job.train.span(fit)].mean()] for fit in range(len(job.sample))])
        shares = job.class_counts(self.problem.n_classes) / job.train.sizes[:, None]
        if self.width == 1:
            return np.asarray(logit(shares[:, 1:]))
        return np.asarray(np.log(shares / np.exp(np.log(shares).mean(axis=1, keepdims=True))))
