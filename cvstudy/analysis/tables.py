"""Every small table that a figure or page needs, computed on first use or read from a folder."""

import json
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cached_property, partial
from pathlib import Path

import pandas as pd

from cvstudy.analysis import views
from cvstudy.analysis.best import best_for_each_target
from cvstudy.analysis.cells import Cells, cells_of
from cvstudy.analysis.compare import comparisons
from cvstudy.analysis.coverage import Intervals, coverage, intervals_of
from cvstudy.analysis.csv_files import column_types, csv_bytes, read_csv
from cvstudy.analysis.decompose import decompose
from cvstudy.analysis.notes import notes
from cvstudy.analysis.problems import problems
from cvstudy.analysis.selection import selection
from cvstudy.analysis.summary import summary
from cvstudy.errors import InputError, require_choice
from cvstudy.records.folder import TABLE_INDEX
from cvstudy.records.outputs import Files, write_files
from cvstudy.records.recording import Recording


class Inputs:
    """What the analyses share. The recording is loaded when first needed."""

    def __init__(self, recording: Recording | Callable[[], Recording]) -> None:
        self._source = recording

    @cached_property
    def recording(self) -> Recording:
        return self._source if isinstance(self._source, Recording) else self._source()

    @property
    def loaded(self) -> bool:
        return isinstance(self._source, Recording) or "recording" in vars(self)

    @cached_property
    def cells(self) -> Cells:
        return cells_of(self.recording)

    @cached_property
    def intervals(self) -> Intervals:
        return intervals_of(self.recording, self.cells)


# An analysis whose inputs were not recorded raises `InputError`.
ANALYSES: dict[str, Callable[[Inputs], pd.DataFrame]] = {
    "summary": lambda inputs: summary(inputs.cells),
    "comparisons": lambda inputs: comparisons(inputs.cells),
    "best": lambda inputs: best_for_each_target(inputs.cells),
    "decompose": lambda inputs: decompose(inputs.cells),
    "coverage": lambda inputs: coverage(inputs.intervals),
    "selection": lambda inputs: selection(inputs.cells),
    "problems": lambda inputs: problems(inputs.recording),
    "notes": lambda inputs: notes(inputs.recording, inputs.cells),
    "scenarios": lambda inputs: inputs.recording.scenarios,
    "schemes": lambda inputs: inputs.recording.schemes,
    "metrics": lambda inputs: inputs.recording.metrics,
    "settings": lambda inputs: inputs.recording.settings,
    "gap_quantiles": lambda inputs: views.gap_quantiles(inputs.cells),
    "estimate_truth": lambda inputs: views.estimate_truth(inputs.cells),
    "learning_curve": lambda inputs: views.learning_curve(inputs.cells),
    "zip": lambda inputs: views.zip_intervals(inputs.intervals),
    "tail": lambda inputs: views.tail_points(inputs.cells),
}


class AbsentTable(InputError, KeyError):
    """A table whose inputs were not recorded. The message says what to add to the study."""

    __str__ = InputError.__str__


class Tables(Mapping[str, pd.DataFrame]):
    """Tables by name. One that cannot be made is not in the mapping, and `reason` says why.

    Each maker returns its table, or else the reason. Every lookup gives a fresh copy.
    """

    def __init__(self, makers: Mapping[str, Callable[[], pd.DataFrame | str]]) -> None:
        self._makers = makers
        self._made: dict[str, pd.DataFrame | str] = {}

    @classmethod
    def of(cls, inputs: Inputs) -> "Tables":
        return cls({name: partial(_analyse, name, inputs) for name in ANALYSES})

    @classmethod
    def load(cls, folder: str | os.PathLike[str]) -> "Tables":
        """Read the tables that `save` wrote; no records are needed."""
        path = Path(folder, TABLE_INDEX)
        try:
            index = json.loads(path.read_text(encoding="utf-8"))
        except (OSError, ValueError) as problem:
            raise InputError(
                f"{str(folder)!r} holds no saved tables, since {TABLE_INDEX} cannot be read; "
                "give the folder that has a study's summary.csv, or run the study again."
            ) from problem
        return cls({name: partial(_read, Path(folder), name, index) for name in ANALYSES})

    def save(self, folder: str | os.PathLike[str], names: Iterable[str] | None = None) -> None:
        """Write the named tables, or all: summary.csv in the folder, the rest under tables/."""
        write_files(self.files(Path(folder), names))

    def files(self, folder: Path, names: Iterable[str] | None = None) -> Files:
        """Return what `save` writes."""
        wanted = self._makers if names is None else [names] if isinstance(names, str) else names
        index: dict[str, object] = {}
        files: dict[Path, bytes | None] = {}
        for name in wanted:
            table = self._make(name)
            index[name] = table if isinstance(table, str) else column_types(table)
            # Where a table is absent, an earlier run's would pass for this one's.
            files[_path(folder, name)] = None if isinstance(table, str) else csv_bytes(table)
        listing = json.dumps(index, indent=1, ensure_ascii=False) + "\n"
        return {folder / TABLE_INDEX: listing.encode()} | files

    def reason(self, name: str) -> str:
        """Say why a table is absent, or return "" if it is there."""
        table = self._make(name)
        return table if isinstance(table, str) else ""

    def __getitem__(self, name: str) -> pd.DataFrame:
        if name not in self._makers:
            raise AbsentTable(f"Unknown table {name!r}; use one of {', '.join(self._makers)}.")
        table = self._make(name)
        if isinstance(table, str):
            raise AbsentTable(table)
        return table.copy()

    def __iter__(self) -> Iterator[str]:
        return (name for name in self._makers if not self.reason(name))

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def _make(self, name: str) -> pd.DataFrame | str:
        require_choice("table", name, self._makers)
        if name not in self._made:
            self._made[name] = self._makers[name]()
        return self._made[name]


def _analyse(name: str, inputs: Inputs) -> pd.DataFrame | str:
    # Records that cannot be loaded are an error, not a reason for one table to be absent.
    _ = inputs.recording
    try:
        return ANALYSES[name](inputs)
    except InputError as reason:
        return str(reason)


def _read(folder: Path, name: str, index: Mapping[str, dict[str, str] | str]) -> pd.DataFrame | str:
    entry = index.get(name, f"The table {name!r} was not saved; save the tables again with it.")
    if isinstance(entry, str):
        return entry
    path = _path(folder, name)
    try:
        return read_csv(path, entry)
    except (OSError, ValueError, KeyError) as problem:
        raise InputError(f"{str(path)!r} is missing or damaged; run the study again.") from problem


def table_paths(folder: Path, names: Iterable[str] = ANALYSES) -> list[Path]:
    """Return the files that saving these tables may write."""
    return [folder / TABLE_INDEX, *(_path(folder, name) for name in names)]


def _path(folder: Path, name: str) -> Path:
    return folder / ("" if name == "summary" else TABLE_INDEX.parent) / f"{name}.csv"
