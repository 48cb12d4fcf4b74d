"""A shortcut behind steps that are fitted in the fold. Each split becomes a sample of its own."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any

import numpy as np
from sklearn.pipeline import make_pipeline

from cvstudy.core.arrays import FloatArray, IntArray, Predictions
from cvstudy.core.samples import Samples
from cvstudy.core.splits import Splits
from cvstudy.fitting.fitter import Fitter
from cvstudy.fitting.linear import LinearForm
from cvstudy.fitting.refit import steps_of
from cvstudy.fitting.shortcut import Predictor, Problem, Route, Shortcut, Stage, blank
from cvstudy.fitting.shortcuts.steps.features import Uncovered
from cvstudy.fitting.shortcuts.steps.mapping import KnownSteps, LibrarySteps, Mapped, taken_apart

# The last step's shortcut is given about this many numbers at a time.
VALUES_AT_ONCE = 2**19


def staged(fitter: Fitter, last: type[Shortcut], by_library: bool) -> Route:
    """Return the route through the learner's steps to `last`, by trying them on the first sample.

    Steps that are not all known are left to scikit-learn if `by_library` allows it.
    """
    with suppress(Uncovered):
        known = KnownSteps(fitter, last, fitter.samples.p)
        # A smaller training set may be too much for a known step, as it is for PCA.
        list(known.mapped(Splits.for_spot_check(fitter.samples.n), range(2), None, tests=False))
        # One sample may be too odd for the known steps, while the next is not.
        found = _on_whole_sample(known, fitter) or _on_whole_sample(
            LibrarySteps(fitter, last), fitter
        )
        route = _route(fitter, last, found, known.widest)
        if not (isinstance(route, str) and by_library and found and found[0].is_rounded):
            return route
    if not by_library:
        return "a step must be fitted by scikit-learn on each training set"
    return _route(fitter, last, _on_whole_sample(LibrarySteps(fitter, last), fitter), None)


def _on_whole_sample(steps: KnownSteps | LibrarySteps, fitter: Fitter) -> list[Mapped]:
    return list(steps.mapped(Splits.whole(1, fitter.samples.n), range(1), None, tests=False))


def _route(fitter: Fitter, last: type[Shortcut], found: list[Mapped], width: int | None) -> Route:
    estimator = steps_of(fitter.learner)[-1]
    if not found:
        return (
            "the pipeline's steps warn, or do not give a dense table of finite float64 or integer "
            "numbers"
        )
    if found[0].is_sparse and not last.takes_sparse:
        return (
            f"{type(estimator).__name__} uses another method on the pipeline's sparse output; use "
            "OneHotEncoder(sparse_output=False)"
        )
    problem = _problem(fitter, last, found, [0])
    return last.obstacle(estimator, problem) or Staging(
        last, width, last(estimator, problem).score_tie
    )


@dataclass(frozen=True)
class Staging(Stage):
    last: type[Shortcut]
    # For the known steps, the most columns that any makes; None if scikit-learn fits them.
    width: int | None
    score_tie: float | None

    @property
    def name(self) -> str:
        who = (
            "preprocessing by scikit-learn"
            if self.width is None
            else "fast preprocessing in each fold"
        )
        return f"{who}, then {self.last.name}"

    def on(self, fitter: Fitter) -> Shortcut:
        return Staged(fitter, self)

    def spot_check(self, fitter: Fitter) -> tuple[float, Fitter | None]:
        splits = Splits.for_spot_check(fitter.samples.n)
        theirs = {
            int(one.at[0]): one
            for one in LibrarySteps(fitter, self.last).mapped(
                splits, range(len(splits)), None, tests=True
            )
        }
        distance = 0.0
        for ours in Staged(fitter, self).mapped(splits, range(len(splits)), None, tests=True):
            for X, split in zip(ours.X, ours.at.tolist(), strict=True):
                own = theirs.get(split)
                if not own or (X.shape[1], ours.is_sparse) != (own.X.shape[2], own.is_sparse):
                    return np.inf, None
                gaps = np.abs((X if self.width is None else X[own.rows]) - own.X[0])
                distance = max(distance, (gaps / (np.abs(own.X[0]).max(axis=0) + 1e-6)).max())
        if not theirs:
            return distance, None
        first, samples = next(iter(theirs.values())), fitter.samples
        groups = None if samples.groups is None else samples.groups[:1, first.rows]
        mapped = Samples(first.X, samples.y[:1, first.rows], samples.classes, groups)
        rest = make_pipeline(*taken_apart(fitter.learner_for(0), self.last)[1])
        return distance, replace(fitter, learner=rest, samples=mapped, seeding=None)


class Staged(Shortcut):
    """Keeps no fits: whatever is asked is mapped and fitted afresh, a few splits at a time."""

    def __init__(self, fitter: Fitter, staging: Staging) -> None:
        self.fitter, self.last, self.score_tie = fitter, staging.last, staging.score_tie
        self.estimator = steps_of(fitter.learner)[-1]
        width, last = staging.width, staging.last
        self._steps = (
            LibrarySteps(fitter, last) if width is None else KnownSteps(fitter, last, width)
        )
        self._seeded = cache(lambda sample: steps_of(fitter.learner_for(sample))[-1])
        self._obstacles: dict[tuple[int, ...], str | None] = {}

    @property
    def values_a_fit(self) -> int:
        return self.fitter.samples.n + self.fitter.samples.p

    def points(self, X: Any) -> Any:
        return X

    def fit(self, splits: Splits) -> Predictor:
        return _StagedModels(self, splits)

    def mapped(self, splits: Splits, at: range, points: Any, tests: bool) -> Iterator[Mapped]:
        with suppress(Uncovered):
            for one in self._steps.mapped(splits, at, points, tests) if at else ():
                if self.last.takes_sparse or not one.is_sparse:
                    yield one

    def _last_step(self, owners: IntArray, at: int) -> Any:
        return self._seeded(int(owners[at]))

    def fitted(
        self, splits: Splits, parts: Iterable[Mapped]
    ) -> Iterator[tuple[list[Mapped], Predictor]]:
        """Yield parts of one shape together, with the last step's models of their splits."""
        for alike in _in_batches(parts):
            owners = splits.sample[np.concatenate([part.at for part in alike])]
            problem = _problem(
                self.fitter, self.last, alike, [splits.sample[part.at[0]] for part in alike]
            )
            if self.fitter.seeding:
                problem = replace(problem, seeding=partial(self._last_step, owners))
            if (shape := problem.X.shape[1:]) not in self._obstacles:
                self._obstacles[shape] = self.last.obstacle(self.estimator, problem)
            if not self._obstacles[shape]:
                own = Splits.joined([part.splits for part in alike])
                yield alike, self.last(self.estimator, problem).fit(own)


