"""Refuse saved records that the present study would not give."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from cvstudy.engine.prepare import prepared
from cvstudy.engine.running.jobs import Subject, compute
from cvstudy.errors import StaleRecordsError
from cvstudy.records.coverage import Cell, Span
from cvstudy.records.manifest import START_AFRESH, Fingerprints, Manifest, versions
from cvstudy.records.schema import OK
from cvstudy.records.store import Store, rows

CHECKED_REPLICATES = {"refit": 1, "shortcut": 4}
# Loose enough for another machine's rounding. A changed parameter is the fingerprint's to find.
RELATIVE, ABSOLUTE = 1e-6, 1e-12


def refuse_changed_names(folder: Path | None, saved: Manifest, design: Fingerprints) -> None:
    changes = [
        _change(kind, name, old["spec"], design[kind][name]["spec"])
        for kind, named in saved.design.items()
        for name, old in named.items()
        if name in design[kind] and design[kind][name]["digest"] != old["digest"]
    ]
    if changes:
        _refuse(folder, saved, changes, "Undo the change, give what changed a new name")


def refuse_changed_numbers(store: Store, subjects: Sequence[Subject]) -> None:
    """Recompute the first saved replicate of every cell, with shortcuts on or off as they were."""
    first: dict[Cell, Span] = {}
    spans = [span for part in store.parts for span in part.spans]
    for span in sorted(spans, key=lambda span: span.replicates.start, reverse=True):
        first.update(dict.fromkeys(span.cells, span))
    checks = [(subject, span) for subject in subjects for span in _checks(subject, first)]
    if not checks:
        return
    wanted = {cell: span.replicates for _, span in checks for cell in span.cells}
    saved = {
        key: row
        for table in ("records", "intervals")
        for key, row in _keyed(rows(store.parts, table, wanted)).items()
    }
    for subject, span in checks:
        scenario = subject.scenario
        if scenario.shortcuts != span.shortcuts:
            scenario = prepared(replace(scenario, recipe=None, shortcuts=False), span.shortcuts)
        batch = compute(scenario, span)
        for key, row in (_keyed(batch.records) | _keyed(batch.intervals)).items():
            if difference := _difference(saved.get(key), row):
                change = (
                    f"replicate {row['replicate']} of {scenario.label} (scheme {row['scheme']!r}, "
                    f"metric {row['metric']!r}) {difference}, so some code, data file or library "
                    "has changed, or draws random numbers without a seed"
                )
                _refuse(store.folder, store.manifest, [change], "Undo the change")


def _checks(subject: Subject, first: dict[Cell, Span]) -> Iterator[Span]:
    groups: dict[tuple[range, bool], list[Cell]] = defaultdict(list)
    count = CHECKED_REPLICATES[subject.scenario.path]
    for cell in subject.cells:
        if span := first.get(cell):
            groups[span.replicates[:count], span.shortcuts].append(cell)
    return (Span(tuple(cells), *key) for key, cells in groups.items())


def _keyed(table: pa.Table) -> dict[tuple[object, ...], dict[str, Any]]:
    keys = (*Cell._fields, "replicate")
    return {tuple(row.get(key) for key in keys): row for row in table.to_pylist()}


def _difference(old: dict[str, Any] | None, new: dict[str, Any]) -> str | None:
    if old is None:
        return "has a row that was not saved"
    if (old.get("status") == OK) != (new.get("status") == OK):
        return f"had status {old['status']!r} and now has {new['status']!r}"
    for column, now in new.items():
        before = old[column]
        if before is None and now is not None:
            return f"was saved without {column}"
        # The gap is a difference of two checked columns, and may be all rounding.
        is_number = isinstance(now, float) and isinstance(before, float) and column != "gap"
        if is_number and not np.isclose(before, now, RELATIVE, ABSOLUTE, equal_nan=True):
            return f"had {column} {before:.9g} and now has {now:.9g}"
    return None


def _change(kind: str, name: str, old: str, new: str) -> str:
    label = name if kind == "setting" else f"{kind} {name!r}"
    if old != new:
        return f"{label} was {old} and is now {new}"
    return f"{label} has other code or data than it had, or refers to a value that has changed"


def _refuse(folder: Path | None, saved: Manifest, changes: list[str], remedy: str) -> None:
    before = saved.runs[-1]["versions"] if saved.runs else {}
    upgrades = [
        f"{name} was {before[name]} and is now {now}"
        for name, now in versions().items()
        if before.get(name, now) != now
    ]
    listed = "".join(f"\n  - {change}" for change in [*changes, *upgrades])
    raise StaleRecordsError(
        f"The records in {folder} are of another study, and were left as they are:{listed}\n"
        f"{remedy}, choose another folder, or {START_AFRESH}."
    )
