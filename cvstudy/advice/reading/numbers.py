"""Read numbers written with either decimal mark, and refuse to guess between the two."""

import re
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from numbers import Real

import numpy as np
import pandas as pd

from cvstudy.advice.reading.names import rows_named
from cvstudy.errors import InputError

MARKS = {"point": ".", "comma": ","}
OTHER = {"point": "comma", "comma": "point"}
# A currency sign in front, or a unit behind. A letter in front makes a label, such as Q1.
WITH_UNIT = re.compile(
    r"([-+(]?)(?:([$€£¥₹]) ?)?([-+]?[\d.,][\d.,' ]*?(?:[eE][-+]?\d+)?)([-)]?)"
    r"(?: ?([%$€£¥₹°]\w?|[^\W\d][^\d\s]{0,9}))?"
)
INFINITE = re.compile(r"[-+]?(inf|infinity|∞)", re.IGNORECASE)


def _pattern(decimal: str, thousands: str) -> re.Pattern[str]:
    whole = rf"(\d+|[1-9]\d{{0,2}}([{thousands} '’]\d{{3}})+)"
    return re.compile(rf"[-+]?({whole}([{decimal}]\d*)?|[{decimal}]\d+)([eE][-+]?\d+)?")


PATTERNS = {name: _pattern(mark, MARKS[OTHER[name]]) for name, mark in MARKS.items()}
PLAIN = {name: str.maketrans(mark, ".", f"{MARKS[OTHER[name]]} '’") for name, mark in MARKS.items()}


def number(cell: object, decimal: str) -> float:
    """Return the cell's value with this decimal mark; NaN if it is no number."""
    if not isinstance(cell, str):
        is_number = isinstance(cell, Real | Decimal) and not isinstance(cell, bool)
        return float(str(cell)) if is_number else np.nan
    text = cell.replace("−", "-")
    if text.endswith("-") or (text.startswith("(") and text.endswith(")")):
        text = "-" + (text[:-1] if text.endswith("-") else text[1:-1])
    if PATTERNS[decimal].fullmatch(text):
        return float(text.translate(PLAIN[decimal]))
    return np.inf if INFINITE.fullmatch(text) else np.nan


@dataclass(frozen=True, eq=False)
class Numerals:
    """A column's filled cells, by row number, seen as numbers."""

    cells: pd.Series

    @cached_property
    def _unit_apart(self) -> tuple[str, pd.Series]:
        parts = {}
        for cell in self.cells.unique():
            if isinstance(cell, str) and (match := WITH_UNIT.fullmatch(cell.replace("−", "-"))):
                sign, currency, digits, closing, unit = match.groups("")
                parts[cell] = (currency + unit, sign + digits + closing)
                if not currency + unit:
                    return "", self.cells
        units = {unit for unit, _ in parts.values()}
        if len(units) != 1:
            return "", self.cells
        return units.pop(), self.cells.map(lambda cell: parts.get(cell, (None, cell))[1])

    @property
    def unit(self) -> str:
        """The unit, if every number is written with the same one."""
        return self._unit_apart[0]

    @cached_property
    def readings(self) -> dict[str, pd.Series]:
        codes, distinct = pd.factorize(self._unit_apart[1])
        return {
            mark: pd.Series(
                np.array([number(cell, mark) for cell in distinct])[codes], self.cells.index
            )
            for mark in MARKS
        }

    @property
    def is_numeric(self) -> bool:
        """Whether at least half the cells are numbers, so that any other is a mistake."""
        point, comma = self.readings.values()
        return bool(len(point) and (point.notna() | comma.notna()).mean() >= 0.5)

    @property
    def evident_mark(self) -> str | None:
        """The decimal mark under which more cells are numbers, if there is one."""
        point, comma = (int(reading.count()) for reading in self.readings.values())
        return None if point == comma else "point" if point > comma else "comma"

    def values(self, stated: str | None, of_file: str | None, separator: str | None) -> pd.Series:
        """Return the numbers, by the stated mark, or else the column's own, or else the file's."""
        mark = stated or self.evident_mark or of_file or self._only_reading(separator)
        values, name = self.readings[mark], self.cells.name
        if (strays := self.cells[~np.isfinite(values)]).size:
            first = strays.iloc[0]
            raise InputError(
                f"Column {name!r} holds numbers, but row {strays.index[0]} has {str(first)!r}, "
                f"which is not a finite number with a decimal {mark}"
                + (f" (see also {rows_named(strays.index[1:])})" if len(strays) > 1 else "")
                + f". Correct it, or use --missing {str(first)!r}, --categorical {name!r} or "
                f"--drop {name!r}."
            )
        return values

    def _only_reading(self, separator: str | None) -> str:
        point, comma = self.readings.values()
        doubtful = self.cells[(point != comma) & point.notna() & comma.notna()]
        # Where commas separate the cells, a point is a decimal point.
        if all(separator == "," and "," not in cell for cell in doubtful):
            return "point"
        row = doubtful.index[0]
        raise InputError(
            f"Column {self.cells.name!r} has {doubtful[row]!r} in row {row}, which may be "
            f"{point[row]:g} or {comma[row]:g}, and the rest of the file does not settle it; "
            "use --decimal point for the first, or --decimal comma for the second."
        )
