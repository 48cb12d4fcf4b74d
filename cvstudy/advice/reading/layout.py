"""Find the table within a grid: its header, and the rows around it that are not data."""

import re
from collections import Counter
from typing import Any

import numpy as np
import pandas as pd

from cvstudy.advice.reading.files import Grid
from cvstudy.advice.reading.names import HEADER_ROWS, header_among, listed, rows_named, tidy
from cvstudy.errors import InputError

TOTAL = re.compile(r"(grand |sub-? ?)?(totals?|totale|totaal|sum|summe|gesamt|итого|合计|合計):?")
# These can be ordinary labels too, so they count only at the foot of the table.
SUMMARY = re.compile(rf"{TOTAL.pattern}|(mean|average|median|min|max|count|sd|std):?")


def table_in(grid: Grid, target: str, notes: list[str]) -> pd.DataFrame:
    """Return the data rows under their names, by row number; an empty cell is "" or null."""
    cells = grid.cells.apply(_tidied)
    if grid.names is not None:
        return _named(cells, [tidy(name) for name in grid.names], notes)
    cells = cells[_filled(cells).any(axis=1)]
    if cells.empty:
        raise InputError("The file is empty; save a table with a header and rows of data.")
    top = [[as_text(cell) for cell in row] for row in cells.head(HEADER_ROWS).to_numpy()]
    at = header_among(top, target)
    if at:
        notes.append(f"Left out {rows_named(cells.index[:at])}: above the header.")
    body = _without_foot(cells.iloc[at + 1 :], notes)
    if body.empty:
        raise InputError(f"There are no data below the header in row {cells.index[at]}; add some.")
    _require_even_rows(cells.iloc[at], body)
    return _named(_without_totals(body, notes), top[at], notes)


def as_text(cell: Any) -> str:
    """Return a cell as a spreadsheet shows it, so a stored 2020.0 is "2020"."""
    if cell is None:
        return ""
    return str(int(cell)) if isinstance(cell, float) and cell.is_integer() else str(cell)


def _tidied(column: pd.Series) -> pd.Series:
    if pd.api.types.is_numeric_dtype(column) or pd.api.types.is_datetime64_any_dtype(column):
        return column
    cells = [tidy(cell) if isinstance(cell, str) else cell for cell in column.tolist()]
    return pd.Series(cells, column.index, dtype=object)


def _filled(cells: pd.DataFrame) -> pd.DataFrame:
    return cells.notna() & cells.map(lambda cell: not isinstance(cell, str) or cell != "")


def _label(row: Any) -> str:
    """Return a row's first value, if that is text."""
    first = next(cell for cell in row if cell not in (None, ""))
    return first.casefold() if isinstance(first, str) else ""


def _without_foot(body: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    """Drop the remarks and summary rows at the end."""
    rows, end = body.to_numpy(), len(body)
    labels = [_label(row) for row in rows]
    counts = Counter(labels)
    while end and counts[label := labels[end - 1]] == 1:
        alone = sum(cell not in (None, "") for cell in rows[end - 1]) == 1
        is_remark = alone and any(c.isalpha() or c == "`" for c in label)
        if not (is_remark or SUMMARY.fullmatch(label)):
            break
        end -= 1
    if end < len(body):
        notes.append(
            f"Left out {rows_named(body.index[end:])}: a summary or remark below the data "
            f"({listed(repr(label[:40]) for label in labels[end:])})."
        )
    return body.iloc[:end]


def _without_totals(body: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    is_total = np.array([bool(TOTAL.fullmatch(_label(row))) for row in body.to_numpy()])
    if is_total.any():
        notes.append(f"Left out {rows_named(body.index[is_total])}: labelled as a total.")
    return body[~is_total]


def _require_even_rows(header: pd.Series, body: pd.DataFrame) -> None:
    """Refuse a line with too few or too many cells, as its values may be in the wrong columns."""
    named = int(np.flatnonzero(header.notna() & (header != ""))[-1]) + 1
    short = body.iloc[:, :named].isna().any(axis=1)
    long = _filled(body.loc[:, header.isna()]).any(axis=1)
    if (uneven := body.index[short | long]).size:
        raise InputError(
            f"The header in row {header.name} has {named} cells, but row {uneven[0]} has "
            f"{body.loc[uneven[0]].notna().sum()}; give every row one cell a column, and put "
            "quotation marks around any value that holds the separator."
        )


def _named(body: pd.DataFrame, names: list[str], notes: list[str]) -> pd.DataFrame:
    for name, count in Counter(filter(None, names)).items():
        if count > 1:
            places = listed(at + 1 for at, other in enumerate(names) if other == name)
            raise InputError(f"Columns {places} are all named {name!r}; give each its own name.")
    has_name = np.array([bool(name) for name in names])
    for at in body.columns[~has_name][_filled(body.loc[:, ~has_name]).any().to_numpy(bool)]:
        notes.append(f"Left out column {at + 1}: it has no name.")
    return body.loc[:, has_name].set_axis([name for name in names if name], axis=1)
