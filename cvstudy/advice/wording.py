"""The advice in words, for the terminal and for the page."""

from __future__ import annotations

import math
import textwrap
from typing import TYPE_CHECKING

import pandas as pd

from cvstudy.advice.evidence import LEVEL
from cvstudy.advice.families import UNKNOWN
from cvstudy.advice.group_splits import DealtGroups, HeldGroups
from cvstudy.advice.interval import COVERAGE
from cvstudy.advice.reading.names import listed
from cvstudy.report.display import counted

if TYPE_CHECKING:
    from cvstudy.advice.result import Advice
    from cvstudy.report import Page

WIDTH = 96
# The most features named in a terminal, and on the page. The JSON has them all.
MOST_PRINTED, MOST_ON_PAGE = 50, 5_000
HEADINGS = {
    "estimate": "estimate",
    "partition_sd": "sd over partitions",
    "pessimism": "pessimism",
    "curve_pessimism": "by learning curve",
}


def number(advice: Advice, value: float, more_digits: int = 0) -> str:
    """Round to the second digit of the standard error, as later ones mean nothing."""
    if not math.isfinite(value):
        return "unknown"
    fallback = abs(advice.estimate) / 10 or 0.01
    scale = advice.standard_error if advice.standard_error > 0 else fallback
    decimals = 1 - math.floor(math.log10(scale)) + more_digits
    return f"{value:z,.{max(decimals, 0)}f}" if decimals <= 8 else f"{value:z.4g}"


def setting(advice: Advice) -> str:
    return (
        f"{advice.task.capitalize()} on {counted(advice.rows, 'row')}"
        + (f" in {advice.units:,} groups" if advice.structure == "groups" else "")
        + f" and {counted(len(advice.features), 'feature')}, with {advice.model} and seed "
        f"{advice.seed}."
    )


def features(advice: Advice, most: int) -> str:
    return f"Features used: {listed(advice.features, most)}."


def verdict(advice: Advice) -> str:
    return (
        f"Use {advice.scheme}: K = {advice.k}, {counted(advice.repeats, 'repeat')}, "
        f"{advice.k * advice.repeats} fits."
    )


def reasons(advice: Advice) -> list[str]:
    """Say where the rule started, whether these data moved it, and what it is for."""
    start = advice.starting_k
    if advice.structure != "independent":
        origin = f"These splits cannot be repeated, so the advice starts from {start} folds."
    elif advice.family == UNKNOWN:
        origin = f"Our simulations lack this kind of learner, and {start} folds are a safe start."
    else:
        origin = (
            f"Our simulations suggest {start} folds, repeated, for this metric and this family of "
            f"learner ({advice.family})."
        )
    if advice.k > start:
        moved = "On these data, the score seems to depend on the training size, so K was raised."
    elif advice.k < start:
        moved = "These data or this metric allow only fewer folds."
    else:
        moved = "A few trial runs on these data gave no reason for more."
    own = advice.schemes[advice.schemes["scheme"] == advice.scheme]
    if (own["pessimism"] > advice.standard_error).any():
        moved += (
            " But the full run looks worse than 10-fold by over a standard error, so its estimate "
            "is probably pessimistic; check it with repeated 10-fold."
        )
    purpose = "This advice is for estimating one model's error."
    if advice.structure == "independent":
        purpose += " To choose between models, use repeated 5-fold, with the same splits for all."
    return [f"{origin} {moved}", purpose]


def finding(advice: Advice) -> str:
    metric = "error rate" if advice.metric == "error" else advice.metric
    text = f"The {metric} is about {number(advice, advice.estimate)}"
    if advice.interval is None:
        text += ". No interval can be given."
    else:
        lower, upper = (number(advice, end) for end in advice.interval)
        text += f" ({LEVEL:.0%} interval: {lower} to {upper}, for rows like those seen)."
    if advice.positive is not None:
        text += f" The positive class is {advice.positive!r}."
    return text


def evidence_table(advice: Advice) -> pd.DataFrame:
    table = advice.schemes
    shown = {head: [number(advice, v, 1) for v in table[name]] for name, head in HEADINGS.items()}
    return pd.DataFrame({"scheme": table["scheme"], **shown, "fits": table["fits"]})


