"""Run a design: find what is missing, have it computed, and store it."""

import shutil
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
from cvstudy.engine.fingerprint import cvstudys_code
from cvstudy.engine.running import stale
from cvstudy.engine.running.precision import FIRST_LOOK, Precision
from cvstudy.engine.running.progress import Progress, Tally
from cvstudy.engine.running.schedule import Schedule
from cvstudy.engine.running.workers import Workers, check_n_jobs
from cvstudy.engine.scenario import Scenario
from cvstudy.engine.simulate import one_thread
from cvstudy.errors import InputError, StudyWarning
from cvstudy.fitting.choice import FAILED
from cvstudy.records.batch import Batch, Row, Span
from cvstudy.records.folder import holds_rows
from cvstudy.records.manifest import Manifest, read_manifest
from cvstudy.records.recording import Recording
from cvstudy.records.schema import SCENARIO, ScenarioKey
from cvstudy.records.store import FolderStore, Store, recording_of

# The number of replicates to reach, by generator and size.
Stops: TypeAlias = Mapping[tuple[str, int], int]
# Rows of records and of interval ends together.
MAX_ROWS_IN_MEMORY = 10_000_000
MAX_ROWS_SAVED = 100_000_000
# Even rows that are nearly all alike take this much on disk.
LEAST_ROW_BYTES = 10


@dataclass(frozen=True)
class Options:
    n_jobs: int | None = -1
    shortcuts: bool = True
    precision: Precision | None = None
    progress: bool = True

    def __post_init__(self) -> None:
        check_n_jobs(self.n_jobs)

    def first_stop(self, design: Design) -> int:
        return design.replicates if self.precision is None else min(design.replicates, FIRST_LOOK)


def check_size(design: Design, options: Options, saved: bool) -> None:
    cells = sum(len(one.schemes) * len(one.scorers) for one in design.scenarios)
    _check_rows(cells * options.first_stop(design), saved)


def check_names(design: Design, records: Path) -> None:
    """Refuse changed names without running, so that no study waits hours for another's refusal."""
    if holds_rows(records) and (manifest := read_manifest(records)):
        stale.refuse_changed_names(records, manifest, design.fingerprints())


def run(
    design: Design, options: Options, records: Path | None = None, title: str = ""
) -> Callable[[], Recording]:
    """Run in memory, or in a claimed records folder; return a reader of what was asked for."""
    store = Store() if records is None else FolderStore(records)
    names = {} if records is None else design.fingerprints()
    stale.refuse_changed_names(records, store.manifest, names)
    with Progress(options.progress, title) as progress, progress.compiling.here():
        with one_thread(), isolated(0), np.errstate(all="ignore"):
            scenarios = design.prepared(options.shortcuts)
            stale.refuse_changed_numbers(store, design, names, scenarios)
            if records is not None:
                store.provenance = {"code": {"cvstudy's code": cvstudys_code()}}
            order = {column: list(named) for column, named in design.parts.items()}
            manifest = Manifest(names, order, design.side_tables(scenarios))
        for one in scenarios:
            if one.reason.startswith(FAILED):
                progress.note(
                    f"The {one.label} is fitted by scikit-learn, which is slower, since "
                    f"{one.reason}."
                )
        session = _Run(manifest, scenarios, store, progress, options.n_jobs)
        stops = dict.fromkeys(map(_source, scenarios), options.first_stop(design))
        session.reach(stops)
        shortfall = None
        if options.precision:
            shortfall = session.refine(stops, options.precision, design.replicates)
        store.finish({"handed_back": session.tally.handed_back()})
    if refits := session.tally.refits():
        progress.note(refits)
    for message in filter(None, (session.tally.troubles(), shortfall)):
        warnings.warn(f"{title}: {message}" if title else message, StudyWarning, stacklevel=4)
    return session.reader(stops)


