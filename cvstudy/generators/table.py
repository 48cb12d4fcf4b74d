"""A real table as the population."""

from dataclasses import dataclass, replace
from typing import Any, get_args

import numpy as np
import pandas as pd
from scipy import sparse

from cvstudy.core.arrays import Array, FloatArray, IntArray, Task
from cvstudy.core.samples import Points, Samples, is_plain, take_rows
from cvstudy.core.splits import RowSets
from cvstudy.errors import InputError, require_choice, require_flag
from cvstudy.generators.base import BatchGenerator

# A sample may take at most one row in this many.
ROWS_PER_DRAWN_ROW = 5
# Whole numbers with no more distinct values than this are taken for labels.
MAX_GUESSED_CLASSES = 20


class Table(BatchGenerator):
    """A sample is n rows drawn without replacement; its truth is the error on the other rows.

    With `replace`, the table is the distribution: rows are drawn independently, n may be any
    size, and the truth is exactly the error on all the rows.
    With `groups`, whole groups are drawn; the last is cut to fit, and its other rows sit out.
    Left at None, `task` is "classification" if y is text, categories, booleans, or whole numbers
    with at most 20 distinct values. The table is copied.
    """

    is_table = finite_population = True

    def __init__(
        self, X: Any, y: Any, groups: Any = None, *, task: Task | None = None, replace: bool = False
    ) -> None:
        require_flag("replace", replace)
        if replace and groups is not None:
            raise InputError(
                "replace=True draws independent rows, so it cannot keep groups together; "
                "leave out one of replace and groups."
            )
        if replace:
            self.finite_population, self.tests_every_point = False, True
        self.X = _features(X)
        self.rows, self.p = map(int, self.X.shape)
        values = _column("y", y, self.rows)
        self.task = _guess_task(y, values) if task is None else task
        require_choice("task", self.task, get_args(Task))
        self.y = self._responses(values)
        self.groups = None if groups is None else _column("groups", groups, self.rows)
        self.iid = groups is None
        self._members = None if self.groups is None else _members(self.groups)
        self._matrix = np.ascontiguousarray(self.X, np.float64) if is_plain(self.X) else None

    def __repr__(self) -> str:
        groups = "" if self._members is None else f", {len(self._members.sizes):,} groups"
        drawn = "" if self.finite_population else ", replace=True"
        return f"Table({self.rows:,} rows, {self.p:,} features{groups}{drawn})"

    @property
    def population_rows(self) -> int:
        return self.rows if self.finite_population else 0

    def check_size(self, n: int) -> None:
        if not self.finite_population:
            return
        largest = self.rows // ROWS_PER_DRAWN_ROW
        rule = f"a sample may take at most a fifth of the table's {self.rows:,} rows"
        if self._members is not None:
            # Even a sample of the smallest groups must leave two for the truth and its error.
            by_groups = int(np.sort(self._members.sizes)[:-2].sum())
            if by_groups < largest:
                largest, rule = (
                    by_groups,
                    "every sample must leave out two whole groups, to measure the true error on",
                )
        if n > largest:
            remedy = f"use n from 2 to {largest:,}" if largest >= 2 else "use a larger table"
            remedy += ", or Table(..., replace=True)" if self.iid else ""
            raise InputError(f"n={n:,} is too large for {self!r}: {rule}; {remedy}.")

    def draw_batch(self, size: int, n: int, rng: np.random.Generator) -> Samples:
        rows = np.stack([self._draw_rows(n, rng) for _ in range(size)])
        X = self.X[rows] if isinstance(self.X, np.ndarray) else _Drawn(self.X, self._matrix, rows)
        classes = None if self.classes is None else np.asarray(self.classes)
        groups = None if self.groups is None else self.groups[rows]
        return Samples(X, self.y[rows], classes, groups, state=rows)

    def test_points(self, sample: Samples, size: int, rng: np.random.Generator) -> Points:
        assert sample.state is not None
        undrawn = np.ones(self.rows, dtype=bool)
        undrawn[sample.state[0]] = self.tests_every_point
        if self._members is not None:
            whole = np.logical_and.reduceat(undrawn[self._members.rows], self._members.starts[:-1])
            undrawn[self._members.rows] = np.repeat(whole, self._members.sizes)
        rows = np.flatnonzero(undrawn)
        groups = None if self.groups is None else self.groups[rows]
        return Points(take_rows(self.X, rows), self.y[rows], groups=groups)

    def truth_method(self, exact: bool, test_points: int) -> str:
        if self.tests_every_point:
            return "exact, on all the rows of the table"
        return f"the {'rows' if self.iid else 'groups'} not drawn; conditional on this table"

    def _draw_rows(self, n: int, rng: np.random.Generator) -> IntArray:
        if self._members is None:
            return rng.choice(self.rows, n, replace=not self.finite_population)
        sizes = self._members.sizes
        order = rng.choice(len(sizes), min(n, len(sizes)), replace=False)
        needed = order[: np.searchsorted(sizes[order].cumsum(), n) + 1]
        *whole, last = (self._members[group] for group in needed)
        return rng.permutation(np.concatenate([*whole, rng.permutation(last)])[:n])

    def _responses(self, values: Array) -> Array:
        if self.task == "regression":
            if values.dtype.kind not in "fiub":
                raise InputError(
                    f"y holds values such as {values[:1].tolist()[0]!r}, but regression needs "
                    "numbers; convert it, or use task='classification'."
                )
            return values.astype(np.float64)
        classes, positions = np.unique(values, return_inverse=True)
        if not 2 <= len(classes) <= len(values) / 2:
            raise InputError(
                f"y has {len(classes):,} distinct values in {len(values):,} rows, but "
                "classification needs two or more classes, with several rows each; choose another "
                "target, or "
                "make it numbers and use task='regression'."
            )
        self.classes = classes.tolist()
        return positions