def table_key(advice: Advice) -> str:
    table = advice.schemes
    reference = table.loc[table["k"].idxmax(), "scheme"]
    if advice.structure == "time":
        averaged = "Forward splits are fixed, so there is no partition to vary. "
    elif advice.complete:
        averaged = (
            "Each K's estimate is a mean over several partitions, so it can differ from the one "
            "above, which is the recommended splitter's. "
        )
    else:
        averaged = "Each K's estimate is a mean over the partitions that there was time for. "
    return (
        f"{averaged}Pessimism is how much worse a scheme looks than {reference}; the learning "
        "curve's figure is fitted, not measured. Fits are the cost of one run."
    )


def assumptions(advice: Advice) -> list[str]:
    return [
        "One sample cannot reveal its own true error. " + _meaning(advice),
        *([] if advice.pooled else ["The estimate is the mean of the folds' own scores."]),
        f"The estimate's standard error is about {number(advice, advice.standard_error)}, and no "
        "choice of K removes most of it. In our simulations the advice was a little more accurate "
        "than repeated 10-fold for error rates, and level with it for regression.",
        coverage(advice),
    ]


def coverage(advice: Advice) -> str:
    if advice.interval is None:
        return "There is no interval: the folds' scores cannot tell how sure the estimate is."
    return (
        "The interval is Nadeau and Bengio's corrected t. It speaks only of rows like those seen: "
        "it cannot allow for outliers, groups or changes of a kind that these data lack. "
        + COVERAGE[advice.structure]
    )


def as_text(advice: Advice) -> str:
    parts = [
        f"{_wrapped(setting(advice))}\n{_wrapped(features(advice, MOST_PRINTED))}",
        f"{verdict(advice)}\n{_wrapped(finding(advice))}",
        _bullets("Caution", advice.cautions),
        textwrap.indent(advice.code, "    "),
        _bullets("Why", reasons(advice)),
        "Measured on these data\n"
        + textwrap.indent(evidence_table(advice).to_string(index=False), "  ")
        + f"\n{_wrapped(table_key(advice), '  ')}",
        _bullets("How far to trust it", assumptions(advice)),
        _bullets("Notes", advice.notes),
    ]
    return "\n\n".join(filter(None, parts))


def as_page(advice: Advice) -> Page:
    from cvstudy.report import Bold, Bullets, Heading, Listing, Page, Paragraph, Picture, Table

    figure = advice.plot()
    page = Page(f"Which cross-validation for {advice.subject}?")
    page.add(
        Paragraph(Bold(verdict(advice)), " ", finding(advice)),
        *(Paragraph(Bold("Caution."), " ", text) for text in advice.cautions),
        Listing(advice.code),
        *map(Paragraph, reasons(advice)),
        Paragraph(setting(advice)),
        Paragraph(features(advice, MOST_ON_PAGE)),
        Heading("Measured on these data"),
        Picture(figure, "evidence", figure.note),
        Table(evidence_table(advice), table_key(advice)),
        Heading("How far to trust it"),
        Bullets(assumptions(advice)),
    )
    if advice.notes:
        page.add(Heading("Notes"), Bullets(advice.notes))
    return page


def _meaning(advice: Advice) -> str:
    if advice.structure == "independent":
        return (
            "The estimate assumes independent rows, and new rows like them; if rows share a "
            "subject or follow each other in time, give the groups or the time."
        )
    if advice.structure == "groups":
        holds_groups = isinstance(advice.recommended, DealtGroups | HeldGroups)
        return (
            "The estimate is for new groups like these, and assumes that groups are independent. "
            + ("The copies of a row are in one group. " if advice.copies else "")
            + ("The splitter suits only these rows." if holds_groups else "Pass groups= with cv=.")
        )
    block = advice.units // advice.k
    return (
        f"The estimate is over the last {advice.units:,} times, for a model refitted after every "
        f"{'one' if block == 1 else block}, and assumes that the future is like them. "
        "To forecast further ahead, make test_size that horizon."
    )


def _bullets(title: str, items: list[str]) -> str:
    return "\n".join([title, *(_wrapped(item, "  - ") for item in items)]) if items else ""


def _wrapped(text: str, first: str = "") -> str:
    return textwrap.fill(
        text,
        WIDTH,
        initial_indent=first,
        subsequent_indent=" " * len(first),
        break_on_hyphens=False,
    )
