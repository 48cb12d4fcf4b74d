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
WRITTEN = r"[-+]?((\d+|[1-9]\d{{0,2}}([{1}]\d{{3}})+)([{0}]\d*)?|[{0}]\d+)([eE][-+]?\d+)?"
# The decimal mark, and what may part the thousands beside it.
MARKS = {"point": (".", ", \xa0\u2009\u202f'’"), "comma": (",", ". \xa0\u2009\u202f'’")}
PATTERNS = {name: re.compile(WRITTEN.format(*marks)) for name, marks in MARKS.items()}
PLAIN = {name: str.maketrans(mark, ".", others) for name, (mark, others) in MARKS.items()}


def number(text: str, decimal: str) -> float:
    """Return the text's value with this decimal mark; NaN if it is no number."""
    if text.endswith((")", "-")):
        text = ACCOUNTANTS_MINUS.sub(r"-\1\2", text)
    text = text.replace("−", "-")
    return float(text.translate(PLAIN[decimal])) if PATTERNS[decimal].fullmatch(text) else np.nan


def readings(cells: pd.Series) -> pd.DataFrame:
    """Return the values under each decimal mark, without the unit if all numbers have the same."""
    places, texts = pd.factorize(cells.fillna("").to_numpy(object))
    units = (UNIT.search(text) for text in texts if any(map(str.isdigit, text)))
    first = next(units, None)
    if first and all(unit and unit[0].strip() == first[0].strip() for unit in units):
        texts = [UNIT.sub("", text) for text in texts]
    values = {mark: np.array([number(text, mark) for text in texts])[places] for mark in MARKS}
    return pd.DataFrame(values, cells.index)
