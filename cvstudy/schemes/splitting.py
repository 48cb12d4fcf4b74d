"""Make a splitter's splits for a block: drawn as arrays, reused, or by calling it."""

import copy
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from sklearn import model_selection as ms

from cvstudy.core.arrays import IntArray
from cvstudy.core.black_box import attempt
from cvstudy.core.block import Block
from cvstudy.core.describe import describe
from cvstudy.core.samples import Samples
from cvstudy.core.seeding import seeded
from cvstudy.core.splits import Split, Splits
from cvstudy.errors import cause_of
from cvstudy.fitting.refit import uses_groups
from cvstudy.schemes import splitters
from cvstudy.schemes.array_splits import ARRAY_SPLITTERS

# Unless they are left to shuffle, these look at nothing but n and the groups.
IGNORE_THE_DATA = (
    *(ms.KFold, ms.RepeatedKFold, ms.LeavePOut, ms.ShuffleSplit, ms.TimeSeriesSplit),
    *(ms.PredefinedSplit, ms.GroupKFold, ms.GroupShuffleSplit),
    *(ms.LeaveOneGroupOut, ms.LeavePGroupsOut),
)

# Making such splits can cost more than a whole block's fits, so the latest are kept.
FIXED_SPLITS_KEPT = 8
_fixed_splits: dict[tuple[str, int], Splits] = {}


class Splitting:
    """Splits depend on the replicate and on the splitter's class and parameters alone."""

    def __init__(self, cv: Any) -> None:
        self._cv = copy.deepcopy(cv)
        self._identity = describe(cv)
        self._is_random = describe(seeded(cv, 0)) != self._identity

    def draw(self, block: Block) -> Splits:
        cv, samples = self._cv, block.samples
        stream = block.stream.child("splits", self._identity)
        if type(cv) is ms.LeaveOneOut:
            return Splits.leave_one_out(len(block), samples.n)
        if type(cv) in ARRAY_SPLITTERS and getattr(cv, "random_state", None) is None:
            drawn = ARRAY_SPLITTERS[type(cv)](
                cv, samples, lambda count: stream.uniforms(block.replicates, count)
            )
            if drawn is not None:
                return drawn
        seeds = stream.seeds(block.replicates)
        if type(cv) not in IGNORE_THE_DATA or self._is_random:
            return self._call(samples, seeds)
        if samples.groups is None or not uses_groups(cv):
            key = (self._identity, samples.n)
            if (fixed := _fixed_splits.get(key)) is None:
                if len(_fixed_splits) >= FIXED_SPLITS_KEPT:
                    _fixed_splits.clear()
                fixed = _fixed_splits[key] = self._call(samples[:1], seeds)
            return fixed.tiled(len(block))
        if (samples.groups == samples.groups[0]).all():
            return self._call(samples[:1], seeds).tiled(len(block))
        return self._call(samples, seeds)

    def _call(self, samples: Samples, seeds: IntArray) -> Splits:
        repeats = splitters.repeat_count(self._cv)
        by_sample, failures, notes = [], {}, {}
        placeholder = [Split.of(samples.n, np.arange(1, samples.n), np.array([0]))] * repeats
        for sample, seed in enumerate(seeds[: len(samples)].tolist()):
            made = attempt(partial(self._split, samples, sample, seed), seed, ValueError)
            by_sample.append(made.answer or placeholder)
            if made.error:
                failures[sample] = cause_of(made.error)
            if made.warning:
                notes[sample] = made.warning
        splits = Splits.of(samples.n, by_sample, repeats)
        return replace(splits, failures=failures, warnings=notes)

    def _split(self, samples: Samples, sample: int, seed: int) -> list[Split]:
        cv = seeded(copy.deepcopy(self._cv), seed)
        return read_splits(cv.split(*splitters.split_arguments(cv, samples, sample)), samples.n)


def read_splits(made: Any, n: int) -> list[Split]:
    """Read a splitter's output, whether indices or masks, as row numbers from 0 to n - 1."""
    rows = np.arange(n)
    splits = []
    for train, test in made:
        if len(train) == 0 or len(test) == 0:
            raise ValueError("the splitter gave an empty training or test set")
        try:
            splits.append(Split.of(n, rows[np.asarray(train)], rows[np.asarray(test)]))
        except IndexError as error:
            raise ValueError(f"the splitter must give row numbers below {n}: {error}") from error
    if not splits:
        raise ValueError("the splitter gave no splits")
    return splits
