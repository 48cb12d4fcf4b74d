"""The records, grouped into cells: one for each scenario, scheme and metric."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from cvstudy.analysis.statistics import (
    NO_MEAN,
    NO_VARIANCE,
    ORDINARY,
    Segments,
    Statistic,
    upper_tails,
)
from cvstudy.core.arrays import Array, BoolArray, FloatArray, IntArray
from cvstudy.records.factors import factors_of
from cvstudy.records.recording import Recording
from cvstudy.records.schema import CELL, OK

REFERENCE_K = 10
# Counts in the records that are totalled over all of a cell's replicates.
EVENTS = ("undefined_folds", "warnings")


@dataclass(frozen=True, eq=False)
class Cells:
    """Some rows of `source`, cell after cell and by replicate within each.

    `table` has a row for each cell, even one with no rows left: its `keys`, then its traits.
    """

    recording: Recording
    source: pd.DataFrame
    keys: list[str]
    table: pd.DataFrame
    rows: IntArray
    segments: Segments

    @classmethod
    def grouped(cls, recording: Recording, source: pd.DataFrame, *more_keys: str) -> "Cells":
        """Group all the rows of one of its tables, with cells in order of first appearance."""
        keys = [*recording.keys(CELL), *more_keys]
        cell = numbered(source, keys)
        replicate = source["replicate"].to_numpy()
        rows = np.argsort(row_ids(cell, replicate), kind="stable")
        segments = Segments(np.bincount(cell))
        table = source[keys].take(rows[segments.starts[:-1]]).reset_index(drop=True)
        return cls(recording, source, keys, table, rows, segments)

    def __len__(self) -> int:
        return len(self.table)

    def __getitem__(self, column: str) -> Array:
        """Return a numeric column of the source, one value a row."""
        values: Array = self.source[column].to_numpy()[self.rows]
        return values

    def trait(self, column: str) -> Array:
        """Return a column of the table, one value a cell."""
        values: Array = self.table[column].to_numpy()
        return values

    def k(self, missing: float) -> FloatArray:
        """Return each cell's K, and `missing` for a scheme that has none."""
        values: FloatArray = self.table["k"].to_numpy(dtype=np.float64, na_value=missing)
        return values

    def setting(self, name: str) -> FloatArray:
        """Return, for each cell, a numeric setting of its study."""
        settings = self.recording.settings
        if "study" not in settings:
            return np.full(len(self), float(settings[name].item()))
        values: FloatArray = (
            self.table["study"].map(settings.set_index("study")[name]).to_numpy(float)
        )
        return values

    def keys_without(self, *columns: str) -> list[str]:
        return [key for key in self.keys if key not in columns]

    @cached_property
    def case(self) -> IntArray:
        """A number shared by the cells that differ only in their scheme."""
        return numbered(self.table, case_keys(self.keys))

    def frame(self, **columns: Any) -> pd.DataFrame:
        """Return the keys, followed by these columns of one value a cell."""
        return pd.concat([self.table[self.keys], pd.DataFrame(columns)], axis=1)

    def with_traits(self, **traits: Any) -> "Cells":
        return replace(self, table=self.table.assign(**traits))

    def where(self, keep: BoolArray) -> "Cells":
        """Keep every cell, but only these rows."""
        return replace(self, rows=self.rows[keep], segments=self.segments.where(keep))

    def take(self, cells: IntArray) -> "Cells":
        """Keep these cells, in this order; one may appear several times."""
        segments = Segments(self.segments.sizes[cells])
        rows = self.rows[segments.each(self.segments.starts[cells]) + segments.position]
        table = self.table.take(cells).reset_index(drop=True)
        return replace(self, table=table, rows=rows, segments=segments)

    def find(self, table: pd.DataFrame) -> IntArray:
        """Return the cell that each row of a table of keys names."""
        own = self.table[self.keys].assign(cell=np.arange(len(self)))
        found: IntArray = table[self.keys].merge(own, how="left")["cell"].to_numpy()
        return found

    def mean(self, values: Array, *of: str) -> Statistic:
        """Average values whose tail is that of the "estimate", the "truth" or both."""
        moments = self.moments(*of)
        return self.segments.mean(values).only(moments > NO_MEAN, moments == ORDINARY)

    def second_moment(self, statistic: Statistic, *of: str) -> Statistic:
        """Blank a variance or mean square where the tail says that it is infinite."""
        return statistic.only(self.moments(*of) > NO_VARIANCE)

    def moments(self, *of: str) -> IntArray:
        found: IntArray = np.min([self.trait(f"{name}_moments") for name in of], axis=0)
        return found

    @property
    def heavy_tail(self) -> BoolArray:
        return self.moments("estimate", "truth") < ORDINARY

    @property
    def truth_noise(self) -> FloatArray:
        """Each truth's standard error; where none was recorded, its cell's root mean square."""
        recorded = self["truth_se"]
        typical = self.segments.each(np.sqrt(self.segments.mean(recorded**2).value))
        return np.where(np.isnan(recorded), typical, recorded)

    def less_truth_noise(self, squares: FloatArray) -> Statistic:
        """Average squared gaps, and take off the variance of the sampled truths."""
        return self.segments.mean(squares) - self.segments.mean(self["truth_se"] ** 2)

    def as_losses(self, values: FloatArray) -> FloatArray:
        """Turn a metric's values so that larger is worse.

        That is the distance from its ideal value if it has one, 1 − R², and minus any other score.
        """
        origin = (self.trait("kind") == "r2").astype(np.float64)
        sign = np.where(self.trait("greater_is_better"), -1.0, 1.0)
        losses: FloatArray = self.segments.each(origin) + self.segments.each(sign) * values
        if not np.isnan(ideal := self.trait("ideal")).all():
            ideal = self.segments.each(ideal)
            losses = np.where(np.isnan(ideal), losses, np.abs(values - ideal))
        return losses

    def tails(self, column: str) -> tuple[FloatArray, IntArray]:
        """Return the tail index of the "estimate" or the "truth", and how many moments it has."""
        # A truth often sits just above its floor with a few values a step higher, as when a wrong
        # variable is chosen. That has the shape of a heavy tail, but not its size.
        losses, unbounded = self.as_losses(self[column]), ~self.trait("bounded")
        return upper_tails(self.segments, losses, unbounded, by_shape_alone=column != "truth")


