"""Refuse saved records that the present study would not give."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from cvstudy.engine.design import Design
from cvstudy.engine.prepare import prepared
from cvstudy.engine.running.jobs import Subject, compute
from cvstudy.engine.running.provenance import code_versions, sample_sums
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


def refuse_changed_numbers(store: Store, design: Design, subjects: Sequence[Subject]) -> None:
    """Recompute what the study shares with the saved records, and refuse what cannot be."""
    if not store.parts:
        return
    checked = _recompute_cells(store, subjects)
    _redraw_samples(store, design)
    unchecked = _unchecked(store, subjects, checked)
    if (unchecked or not checked) and (
        upgrades := _upgrades(store.manifest, code_versions(design))
    ):
        which = f" with {' or '.join(unchecked)}" if checked else ""
        raise StaleRecordsError(
            f"The records in {store.folder} were made by other code, and were left as they are:"
            f"{_listed(upgrades)}\nThis study repeats no saved cell{which}, so it cannot "
            f"check that the numbers are the same. Include one, choose another folder, or "
            f"{START_AFRESH}."
        )


def _recompute_cells(store: Store, subjects: Sequence[Subject]) -> list[Cell]:
    """Check the first saved replicate of each cell, with shortcuts on or off as they were."""
    first: dict[Cell, Span] = {}
    spans = [span for part in store.parts for span in part.spans]
    for span in sorted(spans, key=lambda span: span.replicates.start, reverse=True):
        first.update(dict.fromkeys(span.cells, span))
    checks = [(subject, span) for subject in subjects for span in _checks(subject, first)]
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
    return list(wanted)


def _redraw_samples(store: Store, design: Design) -> None:
    """Rows of different learners and schemes are compared in pairs, as of the same samples."""
    runs = store.manifest.runs
    saved = {name: one for run in reversed(runs) for name, one in run.get("samples", {}).items()}
    for name in [name for name in design.generators if name in saved]:
        sums = sample_sums(design, name, saved[name]["n"])
        if not np.allclose(saved[name]["sums"], sums, RELATIVE, ABSOLUTE):
            change = (
                f"generator {name!r} draws another first sample than it did, so some code, data "
                "file or library has changed"
            )
            _refuse(store.folder, store.manifest, [change], "Undo the change")


def _unchecked(store: Store, subjects: Sequence[Subject], checked: Sequence[Cell]) -> list[str]:
    """Return the names in both the study and the records that no recomputed cell speaks for."""
    saved = _names(cell for part in store.parts for span in part.spans for cell in span.cells)
    asked = _names(cell for subject in subjects for cell in subject.cells)
    return [f"{kind} {name!r}" for kind, name in sorted((saved & asked) - _names(checked))]


def _names(cells: Iterable[Cell]) -> set[tuple[str, str]]:
    named = (pair for cell in set(cells) for pair in cell._asdict().items())
    return {(kind, name) for kind, name in named if kind != "n" and name}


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


def _upgrades(saved: Manifest, code: Mapping[str, str]) -> list[str]:
    """Say what differs from any earlier run, since each of them left rows."""
    now = {**versions(), **code}
    before = [
        pair for run in saved.runs for pair in (run["versions"] | run.get("code", {})).items()
    ]
    return [
        f"{name} was {old} and is now {now[name]}"
        for name, old in dict.fromkeys(before)
        if now.get(name, old) != old
    ]


def _listed(changes: Sequence[str]) -> str:
    return "".join(f"\n  - {change}" for change in changes)


def _refuse(folder: Path | None, saved: Manifest, changes: list[str], remedy: str) -> None:
    listed = _listed([*changes, *_upgrades(saved, {})])
    raise StaleRecordsError(
        f"The records in {folder} are of another study, and were left as they are:{listed}\n"
        f"{remedy}, choose another folder, or {START_AFRESH}."
    )
