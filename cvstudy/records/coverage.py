"""Which replicates of which cells exist, and which are missing."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc


class Cell(NamedTuple):
    """The keys of one row a replicate: a row of the records, or of one interval's ends."""

    generator: str
    n: int
    learner: str
    scheme: str
    metric: str
    interval: str = ""

    @property
    def table(self) -> str:
        return "intervals" if self.interval else "records"


@dataclass(frozen=True)
class Span:
    """Consecutive replicates of some of one scenario's cells, and whether shortcuts were on.

    An interval that does not apply to a metric has a cell but no rows.
    """

    cells: tuple[Cell, ...]
    replicates: range
    shortcuts: bool

    def of_table(self, table: str) -> "Span":
        return replace(self, cells=tuple(cell for cell in self.cells if cell.table == table))


class Coverage:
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


def rows_of(table: pa.Table, wanted: Mapping[Cell, range]) -> pa.Table:
    """Return the rows of these cells and replicates, in no particular order."""
    keys = [name for name in Cell._fields if name in table.column_names]
    own = [cell for cell in wanted if bool(cell.interval) == ("interval" in keys)]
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
