"""Leave out a table's totals and remarks. Arithmetic decides, never a label alone."""

import re

import numpy as np
import pandas as pd

from cvstudy.advice.reading.hints import Hints
from cvstudy.advice.reading.names import rows_named
from cvstudy.advice.reading.numbers import readings
from cvstudy.errors import InputError

# Each group is named for the pandas method that computes it.
SUMMARY = re.compile(
    r"(?:(?P<sum>(?:.* |sub-?)?(?:totals?|totale|totaal|sum|summe|gesamt|итого|合计|合計))"
    r"|(?P<mean>mean|average)|(?P<median>median)|(?P<min>min)|(?P<max>max)|(?P<count>count)"
    r"|(?P<std>sd|std)):?",
    re.IGNORECASE,
)
PROSE = r"[^\W\d].*[\s:]|^[#*`]|---"
# Spreadsheets save rounded values, but add up the exact ones.
ROUNDING = 2e-3


def without_totals(body: pd.DataFrame, hints: Hints, notes: list[str]) -> pd.DataFrame:
    labels = pd.Series([next(filter(None, row)) for row in body.to_numpy()], body.index)
    is_odd = ~labels.duplicated(keep=False) & ~body.index.isin(hints.keep_row)
    is_remark = is_odd & (body.astype(bool).sum(axis=1) == 1) & labels.str.contains(PROSE)
    remarks = body.index[1:][is_remark[::-1].cummin()[::-1].iloc[1:]]
    numbers = body.drop(index=remarks).apply(_numbers)
    words = labels[numbers.index.difference(hints.keep_row)].map(SUMMARY.fullmatch).dropna()
    plain, starts = numbers.drop(index=words.index), pd.Series([0, *words.index][:-1], words.index)

    def adds_up(row: int) -> bool:
        sections = (plain.loc[start:row] for start in (starts[row], 0))
        return any(_matches(above, numbers.loc[row], words[row].lastgroup) for above in sections)

    # If one row with a label does not add up, the label is a category.
    alike = labels[words.index].groupby(labels).groups.values()
    totals = [row for rows in alike if all(map(adds_up, rows)) for row in rows]
    rest = numbers.drop(index=totals)
    last = rest.index[-1]
    sums = 0 if last in hints.keep_row else _matches(rest.iloc[:-1], rest.loc[last], "sum")
    # With no label, one sum may be chance.
    if sums + (last in words) > 1:
        totals.append(last)
    elif sums or (last in words and is_odd[last]):
        raise InputError(
            f"Row {last} ({labels[last]!r}) may be a summary of the rows above, but its numbers do "
            f"not settle it; use --drop-row {last} if it is, or --keep-row {last} if it is data."
        )
    if left := sorted([*totals, *remarks]):
        notes.append(f"Left out {rows_named(left)}: a summary or a remark; --keep-row uses it.")
    return body.drop(index=left)


def _numbers(cells: pd.Series) -> pd.Series:
    both = readings(cells)
    return both[both.count().idxmax()]


def _matches(above: pd.DataFrame, row: pd.Series, kind: str) -> int:
    """Count the numbers that are this summary of the rows above; 0 if too many others are not."""
    same = np.isclose(above.agg(kind), row, rtol=ROUNDING, atol=0) & (len(above) > 1)
    if kind != "sum":
        return int(same.sum()) if same.sum() == row.count() else 0
    # A sum no larger than its terms is matched by chance. A row of totals may hold some averages.
    telling = same & (row.abs() > above.abs().max())
    return int(telling.sum()) if 2 * same.sum() >= row.count() else 0
