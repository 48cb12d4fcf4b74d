"""Where a run's rows go as they arrive, and how they are read back."""

import logging
import os
import time
import warnings
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any
from urllib.parse import quote

import pyarrow as pa
import pyarrow.compute as pc

from cvstudy.errors import InputError, StaleRecordsError, StudyWarning
from cvstudy.records import folder as folders
from cvstudy.records.batch import Batch, Row, as_frame
from cvstudy.records.manifest import START_AFRESH, Manifest, read_manifest, this_run, union
from cvstudy.records.parts import (
    Part,
    SavedRanges,
    joined,
    open_part,
    part_files,
    write_part,
)
from cvstudy.records.recording import Recording
from cvstudy.records.schema import SCENARIO, SCHEMAS, Cell, ScenarioKey

# A scenario's keys, and a replicate.
Place = tuple[ScenarioKey, int]

# Rows wait to share a file for 1% of the time run so far, within these bounds in seconds.
SHORTEST_WAIT, LONGEST_WAIT = 0.5, 30.0
PART_ROWS = 250_000
LONGEST_NAME = 255


class Store:
    """Rows in memory."""

    folder: Path | None = None

    def __init__(self) -> None:
        self.manifest = Manifest()
        self.parts: list[Part] = []
        self.ranges = SavedRanges()
        # Saved with this run's entry in the manifest, if it adds rows.
        self.provenance: Mapping[str, Any] = {}
        self._is_everything = True

    def describe(self, manifest: Manifest) -> None:
        """Take note of the design whose rows are about to arrive."""
        self.manifest = self.manifest.extended(manifest)
        self._is_everything = self.manifest.tables == manifest.tables

    def add(self, batch: Batch) -> None:
        self.ranges.add(batch.span)
        for table in SCHEMAS:
            if (own := batch.span.of_table(table)).cells:
                self.parts.append(Part(table, [own], getattr(batch, table)))

    def rows_at(self, wanted: Iterable[Place]) -> dict[Place, list[Row]]:
        """Return all the rows of these scenarios' replicates, reading only the parts with any."""
        found: dict[Place, list[Row]] = {place: [] for place in wanted}
        by_scenario = defaultdict(list)
        for scenario, replicate in found:
            by_scenario[scenario].append(replicate)
        for part in self.parts:
            held = [r for s in part.spans for r in by_scenario[s.scenario] if r in s.replicates]
            if held:
                for row in part.rows(None).filter(pc.field("replicate").isin(held)).to_pylist():
                    place = tuple(row[name] for name in SCENARIO), row["replicate"]
                    found.get(place, []).append(row)
        return found

    def flush(self) -> None:
        """Save the rows that are waiting."""

    def finish(self, notes: Mapping[str, Any]) -> None:
        """Mark the run as having come to its end."""


class FolderStore(Store):
    """Rows in the Parquet files of a folder, whose lock the caller holds."""

    folder: Path

    def __init__(self, records: Path) -> None:
        super().__init__()
        self.folder = records
        self.manifest = _own_manifest(records, stacked=False)
        self.parts, self.ranges, damaged = _intact_parts(records, self.manifest)
        for path in damaged:
            if path.exists():
                folders.quarantine(records, path)
        _warn_of_damage(damaged, "will be recomputed where this study needs them")
        self._saved = len(self.parts)
        self._written, self._is_adding = self.manifest, False
        self._opened = time.monotonic()
        self._due, self._waiting_rows = 0.0, 0

    def add(self, batch: Batch) -> None:
        if not self._is_adding:
            run = {**this_run(), **self.provenance}
            self._write_manifest(finished=False, runs=[*self.manifest.runs, run])
            self._is_adding = True
        super().add(batch)
        self._waiting_rows += sum(map(len, batch.tables.values()))
        if time.monotonic() >= self._due or self._waiting_rows >= PART_ROWS:
            self.flush()

    def flush(self) -> None:
        # Taken off the list first: an interrupt may then lose rows, but never saves them twice.
        waiting = [part for part in self.parts[self._saved :] if isinstance(part.content, pa.Table)]
        del self.parts[self._saved :]
        for table in SCHEMAS:
            if own := [part for part in waiting if part.table == table]:
                spans = joined(span for part in own for span in part.spans)
                whole = Part(table, spans, rows(own, table))
                self.parts.append(write_part(self.folder, self._saved, whole, self.manifest.id))
                self._saved += 1
        now = time.monotonic()
        self._due = now + min(max((now - self._opened) / 100, SHORTEST_WAIT), LONGEST_WAIT)
        self._waiting_rows = 0

    def finish(self, notes: Mapping[str, Any]) -> None:
        runs = self.manifest.runs
        if self._is_adding:
            runs = [*runs[:-1], {**runs[-1], **notes}]
        names = [Path(part.content).relative_to(self.folder).as_posix() for part in self.parts]
        finished = self._is_adding or self._is_everything or self.manifest.finished
        self._write_manifest(finished=finished, runs=runs, parts=sorted(names))

    def _write_manifest(self, **changes: Any) -> None:
        self.manifest = replace(self.manifest, **changes)
        if self.manifest != self._written:
            self.manifest.write(self.folder)
            self._written = self.manifest