def _succeeded(every: Cells) -> Cells:
    """Keep the rows that are "ok", noting what each cell costs and how often it failed."""
    ok = (every.source["status"] == OK).to_numpy(dtype=bool)[every.rows]
    costs = {name: every.segments.mean(every[name]).value for name in ("fits", "rows_fitted")}
    events = {name: every.segments.sum(every[name]).astype(np.int64) for name in EVENTS}
    return every.with_traits(failed=every.segments.count(~ok), **costs, **events).where(ok)


def cells_of(recording: Recording) -> Cells:
    """Return the successful rows, with each cell's traits and the weight of its tails."""
    cells = _succeeded(Cells.grouped(recording, recording.records))
    table = cells.table
    for side in recording.scenarios, recording.schemes, recording.metrics:
        shared = [key for key in cells.keys if key in side]
        table = table.merge(side, on=shared, how="left", validate="many_to_one")
    cells = replace(cells, table=table)
    index, moments = cells.tails("estimate")
    return cells.with_traits(
        tail_index=index, estimate_moments=moments, truth_moments=cells.tails("truth")[1]
    )


def keys_of(summary: pd.DataFrame) -> list[str]:
    """Return a study's key columns from its summary, which `Cells.frame` began with them."""
    return list(summary.columns[: summary.columns.get_loc("replicates")])


def case_keys(keys: Sequence[str]) -> list[str]:
    """Return the keys of a case: one scenario under one metric, in which schemes compete."""
    return [key for key in keys if key not in ("scheme", *factors_of("scheme", keys), "k")]


def paired(a: Cells, b: Cells) -> tuple[Cells, Cells]:
    """Keep, in the i-th cell of each, the replicates that both of them have."""
    ids_a, ids_b = (row_ids(cells.segments.owner, cells["replicate"]) for cells in (a, b))
    return a.where(_among(ids_a, ids_b)), b.where(_among(ids_b, ids_a))


def references(cells: Cells) -> IntArray:
    """Return the cell that each is measured against: plain 10-fold, or the nearest thing to it."""
    return first_by(
        cells.case,
        cells.segments.sizes == 0,
        np.abs(np.log(cells.k(np.inf) / REFERENCE_K)),
        cells.trait("scheme") != f"{REFERENCE_K}-fold",
        cells.trait("family") != "K-fold",
    )


def first_by(group: IntArray, *criteria: Array) -> IntArray:
    """Return, for each member, the one of its group that sorts first; earlier criteria lead."""
    order = np.lexsort([*reversed(criteria), group])
    firsts: IntArray = order[np.searchsorted(group[order], group)]
    return firsts


def numbered(table: pd.DataFrame, keys: list[str]) -> IntArray:
    """Number the distinct keys from 0, in order of first appearance."""
    # K is null for some schemes, and follows from the other keys.
    grouped = table.groupby([key for key in keys if key != "k"], sort=False, observed=True)
    numbers: IntArray = grouped.ngroup().to_numpy(dtype=np.int64)
    return numbers


def row_ids(cell: IntArray, replicate: IntArray) -> IntArray:
    """Return one number a row that sorts by cell, then by replicate."""
    return (cell << 32) + replicate


def _among(ids: IntArray, ascending: IntArray) -> BoolArray:
    found: BoolArray = np.append(ascending, -1)[np.searchsorted(ascending, ids)] == ids
    return found
