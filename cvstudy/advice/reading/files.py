"""Open a CSV, TSV, xlsx or Parquet file as a grid of cells, numbered as a spreadsheet would."""

import glob
import re
import zipfile
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

import charset_normalizer
import duckdb
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from cvstudy.advice.reading.hints import Hints
from cvstudy.advice.reading.names import HEADER_ROWS, find, header_among
from cvstudy.errors import InputError, cause_of

MAX_BYTES = 50_000_000
MAX_UNPACKED_BYTES = 300_000_000
MAX_CELLS = 5_000_000
MAX_COLUMNS = 5_000

# What spreadsheets write. Among all encodings, a few accented letters fit too many.
ENCODINGS = [
    *("ascii", "utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32"),
    *("cp1252", "cp1250", "cp1251", "cp932", "cp949", "gb18030"),
]
OFFLINE = {"autoinstall_known_extensions": False, "autoload_known_extensions": False}
QUOTED = re.compile(r'"[^"]*"')
# A last line of our own: if it does not come back, an open quotation mark swallowed it.
END = "\x03"


@dataclass(frozen=True, eq=False)
class Grid:
    """Cells by row number. An empty cell is "", and one that a short line lacks is None."""

    cells: pd.DataFrame
    # Set where the format stores them, so that no row is the header.
    names: list[str] | None = None
    separator: str | None = None
    notes: list[str] = field(default_factory=list)


def open_grid(path: Path, target: str, hints: Hints) -> Grid:
    try:
        if not path.is_file():
            raise InputError(f"There is no file {str(path)!r}; give the path of one saved table.")
        _require_at_most(path.stat().st_size, MAX_BYTES, "bytes")
        suffix = path.suffix.lower()
        if suffix in (".xlsx", ".xlsm"):
            return _workbook(path, hints.sheet)
        if suffix in (".parquet", ".pq"):
            return _parquet(path)
        if suffix in (".csv", ".tsv", ".tab", ".txt", ".dat", ".data", ""):
            return _delimited(path, target, hints.encoding)
    except (OSError, CalamineError, zipfile.BadZipFile, pa.ArrowException) as error:
        raise InputError(
            f"{path.name!r} cannot be read ({cause_of(error)}); check that it opens elsewhere and "
            "that its name ends in its real format."
        ) from None
    raise InputError(f"Files ending in {suffix!r} are not read; save as CSV, TSV, xlsx or Parquet.")


def _require_at_most(count: int, limit: int, what: str) -> None:
    if count > limit:
        raise InputError(
            f"The file has {count:,} {what}, and the limit is {limit:,}; save a smaller part of "
            "it, or load it in Python and call cvstudy.advise."
        )


def _require_table(rows: int, columns: int) -> None:
    if rows == 0 or columns == 0:
        raise InputError("The file is empty; save a table with a header and rows of data.")
    _require_at_most(columns, MAX_COLUMNS, "columns")
    _require_at_most(rows * columns, MAX_CELLS, "cells")


def _numbered(cells: pd.DataFrame) -> pd.DataFrame:
    return cells.set_axis(range(1, len(cells) + 1)).set_axis(range(cells.shape[1]), axis=1)


def _parquet(path: Path) -> Grid:
    with path.open("rb") as stream:
        file = pq.ParquetFile(stream)
        _require_table(file.metadata.num_rows, file.metadata.num_columns)
        table = file.read()
    # A stored index becomes a column, so that it can be named as the time or the groups.
    cells = table.rename_columns([str(at) for at in range(table.num_columns)]).to_pandas(
        ignore_metadata=True, integer_object_nulls=True
    )
    names = ["" if name.startswith("__index_level_") else name for name in table.column_names]
    return Grid(_numbered(cells), names)


def _workbook(path: Path, wanted: str | None) -> Grid:
    with zipfile.ZipFile(path) as archive:
        unpacked = sum(part.file_size for part in archive.infolist())
    _require_at_most(unpacked, MAX_UNPACKED_BYTES, "bytes once unpacked")
    with CalamineWorkbook.from_path(str(path)) as book:
        names = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
        choices = names if wanted is None else [find(wanted, book.sheet_names, "--sheet", "sheet")]
        sheets = (book.get_sheet_by_name(name, load_merged_cells=False) for name in choices)
        sheet = max(sheets, key=lambda s: s.height * s.width)
        last_row, last_column = sheet.end or (-1, -1)
        _require_table(last_row + 1, last_column + 1)
        cells = pd.DataFrame(sheet.to_python(skip_empty_area=False), dtype=object)
    note = f"Read sheet {sheet.name!r}, the largest of {len(choices)}; --sheet picks another."
    return Grid(_numbered(cells), notes=[note] if len(choices) > 1 else [])


