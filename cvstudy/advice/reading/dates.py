"""Recognise dates, and put rows in time order without guessing between day and month."""

import datetime
import re

import pandas as pd

from cvstudy.advice.reading.layout import as_text
from cvstudy.errors import InputError

CLOCK = r"(?P<clock>[ T]\d\d?:\d\d.*)?"
MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
YEAR_LAST = re.compile(rf"(?P<a>\d\d?)[-/.](?P<b>\d\d?)[-/.](?P<year>\d{{4}}|\d\d){CLOCK}")
UNMISTAKABLE = re.compile(
    rf"(\d{{4}}[-/.]\d\d?[-/.]\d\d?|\d{{4}}[-/][01]\d|\d{{4}}-?Q[1-4]"
    rf"|(\d\d?[- ])?{MONTH}[- ](\d\d?,? )?\d{{4}}|\d\d?-{MONTH}-\d\d){CLOCK}",
    re.IGNORECASE,
)


def is_date(cell: object) -> bool:
    if isinstance(cell, str):
        return bool(YEAR_LAST.fullmatch(cell) or UNMISTAKABLE.fullmatch(cell))
    return isinstance(cell, datetime.date)


def holds_dates(cells: pd.Series) -> bool:
    return bool(len(cells) and cells.head(1000).map(is_date).mean() >= 0.5)


def moments(cells: pd.Series) -> pd.Series:
    """Return each filled cell as a moment in time, or refuse with the row that is in doubt."""
    day_first, month_first = (_read(cells, order) for order in (("b", "a"), ("a", "b")))
    best = day_first if day_first.count() >= month_first.count() else month_first
    if best.isna().any():
        row = best.index[best.isna()][0]
        raise InputError(
            f"Column {cells.name!r} gives the time, but row {row} has {as_text(cells[row])!r}, "
            "which is not a date like the others; write dates as 2024-01-31, or use numbers."
        )
    if day_first.count() == month_first.count() and not day_first.rank().equals(month_first.rank()):
        row = cells.index[day_first != month_first][0]
        raise InputError(
            f"Column {cells.name!r} has {cells[row]!r} in row {row}, which may be "
            f"{day_first[row]:%d %B} or {month_first[row]:%d %B}, and the order of the rows "
            "depends on it; write dates as 2024-01-31."
        )
    return best


def _read(cells: pd.Series, month_and_day: tuple[str, str]) -> pd.Series:
    def unmistakable(cell: object) -> str | None:
        if not (isinstance(cell, str) and (match := YEAR_LAST.fullmatch(cell))):
            return str(cell) if is_date(cell) else None
        month, day = (int(match[part]) for part in month_and_day)
        year = datetime.datetime.strptime(match["year"], "%Y" if match["year"][2:] else "%y").year
        return f"{year}-{month:02}-{day:02}{match['clock'] or ''}" if month <= 12 else None

    return pd.to_datetime(cells.map(unmistakable), format="mixed", errors="coerce", utc=True)
