"""Open a file as a grid of text cells, numbered as a spreadsheet would."""

import csv
import io
import re
import unicodedata
import zipfile
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from itertools import islice, zip_longest
from pathlib import Path
from statistics import mode
from typing import Any

import charset_normalizer
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from cvstudy.advice.reading.hints import SEPARATORS, Hints
from cvstudy.advice.reading.names import find, folded
from cvstudy.errors import InputError, cause_of

LIMITS = {"bytes": 50_000_000, "unpacked": 300_000_000, "columns": 5_000, "cells": 5_000_000}
# Among all encodings, a few accented letters fit too many.
ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]
# The separator and the header are looked for in this many rows.
TOP_ROWS = 60


@dataclass(frozen=True, eq=False)
class Grid:
    """Cells by row number. An empty cell is "", and one that a short line lacks is None."""

    cells: pd.DataFrame
    # "workbook", "parquet", or the name of the separator.
    form: str
    # The places of the columns that the file declares to be text.
    texts: Collection[int] = ()
    starts_quoted: bool = False


def open_grid(path: Path, target: str, hints: Hints, notes: list[str]) -> Grid:
    try:
        _require_within_limits(bytes=path.stat().st_size)
        if path.suffix.lower() in (".xlsx", ".xlsm", ".xls"):
            return _workbook(path, hints.sheet, notes)
        if path.suffix.lower() in (".parquet", ".pq"):
            return _parquet(path)
        if path.suffix.lower() in (".csv", ".tsv", ".tab", ".txt", ".dat", ".data", ""):
            return _delimited(_decoded(path.read_bytes(), hints.encoding, notes), target, hints)
    except (OSError, CalamineError, zipfile.BadZipFile, pa.ArrowException) as error:
        raise InputError(
            f"{path.name!r} cannot be read ({cause_of(error)}); check its path, and that its name "
            "ends in its real format."
        ) from None
    raise InputError(f"{path.suffix!r} files are not read; save as CSV, Excel or Parquet.")


def _require_within_limits(**counts: int) -> None:
    for what, count in counts.items():
        if count > LIMITS[what]:
            raise InputError(
                f"The file is too large ({what}: {count:,}), as the limit is {LIMITS[what]:,}; "
                "save a part of it, or load it in Python and call cvstudy.advise."
            )


def _as_text(cell: Any) -> str:
    """Return a cell as a spreadsheet shows it, without differences that nobody can see."""
    if isinstance(cell, float | Decimal):
        # A fourth decimal stops a stored 1.234 from passing for a thousand and more.
        return re.sub(r"(\.\d{3})$", r"\g<1>0", str(cell)).removesuffix(".0").replace("nan", "")
    text = "" if cell is None else unicodedata.normalize("NFC", str(cell))
    return text.strip().strip("\0\x1a\u200b\ufeff")


def _cells(rows: Sequence[Sequence[Any]], first_row: int = 1) -> pd.DataFrame:
    columns = dict(enumerate(zip_longest(*(map(_as_text, row) for row in rows))))
    return pd.DataFrame(columns, range(first_row, first_row + len(rows)), dtype=object)


def _parquet(path: Path) -> Grid:
    with path.open("rb") as stream:
        size = (file := pq.ParquetFile(stream)).metadata
        _require_within_limits(columns=size.num_columns, cells=size.num_rows * size.num_columns)
        table = file.read()
    # The names take row 0, so that the data count from 1. A stored index is a column like others.
    names = ["" if name.startswith("__index_level_") else name for name in table.column_names]
    rows = zip(*(column.to_pylist() for column in table.columns), strict=True)
    texts = [at for at, t in enumerate(table.schema.types) if re.search("string|dict", str(t))]
    return Grid(_cells([names, *rows], first_row=0), "parquet", texts)


def _workbook(path: Path, wanted: str | None, notes: list[str]) -> Grid:
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            _require_within_limits(unpacked=sum(part.file_size for part in archive.infolist()))
    with CalamineWorkbook.from_path(str(path)) as book:
        names = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
        choices = names if wanted is None else [find(wanted, book.sheet_names, "--sheet", "sheet")]
        sheets = (book.get_sheet_by_name(name, load_merged_cells=False) for name in choices)
        sheet = max(sheets, key=lambda s: s.height * s.width)
        last_row, last_column = sheet.end or (0, 0)
        _require_within_limits(columns=last_column + 1, cells=(last_row + 1) * (last_column + 1))
        if len(choices) > 1:
            notes.append(f"Read the largest sheet, {sheet.name!r}; --sheet picks another.")
        rows = sheet.to_python(skip_empty_area=False)
    texts = [at for at in range(last_column + 1) if all(isinstance(row[at], str) for row in rows)]
    return Grid(_cells(rows), "workbook", texts)


def _decoded(data: bytes, encoding: str | None, notes: list[str]) -> str:
    allowed = [encoding.lower().removesuffix("-sig")] if encoding else ENCODINGS
    found = charset_normalizer.from_bytes(data, cp_isolation=allowed, threshold=1e9).best()
    if found is None:
        raise InputError(f"The file is not text in {', '.join(allowed)}; name its --encoding.")
    if not (encoding or found.encoding.startswith("utf") or data.isascii()):
        notes.append(f"Read the text as {found.encoding}; if letters look wrong, use --encoding.")
    return str(found)


def _delimited(text: str, target: str, hints: Hints) -> Grid:
    separator = hints.separator or _separator(text, target)
    rows, width = list[list[str]](), 1
    try:
        for row in _split(text, separator, strict=True):
            rows.append(row)
            width = max(width, len(row))
            _require_within_limits(columns=width, cells=width * len(rows))
    except csv.Error as error:
        raise InputError(
            f"A quotation mark in row {len(rows) + 1} is never closed, or text follows it "
            f"({error}); put quotation marks around the whole cell, and double those inside it."
        ) from None
    return Grid(_cells(rows), separator, starts_quoted=text.startswith('"'))


def _split(text: str, separator: str, strict: bool = False) -> Iterator[list[str]]:
    lines: Iterator[str] = io.StringIO(text, newline=None)
    if separator == "space":
        lines = (line.replace("\t", " ").strip() + "\n" for line in lines)
    return csv.reader(lines, delimiter=SEPARATORS[separator], skipinitialspace=True, strict=strict)


def _separator(text: str, target: str) -> str:
    """Return the one that sets the target's name apart, then gives rows one width, then numbers."""

    def merit(separator: str) -> tuple[bool, int, bool]:
        # Under a wrong separator, a longer line would pass the csv module's limit for one cell.
        top = islice(_split(text[: csv.field_size_limit()], separator), TOP_ROWS)
        rows = [row for row in top if len(row) > 1]
        width = mode([len(row) for row in rows] or [0])
        cells = [folded(cell) for row in rows if abs(len(row) - width) <= 1 for cell in row]
        is_named = not target.isdigit() and folded(target) in cells
        are_numbers = all(re.fullmatch(r"[-+\d.,]*", cell) for cell in cells)
        return is_named, sum(len(row) == width for row in rows), are_numbers

    return max(SEPARATORS, key=merit)
