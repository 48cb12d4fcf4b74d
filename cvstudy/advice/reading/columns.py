"""Give each column its type: numbers, labels or dates."""

import datetime
import re
from decimal import Decimal
from functools import cached_property

import numpy as np
import pandas as pd

from cvstudy.advice.reading.dates import holds_dates, moments
from cvstudy.advice.reading.hints import Hints
from cvstudy.advice.reading.layout import as_text
from cvstudy.advice.reading.names import listed, tidy
from cvstudy.advice.reading.numbers import Numerals

MISSING = frozenset(
    {"", "na", "n/a", "n.a.", "<na>", "nan", "nat", "null", "\\n", "?", ".", "..", "-", "--"}
    | {"–", "—", "#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!"}
)
# Among labels these are labels like any other.
MISSING_NUMBER = frozenset({"none", "missing"})
SCALARS = (str, int, float, Decimal, datetime.date, datetime.time, datetime.timedelta, np.generic)

MOST_LABELS = 50
PADDED = re.compile(r"0\d+")
NAMED_AS_IDENTIFIER = re.compile(r"(^|[\W_])(?i:id)$|^(?i:id)[\W_]|[a-z]I[dD]$|^Unnamed: \d+$")
# A column of numbers with such a name says whose row it is.
NAMED_AS_PERSON = re.compile(
    r"(subject|patient|participant|respondent|customer)[\W_]*(no|nr|number|code)?\.?", re.IGNORECASE
)


class Columns:
    """Reads a table's columns on demand, and adds to `notes` whatever it had to interpret."""

    def __init__(
        self, table: pd.DataFrame, hints: Hints, separator: str | None, notes: list[str]
    ) -> None:
        self._table, self._hints, self._separator, self._notes = table, hints, separator, notes
        self._marks = MISSING | {tidy(mark).casefold() for mark in hints.missing}
        self._filled = {name: _without(table[name], self._marks) for name in table}
        self._numerals = {
            name: Numerals(_without(cells, MISSING_NUMBER))
            for name, cells in self._filled.items()
            if name not in (*hints.categorical, *hints.drop) and self._is_flat(name)
        }

    def values(self, name: str) -> pd.Series:
        """Return a column as floats or as labels, with NaN where it is missing."""
        return self._numbers(name) if self._is_numeric(name) else self.labels(name)

    def times(self, name: str) -> pd.Series:
        if self._is_numeric(name):
            return self._numbers(name)
        found = moments(self._filled[name])
        if len(found):
            self._notes.append(
                f"Read column {name!r} as dates, {found.min():%d %B %Y} to {found.max():%d %B %Y}."
            )
        return found.reindex(self._table.index)

    def labels(self, name: str) -> pd.Series:
        labels = self._filled[name].map(as_text).astype(object)
        if name not in self._hints.categorical:
            labels = self._spelt_alike(labels)
        return labels.reindex(self._table.index)

    def why_no_feature(self, name: str) -> str | None:
        cells = self._filled[name]
        if cells.empty:
            return "it is empty"
        if not self._is_flat(name):
            return "its cells are not single values"
        distinct = cells.nunique()
        if distinct == 1 and len(cells) == len(self._table):
            return "it never changes"
        if name in (*self._hints.keep, *self._hints.categorical):
            return None
        if holds_dates(cells):
            return "it holds dates; name it with --time if you will predict the future"
        numbers_people = NAMED_AS_PERSON.fullmatch(name) and self._is_numeric(name) and distinct > 2
        repeats = "; name it with --groups if its rows belong together"
        if NAMED_AS_IDENTIFIER.search(name) or numbers_people:
            advice = repeats if distinct < len(cells) else ""
            return f"it is named as an identifier; --keep uses it{advice}"
        if self._is_numeric(name):
            steps = np.diff(self._numerals[name].readings["point"], prepend=0)
            counts_rows = steps[0] in (0, 1) and (steps[1:] == 1).all()
            return "it only counts the rows; --keep uses it" if counts_rows else None
        if distinct > min(MOST_LABELS, max(len(cells) / 2, 5)):
            return (
                f"{distinct:,} different texts in {len(cells):,} rows make it an identifier or "
                f"free text; --categorical uses it{repeats if 2 * distinct <= len(cells) else ''}"
            )
        return None

    def _is_flat(self, name: str) -> bool:
        return all(isinstance(cell, SCALARS) for cell in self._filled[name].head(1))

    def _is_numeric(self, name: str) -> bool:
        return name in self._numerals and self._numerals[name].is_numeric

    def _numbers(self, name: str) -> pd.Series:
        numerals = self._numerals[name]
        if numerals.unit:
            self._notes.append(f"Read column {name!r} as numbers, without {numerals.unit!r}.")
        if any(PADDED.fullmatch(as_text(cell)) for cell in numerals.cells.head(1000)):
            self._notes.append(
                f"Read column {name!r} as numbers, despite leading zeros; for codes, use "
                "--categorical."
            )
        values = numerals.values(self._hints.decimal, self._decimal_mark, self._separator)
        # A mark such as -999 may be written -999.0 in the file.
        sentinels = pd.to_numeric(pd.Series(self._hints.missing, dtype=object), errors="coerce")
        return values.mask(values.isin(sentinels)).reindex(self._table.index).rename(name)

    @cached_property
    def _decimal_mark(self) -> str | None:
        """The mark of all the columns that show theirs."""
        marks = {one.evident_mark for one in self._numerals.values() if one.is_numeric} - {None}
        return marks.pop() if len(marks) == 1 else None

    def _spelt_alike(self, labels: pd.Series) -> pd.Series:
        """Merge "North" and "north." into the commoner one. In a code such as "Aa", case counts."""
        usual: dict[str, str] = {}
        spelling = {}
        counts = labels.value_counts(sort=False).sort_values(ascending=False, kind="stable")
        for label in counts.index:
            word = label.casefold().rstrip(".")
            spelling[label] = usual.setdefault(word if word[2:] or word == "no" else label, label)
        if changes := [f"{old!r} as {new!r}" for old, new in spelling.items() if old != new]:
            self._notes.append(
                f"In column {labels.name!r}, read {listed(changes)}; --categorical undoes that."
            )
        return labels.map(spelling).astype(object)


def _without(cells: pd.Series, marks: frozenset[str]) -> pd.Series:
    cells = cells.dropna()
    kept = [not isinstance(cell, str) or cell.casefold() not in marks for cell in cells.tolist()]
    return cells[np.array(kept, dtype=bool)]
