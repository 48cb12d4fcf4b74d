"""Count what went wrong in a run, to say it once."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

import pyarrow as pa
import pyarrow.compute as pc

from cvstudy.engine.running.jobs import Job, Subject
from cvstudy.engine.running.schedule import FIRST_REPLICATES
from cvstudy.records.batch import Batch
from cvstudy.records.schema import OK

LISTED = 8


@dataclass
class _Counts:
    replicates: int = 0
    rows: int = 0
    fits: int = 0
    handed_back: int = 0
    failed: Counter[str] = field(default_factory=Counter)
    warned: Counter[str] = field(default_factory=Counter)


class Tally:
    """Covers the rows that this run computed, and not those that it found saved."""

    def __init__(self) -> None:
        self._counts: dict[Subject, _Counts] = defaultdict(_Counts)

    def add(self, job: Job, batch: Batch) -> str | None:
        """Count a batch; return a message if it shows that a scenario's first replicates failed."""
        counts = self._counts[job.subject]
        was_early = counts.replicates < FIRST_REPLICATES
        counts.replicates += len(job.span.replicates)
        counts.rows += len(batch.records)
        if job.subject.scenario.path == "shortcut":
            counts.fits += job.subject.count_fits(job.span)
            counts.handed_back += batch.refits
        counts.failed.update(_other_than(OK, batch.records["status"]))
        counts.warned.update(_other_than("", batch.records["warning"]))
        is_due = was_early and counts.replicates >= FIRST_REPLICATES
        if not (is_due and counts.failed.total() == counts.rows > 0):
            return None
        return (
            f"The {job.subject.scenario.label} failed on all of its first {counts.replicates} "
            f"replicates. The run goes on; stop it if that is not expected. {_cause(counts.failed)}"
        )

    def troubles(self) -> str | None:
        lines = [
            f"{subject.scenario.label}: {causes.total():,} of {counts.rows:,} rows {verb}. "
            + _cause(causes)
            for verb in ("failed", "warned")
            for subject, counts in self._counts.items()
            if (causes := getattr(counts, verb))
        ]
        heading = "Some rows failed or warned; see `status` and `warning` in the records"
        return _listed(heading, lines)

    def refits(self) -> str | None:
        lines = [
            f"{subject.scenario.label}: {counts.handed_back:,} of {counts.fits:,} fits"
            for subject, counts in self._counts.items()
            if counts.handed_back
        ]
        return _listed("Shortcuts handed some fits back to scikit-learn, which is slower", lines)

    def handed_back(self) -> list[dict[str, object]]:
        return [
            subject.scenario.keys | {"fits": counts.fits, "handed_back": counts.handed_back}
            for subject, counts in self._counts.items()
            if counts.handed_back
        ]


def _other_than(usual: str, column: pa.ChunkedArray) -> dict[str, int]:
    found = pc.value_counts(column).to_pylist()
    return {one["values"]: one["counts"] for one in found if one["values"] != usual}


def _cause(causes: Counter[str]) -> str:
    return f"Most often: {min(causes, key=lambda cause: (-causes[cause], cause))}"


def _listed(heading: str, lines: list[str]) -> str | None:
    if len(lines) > LISTED:
        lines = [*lines[:LISTED], f"and {len(lines) - LISTED} more"]
    return "\n  - ".join([f"{heading}:", *lines]) if lines else None
