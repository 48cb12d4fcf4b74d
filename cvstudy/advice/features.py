"""The features as the user knows them, for the checks that look at columns."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from cvstudy.core.arrays import Array, IntArray

# A sparse matrix is compared row by row through this many random sums of its columns.
SUMS = 64


@dataclass(frozen=True, eq=False)
class Encoded:
    """A table, and the numbers that the estimator gets in its place."""

    table: pd.DataFrame
    numbers: Array


@dataclass(frozen=True, eq=False)
class Features:
    """`table` is a DataFrame, a sparse matrix, or an array that may be a flat list of texts."""

    table: Any
    is_kernel: bool = False

    @cached_property
    def names(self) -> list[str]:
        if self.is_kernel:
            return ["precomputed kernel"]
        if self.table.ndim == 1:
            return ["text" if isinstance(self.table[0], str) else "record"]
        numbered = (f"x{at}" for at in range(self.table.shape[1]))
        return [str(name) for name in getattr(self.table, "columns", numbered)]

    def columns(self, least_filled: int) -> Iterator[tuple[int, Array]]:
        """Yield each column's position and values; in a sparse matrix, only the fuller ones."""
        if sparse.issparse(self.table) and not self.is_kernel:
            by_column = sparse.csc_array(self.table)
            for at in np.flatnonzero(np.diff(by_column.indptr) >= least_filled).tolist():
                yield at, by_column[:, [at]].toarray().ravel().astype(np.float64)
        elif not self.is_kernel:
            yield from enumerate(self.comparable)

    @cached_property
    def comparable(self) -> list[Array]:
        """Columns that all agree for two rows exactly when the rows are the same."""
        table = self.table
        if sparse.issparse(table):
            width = table.shape[1]
            at, weights = np.arange(width), np.random.default_rng(0).uniform(1, 2, width)
            table = (
                table.sorted_indices() @ sparse.csr_array((weights, (at, at % SUMS)))
            ).toarray()
        elif self.is_kernel:
            # Rounding gives the copies of a row slightly different kernel values.
            table = _rounded(table)
        return [_values(column) for _, column in pd.DataFrame(table).items()]

    @property
    def code(self) -> str:
        """An expression in `X` for a DataFrame whose rows agree where those of `comparable` do."""
        if sparse.issparse(self.table):
            return "pd.DataFrame(X.toarray())"
        if self.is_kernel:
            return "pd.DataFrame(np.round(X / np.abs(X).max(), 6))"
        return "pd.DataFrame(X)" if self.table.ndim == 2 else "pd.Series(X).map(str).to_frame()"


def codes_of(values: Array) -> IntArray:
    """Number the distinct values from 0 as they first appear; a missing one is a value too."""
    return np.asarray(pd.factorize(values, use_na_sentinel=False)[0])


def joint(first: IntArray, second: IntArray) -> IntArray:
    """Number the distinct pairs of two columns of codes."""
    return codes_of(first * (second.max() + 1) + second)


def first_rows(codes: IntArray) -> IntArray:
    return np.unique(codes, return_index=True)[1]


def is_whole(values: Array) -> bool:
    return values.dtype.kind == "f" and not (values % 1 > 0).any()


def _rounded(kernel: Any) -> Array:
    return np.asarray(np.round(np.asarray(kernel) / np.abs(np.asarray(kernel)).max(), 6))


def _values(column: pd.Series) -> Array:
    """Return numbers as floats, and anything else as text; a gap is NaN."""
    column = column.infer_objects()
    if pd.api.types.is_numeric_dtype(column):
        return np.asarray(column.to_numpy(np.float64, na_value=np.nan))
    return np.asarray(column.astype(object).map(str, na_action="ignore").to_numpy(object))
