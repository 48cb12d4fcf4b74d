"""Run a design: find what is missing, have it computed, and store it."""

import warnings
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TypeAlias

import numpy as np

from cvstudy.core.black_box import isolated
from cvstudy.engine.design import Design
from cvstudy.engine.prepare import prepared
from cvstudy.engine.running import limits, stale
from cvstudy.engine.running.fingerprint import cvstudys_code, fingerprints
from cvstudy.engine.running.jobs import Done, Job, Subject, one_thread
from cvstudy.engine.running.precision import FIRST_LOOK, Precision
from cvstudy.engine.running.progress import Progress
from cvstudy.engine.running.schedule import Schedule
from cvstudy.engine.running.tally import Tally
from cvstudy.engine.running.workers import Workers, check_n_jobs
from cvstudy.engine.scenario import Scenario
from cvstudy.engine.side_tables import side_tables
from cvstudy.errors import StudyWarning
from cvstudy.records.coverage import Span
from cvstudy.records.folder import holds_rows
from cvstudy.records.manifest import Manifest, Row, read_manifest
from cvstudy.records.recording import Recording
from cvstudy.records.schema import SCENARIO
from cvstudy.records.store import FolderStore, Store, recording_of

# The number of replicates to reach, by generator and size.
Stops: TypeAlias = Mapping[tuple[str, int], int]


@dataclass(frozen=True)
class Options:
    n_jobs: int = -1
    shortcuts: bool = True
    precision: Precision | None = None
    progress: bool = True

    def __post_init__(self) -> None:
        check_n_jobs(self.n_jobs)

    def first_stop(self, design: Design) -> int:
        return design.replicates if self.precision is None else min(design.replicates, FIRST_LOOK)


def check_size(
    design: Design, scenarios: Sequence[Scenario], options: Options, saved: bool
) -> None:
    cells = sum(len(one.schemes) * len(one.scorers) for one in scenarios)
    limits.check_rows(cells * options.first_stop(design), saved)


def check_names(design: Design, records: Path) -> None:
    """Refuse changed names without running, so that no study waits hours for another's refusal."""
    if holds_rows(records) and (manifest := read_manifest(records)):
        stale.refuse_changed_names(records, manifest, fingerprints(design))


def run(
    design: Design,
    scenarios: Sequence[Scenario],
    options: Options,
    records: Path | None = None,
    title: str = "",
) -> Callable[[], Recording]:
    """Run in memory, or in a claimed records folder; return a reader of what was asked for."""
    store = Store() if records is None else FolderStore(records)
    names = {} if records is None else fingerprints(design)
    stale.refuse_changed_names(records, store.manifest, names)
    with Progress(options.progress, title) as progress:
        with one_thread(), isolated(0), np.errstate(all="ignore"):
            subjects = [Subject.of(prepared(one, options.shortcuts)) for one in scenarios]
            stale.refuse_changed_numbers(store, design, names, subjects)
            if records is not None:
                store.provenance = {"code": {"cvstudy's code": cvstudys_code()}}
            frames = side_tables(design, [subject.scenario for subject in subjects])
        tables = {name: frame.to_dict("records") for name, frame in frames.items()}
        session = _Run(Manifest(names, design.order, tables), subjects, store, progress)
        stops = dict.fromkeys(map(_source, subjects), options.first_stop(design))
        workers = Workers(options.n_jobs, session.receive, progress)
        session.reach(stops, workers)
        shortfall = None
        if options.precision is not None:
            shortfall = session.refine(stops, workers, options.precision, design.replicates)
        store.finish({"handed_back": session.tally.handed_back()})
    if refits := session.tally.refits():
        progress.note(refits)
    for message in filter(None, (session.tally.troubles(), shortfall)):
        warnings.warn(f"{title}: {message}" if title else message, StudyWarning, stacklevel=4)
    return session.reader(stops)


