"""Nearest neighbours, from one ordering of each sample's rows."""

from dataclasses import dataclass
from functools import cached_property
from numbers import Integral
from typing import Any

import numpy as np

from cvstudy.core.arrays import FloatArray, IntArray, Predictions, joined, segment_sums, starts_of
from cvstudy.core.splits import RowSets, Splits
from cvstudy.fitting.kernels.moments import Removals
from cvstudy.fitting.shortcut import Predictor, Problem, Shortcut, is_between, uncovered
from cvstudy.fitting.shortcuts.neighbours.nearest_rows import lifted, nearest_rows, rounding
from cvstudy.fitting.shortcuts.neighbours.tree_votes import tree_votes
from cvstudy.fitting.shortcuts.neighbours.votes import Rule, Search, Voters, vote
from cvstudy.fitting.shortcuts.shared.probabilities import from_probabilities
from cvstudy.fitting.shortcuts.shared.training_sets import scaler_moments

# Squared distances that differ by less than this share of the squared norms are tied.
TIE = 1e-13
# Squared norms outside this range underflow or overflow, and are left to a refit.
SQUARES = (1e-280, 1e280)
# Weighted votes this close are left to a refit. Equal counts go to the lowest class.
WEIGHTED_VOTE_TIE = 1e-7
# A split's own scaler reorders the rows, so its walk goes about this many times as deep.
SCALED_DEPTH = 4
# From this size, a scheme that tests at most half of the rows orders about those alone.
MANY_ROWS = 1000
# Up to this n²p, measuring every row is quicker than setting up an ordering for one split.
LARGEST_SCAN = 2_000_000
LARGEST_ORDERING = 20_000_000
# A refit costs about as much as measuring this many differences.
REFIT_COST = 20_000_000
# Orderings about test points are kept for the next scheme while they hold this many numbers.
KEPT_VALUES = 2**21
# Models that change fewer than this share of the whole sample's votes make only those again.
FEW_CHANGES = 0.3


class Neighbours(Shortcut):
    name = "one ordering of neighbours, shared by all folds"
    settings = frozenset({"n_neighbors", "weights", "algorithm", "leaf_size", "metric", "n_jobs"})

    def __init__(self, estimator: Any, problem: Problem) -> None:
        super().__init__(estimator, problem)
        if estimator.weights != "distance":
            self.score_tie = None
        self._kept: dict[int, _Asked] = {}

    @classmethod
    def obstacle(cls, estimator: Any, problem: Problem) -> str | None:
        k, n = estimator.n_neighbors, problem.X.shape[1]
        if reason := uncovered(
            estimator,
            n_neighbors=is_between(k, 1) and isinstance(k, Integral),
            weights=estimator.weights in ("uniform", "distance", None),
            metric=estimator.metric in ("minkowski", "euclidean", "l2"),
        ):
            return reason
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

    def asked(self, sample: int, points: FloatArray, depth: int) -> "_Asked":
        """Return an ordering about these points: an earlier one, if that is deep enough."""
        kept = self._kept.pop(sample, None)
        if kept is None or kept.depth < depth or not np.array_equal(kept.search.points[0], points):
            kept = _Asked(self.search(sample, points.copy(), depth), depth, self.rule.k)
        while len(self._kept) * (points.size + 2 * kept.search.rows.size) > KEPT_VALUES:
            del self._kept[next(iter(self._kept))]
        self._kept[sample] = kept
        return kept

    def search(self, sample: int, points: FloatArray, depth: int) -> Search:
        X, scales = self.problem.X[sample], self.scales[sample]
        origin = X.mean(axis=0)
        rows, queries = lifted(X, origin, scales), lifted(points, origin, scales)
        extent = queries[:, -2] + rows[:, -2].max()
        offset = 0.0 if self.problem.centre else np.sum((origin / scales) ** 2)
        slack = _slack(extent, offset, self.problem)
        if np.isnan(slack).any():
            rows, queries, slack = np.zeros_like(rows), np.zeros_like(queries), slack * np.nan
        ordering = nearest_rows(rows, queries, depth)
        y = self.problem.y[sample].astype(np.float64)
        return Search._make(part[None] for part in (X, y, points, *ordering, slack))


