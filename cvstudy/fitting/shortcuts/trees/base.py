"""What the shortcuts for trees, forests and boosting share."""

import copy
import math
from abc import abstractmethod
from dataclasses import dataclass
from functools import cached_property
from numbers import Integral
from typing import Any

import numpy as np

from cvstudy.core.arrays import Array, BoolArray, FloatArray, IntArray, Predictions
from cvstudy.core.samples import Samples
from cvstudy.core.splits import RowSets, Splits
from cvstudy.fitting.refit import steps_of
from cvstudy.fitting.shortcut import Predictor, Problem, Shortcut, uncovered
from cvstudy.fitting.shortcuts.trees.jobs import Job, every_row, jobs
from cvstudy.fitting.shortcuts.trees.tables import Presorted, sorted_table
from cvstudy.fitting.shortcuts.trees.twister import SEED_BOUND
from cvstudy.fitting.shortcuts.trees.workspace import LANES, SQUARED_ERROR, Fits, Rules

GROWTH = frozenset(
    {"max_depth", "min_samples_split", "min_samples_leaf", "max_features", "random_state"}
)
# Sums of the squares of larger numbers could overflow.
LARGEST_RESPONSE = 1e100
# The spot check has at least so many rows, and room for so many leaves, draws and rows a class.
CHECKED_ROWS, CHECKED_EACH = 120, 16
NO_SEED = -1
DEEPEST = 2**31


