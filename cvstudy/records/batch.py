"""A span of replicates, and the rows that computing it gives."""

import os
import platform
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from cvstudy.core.arrays import Array
from cvstudy.records.schema import OK, SCHEMAS, WITHIN_SCENARIO, Cell, ScenarioKey

Keys = tuple[tuple[str, Any], ...]
Row = dict[str, Any]

# Two computations of a row agree within these, which allow for another machine's rounding.
RELATIVE, ABSOLUTE, CHECKSUM_TOLERANCE = 1e-6, 1e-12, 1e-9
# Slicing out a run of rows takes about as long as copying this many.
LONG_RUN = 200


@dataclass(frozen=True)
class Span:
    """Consecutive replicates of some of one scenario's cells, and whether shortcuts were on.

    An interval or a test that does not apply to a scheme or metric has a cell but no rows.
    """

    cells: tuple[Cell, ...]
    replicates: range
    shortcuts: bool

    @property
    def scenario(self) -> ScenarioKey:
        return self.cells[0].scenario

    def of_table(self, table: str) -> "Span":
        return replace(self, cells=tuple(cell for cell in self.cells if cell.table == table))


def rows_of(name: str, table: pa.Table, wanted: Mapping[Cell, range]) -> pa.Table:
    """Return the rows of these cells and replicates, in no particular order."""
    keys = [key for key in Cell._fields if key in table.column_names]
    own = [cell for cell in wanted if cell.table == name]
    if not own or not len(table):
        return table.schema.empty_table()
    limits = pa.table(
        {key: [getattr(cell, key) for cell in own] for key in keys}
        | {end: [getattr(wanted[cell], end) for cell in own] for end in ("start", "stop")}
    )
    replicate = pc.field("replicate")
    within = (replicate >= pc.field("start")) & (replicate < pc.field("stop"))
    matched = table.join(limits, keys, join_type="inner", use_threads=False)
    return matched.filter(within).select(table.column_names)


def this_process() -> tuple[str, int]:
    return platform.node(), os.getpid()


@dataclass(frozen=True, eq=False)
class Batch:
    """The rows of a span, and what it took to compute them."""

    span: Span
    records: pa.Table
    intervals: pa.Table
    tests: pa.Table
    # How many fits scikit-learn made itself; on a shortcut's path, those that its guards refused.
    refits: int = 0
    seconds: float = 0.0
    # The machine and the process that computed it.
    process: tuple[str, int] = field(default_factory=this_process)

    @property
    def tables(self) -> dict[str, pa.Table]:
        return {name: getattr(self, name) for name in SCHEMAS}

    def only(self, span: Span) -> "Batch":
        wanted = dict.fromkeys(span.cells, span.replicates)
        kept = {name: rows_of(name, table, wanted) for name, table in self.tables.items()}
        return replace(self, span=span, **kept)

    def rows(self) -> list[Row]:
        return [row for table in self.tables.values() for row in table.to_pylist()]


class Rows:
    """Collects arrays cell by cell, since making a table costs more than a block's arithmetic."""

    def __init__(self, schema: pa.Schema) -> None:
        self._schema = schema
        self._cells: dict[Keys, list[Mapping[str, Array]]] = defaultdict(list)

    def add(self, keys: Mapping[str, Any], columns: Mapping[str, Array]) -> None:
        self._cells[tuple(keys.items())].append(columns)

    def table(self) -> pa.Table:
        if not self._cells:
            return self._schema.empty_table()
        keys = [dict(cell) for cell in self._cells]
        parts = [part for of_cell in self._cells.values() for part in of_cell]
        sizes = [sum(len(p["replicate"]) for p in of_cell) for of_cell in self._cells.values()]
        columns = [
            pa.concat_arrays(
                list(map(pa.repeat, pa.array([key[name] for key in keys], kind), sizes))
            )
            if name in keys[0]
            else pa.array(np.concatenate([part[name] for part in parts]), kind)
            for name, kind in zip(self._schema.names, self._schema.types, strict=True)
        ]
        return pa.Table.from_arrays(columns, schema=self._schema)


def as_frame(table: pa.Table, order: Mapping[str, Sequence[Any]]) -> pd.DataFrame:
    """Return the rows sorted by each key column in the given order of values, then by replicate."""
    ranks = [
        pc.index_in(table[name], pa.array(values, table[name].type)).to_numpy()
        for name, values in order.items()
        if name in table.column_names
    ]
    shown = table.select([name for name in table.column_names if name != "checksum"])
    frame = _in_order(shown, np.lexsort([table["replicate"].to_numpy(), *reversed(ranks)]))
    return frame.to_pandas().astype({"k": "Int64"})


def _in_order(table: pa.Table, rows: Array) -> pa.Table:
    """Rows mostly come in long runs, which can be put in order without being copied."""
    starts = np.flatnonzero(np.diff(rows, prepend=-2) != 1)
    if len(starts) * LONG_RUN >= len(rows):
        return table.take(rows)
    return pa.concat_tables(map(table.slice, rows[starts], np.diff(starts, append=len(rows))))


def first_difference(before: Sequence[Row], now: Sequence[Row]) -> str | None:
    """Say how one replicate's rows differ from earlier ones. A new scheme has only its truth."""
    earlier = {tuple(map(row.get, WITHIN_SCENARIO)): row for row in before}
    truths = {row["metric"]: {"truth": row["truth"]} for row in before if "truth" in row}
    for row in now:
        old = earlier.get(tuple(map(row.get, WITHIN_SCENARIO))) or truths.get(row["metric"], {})
        for column, was in old.items():
            if column in row and not _agree(column, was, row[column]):
                where = f"(scheme {row['scheme']!r}, metric {row['metric']!r})"
                return f"{where} had {column} {was!r} and now has {row[column]!r}"
    return None


def _agree(column: str, was: Any, now: Any) -> bool:
    if column == "status":
        return bool((was == OK) == (now == OK))
    # Format 1 lacks these two.
    if was is None and now is not None and column not in ("checksum", "partition_mean"):
        return False
    # The gap is a difference of two checked columns, and may be all rounding.
    if not (isinstance(was, float) and isinstance(now, float)) or column == "gap":
        return True
    relative, absolute = (0, CHECKSUM_TOLERANCE) if column == "checksum" else (RELATIVE, ABSOLUTE)
    return bool(np.isclose(was, now, relative, absolute, equal_nan=True))