@dataclass(frozen=True, eq=False)
class _Drawn:
    """The (B, n) drawn rows of a table. Each sample's own table is made only when asked for."""

    table: Any
    matrix: FloatArray | None
    rows: IntArray

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, which: int | slice) -> Any:
        if isinstance(which, slice):
            return replace(self, rows=self.rows[which])
        return take_rows(self.table, self.rows[which])

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> FloatArray:
        assert self.matrix is not None
        return self.matrix[self.rows]


def _features(X: Any) -> Any:
    """Copy the table. If it is all numbers, widen narrow types so that shortcuts apply."""
    if sparse.issparse(X):
        table = X.tocsr(copy=True)
    elif isinstance(X, pd.DataFrame):
        table = X.copy()
        if all(dtype.kind in "fiub" for dtype in X.dtypes) and not is_plain(X):
            table = table if X.isna().any(axis=None) else table.astype(np.float64)
    else:
        try:
            table = np.array(X)
        except ValueError as error:
            raise InputError(f"X is not a table ({error}); give rows of equal length.") from None
        table = table.astype(np.float64) if table.dtype.kind == "f" else table
    if len(table.shape) != 2 or 0 in table.shape:
        raise InputError(
            f"X has shape {table.shape}, but it must be (rows, features), with at least one of "
            "each; for one feature, pass a one-column table."
        )
    return table


def _column(name: str, given: Any, rows: int) -> Array:
    """Return one value a row, matched by position, as an array of numbers or of text."""
    if np.shape(given) not in ((rows,), (rows, 1)):
        raise InputError(
            f"{name} has shape {np.shape(given)}, but X has {rows:,} rows; give one value a row."
        )
    column = pd.Series(np.asarray(given, dtype=object).ravel()).infer_objects()
    if (missing := column.isna() | column.isin([np.inf, -np.inf])).any():
        raise InputError(
            f"{name} is missing or infinite in {missing.sum():,} of its rows, first at position "
            f"{missing.argmax()}; every row needs a value, so drop those rows."
        )
    return np.array(column, dtype=None if column.dtype.kind in "fiub" else str)


def _guess_task(given: Any, values: Array) -> Task:
    is_categorical = isinstance(getattr(given, "dtype", None), pd.CategoricalDtype)
    if is_categorical or values.dtype.kind not in "fiu":
        return "classification"
    distinct = np.unique(values)
    are_codes = len(distinct) <= MAX_GUESSED_CLASSES and (distinct % 1 == 0).all()
    return "classification" if are_codes else "regression"


def _members(groups: Array) -> RowSets:
    order = np.argsort(groups, kind="stable")
    return RowSets(order, np.append(np.unique(groups[order], return_index=True)[1], len(order)))
