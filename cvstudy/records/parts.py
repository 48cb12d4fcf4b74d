"""Parquet files of rows. Each says which replicates it holds, and has its checksum in its name."""

import json
import math
import zlib
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from cvstudy.errors import InputError
from cvstudy.records.batch import Span, rows_of
from cvstudy.records.folder import PART, SUBFOLDERS, write_atomically
from cvstudy.records.schema import SCHEMAS, Cell


@dataclass(frozen=True, eq=False)
class Part:
    """Rows of one table, in a file or in memory."""

    table: str
    spans: Sequence[Span]
    content: Path | pa.Table

    def rows(self, wanted: Mapping[Cell, range] | None) -> pa.Table:
        """Return the wanted rows, or all; a part that holds none of them is not read."""
        if wanted is None:
            return self._read()
        pairs = [(s.replicates, wanted.get(c, range(0))) for s in self.spans for c in s.cells]
        if all(want.start <= own.start and own.stop <= want.stop for own, want in pairs):
            return self._read()
        if any(want.start < own.stop and own.start < want.stop for own, want in pairs):
            return rows_of(self.table, self._read(), wanted)
        return SCHEMAS[self.table].empty_table()

    def _read(self) -> pa.Table:
        if not isinstance(self.content, Path):
            return self.content
        file = _opened(self.content)
        if file is None:
            raise InputError(
                f"{self.content} was moved or damaged after these results were made; "
                "run the study again to restore it."
            )
        # A column that the saving version did not have is read as missing values.
        schema = SCHEMAS[self.table]
        both = [schema.empty_table(), _as_nan(file.read().replace_schema_metadata())]
        return pa.concat_tables(both, promote_options="default").select(schema.names)


def write_part(folder: Path, number: int, part: Part, run_id: str) -> Part:
    """Save a part that is in memory, and return the saved one."""
    spans = [
        {
            "cells": s.cells,
            "start": s.replicates.start,
            "stop": s.replicates.stop,
            "shortcuts": s.shortcuts,
        }
        for s in part.spans
    ]
    rows, sink = part.rows(None), pa.BufferOutputStream()
    repetitive = [f.name for f in rows.schema if f.type != pa.float64() and f.name != "replicate"]
    with pq.ParquetWriter(sink, rows.schema, use_dictionary=repetitive) as writer:
        writer.write_table(_as_null(rows))
        writer.add_key_value_metadata({"cvstudy": json.dumps({"id": run_id, "spans": spans})})
    data = sink.getvalue()
    path = folder / SUBFOLDERS[part.table] / f"part-{number:06}-{_checksum(data)}.parquet"
    write_atomically(path, data)
    return Part(part.table, part.spans, path)


def part_files(folder: Path, table: str) -> list[Path]:
    paths = (folder / SUBFOLDERS[table]).glob("part-*.parquet")
    return sorted(path for path in paths if PART.fullmatch(path.name))


def open_part(path: Path, table: str, run_id: str) -> Part | None:
    """Return the part in this file; None if it is damaged, or was made for another manifest."""
    file = _opened(path)
    if file is None or (claim := json.loads(file.metadata.metadata[b"cvstudy"]))["id"] != run_id:
        return None
    spans = [
        Span(
            tuple(Cell(*cell) for cell in s["cells"]), range(s["start"], s["stop"]), s["shortcuts"]
        )
        for s in claim["spans"]
    ]
    return Part(table, spans, path)


def _as_null(table: pa.Table) -> pa.Table:
    """Save NaN as null, which every reader skips; in DuckDB, NaN exceeds every number."""
    return _with_floats(table, lambda column: pc.if_else(pc.is_nan(column), None, column))


def _as_nan(table: pa.Table) -> pa.Table:
    return _with_floats(table, lambda column: column.fill_null(math.nan))


def _with_floats(table: pa.Table, change: Callable[[pa.ChunkedArray], pa.ChunkedArray]) -> pa.Table:
    columns = [change(one) if one.type == pa.float64() else one for one in table.columns]
    return pa.Table.from_arrays(columns, schema=table.schema)


def _opened(path: Path) -> pq.ParquetFile | None:
    try:
        data = path.read_bytes()
    except FileNotFoundError:
        return None
    is_intact = path.stem.endswith(_checksum(data)) and data.endswith(b"PAR1")
    return pq.ParquetFile(pa.BufferReader(data)) if is_intact else None


def _checksum(data: bytes) -> str:
    return f"{zlib.crc32(data):08x}"


class SavedRanges:
    """For each cell, the sorted starts and stops of its stretches of replicates."""

    def __init__(self, spans: Iterable[Span] = ()) -> None:
        self._edges: dict[Cell, list[int]] = defaultdict(list)
        for span in spans:
            self.add(span)

    def add(self, span: Span) -> None:
        start, stop = span.replicates.start, span.replicates.stop
        for cell in span.cells:
            edges = self._edges[cell]
            low, high = bisect_left(edges, start), bisect_right(edges, stop)
            edges[low:high] = [start] * (low % 2 == 0) + [stop] * (high % 2 == 0)

    def overlaps(self, span: Span) -> bool:
        start, stop = span.replicates.start, span.replicates.stop
        return any(
            self._holds(cell, start) or any(start < edge < stop for edge in self._edges[cell])
            for cell in span.cells
        )

    def missing(self, cells: Sequence[Cell], stop: int) -> list[tuple[tuple[Cell, ...], range]]:
        """Return the stretches of the replicates below `stop`, each with the cells that lack it."""
        cuts = {0, stop, *(edge for cell in cells for edge in self._edges[cell] if edge < stop)}
        stretches = [
            (tuple(cell for cell in cells if not self._holds(cell, low)), range(low, high))
            for low, high in pairwise(sorted(cuts))
        ]
        return [(lacking, replicates) for lacking, replicates in stretches if lacking]

    def _holds(self, cell: Cell, replicate: int) -> bool:
        return bisect_right(self._edges[cell], replicate) % 2 == 1


def joined(spans: Iterable[Span]) -> list[Span]:
    """Join the spans that continue one another."""
    groups: dict[tuple[tuple[Cell, ...], bool], list[range]] = defaultdict(list)
    for span in sorted(spans, key=lambda span: span.replicates.start):
        ranges, new = groups[span.cells, span.shortcuts], span.replicates
        if ranges and ranges[-1].stop == new.start:
            new = range(ranges.pop().start, new.stop)
        ranges.append(new)
    return [Span(cells, one, fast) for (cells, fast), ranges in groups.items() for one in ranges]
