"""Give each column its type, from its own cells: numbers or labels."""

import re

import numpy as np
import pandas as pd

from cvstudy.advice.reading.hints import Hints
from cvstudy.advice.reading.names import listed
from cvstudy.advice.reading.numbers import NO_NUMBER, number, readings
from cvstudy.errors import InputError

# As a number, it would lose its leading zero or its last digits.
DIGIT_CODE = re.compile(r"0\d+|\d{16,}")
LETTER_CODE = re.compile(r"[A-Z].*\d.*|\d{3,}[A-Z]+")


class Column:
    """One column's filled cells, by row number."""

    def __init__(self, cells: pd.Series, is_text: bool, form: str, hints: Hints) -> None:
        self.name, self._form, self._hints = str(cells.name), form, hints
        self.cells = cells[~cells.str.casefold().isin(["", *map(str.casefold, hints.missing)])]
        self.unmarked = self.cells[~self.cells.str.casefold().isin(NO_NUMBER)]
        self._readings = readings(self.unmarked)
        is_number = self._readings.notna().any(axis=1)
        numerals, others = self.unmarked[is_number].unique(), self.unmarked[~is_number].unique()
        are_codes = all(map(str.isdigit, numerals)) and (
            any(map(DIGIT_CODE.fullmatch, numerals))
            or len(list(filter(LETTER_CODE.fullmatch, others))) > 1
        )
        self.has_numerals = bool(is_number.mean() >= 0.5)
        self.is_numeric = self.name not in hints.categorical and (
            self.name in hints.numeric or (self.has_numerals and not is_text and not are_codes)
        )
        self.has_commas = self.has_numerals and self._readings.count().idxmax() == "comma"

    def labels(self) -> pd.Series:
        labels = self.cells.drop_duplicates()
        alike = sorted(labels[labels.str.casefold().duplicated(keep=False)], key=str.casefold)
        if alike and self.name not in self._hints.categorical:
            raise InputError(
                f"Column {self.name!r} has {listed(map(repr, alike))}, which differ only in letter "
                f"case; spell them alike, or use --categorical {self.name!r} to keep them apart."
            )
        return self.cells

    def numbers(self, commas_elsewhere: bool) -> pd.Series:
        mark = self._decimal_mark(commas_elsewhere)
        values = self._readings[mark].rename(self.name)
        for row, cell in self.unmarked[~np.isfinite(values)].items():
            raise InputError(
                f"Column {self.name!r} holds numbers, but row {row} has {cell!r}, which is not a "
                f"finite number with a decimal {mark}. Correct it, or use --missing {cell!r}, "
                f"--categorical {self.name!r}, --drop {self.name!r} or --drop-row {row}."
            )
        # A mark such as -999 may be written -999.0 in the file.
        return values[~values.isin([number(text, "point") for text in self._hints.missing])]

    def _decimal_mark(self, commas_elsewhere: bool) -> str:
        point, comma = self._readings["point"], self._readings["comma"]
        doubtful = self.unmarked[(point - comma).abs() > 0]
        if point.count() != comma.count() or doubtful.empty:
            return str(self._readings.count().idxmax())
        # Programs write decimal points. Other columns can cast doubt on that, but settle nothing.
        is_uniform = len(doubtful) == len(point) and self._form in ("tab", "bar", "space")
        is_usual = (self._form == "comma" or is_uniform) and "," not in "".join(doubtful)
        if self._hints.decimal or (is_usual and not commas_elsewhere):
            return self._hints.decimal or "point"
        row = doubtful.index[0]
        raise InputError(
            f"Column {self.name!r} has {doubtful[row]!r} in row {row}, which may be {point[row]:g} "
            f"or {comma[row]:g}; use --decimal point for the first, or --decimal comma."
        )