@dataclass(frozen=True, eq=False)
class _StagedModels(Predictor):
    stage: Staged
    splits: Splits

    def held_out(self) -> Predictions:
        test = self.splits.test
        found = self._blank(len(test.rows))
        for parts, predictor in self._all(tests=True):
            places = test.places(np.concatenate([part.at for part in parts]))
            for output, values in predictor.held_out().items():
                found[output][places] = values
        return found

    def predict(self, models: slice, X: Any) -> Predictions:
        at = range(models.start, models.stop)
        found = self._blank(len(at), X.shape[0])
        mapped = self.stage.mapped(self.splits, at, X, tests=False)
        for parts, predictor in self.stage.fitted(self.splits, mapped):
            each = (pair for part in parts for pair in zip(part.at, part.points, strict=True))
            for own, (split, points) in enumerate(each):
                answer = predictor.predict(slice(own, own + 1), np.ascontiguousarray(points))
                for output, values in answer.items():
                    found[output][split - at.start] = values[0]
        return found

    def linear(self) -> LinearForm:
        form = LinearForm.blank(len(self.splits), self.stage.fitter.samples)
        for parts, predictor in self._all(tests=False):
            own, start = predictor.linear(), 0
            for part in parts:
                within = slice(start, start := start + len(part.at))
                found = part.back(own.coef[within], own.intercept[within])
                form.coef[part.at], form.intercept[part.at] = found
        return form

    def _all(self, tests: bool) -> Iterator[tuple[list[Mapped], Predictor]]:
        splits = self.splits
        samples = [b for b in range(len(splits.per_sample)) if b not in splits.failures]
        parts = (self.stage.mapped(splits, splits.of_sample(b), None, tests) for b in samples)
        return self.stage.fitted(splits, (part for own in parts for part in own))

    def _blank(self, *shape: int) -> Predictions:
        return blank(self.stage.fitter.outputs, self.stage.fitter.samples.n_classes, *shape)


def _in_batches(parts: Iterable[Mapped]) -> Iterator[list[Mapped]]:
    waiting: dict[tuple[int, ...], list[Mapped]] = defaultdict(list)
    values = 0
    for part in parts:
        waiting[part.X.shape[1:]].append(part)
        values += part.X.size + part.points.size + part.held
        if values >= VALUES_AT_ONCE:
            yield from waiting.values()
            waiting, values = defaultdict(list), 0
    yield from waiting.values()


def _problem(
    fitter: Fitter, last: type[Shortcut], parts: list[Mapped], owners: list[int]
) -> Problem:
    def by_split(of_samples: Any) -> Any:
        own = np.stack([of_samples[b, part.rows] for b, part in zip(owners, parts, strict=True)])
        return own.repeat([len(part.at) for part in parts], axis=0)

    samples = fitter.samples
    X: FloatArray = np.ascontiguousarray(np.concatenate([part.X for part in parts]))
    y = by_split(samples.y).astype(np.int64 if samples.n_classes else np.float64)
    groups = None if samples.groups is None else by_split(samples.groups)
    known = samples.n_classes, fitter.outputs, samples.classes, groups, fitter.exact
    problem = Problem(X, y, *known, is_rounded=parts[0].is_rounded)
    return problem.after(taken_apart(fitter.learner, last)[1][:-1])
