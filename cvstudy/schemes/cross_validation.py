"""Plain cross-validation, whose splits are drawn as arrays, reused, or asked of the splitter."""

import copy
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from sklearn import model_selection as ms

from cvstudy.core.arrays import IntArray
from cvstudy.core.black_box import attempt
from cvstudy.core.describe import describe
from cvstudy.core.limits import MAX_SPLIT_ROWS, MAX_SPLITS
from cvstudy.core.randomness import seeded
from cvstudy.core.samples import Block, Samples
from cvstudy.core.splits import Split, Splits
from cvstudy.errors import InputError, cause_of
from cvstudy.fitting.refit import uses_groups
from cvstudy.metrics import Scorer
from cvstudy.schemes import splitters
from cvstudy.schemes.array_splits import ARRAY_SPLITTERS
from cvstudy.schemes.base import Outcome, Scheme, Trial
from cvstudy.schemes.function import FunctionScheme

# Unless they are left to shuffle, these look at nothing but n and the groups.
IGNORE_THE_DATA = (
    *(ms.KFold, ms.RepeatedKFold, ms.LeavePOut, ms.ShuffleSplit, ms.TimeSeriesSplit),
    *(ms.PredefinedSplit, ms.GroupKFold, ms.GroupShuffleSplit),
    *(ms.LeaveOneOut, ms.LeaveOneGroupOut, ms.LeavePGroupsOut),
)

# From this many splits times rows, forward splits keep only the ends of their training sets.
MANY_FORWARD_ROWS = 5_000_000
# Making such splits can cost more than a whole block's fits, so the latest are kept.
FIXED_SPLITS_KEPT = 8
_fixed_splits: dict[tuple[str, int], Splits] = {}


class CrossValidation(Scheme):
    """Fit on each training set of `cv`, predict its test rows, and pool."""

    gives_folds = True

    def __init__(self, cv: Any) -> None:
        if isinstance(cv, type | str) or not callable(getattr(cv, "split", None)):
            raise InputError(
                f"{cv!r} is not a splitter; as a scheme or cv, pass an object such as "
                "KFold(5, shuffle=True), a function of `data`, or cvstudy.k_sweep([5, 10])."
            )
        self.cv = copy.deepcopy(cv)
        self._identity = describe(cv)
        takes_seed = describe(seeded(cv, 0)) != self._identity
        self.is_random = takes_seed or type(cv) not in IGNORE_THE_DATA

    def evaluate(self, trial: Trial) -> Outcome:
        models = trial.fitter.fit(self.splits(trial.block))
        folds = trial.scores(models)
        return Outcome({name: scores.estimate for name, scores in folds.items()}, [models], folds)

    @property
    def family(self) -> str:
        return splitters.family(self.cv)

    def k(self, n: int) -> int | None:
        return n if isinstance(self.cv, ms.LeaveOneOut) else splitters.fold_count(self.cv)

    def count_fits(self, sample: Samples) -> int:
        return splitters.count_splits(self.cv, sample)

    def obstacle(self, learner: Any, sample: Samples, scorers: Sequence[Scorer]) -> str | None:
        return splitters.obstacle(self.cv, sample)

    def splits(self, block: Block) -> Splits:
        """They depend on the replicate and on the splitter's class and parameters alone."""
        cv, samples = self.cv, block.samples
        stream = block.stream.child("splits", self._identity)
        if type(cv) is ms.LeaveOneOut:
            return Splits.leave_one_out(len(block), samples.n)
        if type(cv) in ARRAY_SPLITTERS and getattr(cv, "random_state", None) is None:
            drawn = ARRAY_SPLITTERS[type(cv)](
                cv, samples, lambda count: stream.uniforms(block.replicates, count)
            )
            if drawn is not None:
                return drawn
        if type(cv) is ms.TimeSeriesSplit and cv.n_splits * samples.n > MANY_FORWARD_ROWS:
            # Too few rows are a failure, which the usual way records.
            with suppress(ValueError):
                return Splits.of_windows(samples.n, cv.split(samples.y[0])).tiled(len(block))
        seeds = stream.seeds(block.replicates)
        if self.is_random:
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
        repeats = splitters.repeat_count(self.cv)
        by_sample, failures, notes = [], {}, {}
        placeholder = [Split.of(samples.n, np.arange(1, samples.n), np.array([0]))] * repeats
        for sample, seed in enumerate(seeds[: len(samples)].tolist()):
            made = attempt(partial(self._split, samples, sample, seed), seed, ValueError)
            if isinstance(made.error, InputError):
                raise made.error
            by_sample.append(made.answer or placeholder)
            if made.error:
                failures[sample] = cause_of(made.error)
            if made.warning:
                notes[sample] = made.warning
        splits = Splits.of(samples.n, by_sample, repeats)
        return replace(splits, failures=failures, warnings=notes)

    def _split(self, samples: Samples, sample: int, seed: int) -> list[Split]:
        cv = seeded(copy.deepcopy(self.cv), seed)
        return read_splits(cv.split(*splitters.split_arguments(cv, samples, sample)), samples.n)


def as_scheme(scheme: Any) -> Scheme:
    if callable(scheme) and not (isinstance(scheme, Scheme | type) or hasattr(scheme, "split")):
        return FunctionScheme(scheme)
    return scheme if isinstance(scheme, Scheme) else CrossValidation(scheme)


def read_splits(made: Any, n: int) -> list[Split]:
    """Read a splitter's output, whether indices or masks, as row numbers from 0 to n - 1."""
    rows = np.arange(n)
    splits, listed = [], 0
    for train, test in made:
        if len(train) == 0 or len(test) == 0:
            raise ValueError("the splitter gave an empty training or test set")
        try:
            splits.append(Split.of(n, rows[np.asarray(train)], rows[np.asarray(test)]))
        except IndexError as error:
            raise ValueError(f"the splitter must give row numbers below {n}: {error}") from error
        last = splits[-1]
        listed += max(
            len(last.test), len(last.removed), (last.ordered_train is not None) * len(train)
        )
        if len(splits) > MAX_SPLITS or listed > MAX_SPLIT_ROWS:
            raise InputError(
                f"A splitter's first {len(splits):,} splits of one sample list {listed:,} rows. "
                f"The limit is {MAX_SPLITS:,} splits and {MAX_SPLIT_ROWS:,} rows; make fewer."
            )
    if not splits:
        raise ValueError("the splitter gave no splits")
    return splits
