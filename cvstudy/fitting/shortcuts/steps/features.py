"""What passes from step to step: one sample's rows, as each of F training sets has mapped them.

A step is a function `(step, features, folds) -> features`. It learns from the training rows and
maps all the rows, so it keeps no fitted state: new points are just further rows with no count.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from cvstudy.core.arrays import Array, BoolArray, FloatArray
from cvstudy.fitting.shortcut import unknown_setting

NUMBER, TEXT, OTHER = range(3)
# Values this close, as a share of their column's largest, differ only by rounding.
NEAR = 1e-10

# Turns (F, S, q) coefficients and (F, S) intercepts on a step's output into those on its input.
PullBack: TypeAlias = Callable[[FloatArray, FloatArray], tuple[FloatArray, FloatArray]]


class Uncovered(Exception):
    """These steps, on such a table, must be fitted by scikit-learn."""


@dataclass(eq=False)
class Folds:
    """F training sets of one sample, whose n rows come first among the rows that are mapped."""

    # (F, n) how often each row is trained on, and the (n,) responses or class positions.
    counts: FloatArray
    y: Array
    n_classes: int
    # The number that stands for each text. Numbers follow the texts' order.
    codes: Mapping[str, float]
    # (F, rows): a refit would raise or warn on meeting this row, or rounding would show in it.
    doubtful: BoolArray
    # The most columns that any step has made for each training set.
    widest: int = 0
    # Whether any step has done arithmetic, whose last digits may differ from scikit-learn's.
    is_rounded: bool = False
    # Whether the table has booleans or integers of under 64 bits.
    has_short_integers: bool = False
    # Whether the last step may cut a column midway between two of its values.
    is_cut: bool = False

    def hand_back(self, sets: Any) -> None:
        self.doubtful |= np.reshape(sets, (-1, 1))

    def guard_zeros(self, given: FloatArray | None, made: FloatArray) -> None:
        """Hand back the sets in which the last digits of a mean could decide a row's side of a cut.

        Trees round to float32, which hides those digits except at 0. A cut falls there between
        opposite values. The mean of whole numbers, if it is one of them, is exact; `given` is
        None for a centre that never is.
        """
        if not self.is_cut:
            return
        near = NEAR * np.nan_to_num(np.abs(made[:, : len(self.y)])).max(axis=1, keepdims=True)
        has_fractions = given is None or (given[:, : len(self.y)] % 1 > 0).any(axis=1)
        sets, columns = ((np.abs(made) < near).any(axis=1) & has_fractions).nonzero()
        own, near = made[sets, : len(self.y), columns], near[sets, :, columns]
        own = np.take_along_axis(own, np.abs(own).argsort(axis=1), axis=1)
        are_opposite = (np.abs(own[:, 1:] + own[:, :-1]) < near) & (np.abs(own[:, 1:]) > near)
        self.hand_back(np.bincount(sets, are_opposite.any(axis=1), len(made)) > 0)

    def count(self, marked: BoolArray) -> FloatArray:
        """Return (F, q) numbers of training rows that are marked in (1 or F, rows, q)."""
        return np.asarray(self.counts[:, None] @ marked[:, : len(self.y)].astype(np.float64))[:, 0]


@dataclass(frozen=True, eq=False)
class Features:
    """An array's first axis has length F, or 1 while all the training sets agree."""

    # (·, rows, q), with NaN for a gap.
    values: FloatArray
    # (·, q): whether the column exists, as one for a level that training lacks does not. If not,
    # it holds zeros.
    present: BoolArray
    # (q,) NUMBER, TEXT or OTHER.
    kinds: Array
    has_gaps: bool = False
    # (·,): whether scikit-learn would hold these in a sparse matrix.
    is_sparse: BoolArray = field(default_factory=lambda: np.zeros(1, dtype=bool))
    # The DataFrame's columns, with no rows, until a step has changed them.
    header: Any = None
    pull_backs: tuple[PullBack, ...] = ()

    def become(
        self, values: FloatArray, present: BoolArray | None = None, back: PullBack | None = None
    ) -> "Features":
        """Return numbers that a step made of these."""
        present = self.present if present is None else present
        if not present.all():
            values = np.where(present[:, None], values, 0.0)
        kinds = np.full(values.shape[2], NUMBER)
        backs = (*self.pull_backs, back) if back else ()
        return Features(values, present, kinds, self.has_gaps, self.is_sparse, None, backs)

    def numbers(self) -> "Features":
        if (self.kinds != NUMBER).any():
            raise Uncovered
        return self

    def complete(self, folds: Folds) -> "Features":
        """Return the numbers for a step that refuses gaps."""
        if not self.numbers().has_gaps:
            return self
        gaps = np.isnan(self.values)
        folds.doubtful |= gaps.any(axis=2)
        return replace(self, values=np.where(gaps, 0.0, self.values), has_gaps=False)


StepFunction: TypeAlias = Callable[[Any, Features, Folds], Features]


class KnownStep(NamedTuple):
    function: StepFunction
    # The parameters that it honours. Any other must be at its default.
    settings: frozenset[str]
    takes_sparse: bool


STEPS: dict[type, KnownStep] = {}


def known_step(
    kind: type, *settings: str, takes_sparse: bool = False
) -> Callable[[StepFunction], StepFunction]:
    def register(function: StepFunction) -> StepFunction:
        STEPS[kind] = KnownStep(function, frozenset({*settings, "copy"}), takes_sparse)
        return function

    return register


def through(steps: Sequence[Any], features: Features, folds: Folds) -> Features:
    for step in steps:
        known = STEPS.get(type(step))
        if known is None or unknown_setting(step, known.settings):
            raise Uncovered
        if not known.takes_sparse:
            folds.hand_back(features.is_sparse)
        features = known.function(step, features, folds)
        folds.widest = max(folds.widest, features.values.shape[2])
    return features


def side_by_side(parts: Sequence[Features]) -> Features:
    def joined(arrays: Sequence[Array]) -> Array:
        sets = max(map(len, arrays))
        return np.concatenate([np.broadcast_to(a, (sets, *a.shape[1:])) for a in arrays], axis=-1)

    return Features(
        joined([part.values for part in parts]),
        joined([part.present for part in parts]),
        np.concatenate([part.kinds for part in parts]),
        any(part.has_gaps for part in parts),
    )