class Grown(Shortcut):
    """Keeps no tree: each question grows the parts that it needs again, from the same seed."""

    may_cut = True
    # Refitted with several jobs, a forest adds its trees in any order.
    tolerance = 1e-12
    score_tie = None

    @classmethod
    def obstacle(cls, estimator: Any, problem: Problem) -> str | None:
        if problem.centre or problem.scale:
            return "a scaler changes how the features are rounded in each training set"
        if problem.exact and not cls(estimator, problem)._are_sure(problem.X, problem.y).any():
            return "a feature repeats a value, so rounding would choose among equally good splits"
        seed = estimator.random_state
        return uncovered(estimator, random_state=seed is None or isinstance(seed, Integral))

    @classmethod
    def spot_check(cls, learner: Any, sample: Samples) -> tuple[Samples, float]:
        """Check on noise of the same width, which repeats no value and grows deep trees."""
        if sample.matrix is None:
            return sample, cls.tolerance
        last = steps_of(learner)[-1]
        rows_a_draw = 1 / (getattr(last, "max_samples", None) or 1)
        needs = last.min_samples_leaf, last.min_samples_split, sample.n_classes, rows_a_draw
        n = max(CHECKED_ROWS, min(sample.n, int(CHECKED_EACH * max(needs))))
        rng, rows = np.random.default_rng(0), np.arange(n) * sample.n // n
        y = rng.permutation(n) % sample.n_classes if sample.n_classes else rng.standard_normal(n)
        groups = None if sample.groups is None else sample.groups[:, rows]
        X = _rival_features(n, sample.p, rng)
        return Samples(X[None], y[None], sample.classes, groups), cls.tolerance

    def fit(self, splits: Splits) -> Predictor:
        return _Models(self, splits)

    @property
    @abstractmethod
    def width(self) -> int:
        """The numbers that a model gives at each point."""

    @property
    @abstractmethod
    def trees(self) -> int:
        """The trees of one model, each of which draws a seed."""

    @abstractmethod
    def has_exact_sums(self, y: Array) -> BoolArray:
        """Say for each sample whether its trees' sums are the same in any order."""

    def covers(self, job: Job) -> BoolArray:
        """Say which fits can be answered."""
        return np.ones(len(job.sample), dtype=bool)

    @abstractmethod
    def run(self, job: Job, fits: Fits) -> FloatArray:
        """Return the (asked, width) answers."""

    @abstractmethod
    def predictions(self, answers: FloatArray) -> Predictions:
        """Turn (..., width) answers into the predictions that the problem needs."""

    def rules(self, criterion: int = SQUARED_ERROR, has_counts: bool = True) -> Rules:
        p = self.problem.X.shape[2]
        width = 1 if criterion == SQUARED_ERROR else self.problem.n_classes
        amounts = (width // LANES + 1) * LANES
        depth = int(min(self.estimator.max_depth or DEEPEST, DEEPEST))
        tried = _features_tried(self.estimator.max_features, p)
        return Rules(criterion, width, amounts, tried, depth, has_counts)

    def answers(
        self, splits: Splits, wanted: IntArray, points: Array, asked: RowSets, **options: bool
    ) -> FloatArray:
        """Return the (asked, width) answers of the wanted splits, each at its own points."""
        answers = np.full((len(asked.rows), self.width), np.nan)
        usable = (self._seeds[splits.sample[wanted]] != NO_SEED) & (asked.sizes > 0)
        usable &= splits.train_sizes[wanted] > 0
        for whole in jobs(self._table, splits, wanted, asked, usable):
            kept = self.covers(whole)
            if self.problem.exact:
                kept &= self._are_sure(whole.table.X.mT, whole.table.y)[whole.sample]
            if kept.any():
                job = whole.only(kept)
                answers[job.places] = self.run(job, self._fits(job, points), **options)
        return answers

    def _are_sure(self, X: Array, y: Array) -> BoolArray:
        """Say for each sample whether rows that are equal in a feature cannot change a tree."""
        if (is_exact := self.has_exact_sums(y)).all():
            return is_exact
        ranked = np.sort(narrowed(X.mT))
        return np.asarray(is_exact | (ranked[..., 1:] != ranked[..., :-1]).all(axis=(1, 2)))

    @cached_property
    def rows(self) -> Array:
        """Every sample's rows, end to end, as scikit-learn rounds them."""
        return narrowed(self.problem.X).reshape(-1, self.problem.X.shape[2])

    @cached_property
    def _table(self) -> Presorted:
        y = np.array(self.problem.y, dtype=np.float64, order="C")
        with np.errstate(all="ignore"):
            return sorted_table(self.rows.reshape(self.problem.X.shape), y)

    @cached_property
    def _random_states(self) -> list[Any]:
        problem, size = self.problem, len(self.problem.y)
        estimators = map(problem.seeding, range(size)) if problem.seeding else [self.estimator]
        return [estimator.random_state for estimator in estimators]

    @cached_property
    def _tree_seeds(self) -> IntArray:
        """The (B, trees) seeds if `seeding` gives each sample a random state; else (B, 0)."""
        if self.problem.seeding and isinstance(self._random_states[0], np.random.RandomState):
            streams = map(copy.deepcopy, self._random_states)
            seeds = [stream.randint(SEED_BOUND, size=self.trees) for stream in streams]
            return np.array(seeds, dtype=np.int64)
        return np.empty((len(self.problem.y), 0), dtype=np.int64)

    @cached_property
    def _seeds(self) -> IntArray:
        """Each sample's seed, if its fits can be replayed."""
        problem, size = self.problem, len(self.problem.y)
        given = [0] if self._tree_seeds.size else self._random_states
        seeds = [int(seed) if isinstance(seed, Integral) else NO_SEED for seed in given]
        if problem.exact and NO_SEED in seeds:
            # Handing back would not do: a refit here is kept from numpy's global random state.
            raise ValueError("trees inside a parameter search need a random_state")
        is_usable = np.isfinite(self.rows.reshape(size, -1)).all(axis=1)
        is_usable &= np.abs(problem.y).max(axis=1) < LARGEST_RESPONSE
        # A search may be behind a scaler that `obstacle` was not shown.
        return np.where(is_usable & (not problem.centre and not problem.scale), seeds, NO_SEED)

    def _fits(self, job: Job, points: Array) -> Fits:
        min_leaf = _rows_meant(self.estimator.min_samples_leaf, job.train.sizes)
        min_split = _rows_meant(self.estimator.min_samples_split, job.train.sizes)
        return Fits(
            np.searchsorted(job.sample, np.arange(len(job.origins) + 1)),
            self._seeds[job.origins],
            self._tree_seeds[job.origins],
            self._tree_seeds.shape[1],
            job.train.rows.astype(np.int32),
            job.train.starts,
            np.ascontiguousarray(job.asked.rows, dtype=np.int64),
            job.asked.starts,
            points,
            np.maximum(min_split, 2 * min_leaf),
            min_leaf,
        )


@dataclass(frozen=True, eq=False)
class _Models(Predictor):
    shortcut: Grown
    splits: Splits

    def held_out(self) -> Predictions:
        shortcut, splits = self.shortcut, self.splits
        asked = RowSets(splits.test_positions, splits.test.starts)
        wanted = np.arange(len(splits))
        return shortcut.predictions(shortcut.answers(splits, wanted, shortcut.rows, asked))

    def predict(self, models: slice, X: FloatArray) -> Predictions:
        shortcut, wanted = self.shortcut, np.arange(*models.indices(len(self.splits)))
        asked = every_row(len(X), len(wanted))
        points = narrowed(X)
        answers = shortcut.answers(self.splits, wanted, points, asked)
        if not np.isfinite(points).all():
            answers[:] = np.nan
        return shortcut.predictions(answers.reshape(len(wanted), len(X), shortcut.width))


def narrowed(X: FloatArray) -> Array:
    with np.errstate(over="ignore"):
        return np.array(X, dtype=np.float32, order="C")


def _rival_features(n: int, p: int, rng: np.random.Generator) -> FloatArray:
    """Return features in fours: two in one order and two in its reverse, all with uneven gaps.

    A cut then ties with one rival exactly, and with two but for rounding, and each sends new rows
    its own way. So even a shallow tree shows whether the draws and the sums are scikit-learn's.
    """
    features = np.arange(p)
    ranks = rng.random((n, p // 4 + 1)).argsort(axis=0)[:, features // 4]
    ranks = np.where(features % 4 < 2, ranks, n - 1 - ranks)
    values = np.cumsum(30 ** rng.random((n, p)), axis=0)
    return np.take_along_axis(values / values[-1], ranks, axis=0)


def _features_tried(max_features: Any, p: int) -> int:
    if isinstance(max_features, Integral):
        return min(int(max_features), p)
    named = {None: p, "sqrt": np.sqrt(p), "log2": np.log2(p)}
    return max(1, int(named[max_features] if max_features in named else max_features * p))


def _rows_meant(limit: Any, sizes: IntArray) -> IntArray:
    """A limit is a number of rows, or a share of each training set."""
    if isinstance(limit, Integral):
        return np.minimum(sizes + 1, min(int(limit), 2**31))
    return np.array([math.ceil(limit * size) for size in sizes.tolist()])
