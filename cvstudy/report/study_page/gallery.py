"""Which figures a study gets, each under a caption that leads with its finding."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from math import ceil

import numpy as np
import pandas as pd

from cvstudy.errors import InputError
from cvstudy.report.blocks import Block, Heading, Paragraph, Picture
from cvstudy.report.figures import best_map, decisions, distributions, parts, ratios, tradeoff
from cvstudy.report.figures.view import FACTORS, PANEL, View, matching, present
from cvstudy.report.study_page import findings
from cvstudy.report.style import Chart, style
from cvstudy.report.text import Bold, Code


@dataclass(frozen=True)
class Shown:
    """A figure's numbers, and the verdicts and summary of its scenarios."""

    data: pd.DataFrame
    found: pd.DataFrame
    summary: pd.DataFrame


@dataclass(frozen=True)
class Exhibit:
    """A figure of `Plots`, for at most `most` scenarios, `each` to a picture."""

    name: str
    title: str
    table: str
    draw: Callable[[View], Chart]
    finding: Callable[[Shown], str]
    each: int = 4
    most: int = 4
    # Which rows of the table have something to show.
    shows: Callable[[pd.DataFrame], pd.Series] = lambda rows: rows["n"] > 0


def _has(column: str) -> Callable[[pd.DataFrame], pd.Series]:
    return lambda rows: rows[column].notna()


def _in_a_sweep(rows: pd.DataFrame) -> pd.Series:
    return rows.groupby(present(rows, PANEL))["k"].transform("nunique") > 1


def _among_series(rows: pd.DataFrame) -> pd.Series:
    return rows.groupby(present(rows, PANEL))["series"].transform("nunique") > 1


def _beyond_one_sweep(rows: pd.DataFrame) -> pd.Series:
    return _among_series(rows) | ~_in_a_sweep(rows)


MAIN = [
    Exhibit(
        "tradeoff",
        "Bias, SD and RMSE against K",
        "summary",
        tradeoff.tradeoff,
        lambda shown: findings.on_variance(shown.found),
        each=20,
        most=120,
        shows=_in_a_sweep,
    ),
    Exhibit(
        "schemes",
        "Bias and RMSE of every scheme",
        "summary",
        tradeoff.schemes,
        lambda shown: findings.on_best(shown.found) or findings.on_bias(shown.found),
        each=8,
        most=48,
        shows=_beyond_one_sweep,
    ),
]
FURTHER = [
    Exhibit(
        "best_k",
        "The best scheme in each scenario",
        "comparisons",
        best_map.best_k,
        lambda shown: findings.on_best(shown.found),
        each=60,
        most=240,
    ),
    Exhibit(
        "variance_ratios",
        "Ratios of variances",
        "comparisons",
        ratios.variance_ratios,
        lambda shown: findings.on_ratios(shown.data),
        each=48,
        most=240,
    ),
    Exhibit(
        "cost",
        "Accuracy against cost",
        "summary",
        tradeoff.cost,
        lambda shown: findings.on_best(shown.found),
        shows=_among_series,
    ),
    Exhibit(
        "gaps",
        "How far single estimates miss",
        "gap_quantiles",
        distributions.gaps,
        lambda shown: findings.on_gaps(shown.data),
        shows=_has("q50"),
    ),
    Exhibit(
        "estimate_vs_truth",
        "The estimate against the conditional truth",
        "estimate_truth",
        lambda view: distributions.estimate_vs_truth(view, in_full=1),
        lambda shown: findings.on_correlation(matching(shown.summary, shown.data, FACTORS)),
    ),
    Exhibit(
        "fold_spread",
        "The spread of the fold scores",
        "summary",
        parts.fold_spread,
        lambda shown: findings.on_fold_spread(shown.data),
        shows=lambda rows: rows["k"].notna() & rows["fold_sd"].notna(),
    ),
    Exhibit(
        "variance_parts",
        "Variance within and between folds",
        "decompose",
        parts.variance_parts,
        lambda shown: findings.on_share(shown.data, "gamma_part", "Covariance between folds"),
        shows=lambda rows: rows["k"].notna() & rows["sigma_part"].notna(),
    ),
    Exhibit(
        "partition",
        "Variance from the sample and from the partition",
        "decompose",
        parts.partition,
        lambda shown: findings.on_share(shown.data, "partition_part", "The partition"),
        shows=_has("partition_part"),
    ),
    Exhibit(
        "learning_curve",
        "The learning curve",
        "learning_curve",
        parts.learning_curve,
        lambda shown: findings.on_learning_curve(shown.data),
    ),
    Exhibit(
        "coverage",
        "Coverage of confidence intervals",
        "coverage",
        decisions.coverage,
        lambda shown: findings.on_coverage(shown.data),
    ),
    Exhibit(
        "zip",
        "Where the intervals miss",
        "zip",
        decisions.zip_plot,
        lambda shown: findings.on_misses(shown.data),
        each=2,
        most=2,
    ),
    Exhibit(
        "selection",
        "Choosing a learner",
        "selection",
        decisions.selection,
        lambda shown: findings.on_selection(shown.data),
        each=8,
        most=8,
    ),
    Exhibit(
        "tails",
        "Heavy tails",
        "tail",
        distributions.tails,
        lambda shown: findings.on_tails(shown.summary),
        shows=lambda rows: rows["tail"] != "",
    ),
]


def pictures(
    exhibit: Exhibit, tables: Mapping[str, pd.DataFrame], found: pd.DataFrame
) -> Iterator[Block]:
    """Yield an exhibit's pictures, and say what they leave out; nothing if it does not apply."""
    if exhibit.table not in tables or tables[exhibit.table].empty:
        return
    rows = View(tables, {}).rows(exhibit.table)
    panels = rows.loc[exhibit.shows(rows), present(rows, PANEL)].drop_duplicates()
    count = min(len(panels), exhibit.most)
    if not count:
        return
    spaced = np.linspace(0, len(panels) - 1, count).round().astype(int)
    for number, places in enumerate(np.array_split(spaced, ceil(count / exhibit.each)), 1):
        name = exhibit.name if number == 1 else f"{exhibit.name}-{number}"
        yield _picture(exhibit, name, View(tables, {}, panels.iloc[places]), found)
    if count < len(panels):
        yield Paragraph(
            f"Shown are {count} of {len(panels)} cases, evenly spaced in the study's order. ",
            Code(f"results.plot.{exhibit.name}(...)"),
            " draws any others.",
        )


def _picture(exhibit: Exhibit, name: str, view: View, found: pd.DataFrame) -> Block:
    try:
        with style():
            chart = exhibit.draw(view)
    except InputError as reason:
        return Paragraph(f"This figure is not drawn. {reason}")
    finding = exhibit.finding(
        Shown(chart.data, matching(found, chart.data, PANEL), view.rows("summary"))
    )
    return Picture(chart, name, [Bold(finding), " ", chart.note], f"{exhibit.title}. {finding}")


def further_figures(tables: Mapping[str, pd.DataFrame], found: pd.DataFrame) -> Iterator[Block]:
    for exhibit in FURTHER:
        # With one scenario, these two would hold a single number.
        if len(found) == 1 and exhibit.table == "comparisons":
            continue
        if blocks := list(pictures(exhibit, tables, found)):
            yield Heading(exhibit.title, 3)
            yield from blocks
