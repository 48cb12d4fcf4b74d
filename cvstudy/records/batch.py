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
from cvstudy.records.schema import INTERVALS, RECORDS

Keys = tuple[tuple[str, Any], ...]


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
    return frame.astype({"k": "Int64"})
