"""Put rows in time order without guessing between day and month, or between centuries."""

import re

import pandas as pd

from cvstudy.advice.reading.hints import Hints
from cvstudy.errors import InputError

MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
CLOCK = r"([ T]\d\d?:\d\d.*|)"
DOUBTFUL = rf"(\d\d?)[-/.](\d\d?|{MONTH})[-/.]([12]\d{{3}}|\d\d){CLOCK}"
PLAIN = r"\d{4}([-/.]\d\d?[-/.]\d\d?|[-/][01]\d|-?Q[1-4])"
DATE = re.compile(rf"{DOUBTFUL}|({PLAIN}|(\d\d? )?{MONTH}[- ](\d\d?,? )?\d{{4}}){CLOCK}", re.I)


def moments(cells: pd.Series, hints: Hints) -> pd.Series:
    """Return each text as a moment, or refuse if the order of the rows is in doubt."""
    # A short year comes first only in dates such as 24-01-31.
    orders = ["dmy", "mdy", *(["ymd"] if re.match(r"\d\d-\d", cells.iloc[0]) else [])]
    found = [_read(cells, hints.date_order or order, hints.first_year or 2000) for order in orders]
    best = max(found, key=pd.Series.count)
    for row in cells.index[best.isna()]:
        raise InputError(
            f"Column {cells.name!r} gives the time, but row {row} has {cells[row]!r}, which is not "
            f"a date like the others; write dates as 2024-01-31, or use --drop-row {row}."
        )
    if any(other.notna().all() and not other.rank().equals(best.rank()) for other in found):
        raise InputError(
            f"Column {cells.name!r} has dates such as {cells.iloc[0]!r}, whose order depends on "
            "which part is the day; use --date-order dmy, mdy or ymd."
        )
    # Years that follow one another without a gap are in the same order in any century.
    has_gap = best.max().year - best.min().year >= min(best.dt.year.nunique(), 99)
    if has_gap and hints.first_year is None and not cells.str.contains(r"\d{4}").all():
        raise InputError(
            f"Column {cells.name!r} has years of two digits, whose order depends on their century; "
            "give the earliest year, as in --first-year 1950."
        )
    return best


def _read(cells: pd.Series, order: str, first_year: int) -> pd.Series:
    def plain(cell: str) -> str | None:
        if not (match := DATE.fullmatch(cell)) or match[1] is None:
            return cell if match else None
        year, month, day = (match[order.index(part) + 1] for part in "ymd")
        if day[2:] or not year.isdigit() or (month.isdigit() and int(month) > 12):
            return None
        full_year = year if year[2:] else first_year + (int(year) - first_year) % 100
        return f"{full_year}-{month:0>2}-{day:0>2}{match[4]}"

    return pd.to_datetime(cells.map(plain), format="mixed", errors="coerce", utc=True)
