"""What a run says: a bar on a terminal or in a notebook, otherwise a log; then its troubles."""

import logging
import shutil
import sys
import warnings
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from types import TracebackType
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from cvstudy.core.compiling import CompileNotice, is_terminal, is_watched
from cvstudy.engine.running.schedule import FIRST_REPLICATES, Schedule
from cvstudy.engine.scenario import Scenario
from cvstudy.errors import StudyWarning
from cvstudy.records.batch import Batch
from cvstudy.records.schema import OK

LOG = logging.getLogger("cvstudy")
BAR = "{desc}{percentage:3.0f}%|{bar}| {elapsed}{postfix}"
LISTED = 8


class Progress:
    """The bar measures time, not replicates, whose cost varies a thousandfold in one study."""

    def __init__(self, wanted: bool, title: str = "") -> None:
        self._bar: Any = None
        self._worked = 0.0
        self._alerts: set[str] = set()
        # Whether the end is decided as the run goes, so that the time left is a lower bound.
        self.is_open_ended = False
        self.compiling = CompileNotice(wanted)
        if wanted and is_watched():
            # Without ipywidgets, tqdm warns and draws its bar as text.
            with warnings.catch_warnings(action="ignore"):
                from tqdm.auto import tqdm
            # tqdm would draw nothing on a terminal that gives its size as zero.
            columns, lines = shutil.get_terminal_size()
            size: dict[str, Any] = {"ncols": columns - 1, "nrows": lines} if is_terminal() else {}
            prefix = f"{title} " if title else ""
            self._bar = tqdm(total=1.0, desc=prefix, bar_format=BAR, miniters=0, **size)

    def __enter__(self) -> "Progress":
        return self

    def __exit__(self, kind: object, error: object, traceback: TracebackType | None) -> None:
        if self._bar is not None:
            self._show(self._bar.n if error else 1.0, "stopped" if error else "done")
            self._bar.close()

    def advance(self, seconds: float, schedule: Schedule) -> None:
        if self._bar is None:
            return
        self._worked += seconds
        if not schedule.is_timed:
            self._show(self._bar.n, "timing the scenarios")
            return
        left = schedule.seconds_left()
        bound = "at least" if self.is_open_ended else "about"
        text = f"{bound} {self._bar.format_interval(left / schedule.workers)} left"
        self._show(self._worked / (self._worked + left), text)

    def note(self, message: str) -> None:
        if self._bar is None:
            LOG.info(message)
        else:
            self._bar.write(message, file=sys.stderr)

    def alert(self, message: str) -> None:
        """Warn at once, and only once."""
        if message not in self._alerts:
            self._alerts.add(message)
            if self._bar is not None:
                self._bar.clear()
            warnings.warn(message, StudyWarning, stacklevel=2)

    def _show(self, share: float, text: str) -> None:
        self._bar.set_postfix_str(text, refresh=False)
        self._bar.n = share
        self._bar.update(0)


@dataclass
class _Counts:
    replicates: int = 0
    rows: int = 0
    fits: int = 0
    handed_back: int = 0
    failed: Counter[str] = field(default_factory=Counter)
    warned: Counter[str] = field(default_factory=Counter)


class Tally:
    """What went wrong, to be said once. It covers the rows that this run computed."""

    def __init__(self) -> None:
        self._counts: dict[Scenario, _Counts] = defaultdict(_Counts)

    def add(self, scenario: Scenario, batch: Batch) -> str | None:
        """Count a batch; return a message if it shows that a scenario's first replicates failed."""
        counts = self._counts[scenario]
        was_early = counts.replicates < FIRST_REPLICATES
        counts.replicates += len(batch.span.replicates)
        counts.rows += len(batch.records)
        if scenario.path == "shortcut":
            counts.fits += scenario.count_fits(batch.span)
            counts.handed_back += batch.refits
        counts.failed.update(_other_than(OK, batch.records["status"]))
        counts.warned.update(_other_than("", batch.records["warning"]))
        is_due = was_early and counts.replicates >= FIRST_REPLICATES
        if not (is_due and counts.failed.total() == counts.rows > 0):
            return None
        return (
            f"The {scenario.label} failed on all of its first {counts.replicates} "
            f"replicates. The run goes on; stop it if that is not expected. {_cause(counts.failed)}"
        )

    def troubles(self) -> str | None:
        lines = [
            f"{scenario.label}: {causes.total():,} of {counts.rows:,} estimates {verb}. "
            + _cause(causes)
            for verb in ("failed", "warned")
            for scenario, counts in self._counts.items()
            if (causes := getattr(counts, verb))
        ]
        heading = "Some estimates failed or warned; results.problems() lists every cause"
        return _listed(heading, lines)

    def refits(self) -> str | None:
        lines = [
            f"{scenario.label}: {counts.handed_back:,} of {counts.fits:,} fits"
            for scenario, counts in self._counts.items()
            if counts.handed_back
        ]
        return _listed(
            "Some fits were left to scikit-learn, which is slower but gives the same results", lines
        )

    def handed_back(self) -> list[dict[str, object]]:
        return [
            scenario.keys | {"fits": counts.fits, "handed_back": counts.handed_back}
            for scenario, counts in self._counts.items()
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
