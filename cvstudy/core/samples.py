"""Drawn data: a batch of training samples, their replicates, and the test points of one."""

import copy
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from cvstudy.core.arrays import Array, FloatArray, IntArray
from cvstudy.core.randomness import Stream


@dataclass(frozen=True, eq=False)
class Samples:
    """B samples of n rows each.

    `X` is a (B, n, p) array, or a sequence of B tables that reach the learner as they are.
    `y` (B, n) holds responses, or positions in the sorted `classes`. `state` (B, ...) is whatever
    else the generator needs for the truth, such as where a series ended.
    """

    X: Any
    y: Array
    classes: Array | None = None
    groups: Array | None = None
    state: Array | None = None

    def __len__(self) -> int:
        return len(self.y)

    def __getitem__(self, part: slice) -> "Samples":
        return replace(
            self,
            X=self.X[part],
            y=self.y[part],
            groups=None if self.groups is None else self.groups[part],
            state=None if self.state is None else self.state[part],
        )

    @property
    def n(self) -> int:
        return int(self.y.shape[1])

    @property
    def p(self) -> int:
        return int(self.X[0].shape[1])

    @property
    def n_classes(self) -> int:
        """The number of classes; 0 for regression."""
        return 0 if self.classes is None else len(self.classes)

    def targets(self, sample: int) -> Array:
        """Return a copy of one sample's y, as the user wrote it."""
        return np.array(self.y[sample] if self.classes is None else self.classes[self.y[sample]])

    def groups_of(self, sample: int) -> Array | None:
        return None if self.groups is None else self.groups[sample]

    @cached_property
    def matrix(self) -> FloatArray | None:
        """X as a (B, n, p) array, if it is finite and scikit-learn would compute in float64."""
        tables = self.X if isinstance(self.X, list) else [self.X[0]]
        return as_matrix(self.X) if all(map(is_plain, tables)) else None

    def copied(self) -> "Samples":
        """Return samples that a user's code is free to change."""
        X = self.X.copy() if isinstance(self.X, np.ndarray) else [copied(one) for one in self.X]
        return Samples(X, *map(copied, (self.y, self.classes, self.groups, self.state)))


@dataclass(frozen=True, eq=False)
class Points:
    """Test points for one sample's truth. They unpack as `X, y`.

    Where the generator knows the law of y given x, the label noise is integrated out with
    `probabilities` (one column a class) or with `mean` and `noise_variance`. Rows that share
    one of `groups` are dependent, which the truth's standard error allows for. If `paired`, rows
    2i and 2i + 1 are two independent draws from the i-th of equally likely strata.
    """

    X: Any
    y: Array
    probabilities: FloatArray | None = None
    mean: FloatArray | None = None
    noise_variance: FloatArray | float = 0.0
    normal_noise: bool = False
    groups: Array | None = None
    paired: bool = False

    def __iter__(self) -> Iterator[Any]:
        return iter((self.X, self.y))


def is_plain(table: Any) -> bool:
    """Say whether every column of a dense table is float64, integer or boolean."""
    if isinstance(table, np.ndarray):
        dtypes = {table.dtype}
    elif hasattr(table, "iloc"):
        dtypes = set(table.dtypes)
    else:
        return False
    return all(isinstance(d, np.dtype) and (d == np.float64 or d.kind in "iub") for d in dtypes)


def as_matrix(tables: Any) -> FloatArray | None:
    matrix = np.ascontiguousarray(tables, dtype=np.float64)
    return matrix if np.isfinite(matrix).all() else None


def copied(table: Any) -> Any:
    """Return a copy of an array, sparse matrix, DataFrame or list."""
    return table.copy() if hasattr(table, "iloc") else copy.deepcopy(table)


def take_rows(table: Any, rows: IntArray) -> Any:
    """Return those rows of an array, sparse matrix or DataFrame."""
    if not hasattr(table, "iloc"):
        return table[rows]
    # Asked for every row, pandas shares the table's memory, which `copy=False` would overwrite.
    return table.iloc[rows].copy() if len(rows) == len(table) else table.iloc[rows]


def class_positions(labels: Array, classes: Array) -> IntArray:
    """Return each label's position in the sorted classes."""
    positions = np.searchsorted(classes, labels).clip(max=len(classes) - 1)
    unknown = classes[positions] != labels
    if unknown.any():
        stray = np.asarray(labels)[unknown].tolist()[0]
        raise ValueError(f"the label {stray!r} is not among the classes {classes.tolist()}")
    return positions


@dataclass(frozen=True, eq=False)
class Block:
    """Samples, their replicate numbers, and the stream from which all else about them is drawn."""

    samples: Samples
    replicates: range
    stream: Stream

    def __len__(self) -> int:
        return len(self.replicates)

    def __getitem__(self, part: slice) -> "Block":
        return Block(self.samples[part], self.replicates[part], self.stream)

    def redrawn(self, *labels: str | int) -> "Block":
        """Return the same samples, to be split independently of this block's splits."""
        return replace(self, stream=self.stream.child(*labels))
