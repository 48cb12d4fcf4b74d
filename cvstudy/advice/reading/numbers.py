"""Read one column's cells as numbers, with either decimal mark."""

import re

import numpy as np
import pandas as pd

# What programs write for a missing value.
NO_VALUE = {"na", "n/a", "n.a.", "<na>", "nan", "nat", "null", "\\n", "?"}
NO_VALUE |= {"#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!"}
# Among labels, the further ones here are labels like any other.
NO_NUMBER = NO_VALUE | {"", "none", "missing", ".", "..", "-", "--", "–", "—"}

# A single letter is no unit, as 1A and Q1 are codes.
UNIT = re.compile(r"[$€£¥₹] ?|(?<=[\d)])(\s?[%$€£¥₹°]\w?|\s[^\W\d][^\d\s]{0,9}|[a-z]{2,4})$")
ACCOUNTANTS_MINUS = re.compile(r"^\((.*)\)$|^(.*[.,]\d+)-$")
WRITTEN = r"[-+]?((\d+|[1-9]\d{{0,2}}([{1}\s'’]\d{{3}})+)([{0}]\d*)?|[{0}]\d+)([eE][-+]?\d+)?"
MARKS = {"point": (".", ","), "comma": (",", ".")}
PATTERNS = {name: re.compile(WRITTEN.format(*marks)) for name, marks in MARKS.items()}


def number(text: str, decimal: str) -> float:
    """Return the text's value with this decimal mark; NaN if it is no number."""
    text = ACCOUNTANTS_MINUS.sub(r"-\1\2", text.replace("−", "-"))
    if not PATTERNS[decimal].fullmatch(text):
        return np.nan
    point, thousands = MARKS[decimal]
    return float(re.sub(rf"[{thousands}\s'’]", "", text).replace(point, "."))


def readings(cells: pd.Series) -> pd.DataFrame:
    """Return the values under each decimal mark, without the unit if all numbers have the same."""
    places, texts = pd.factorize(cells.fillna(""))
    units = (UNIT.search(text) for text in texts if any(map(str.isdigit, text)))
    first = next(units, None)
    if first and all(unit and unit[0].strip() == first[0].strip() for unit in units):
        texts = [UNIT.sub("", text) for text in texts]
    values = {mark: np.array([number(text, mark) for text in texts])[places] for mark in MARKS}
    return pd.DataFrame(values, cells.index)
