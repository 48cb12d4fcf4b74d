"""The parts of a sentence about a study: lists, ranges, and where a finding holds."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import pandas as pd

from cvstudy.analysis.significance import CANNOT_TELL, LEAST_REPLICATES
from cvstudy.report.figures.panels import name_parts, varying
from cvstudy.report.figures.view import has_level
from cvstudy.report.text import Bold, Text

UNSETTLED = f"these replicates {CANNOT_TELL}"
EVERYWHERE = "The finding holds in every scenario."
_SOME = "In some scenarios"
# Past this many outcomes, the rest are left to the table.
MOST_OUTCOMES = 3
# How a sentence names a factor's values. These are tried after those of grids, in this order.
_OPENINGS = {
    "learner": "For {}",
    "n": "At {}",
    "generator": "On data from {}",
    "metric": "Measured by {}",
    "study": "In {}",
}


class Answer(NamedTuple):
    """A finding in words, then its size and where it holds."""

    lead: str
    detail: str = ""

    @property
    def text(self) -> Text:
        return [Bold(self.lead), f" {self.detail}"] if self.lead else self.detail


def joined(*sentences: str) -> str:
    return " ".join(filter(None, sentences))


def listed(names: Iterable[object], word: str = "and") -> str:
    *most, last = map(str, names)
    return f"{', '.join(most)} {word} {last}" if most else last


def spelled(scheme: str) -> str:
    return "leave-one-out" if scheme == "loo" else scheme


def enough(rows: pd.DataFrame, column: str) -> pd.DataFrame:
    return rows[(rows["replicates"] >= LEAST_REPLICATES) & rows[column].notna()]


def span(values: pd.Series, form: str) -> str:
    """Return the range of some values, or one value if both ends read the same."""
    ends = (format(end, f"z{form}") for end in (values.min(), values.max()))
    low, high = (end.replace("-", "−").rstrip(".") for end in ends)
    return low if low == high else f"{low} to {high}"


def sized(sentence: str, values: pd.Series, form: str) -> str:
    """Put the range of the values into a sentence; with no value, there is no sentence."""
    return sentence.format(span(values, form)) if values.notna().any() else ""


def placed(clause: str, some: pd.DataFrame, every: pd.DataFrame, keys: list[str]) -> str:
    """Make a sentence of a clause that holds in some of the scenarios."""
    if len(some) == len(every):
        return f"{clause[0].upper()}{clause[1:]}."
    return f"{_where(some, every, varying(every, keys))}, {clause}."


def _where(some: pd.DataFrame, every: pd.DataFrame, keys: list[str]) -> str:
    """Say which of the scenarios these are, as briefly as the factors allow."""
    factors = [key for key in keys if key not in _OPENINGS and has_level(some[key]).all()]
    for key in [*factors, *(key for key in _OPENINGS if key in keys)]:
        values = some.drop_duplicates(key)
        if len(values) <= 3 and every[key].isin(values[key]).sum() == len(some):
            names = listed(name_parts(row, [key])[0] for _, row in values.iterrows())
            return _OPENINGS.get(key, "With {}").format(names)
    if len(some) == 1:
        first, *others = name_parts(some.iloc[0], keys)
        return f"For {first} ({', '.join(others)})"
    return "In most scenarios" if 2 * len(some) > len(every) else _SOME


def by_outcome(
    cases: pd.DataFrame,
    keys: list[str],
    outcome: pd.DataFrame,
    say: Callable[[pd.DataFrame], str],
    size: str = "",
) -> Answer:
    """Write a sentence for each distinct row of `outcome`, which holds the cases that have one.

    Those that are settled lead, the commonest first.
    """
    groups = outcome.groupby(list(outcome), sort=False, dropna=False)
    said = [(say(part), part) for part in (cases.loc[rows.index] for _, rows in groups)]
    said.sort(key=lambda one: (one[0].startswith(UNSETTLED), -len(one[1])))
    sentences = [placed(clause, part, cases, keys) for clause, part in said[:MOST_OUTCOMES]]
    vague = [at for at, sentence in enumerate(sentences) if sentence.startswith(_SOME)]
    for at in vague[1:]:
        sentences[at] = sentences[at].replace(_SOME, "In others", 1)
    settled = sum(not clause.startswith(UNSETTLED) for clause, _ in said)
    leading, where = max(settled, 1), ""
    if len(said) > MOST_OUTCOMES:
        where = "The other scenarios are in the table of this finding."
    elif settled == len(said) == 1 < len(outcome) == len(cases):
        where = EVERYWHERE
    return Answer(joined(*sentences[:leading]), joined(size, *sentences[leading:], where))
