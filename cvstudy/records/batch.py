"""The rows that one piece of work produced."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from cvstudy.core.arrays import Array
from cvstudy.records.schema import INTERVALS, OK, RECORDS

Keys = tuple[tuple[str, Any], ...]
Row = dict[str, Any]

# Two computations of a row agree within these, which allow for another machine's rounding.
RELATIVE, ABSOLUTE, CHECKSUM_TOLERANCE = 1e-6, 1e-12, 1e-9


@dataclass(frozen=True, eq=False)
class Batch:
    records: pa.Table
    intervals: pa.Table
    # How many fits scikit-learn made itself; on a shortcut's path, those that its guards refused.
    refits: int = 0

    @classmethod
    def joined(cls, batches: Sequence["Batch"]) -> "Batch":
        return cls(
            pa.concat_tables([RECORDS.empty_table(), *(batch.records for batch in batches)]),
            pa.concat_tables([INTERVALS.empty_table(), *(batch.intervals for batch in batches)]),
            sum(batch.refits for batch in batches),
        )

    def rows(self) -> list[Row]:
        return [*self.records.to_pylist(), *self.intervals.to_pylist()]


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
        cell = np.repeat(np.arange(len(keys)), sizes)
        columns = [
            pa.array([key[field.name] for key in keys], field.type).take(cell)
            if field.name in keys[0]
            else pa.array(np.concatenate([part[field.name] for part in parts]), field.type)
            for field in self._schema
        ]
        return pa.Table.from_arrays(columns, schema=self._schema)


def as_frame(table: pa.Table, order: Mapping[str, Sequence[Any]]) -> pd.DataFrame:
    """Return the rows sorted by each key column in the given order of values, then by replicate."""
    ranks = [
        pc.index_in(table[name], pa.array(values, table[name].type)).to_numpy()
        for name, values in order.items()
        if name in table.column_names
    ]
    frame = table.take(np.lexsort([table["replicate"].to_numpy(), *reversed(ranks)])).to_pandas()
    return frame.astype({"k": "Int64"}).drop(columns="checksum", errors="ignore")


def first_difference(before: Sequence[Row], now: Sequence[Row]) -> str | None:
    """Say how one replicate's rows differ from earlier ones. A new scheme has only its truth."""
    keys = ("scheme", "metric", "interval")
    earlier = {tuple(map(row.get, keys)): row for row in before}
    truths = {row["metric"]: {"truth": row["truth"]} for row in before if "truth" in row}
    for row in now:
        old = earlier.get(tuple(map(row.get, keys))) or truths.get(row["metric"], {})
        for column, was in old.items():
            if column in row and not _agree(column, was, row[column]):
                where = f"(scheme {row['scheme']!r}, metric {row['metric']!r})"
                return f"{where} had {column} {was!r} and now has {row[column]!r}"
    return None


def _agree(column: str, was: Any, now: Any) -> bool:
    if column == "status":
        return bool((was == OK) == (now == OK))
    # Format 1 has no checksums.
    if was is None and now is not None and column != "checksum":
        return False
    # The gap is a difference of two checked columns, and may be all rounding.
    if not (isinstance(was, float) and isinstance(now, float)) or column == "gap":
        return True
    relative, absolute = (0, CHECKSUM_TOLERANCE) if column == "checksum" else (RELATIVE, ABSOLUTE)
    return bool(np.isclose(was, now, relative, absolute, equal_nan=True))
