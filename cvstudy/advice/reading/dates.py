"""Recognise dates, and put rows in time order without guessing between day and month."""

import datetime
import re

import pandas as pd

from cvstudy.advice.reading.layout import as_text
from cvstudy.errors import InputError

CLOCK = r"(?P<clock>[ T]\d\d?:\d\d.*)?"
MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
IN_DIGITS = re.compile(rf"(\d\d?)[-/.](\d\d?)[-/.]([12]\d{{3}}|\d\d){CLOCK}")
ORDERS = ("dmy", "mdy", "ymd")
UNMISTAKABLE = re.compile(
    rf"(\d{{4}}[-/.]\d\d?[-/.]\d\d?|\d{{4}}[-/][01]\d|\d{{4}}-?Q[1-4]"
    rf"|(\d\d?[- ])?{MONTH}[- ](\d\d?,? )?\d{{4}}|\d\d?-{MONTH}-\d\d){CLOCK}",
    re.IGNORECASE,
)


def is_date(cell: object) -> bool:
    if isinstance(cell, str):
        return bool(IN_DIGITS.fullmatch(cell) or UNMISTAKABLE.fullmatch(cell))
    return isinstance(cell, datetime.date)


def holds_dates(cells: pd.Series) -> bool:
    return bool(len(cells) and cells.head(1000).map(is_date).mean() >= 0.5)


def moments(cells: pd.Series) -> pd.Series:
    """Return each filled cell as a moment in time, or refuse with the row that is in doubt."""
    readings = [_read(cells, order) for order in ORDERS]
    best = max(readings, key=lambda reading: reading.count())
    if best.isna().any():
        row = best.index[best.isna()][0]
        raise InputError(
            f"Column {cells.name!r} gives the time, but row {row} has {as_text(cells[row])!r}, "
            "which is not a date like the others; write dates as 2024-01-31, or use numbers."
        )
    for other in readings:
        if other.notna().all() and not other.rank().equals(best.rank()):
            row = cells.index[other != best][0]
            raise InputError(
                f"Column {cells.name!r} has {cells[row]!r} in row {row}, which may be "
                f"{best[row]:%d %B %Y} or {other[row]:%d %B %Y}, and the order of the rows "
                "depends on it; write dates as 2024-01-31."
            )
    return best


def _read(cells: pd.Series, order: str) -> pd.Series:
    def unmistakable(cell: object) -> str | None:
        if not (isinstance(cell, str) and (match := IN_DIGITS.fullmatch(cell))):
            return str(cell) if is_date(cell) else None
        year, month, day = (match[order.index(part) + 1] for part in "ymd")
        # A short year comes first only in dates with dashes, such as 24-01-31.
        if int(month) > 12 or len(year) == 1 or day[2:] or (order[0] == "y" and cell[2] != "-"):
            return None
        full_year = datetime.datetime.strptime(year, "%Y" if year[2:] else "%y").year
        return f"{full_year}-{month:0>2}-{day:0>2}{match['clock'] or ''}"

    return pd.to_datetime(cells.map(unmistakable), format="mixed", errors="coerce", utc=True)
