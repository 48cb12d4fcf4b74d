"""A study's tables by name, and the folder of CSV files that holds them.

In those files, users' names survive exactly, and stay text in a spreadsheet.
"""

import json
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from pathlib import Path

import pandas as pd
from pandas.api.types import is_numeric_dtype

from cvstudy.analysis.catalogue import ANALYSES
from cvstudy.errors import InputError, require_choice
from cvstudy.records.folder import TABLE_INDEX
from cvstudy.records.outputs import Files, write_files

# Enough for any Monte Carlo result, and few enough to hide the last bits, which vary by machine.
DIGITS = 7
TEXT = "text"
# What a spreadsheet would take for a formula, number, date or truth value, and the mark itself.
_NOT_TEXT = re.compile(
    r"['\t\r\n]|\s*[=+\-@]|\s*([\d.,:/-]*\d\.?(e[+-]?\d+)?%?|true|false)\s*\Z", re.IGNORECASE
)


class AbsentTable(InputError, KeyError):
    """A table whose inputs were not recorded. The message says what to add to the study."""

    __str__ = InputError.__str__


class Tables(Mapping[str, pd.DataFrame]):
    """Tables by name. One that cannot be made is not in the mapping, and `reason` says why.

    `make` returns a table, or else the reason, and `made` keeps what it gave. Every lookup gives a
    fresh copy.
    """

    def __init__(
        self, make: Callable[[str], pd.DataFrame | str], made: dict[str, pd.DataFrame | str]
    ) -> None:
        self._make, self._made = make, made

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
        return cls(partial(_read, Path(folder), index), {})

    def save(self, folder: str | os.PathLike[str], names: Iterable[str] | None = None) -> None:
        """Write the named tables, or all: summary.csv in the folder, the rest under tables/."""
        write_files(self.files(Path(folder), names))

    def files(self, folder: Path, names: Iterable[str] | None = None) -> Files:
        """Return what `save` writes."""
        wanted = ANALYSES if names is None else [names] if isinstance(names, str) else names
        index: dict[str, object] = {}
        files: dict[Path, bytes | None] = {}
        for name in wanted:
            table = self._entry(name)
            index[name] = table if isinstance(table, str) else column_types(table)
            # Where a table is absent, an earlier run's would pass for this one's.
            files[_path(folder, name)] = None if isinstance(table, str) else csv_bytes(table)
        listing = json.dumps(index, indent=1, ensure_ascii=False) + "\n"
        return {folder / TABLE_INDEX: listing.encode()} | files

    def reason(self, name: str) -> str:
        """Say why a table is absent, or return "" if it is there."""
        table = self._entry(name)
        return table if isinstance(table, str) else ""

    def __getitem__(self, name: str) -> pd.DataFrame:
        if name not in ANALYSES:
            raise AbsentTable(f"Unknown table {name!r}; use one of {', '.join(ANALYSES)}.")
        table = self._entry(name)
        if isinstance(table, str):
            raise AbsentTable(table)
        return table.copy()

    def __iter__(self) -> Iterator[str]:
        return (name for name in ANALYSES if not self.reason(name))

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def _entry(self, name: str) -> pd.DataFrame | str:
        require_choice("table", name, ANALYSES)
        if name not in self._made:
            self._made[name] = self._make(name)
        return self._made[name]


def _read(folder: Path, index: Mapping[str, dict[str, str] | str], name: str) -> pd.DataFrame | str:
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


def column_types(table: pd.DataFrame) -> dict[str, str]:
    return {
        name: str(column.dtype) if is_numeric_dtype(column) else TEXT
        for name, column in table.items()
    }


def guarded(table: pd.DataFrame) -> pd.DataFrame:
    """Put an apostrophe before any text that a spreadsheet would not keep as text."""
    table = table.copy()
    for name, kind in column_types(table).items():
        if kind == TEXT:
            table[name] = table[name].astype(object).map(guarded_text, na_action="ignore")
    return table


def guarded_text(value: object) -> str:
    text = str(value)
    return f"'{text}" if _NOT_TEXT.match(text) else text


def csv_text(table: pd.DataFrame, digits: int = DIGITS) -> str:
    # Only the characters of the line ending are sure to be quoted within a name.
    holds_return = any(
        "\r" in str(value)
        for name, kind in column_types(table).items()
        if kind == TEXT
        for value in table[name].unique()
    )
    ending = "\r\n" if holds_return else "\n"
    # The sign of a zero varies by processor.
    number = f"{{:z.{digits}g}}".format
    return str(table.to_csv(index=False, float_format=number, lineterminator=ending))


def csv_bytes(table: pd.DataFrame) -> bytes:
    return csv_text(guarded(table)).encode()


def read_csv(path: Path, types: Mapping[str, str]) -> pd.DataFrame:
    """Read what `csv_bytes` gave, given its `column_types`."""
    texts = [name for name, kind in types.items() if kind == TEXT]
    table = pd.read_csv(
        path,
        encoding="utf-8",
        dtype={name: str if kind == TEXT else kind for name, kind in types.items()},
        keep_default_na=False,
        na_values={name: [""] for name in types if name not in texts},
    )
    return table.assign(**{name: table[name].str.removeprefix("'") for name in texts})
