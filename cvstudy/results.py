"""The results of a study. docs/analyses.md defines each table's columns."""

import math
import os
from collections.abc import Callable, Mapping
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from cvstudy.analysis.accuracy import MARGIN, best
from cvstudy.analysis.budget import USUAL_FITS, budget
from cvstudy.analysis.catalogue import ANALYSES
from cvstudy.analysis.cells import Cells, cells_of
from cvstudy.analysis.compare import compare
from cvstudy.analysis.decompose import decompose
from cvstudy.errors import InputError, require_path
from cvstudy.records.recording import Recording
from cvstudy.report.display import results_html, results_text
from cvstudy.report.tables import Tables

if TYPE_CHECKING:
    from cvstudy.report.plots import Plots

# Merely being displayed does not load more records than this.
MOST_ROWS_UNASKED = 1_000_000


class Results:
    """A recording and its analyses.

    Given a function, it loads the recording on first use; `rows` is at most how many it holds.
    """

    def __init__(
        self, recording: Recording | Callable[[], Recording], rows: float = math.inf
    ) -> None:
        self._source = recording
        self._rows_to_load = 0 if isinstance(recording, Recording) else rows
        self._made: dict[str, pd.DataFrame | str] = {}

    @classmethod
    def stacked(cls, results: Mapping[str, "Results"]) -> "Results":
        """Join several studies under a `study` column. Pairing stays within each."""
        named = dict(results) if isinstance(results, Mapping) else {}
        if not named or not all(
            isinstance(name, str) and isinstance(one, Results) for name, one in named.items()
        ):
            raise InputError(
                "Stacking needs a dict of one or more Results by name; "
                "write Results.stacked({'first': results, 'second': others})."
            )
        return cls(partial(_stack, named), sum(one._rows_to_load for one in named.values()))

    @property
    def recording(self) -> Recording:
        if not isinstance(self._source, Recording):
            self._source, self._rows_to_load = self._source(), 0
        return self._source

    @property
    def tables(self) -> Tables:
        """Every small table by name, each computed on first use."""
        return Tables(self._analyse, self._made)

    @property
    def records(self) -> pd.DataFrame:
        """One row for each scenario, scheme, metric and replicate."""
        return self.recording.with_factors(self.recording.records)

    @property
    def intervals(self) -> pd.DataFrame:
        """The ends of every confidence interval."""
        return self.recording.with_factors(self.recording.intervals)

    @property
    def tests(self) -> pd.DataFrame:
        """The p-value of every test between a learner and a rival."""
        return self.recording.with_factors(self.recording.tests)

    @property
    def scenarios(self) -> pd.DataFrame:
        """Each scenario's parameters, the path it took and how its truth was computed."""
        return self.recording.with_factors(self.recording.scenarios).copy()

    def summary(self) -> pd.DataFrame:
        """Return the bias, variance and RMSE of each scenario, scheme and metric."""
        return self.tables["summary"]

    def compare(self, a: str, b: str) -> pd.DataFrame:
        """Compare two schemes, or two learners, on the same samples: a − b and a / b."""
        return self.recording.with_factors(compare(self._cells, a, b))

    def best(self, target: str = "conditional", margin: float = MARGIN) -> pd.DataFrame:
        """Return the schemes that may have the lowest RMSE against this truth, or are near it.

        `near_best` marks those shown to be within the margin, and `cheapest` one of them.
        """
        return self.recording.with_factors(best(self._cells, target, margin))

    def decompose(self, part: str | None = None) -> pd.DataFrame:
        """Split the variance and bias. Naming "folds", "partition" or "bias" insists on that."""
        return self.recording.with_factors(decompose(self._cells, part))

    def budget(self, fits: int = USUAL_FITS) -> pd.DataFrame:
        """Return the RMSE of each K when it is repeated as often as so many fits allow."""
        return self.recording.with_factors(budget(self._cells, fits))

    def coverage(self) -> pd.DataFrame:
        """Return how often each interval covers each truth."""
        return self.tables["coverage"]

    def rejections(self) -> pd.DataFrame:
        """Return how often each test tells two learners apart: its size, or its power."""
        return self.tables["rejections"]

    def selection(self) -> pd.DataFrame:
        """Return how often each scheme picks the truly best learner, and what its pick loses."""
        return self.tables["selection"]

    def problems(self) -> pd.DataFrame:
        """Return the failures, undefined fold scores and warnings, counted by cause."""
        return self.tables["problems"]

    def notes(self) -> pd.DataFrame:
        """Return what each analysis left out and why, and the caveats on the rest."""
        return self.tables["notes"]

    @property
    def plot(self) -> "Plots":
        """The figures, as in `results.plot.tradeoff()`."""
        from cvstudy.report.plots import Plots

        return Plots(self.tables)

    def report(self, folder: str | os.PathLike[str]) -> Path:
        """Write the figures, and the report as Markdown and as one HTML file."""
        from cvstudy.report import write_report

        folder = require_path("folder", folder)
        if Path(folder).suffix.lower() in (".html", ".md", ".pdf") and not Path(folder).is_dir():
            raise InputError(
                f"{str(folder)!r} names a file, and a report is a folder that holds report.html; "
                f"use {str(Path(folder).with_suffix(''))!r}."
            )
        return write_report(self.tables, folder)

    @cached_property
    def _cells(self) -> Cells:
        return cells_of(self.recording)

    def _analyse(self, name: str) -> pd.DataFrame | str:
        # Records that cannot be loaded are an error, not a reason for one table to be absent.
        cells = self._cells
        try:
            return self.recording.with_factors(ANALYSES[name](cells))
        except InputError as reason:
            return str(reason)

    def __repr__(self) -> str:
        if self._rows_to_load > MOST_ROWS_UNASKED:
            return "Results, not yet loaded; call summary() to read the records."
        return results_text(self.tables)

    def _repr_html_(self) -> str | None:
        return None if self._rows_to_load > MOST_ROWS_UNASKED else results_html(self.tables)


def load(folder: str | os.PathLike[str]) -> Results:
    """Return the results saved in a folder, without the code that made them."""
    from cvstudy.records.store import load_recording

    return Results(load_recording(require_path("folder", folder)))


def _stack(results: Mapping[str, Results]) -> Recording:
    return Recording.stacked({name: one.recording for name, one in results.items()})