class _Run:
    def __init__(
        self,
        manifest: Manifest,
        scenarios: Sequence[Scenario],
        store: Store,
        progress: Progress,
        n_jobs: int | None,
    ) -> None:
        self._manifest, self._scenarios = manifest, scenarios
        self._store, self._progress = store, progress
        self._earlier = {_key(row): row for row in store.manifest.tables.get("scenarios", [])}
        self._schedule, self.tally = Schedule(scenarios), Tally()
        self._workers = Workers(n_jobs, self._schedule, self._receive, progress)

    def reach(self, stops: Stops) -> None:
        """Compute whatever is missing below these numbers of replicates."""
        store = self._store
        rows = sum(len(scenario.cells) * stops[_source(scenario)] for scenario in self._scenarios)
        _check_rows(rows, saved=store.folder is not None)
        missing = [
            Span(cells, replicates, scenario.shortcuts)
            for scenario in self._scenarios
            for cells, replicates in store.ranges.missing(scenario.cells, stops[_source(scenario)])
        ]
        new_rows = sum(len(job.cells) * len(job.replicates) for job in missing)
        if store.folder is not None:
            _check_disk(new_rows, store.folder)
        if self._earlier and not self._progress.is_open_ended:
            self._progress.note(f"{rows - new_rows:,} of {rows:,} result rows are already saved.")
        self._describe(missing)
        self._schedule.add(missing)
        try:
            self._workers.complete()
        finally:
            store.flush()

    def refine(
        self, stops: dict[tuple[str, int], int], precision: Precision, cap: int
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
            self.reach(stops)
        return precision.shortfall(reached, cap)

    def _receive(self, batch: Batch) -> None:
        self._store.add(batch)
        if message := self.tally.add(self._schedule.scenarios[batch.span.scenario], batch):
            self._progress.alert(message)

    def reader(self, stops: Stops) -> Callable[[], Recording]:
        wanted = {
            cell: range(stops[_source(scenario)])
            for scenario in self._scenarios
            if _source(scenario) in stops
            for cell in scenario.cells
        }
        return partial(recording_of, self._manifest, tuple(self._store.parts), wanted)

    def _describe(self, missing: Sequence[Span]) -> None:
        """Tell the store of this design, with each scenario's path as its rows really took it."""
        modes: dict[ScenarioKey, set[bool]] = defaultdict(set)
        saved = [span for part in self._store.parts for span in part.spans]
        for span in [*saved, *missing]:
            modes[span.scenario].add(span.shortcuts)
        tables, shortcuts = self._manifest.tables, self._scenarios[0].shortcuts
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
            return row | {
                "path": "shortcut",
                "reason": "shortcuts were off for some of the saved results",
            }
        self._progress.note(
            f"Learner {row['learner']!r} on {row['generator']!r} at n={row['n']} is already saved, "
            "with "
            f"path={earlier['path']!r}. Those results are returned; to compute them the other way, "
            "use another folder."
        )
        return row | {"path": earlier["path"], "reason": earlier["reason"]}


def _source(scenario: Scenario) -> tuple[str, int]:
    return scenario.source.name, scenario.source.n


def _key(row: Row) -> ScenarioKey:
    return tuple(row[name] for name in SCENARIO)


def _check_rows(rows: int, saved: bool) -> None:
    if rows > MAX_ROWS_SAVED:
        raise InputError(
            f"This study makes {rows:,} result rows, and the limit is {MAX_ROWS_SAVED:,}; use "
            "fewer "
            "replicates, or split it into several studies."
        )
    if rows > MAX_ROWS_IN_MEMORY and not saved:
        raise InputError(
            f"This study makes {rows:,} result rows, and the limit in memory is "
            f"{MAX_ROWS_IN_MEMORY:,}; "
            "save it with out='a folder', or use fewer replicates."
        )


def _check_disk(rows: int, folder: Path) -> None:
    needed, free = rows * LEAST_ROW_BYTES, shutil.disk_usage(folder.parent).free
    if needed > free:
        raise InputError(
            f"This run needs more than {needed / 1e6:,.1f} MB, and {folder} has {free / 1e6:,.1f} "
            "MB free; make room, or choose a folder on another disk."
        )