@dataclass(eq=False)
class _Asked:
    """One sample's ordering about some points, which many models are asked about in turn."""

    search: Search
    depth: int
    k: int
    # What the model of the whole sample predicts there, once known.
    whole: Predictions | None = None

    @cached_property
    def reach(self) -> RowSets:
        """For each row, the points that have it among their k nearest."""
        n, nearest = self.search.X.shape[1], self.search.rows[0, :, : self.k].ravel()
        # Small integers are radix-sorted.
        order = np.argsort(nearest.astype(np.min_scalar_type(n)), kind="stable")
        return RowSets(order // self.k, starts_of(np.bincount(nearest, minlength=n)))


@dataclass(frozen=True, eq=False)
class _NeighbourModels(Predictor):
    shortcut: Neighbours
    splits: Splits

    def held_out(self) -> Predictions:
        splits, test = self.splits, self.splits.test
        bounds = test.starts[splits.first]
        # With one split a sample, as behind steps fitted in the fold, no ordering is shared.
        is_alone = splits.per_sample.max() == 1 and not self.shortcut.problem.scale
        if is_alone and splits.n**2 * self.shortcut.problem.X.shape[2] <= LARGEST_SCAN:
            return self._by_scanning()
        if is_alone or (splits.n >= MANY_ROWS and 2 * np.diff(bounds).max() <= splits.n):
            return joined([self._at_own_tests(sample) for sample in range(len(bounds) - 1)])
        voters = self._voters(slice(None), test.rows, test.starts[:-1], test.starts[1:])
        return self._vote(self.shortcut.own_rows, voters, Removals.of(self.splits), len(test.rows))

    def predict(self, models: slice, X: FloatArray) -> Predictions:
        count = models.stop - models.start
        rule, asked = self.shortcut.rule, self._asked(models, X)
        changes = rule.k * self.splits.removed.sizes[models].mean() / self.splits.n
        if count > 1 and not rule.measured and changes < FEW_CHANGES:
            whole = asked.whole = asked.whole or self._of_whole_sample(asked.search, models.start)
            if not any(np.isnan(values).any() for values in whole.values()):
                return self._by_changes(models, asked, whole)
        begin, end = np.zeros(count, np.int64), np.full(count, len(X))
        voters = self._voters(models, np.arange(len(X)), begin, end)
        return self._vote(asked.search, voters, self._removals(models), count, len(X))

    def _of_whole_sample(self, search: Search, like: int) -> Predictions:
        count = search.points.shape[1]
        voters = self._voters(slice(like, like + 1), np.arange(count), *np.array([[0], [count]]))
        removals = Removals.of(Splits.whole(1, self.splits.n))
        return self._predictions(self._votes(search, voters, removals, count))

    def _by_changes(self, models: slice, asked: _Asked, whole: Predictions) -> Predictions:
        """A model votes as the whole sample does, except near the rows that it leaves out."""
        starts = self.splits.removed.starts[models.start : models.stop + 1]
        near = asked.reach.only(self.splits.removed.rows[starts[0] : starts[-1]])
        bounds = near.starts[starts - starts[0]]
        voters = self._voters(models, near.rows, bounds[:-1], bounds[1:])
        changed = self._vote(asked.search, voters, self._removals(models), len(near.rows))
        model = np.arange(len(bounds) - 1).repeat(np.diff(bounds))
        found = {out: values[None].repeat(len(bounds) - 1, axis=0) for out, values in whole.items()}
        for output, values in found.items():
            values[model, near.rows] = changed[output]
        return found

    def _by_scanning(self) -> Predictions:
        """Measure every training row from each test row, by giving the vote an empty ordering."""
        problem, test = self.shortcut.problem, self.splits.test
        origins = problem.X.mean(axis=1, keepdims=True)
        centred = problem.X - origins
        norms = np.einsum("bnp,bnp->bn", centred, centred)
        offsets = 0.0 if problem.centre else (origins**2).sum(axis=2)
        slack = _slack(norms + norms.max(axis=1, keepdims=True), offsets, problem)
        ordering = np.empty((*slack.shape, 0), np.int64), np.empty((*slack.shape, 0))
        search = Search(problem.X, problem.y.astype(np.float64), problem.X, *ordering, slack)
        voters = self._voters(slice(None), test.rows, test.starts[:-1], test.starts[1:])
        return self._vote(search, voters, Removals.of(self.splits), len(test.rows))

    def _at_own_tests(self, sample: int) -> Predictions:
        first, last = self.splits.first[sample : sample + 2]
        starts = self.splits.test.starts[first : last + 1]
        points = self.shortcut.problem.X[sample, self.splits.test.rows[starts[0] : starts[-1]]]
        starts = starts - starts[0]
        models = slice(first, last)
        voters = self._voters(models, np.arange(len(points)), starts[:-1], starts[1:])
        search = self.shortcut.search(sample, points, self._depth_for(sample))
        return self._vote(search, voters, self._removals(models), len(points))

    def _removals(self, models: slice) -> Removals:
        return Removals.of(self.splits)._replace(first=np.array([models.start, models.stop]))

    def _asked(self, models: slice, points: FloatArray) -> _Asked:
        sample = int(self.splits.sample[models.start])
        depth = self._depth_for(sample, self.shortcut.problem.least_share)
        return self.shortcut.asked(sample, points, depth)

    def _depth_for(self, sample: int, share: float = 1.0) -> int:
        """Return the depth that this sample's training sets need, and any of this share."""
        own = slice(*self.splits.first[sample : sample + 2])
        kept = min(share, 1 - self.splits.removed.sizes[own].max() / self.splits.n)
        return _depth(self.shortcut.rule.k, max(kept, 0.25), self.shortcut.problem.scale)

    def _voters(self, models: slice, asked: IntArray, begin: IntArray, end: IntArray) -> Voters:
        return Voters(asked, begin, end, *(part[models] for part in self._geometry))

    @cached_property
    def _geometry(self) -> tuple[Any, ...]:
        """Return the fields of `Voters` that do not depend on the points."""
        problem, estimator = self.shortcut.problem, self.shortcut.estimator
        p, sizes = problem.X.shape[2], self.splits.train_sizes
        automatic = (p > 15) | (estimator.n_neighbors >= sizes // 2)
        brute = (estimator.algorithm == "brute") | ((estimator.algorithm == "auto") & automatic)
        # Equal rows may then be a rounding error apart, as inner products make them.
        brute |= problem.is_rounded
        if not problem.scale:
            return np.ones((len(sizes), p)), np.ones(len(sizes)), np.ones(len(sizes)), brute
        metric = scaler_moments(problem, self.splits)[1] ** -2
        stretch = metric * self.shortcut.scales[self.splits.sample] ** 2
        return metric, stretch.min(axis=1), stretch.max(axis=1), brute

    def _vote(self, search: Search, voters: Voters, removals: Removals, *shape: int) -> Predictions:
        """Vote, and leave the splits that tie to the tree that a refit would search."""
        votes = self._votes(search, voters, removals, *shape)
        problem, lines = self.shortcut.problem, votes.reshape(-1, votes.shape[-1])
        # Steps in front could round otherwise in a refit, and so break the tie another way.
        has_steps = problem.scale or problem.centre or problem.stateless
        if not has_steps and np.isnan(lines[:, 0]).any():
            starts = starts_of(voters.end - voters.begin)
            is_open = segment_sums(np.isnan(lines[:, 0]), starts) > 0
            for model in np.flatnonzero(is_open & ~voters.brute).tolist():
                split = removals.first[0] + model
                sample = np.searchsorted(removals.first, split, side="right") - 1
                points = voters.asked[voters.begin[model] : voters.end[model]]
                lines[starts[model] : starts[model + 1]] = tree_votes(
                    self.shortcut.estimator,
                    search,
                    sample,
                    self.splits.train(split),
                    points,
                    problem.n_classes,
                )
        return self._predictions(votes)

    def _votes(self, search: Search, voters: Voters, removals: Removals, *shape: int) -> FloatArray:
        problem, rule = self.shortcut.problem, self.shortcut.rule
        if search.rows.shape[2] == 0:
            rule = rule._replace(measured=True, scans=self.splits.n)
        votes = np.full((*shape, max(problem.n_classes, 1)), np.nan)
        vote(search, voters, removals, rule, votes.reshape(-1, votes.shape[-1]))
        return votes

    def _predictions(self, votes: FloatArray) -> Predictions:
        problem, rule = self.shortcut.problem, self.shortcut.rule
        if not problem.n_classes:
            return {"labels": votes[..., 0]}
        return from_probabilities(
            votes, problem.outputs, WEIGHTED_VOTE_TIE if rule.by_distance else None
        )


def _slack(extent: FloatArray, offset: Any, problem: Problem) -> FloatArray:
    """Return how near two squared distances may be and keep their order; NaN if out of range."""
    slack = (TIE + 2 * rounding(*problem.X.shape[1:])) * extent + 2 * TIE * offset
    return np.where((SQUARES[0] < extent) & (extent < SQUARES[1]), slack, np.nan)


def _depth(k: int, kept: float, scaled: bool) -> int:
    """Return how many rows nearly always hold k + 1 of a training set that keeps this share."""
    if kept == 1:
        return k + 1
    depth = int(np.ceil((k + 1 + 2.5 * np.sqrt((k + 1) * (1 - kept))) / kept))
    return SCALED_DEPTH * depth if scaled else depth