class _Run:
    def __init__(
        self, manifest: Manifest, subjects: Sequence[Subject], store: Store, progress: Progress
    ) -> None:
        self._manifest, self._subjects = manifest, subjects
        self._store, self._progress = store, progress
        self._earlier = {_key(row): row for row in store.manifest.tables.get("scenarios", [])}
        self._schedule, self.tally = Schedule(), Tally()

    def reach(self, stops: Stops, workers: Workers) -> None:
        """Compute whatever is missing below these numbers of replicates."""
        store = self._store
        rows = sum(len(subject.cells) * stops[_source(subject)] for subject in self._subjects)
        limits.check_rows(rows, saved=store.folder is not None)
        missing = [
            Job(subject, Span(cells, replicates, subject.scenario.shortcuts))
            for subject in self._subjects
            for cells, replicates in store.coverage.missing(subject.cells, stops[_source(subject)])
        ]
        new_rows = sum(len(job.span.cells) * len(job.span.replicates) for job in missing)
        if store.folder is not None:
            limits.check_disk(new_rows, store.folder)
        if self._earlier and not self._progress.is_open_ended:
            self._progress.note(f"{rows - new_rows:,} of {rows:,} rows are already saved.")
        self._describe(missing)
        self._schedule.add(missing)
        try:
            workers.complete(self._schedule)
        finally:
            store.flush()

    def refine(
        self, stops: dict[tuple[str, int], int], workers: Workers, precision: Precision, cap: int
    ) -> str | None:
        """Raise `stops` until each is precise enough or at the cap; say which are not."""
        self._progress.is_open_ended = True
        reached, growing = {}, list(stops)
        while growing:
            for source in list(growing):
                reached[source] = precision.measure(self.reader({source: stops[source]})())
                stop = precision.next_look(stops[source], reached[source], cap)
                if stop == stops[source]:
                    growing.remove(source)
                stops[source] = stop
            self.reach(stops, workers)
        return precision.shortfall(reached, cap)

    def receive(self, job: Job, done: Done) -> None:
        self._store.add(job.span, done.batch)
        if message := self.tally.add(job, done.batch):
            self._progress.alert(message)

    def reader(self, stops: Stops) -> Callable[[], Recording]:
        wanted = {
            cell: range(stops[_source(subject)])
            for subject in self._subjects
            if _source(subject) in stops
            for cell in subject.cells
        }
        return partial(recording_of, self._manifest, tuple(self._store.parts), wanted)

    def _describe(self, missing: Sequence[Job]) -> None:
        """Tell the store of this design, with each scenario's path as its rows really took it."""
        modes: dict[tuple[object, ...], set[bool]] = defaultdict(set)
        saved = [span for part in self._store.parts for span in part.spans]
        for span in [*saved, *(job.span for job in missing)]:
            modes[span.cells[0][:3]].add(span.shortcuts)
        tables, shortcuts = self._manifest.tables, self._subjects[0].scenario.shortcuts
        scenarios = [
            self._as_taken(row, modes[_key(row)], shortcuts) for row in tables["scenarios"]
        ]
        self._manifest = replace(self._manifest, tables=tables | {"scenarios": scenarios})
        self._store.describe(self._manifest)

    def _as_taken(self, row: Row, modes: set[bool], shortcuts: bool) -> Row:
        earlier = self._earlier.get(_key(row), row)
        if modes == {shortcuts} or earlier["path"] == row["path"] == "refit":
            return row
        if len(modes) > 1:
            return row | {"path": "shortcut", "reason": "shortcuts were off for some rows"}
        self._progress.note(
            f"Learner {row['learner']!r} on {row['generator']!r} at n={row['n']} was saved by the "
            f"{earlier['path']} path, and those rows are returned; use another folder to compare."
        )
        return row | {"path": earlier["path"], "reason": earlier["reason"]}


def _source(subject: Subject) -> tuple[str, int]:
    return subject.scenario.source.name, subject.scenario.source.n


def _key(row: Row) -> tuple[object, ...]:
    return tuple(row[name] for name in SCENARIO)
