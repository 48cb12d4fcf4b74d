"""Nearest neighbours, from one ordering of each sample's rows."""

from dataclasses import dataclass
from functools import cached_property
from numbers import Integral
from typing import Any

import numpy as np

from cvstudy.core.arrays import FloatArray, IntArray, Predictions
from cvstudy.core.splits import Splits
from cvstudy.fitting.shortcut import Predictor, Problem, Shortcut
from cvstudy.fitting.shortcuts.class_chances import from_chances
from cvstudy.fitting.shortcuts.moments import Removals, scaler_moments
from cvstudy.fitting.shortcuts.nearest_rows import nearest_rows, rounding
from cvstudy.fitting.shortcuts.neighbour_votes import Rule, Search, Voters, vote

# Squared distances that differ by less than this share of the squared norms are tied.
TIE = 1e-13
# Weighted votes this close are left to a refit. Equal counts go to the lowest class.
WEIGHTED_VOTE_TIE = 1e-7
# A split's own scaler reorders the rows, so its walk goes about this many times as deep.
SCALED_DEPTH = 4
LARGEST_ORDERING = 20_000_000
# A refit costs about as much as measuring this many differences.
REFIT_COST = 20_000_000


class Neighbours(Shortcut):
    name = "neighbour ordering"
    settings = frozenset({"n_neighbors", "weights", "algorithm", "leaf_size", "metric", "n_jobs"})

    @classmethod
    def obstacle(cls, estimator: Any, problem: Problem) -> str | None:
        k, n = estimator.n_neighbors, problem.X.shape[1]
        covered = {
            "n_neighbors": isinstance(k, Integral) and k >= 1,
            "weights": estimator.weights in ("uniform", "distance", None),
            "metric": estimator.metric in ("minkowski", "euclidean", "l2"),
        }
        for name in (name for name, is_covered in covered.items() if not is_covered):
            return f"the shortcut does not cover {name}={getattr(estimator, name)!r}"
        if k > n:
            return f"there are fewer than {k} rows"
        if n * _depth(k, 0.5, problem.scale) > LARGEST_ORDERING:
            return f"an ordering for {k} neighbours of {n:,} rows takes too much memory"
        return None

    def fit(self, splits: Splits) -> Predictor:
        return _NeighbourModels(self, splits)

    @cached_property
    def rule(self) -> Rule:
        problem, by_distance = self.problem, self.estimator.weights == "distance"
        _, n, p = problem.X.shape
        return Rule(
            k=int(self.estimator.n_neighbors),
            n_classes=problem.n_classes,
            by_distance=by_distance,
            measured=by_distance or problem.scale,
            scans=100 + REFIT_COST // (n * (p + 8)),
        )

    @cached_property
    def scales(self) -> FloatArray:
        """The (B, p) units in which each sample's rows are ordered."""
        X = self.problem.X
        if not self.problem.scale:
            return np.ones((len(X), X.shape[2]))
        return np.nan_to_num(scaler_moments(self.problem, Splits.whole(*X.shape[:2]))[1], nan=1.0)

    @cached_property
    def own_rows(self) -> Search:
        """The ordering about each sample's own rows, deep enough for half to be held out."""
        depth = _depth(self.rule.k, 0.5, self.problem.scale)
        searches = [self.search(sample, X, depth) for sample, X in enumerate(self.problem.X)]
        return Search(*map(np.concatenate, zip(*searches, strict=True)))

    def search(self, sample: int, points: FloatArray, depth: int) -> Search:
        X, scales = self.problem.X[sample], self.scales[sample]
        origin = X.mean(axis=0)
        rows, queries = X - origin, points - origin
        if self.problem.scale:
            rows, queries = rows / scales, queries / scales
        ordering = nearest_rows(rows, queries, depth)
        extent = _squared_norms(queries) + _squared_norms(rows).max()
        offset = 0.0 if self.problem.centre else np.sum((origin / scales) ** 2)
        slack = (TIE + 2 * rounding(*X.shape)) * extent + 2 * TIE * offset
        y = self.problem.y[sample].astype(np.float64)
        return Search(*(part[None] for part in (X, y, points, *ordering, slack)))


@dataclass(frozen=True, eq=False)
class _NeighbourModels(Predictor):
    shortcut: Neighbours
    splits: Splits

    def held_out(self) -> Predictions:
        test = self.splits.test
        voters = self._voters(slice(None), test.rows, test.starts[:-1], test.starts[1:])
        return self._vote(self.shortcut.own_rows, voters, Removals.of(self.splits), len(test.rows))

    def predict(self, sample: int, X: FloatArray) -> Predictions:
        first = self.splits.first[sample : sample + 2]
        models, count = slice(*first), first[1] - first[0]
        begin, end = np.zeros(count, np.int64), np.full(count, len(X))
        voters = self._voters(models, np.arange(len(X)), begin, end)
        kept = 1 - self.splits.removed.sizes[models].max() / self.splits.n
        depth = _depth(self.shortcut.rule.k, max(kept, 0.25), self.shortcut.problem.scale)
        removals = Removals.of(self.splits)._replace(first=first)
        return self._vote(self.shortcut.search(sample, X, depth), voters, removals, count, len(X))

    def _voters(self, models: slice, asked: IntArray, begin: IntArray, end: IntArray) -> Voters:
        return Voters(asked, begin, end, *(part[models] for part in self._geometry))

    @cached_property
    def _geometry(self) -> tuple[Any, ...]:
        """Return the fields of `Voters` that do not depend on the points."""
        problem, estimator = self.shortcut.problem, self.shortcut.estimator
        p, sizes = problem.X.shape[2], self.splits.train_sizes
        automatic = (p > 15) | (estimator.n_neighbors >= sizes // 2)
        brute = (estimator.algorithm == "brute") | ((estimator.algorithm == "auto") & automatic)
        if not problem.scale:
            return np.ones((len(sizes), p)), np.ones(len(sizes)), np.ones(len(sizes)), brute
        metric = scaler_moments(problem, self.splits)[1] ** -2
        stretch = metric * self.shortcut.scales[self.splits.sample] ** 2
        return metric, stretch.min(axis=1), stretch.max(axis=1), brute

    def _vote(self, search: Search, voters: Voters, removals: Removals, *shape: int) -> Predictions:
        problem, rule = self.shortcut.problem, self.shortcut.rule
        votes = np.full((*shape, max(problem.n_classes, 1)), np.nan)
        vote(search, voters, removals, rule, votes.reshape(-1, votes.shape[-1]))
        if not problem.n_classes:
            return {"labels": votes[..., 0]}
        return from_chances(votes, problem.outputs, WEIGHTED_VOTE_TIE if rule.by_distance else None)


def _depth(k: int, kept: float, scaled: bool) -> int:
    """Return how many rows nearly always hold k + 1 of a training set that keeps this share."""
    if kept == 1:
        return k + 1
    depth = int(np.ceil((k + 1 + 2.5 * np.sqrt((k + 1) * (1 - kept))) / kept))
    return SCALED_DEPTH * depth if scaled else depth


def _squared_norms(points: FloatArray) -> FloatArray:
    norms: FloatArray = np.einsum("ij,ij->i", points, points)
    return norms
