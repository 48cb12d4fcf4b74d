"""An interval, or a test between two learners, that is a function of one sample's `Data`."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from cvstudy.core.arrays import FloatArray, IntArray
from cvstudy.core.samples import Samples
from cvstudy.intervals.base import Ends, Interval, unless_failed
from cvstudy.intervals.between_learners import TESTS
from cvstudy.metrics import Scorer
from cvstudy.schemes.base import Outcome, Scheme, Trial
from cvstudy.schemes.function import Data, Fits, Method, Unavailable


class Answers(NamedTuple):
    """The samples that gave a function what it needs, its numbers there, and its further fits."""

    samples: IntArray
    numbers: FloatArray
    fits: IntArray


def answers(
    method: Method, learners: Sequence[tuple[Trial, Outcome]], *more: Any
) -> Iterator[tuple[str, Answers]]:
    """Call a function for each metric and sample. Where a scheme or a fit failed, it gives NaN."""
    if method.function in TESTS.values():
        yield from _built_in_test(method, *(outcome for _, outcome in learners))
        return
    trial, width = learners[0][0], 2 if method.kind == "interval" else 1
    every = [[Fits(own, at) for own, _ in learners] for at in range(len(trial.block))]
    for scorer in trial.scorers:
        total = sum(unless_failed(o.estimates[scorer.name], *o.models) for _, o in learners)
        found = {}
        for at, (fits, has_estimates) in enumerate(zip(every, np.isfinite(total), strict=True)):
            data = [
                Data(f, scorer, method.kind, o) for f, (_, o) in zip(fits, learners, strict=True)
            ]
            with suppress(Unavailable):
                numbers = method(*data, *more, excused=not has_estimates).answer
                is_sound = has_estimates and not any(one.have_failed for one in fits)
                found[at] = numbers if is_sound and numbers is not None else np.full(width, np.nan)
        if found:
            counts = np.array([sum(map(len, every[at])) for at in found])
            yield scorer.name, Answers(np.array(list(found)), np.stack([*found.values()]), counts)


def _built_in_test(
    method: Method, first: Outcome, second: Outcome
) -> Iterator[tuple[str, Answers]]:
    """These take all the samples at once."""
    for metric, a in first.folds.items():
        if np.array_equal(a.splits.first, (b := second.folds[metric]).splits.first):
            p_values, suits = method.function(a, b)
            total = first.estimates[metric] + second.estimates[metric]
            is_sound = np.isfinite(unless_failed(total, *first.models, *second.models))
            if len(at := np.flatnonzero(suits)):
                found = np.where(is_sound, p_values, np.nan)[at, None]
                yield metric, Answers(at, found, np.zeros_like(at))


class FunctionInterval(Interval):
    name = "function"

    def __init__(self, function: Callable[[Data, float], Any]) -> None:
        self.method = Method(function, "interval")

    def __repr__(self) -> str:
        return repr(self.method)

    def ends(self, trial: Trial, scheme: Scheme, outcome: Outcome, level: float) -> dict[str, Ends]:
        return {
            metric: Ends(one.numbers[:, 0], one.numbers[:, 1], one.fits, one.samples)
            for metric, one in answers(self.method, [(trial, outcome)], level)
        }

    def applies_to(self, scheme: Scheme, sample: Samples, scorers: Sequence[Scorer]) -> bool:
        return True