@contextmanager
def claimed(out: str | os.PathLike[str], fresh: bool) -> Iterator[Path]:
    """Hold the records folder of `out`, having set its records aside if `fresh`."""
    records = folders.records_folder(out)
    with folders.locked(records):
        if fresh and (aside := folders.set_aside(records)):
            logging.getLogger("cvstudy").info("The old records were set aside in %s.", aside)
        yield records


def study_folders(records: Path, names: Sequence[str]) -> dict[str, Path]:
    """Give each of several stacked studies a subfolder of a claimed folder."""
    manifest = _own_manifest(records, stacked=True)
    studies = union(manifest.studies, names)
    found = [_study_folder(records, name).name.lower() for name in studies]
    for name, folder in zip(studies, found, strict=True):
        if len(folder) > LONGEST_NAME or found.count(folder) > 1:
            raise InputError(
                f"The study name {name!r} cannot name a folder; use short names that differ in "
                "more than upper and lower case."
            )
    replace(manifest, studies=studies).write(records)
    return {name: _study_folder(records, name) for name in names}


def rows(parts: Sequence[Part], table: str, wanted: Mapping[Cell, range] | None = None) -> pa.Table:
    own = [part.rows(wanted) for part in parts if part.table == table]
    return pa.concat_tables([SCHEMAS[table].empty_table(), *own])


def recording_of(
    manifest: Manifest, parts: Sequence[Part], wanted: Mapping[Cell, range] | None = None
) -> Recording:
    frames = {table: as_frame(rows(parts, table, wanted), manifest.order) for table in SCHEMAS}
    return Recording(**frames, **manifest.frames())


def has_records(folder: str | os.PathLike[str]) -> bool:
    return (Path(folder).expanduser() / folders.RECORDS_FOLDER / folders.MANIFEST).is_file()


def load_recording(folder: str | os.PathLike[str]) -> Recording:
    """Read everything that is saved in a run's folder, and change nothing in it."""
    recording = _load(Path(folder).expanduser() / folders.RECORDS_FOLDER)
    if recording is None:
        raise InputError(
            f"{folder} holds no saved records; give the folder that was the `out` of a run, or "
            "run the study again to make them."
        )
    return recording


def _load(records: Path) -> Recording | None:
    manifest = read_manifest(records)
    if manifest is None:
        return None
    if manifest.studies:
        found = {name: _load(_study_folder(records, name)) for name in manifest.studies}
        if absent := [name for name, one in found.items() if one is None]:
            _warn(f"{records} has no records of {absent} yet; run the studies again to add them.")
        present = {name: one for name, one in found.items() if one is not None}
        return Recording.stacked(present) if present else None
    parts, _, damaged = _intact_parts(records, manifest)
    _warn_of_damage(damaged, "are left out; run the study again to recompute them")
    if not manifest.finished:
        _warn(f"The run in {records} has not finished; run it again to add what is missing.")
    return recording_of(manifest, parts) if parts else None


def _own_manifest(records: Path, stacked: bool) -> Manifest:
    """Return the manifest to build on, which is a new one if no rows depend on the old."""
    manifest = read_manifest(records)
    if not folders.holds_rows(records):
        return Manifest()
    if manifest is None:
        problem = f"holds records but no {folders.MANIFEST}, so what they mean is unknown"
    elif bool(manifest.studies) != stacked:
        problem = f"holds {'a single study' if stacked else 'stacked studies'}, unlike this run"
    else:
        return manifest
    raise StaleRecordsError(f"{records} {problem}; choose another folder, or {START_AFRESH}.")


def _intact_parts(records: Path, manifest: Manifest) -> tuple[list[Part], SavedRanges, list[Path]]:
    """Return the parts that can be used, what they cover, and the paths of the others."""
    parts, ranges = [], SavedRanges()
    damaged = [records / name for name in manifest.parts if not (records / name).exists()]
    for table in SCHEMAS:
        for path in part_files(records, table):
            part = open_part(path, table, manifest.id)
            if part is None or any(map(ranges.overlaps, part.spans)):
                damaged.append(path)
                continue
            parts.append(part)
            for span in part.spans:
                ranges.add(span)
    return parts, ranges, damaged


def _study_folder(records: Path, name: str) -> Path:
    # The form from which Parquet readers make a `study` column.
    return records / f"{folders.STUDY_PREFIX}{quote(name, safe='').replace('.', '%2E')}"


def _warn_of_damage(paths: Sequence[Path], consequence: str) -> None:
    if paths:
        shown = ", ".join(map(str, paths[:10])) + (", ..." if len(paths) > 10 else "")
        _warn(f"Damaged or missing: {shown}. The rows saved there {consequence}.")


def _warn(message: str) -> None:
    warnings.warn(message, StudyWarning, stacklevel=2)
