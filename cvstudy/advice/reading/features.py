"""Tell features from the columns that only identify or count the rows."""

import re

import numpy as np
import pandas as pd

from cvstudy.advice.reading.columns import Column
from cvstudy.advice.reading.dates import DATE
from cvstudy.errors import InputError

MOST_LABELS = 50
# With fewer values than these, a measurement may be in order, or free of ties, by chance.
LEAST_IN_ORDER, LEAST_SHUFFLED = 10, 30
NAMED_AS_IDENTIFIER = re.compile(r"(^|[\W_])(?i:id)$|^(?i:id)[\W_]|[a-z]I[dD]$")
# A column of numbers with such a name says whose row it is.
NAMED_AS_PERSON = re.compile(
    r"(subject|patient|participant|respondent|customer)[\W_]*(no|nr|number|code)?\.?", re.IGNORECASE
)


def why_no_feature(column: Column) -> str | None:
    """Return the reason to leave a column out, if its name or its texts give one."""
    name, cells, distinct = column.name, column.cells, column.cells.nunique()
    repeats = ", and --groups keeps its rows together" if 2 * distinct <= len(cells) else ""
    if re.fullmatch(r"Unnamed: \d+", name):
        return "it has no name in the header; --keep uses it"
    if cells.head(1000).map(DATE.fullmatch).notna().mean() >= 0.5:
        return "it holds dates; name it with --time if you will predict the future"
    numbers_people = NAMED_AS_PERSON.fullmatch(name) and column.has_numerals and distinct > 2
    if NAMED_AS_IDENTIFIER.search(name) or numbers_people:
        return f"it is named as an identifier; --keep uses it{repeats}"
    if not column.is_numeric and distinct > min(MOST_LABELS, max(len(cells) / 2, 5)):
        option = "--categorical or --numeric" if column.has_numerals else "--categorical"
        return f"its {distinct:,} different texts are codes or free text; {option} uses it{repeats}"
    return None


def counts_rows(values: pd.Series) -> bool:
    """Say whether the values go in equal steps but for gaps; refuse if they may be sorted data."""
    if len(values) < LEAST_IN_ORDER or values.nunique() < 0.9 * len(values):
        return False
    if _share_of_equal_steps(values) >= 0.8:
        return True
    if not values.is_unique or (values % 1).any():
        return False
    # A measurement whose values lay this close would have ties.
    if len(values) >= LEAST_SHUFFLED and _share_of_equal_steps(values.sort_values()) >= 0.5:
        return True
    if values.is_monotonic_increasing or values.is_monotonic_decreasing:
        raise InputError(
            f"Column {values.name!r} holds whole numbers in strict order; use --drop "
            f"{values.name!r} if it counts the rows, or --keep {values.name!r} if it is measured."
        )
    return False


def _share_of_equal_steps(values: pd.Series) -> float:
    steps = np.diff(values)
    return float(np.isclose(steps, np.quantile(steps, 0.5, method="lower"), atol=0).mean())
