"""Find the table within a grid: its header, its rows of data and its columns' names."""

from statistics import mode

import pandas as pd

from cvstudy.advice.reading.files import TOP_ROWS, Grid
from cvstudy.advice.reading.hints import Hints
from cvstudy.advice.reading.names import folded, listed, rows_named
from cvstudy.advice.reading.numbers import NO_NUMBER, readings
from cvstudy.advice.reading.totals import without_totals
from cvstudy.errors import InputError


def table_in(grid: Grid, target: str, hints: Hints, notes: list[str]) -> pd.DataFrame:
    """Return the data rows by row number, under their names."""
    if asked := [row for row in hints.drop_row if row and row in grid.cells.index]:
        notes.append(f"Left out {rows_named(asked)}: as asked.")
    cells = grid.cells.drop(index=asked)
    if grid.form == "parquet":
        return _named(cells.iloc[1:], list(cells.iloc[0]))
    cells = cells[cells.astype(bool).any(axis=1)]
    if cells.empty:
        raise InputError("The file is empty; save a table with a header and rows of data.")
    header = _header_row(cells.head(TOP_ROWS), target) if hints.header is None else hints.header
    if header not in (0, *cells.index[:-1]):
        raise InputError(
            f"Row {header} cannot be the header, which must be a row with data below it; add data, "
            "or use "
            "--header."
        )
    if (above := cells.index[cells.index < header]).size:
        notes.append(f"Left out {rows_named(above)}: above the header, which is row {header}.")
    body = without_totals(cells.loc[header + 1 :], hints, notes)
    widths = body.count(axis=1)
    names = list(cells.loc[header].dropna() if header else map(str, range(1, mode(widths) + 1)))
    if not header:
        notes.append(f"Read with no header, and with columns 1 to {len(names)} ({grid.form}).")
    # R's write.table starts each row with a name that the header has no cell for. Between commas,
    # and without R's quotation marks, the further cell may as well come from a decimal comma.
    is_longer = (grid.form != "comma" or grid.starts_quoted) and (widths == len(names) + 1).all()
    if is_longer and body[len(names)].any() and body[0].is_unique:
        names = ["", *names]
    # The values of a line with too few or too many cells may be in the wrong columns.
    short = body[[at for at, name in enumerate(names) if name]].isna().any(axis=1)
    for row in body.index[short | body.iloc[:, len(names) :].astype(bool).any(axis=1)]:
        raise InputError(
            f"The table has {len(names)} columns, but row {row} has {widths[row]}; quote any value "
            f"that holds the separator, or use --drop-row {row}, --header or --separator."
        )
    return _named(body.iloc[:, : len(names)], names)


def _header_row(top: pd.DataFrame, target: str) -> int:
    """Return the row that names the target and cannot be data, or 0 if there is no header."""
    text, filled = top.fillna("").map(folded), top.astype(bool).sum(axis=1)
    is_number = top.apply(lambda column: readings(column).notna().any(axis=1))
    is_word, is_target = ~is_number & ~text.isin(NO_NUMBER), text == folded(target)

    def heads_numbers(row: int) -> bool:
        return bool((is_word.loc[row] & (is_number.loc[row + 1 :].mean() > 0.5)).any())

    naming = top.index[is_target.any(axis=1) & (filled >= min(2, filled.max()))]
    first = top.index[2 * filled > filled.max()][0]
    if target.isdigit() and first not in naming and not heads_numbers(first):
        return 0
    if naming.empty:
        return int(is_word.sum(axis=1).idxmax())
    row = max(naming, key=lambda at: (not is_number.loc[at].any(), at == first, filled[at]))
    place = is_target.loc[row].idxmax()
    if heads_numbers(row) or (is_word.at[row, place] and is_target[place].sum() == 1):
        return int(row)
    raise InputError(
        f"Row {row} has {target!r}, but looks like the rows below it; use --header {row} if it is "
        "the header, or --header 0 and the column's number as --target if there is none."
    )


def _named(body: pd.DataFrame, header: list[str]) -> pd.DataFrame:
    names = pd.Index([" ".join(name.split()) or f"Unnamed: {at}" for at, name in enumerate(header)])
    for name in names[names.duplicated()]:
        places = listed(at + 1 for at, other in enumerate(names) if other == name)
        raise InputError(f"Columns {places} are all named {name!r}; give each its own name.")
    return body.fillna("").set_axis(names, axis=1)