def _delimited(path: Path, target: str, encoding: str | None) -> Grid:
    text, notes = _decoded(path.read_bytes(), encoding)
    # DuckDB wants one kind of line end, and would skip an empty line without counting it.
    lines = [line or " " for line in re.split(r"\r\n|\r|\n", text.rstrip())]
    _require_table(len(lines) if text.strip() else 0, 1)
    text = "\n".join([*lines, END])
    with TemporaryDirectory() as folder, duckdb.connect(config=dict(OFFLINE)) as database:
        copy = Path(folder, "table.csv")
        separator = _separator(database, copy, lines, target)
        width = 1 + max(line.count(separator) for line in QUOTED.sub("", text).split("\n"))
        _require_table(len(lines), width)
        copy.write_text(text, encoding="utf-8", newline="\n")
        cells = _split(database, copy, separator, width)
    if cells.iat[-1, 0] != END:
        raise InputError(
            f"A quotation mark in row {len(cells)} is never closed; close it or remove it."
        )
    return Grid(_numbered(cells.iloc[:-1]), separator=separator, notes=notes)


def _decoded(data: bytes, encoding: str | None) -> tuple[str, list[str]]:
    if encoding is not None:
        try:
            return data.decode(encoding).removeprefix("\ufeff"), []
        except (LookupError, UnicodeError) as error:
            raise InputError(f"--encoding {encoding!r} does not fit the file: {error}.") from None
    matches = charset_normalizer.from_bytes(data, cp_isolation=ENCODINGS, threshold=1.0)
    found = min(matches, key=_unlikeliness, default=None)
    if found is None:
        raise InputError(
            "The file is not text in a usual encoding; name its --encoding, save it as UTF-8, or "
            "give it the ending of its real format."
        )
    if found.encoding.startswith(("ascii", "utf")):
        return str(found), []
    return str(found), [
        f"Read the text as {found.encoding}; if letters look wrong, use --encoding."
    ]


def _unlikeliness(match: charset_normalizer.CharsetMatch) -> tuple[bool, float, bool]:
    """Valid UTF-8 is no accident; among equally clean readings, cp1252 is the commonest."""
    names = match.could_be_from_charset
    return "utf_8" not in names, match.chaos, "cp1252" not in names


def _separator(
    database: duckdb.DuckDBPyConnection, copy: Path, lines: list[str], target: str
) -> str:
    """Have DuckDB find it in the header: in the data, decimal commas pass for separators."""
    top = lines[:HEADER_ROWS]
    header = top[header_among([re.split(r'[,;|\t"]', line) for line in top], target)]
    # Nor is it the comma of "weight, kg". If no other is left, DuckDB answers with the comma.
    header = QUOTED.sub("name", header).replace('"', "").replace(", ", " ")
    copy.write_text(f"{header}\n" * 2, encoding="utf-8", newline="\n")
    found = database.execute(
        "SELECT Delimiter FROM sniff_csv(?, all_varchar = true, ignore_errors = true)",
        [glob.escape(str(copy))],
    ).fetchall()
    return str(found[0][0])


def _split(
    database: duckdb.DuckDBPyConnection, copy: Path, separator: str, width: int
) -> pd.DataFrame:
    query = """
        SELECT * FROM read_csv(
            ?, delim = ?, columns = ?, nullstr = ?, quote = '"', escape = '"', header = false,
            auto_detect = false, null_padding = true, parallel = false, hive_partitioning = false
        )
    """
    columns = {f"c{at}": "VARCHAR" for at in range(width)}
    try:
        found = database.execute(query, [glob.escape(str(copy)), separator, columns, END * 2])
        return pd.DataFrame(found.fetchall(), dtype=object)
    except duckdb.Error as error:
        where = " ".join(str(error).split("Possible")[0].split())[:300]
        raise InputError(
            f"The file is not a well-formed table ({where}); mend that line's quotation marks."
        ) from None
