"""Which figures a study gets, each under a caption that leads with its finding."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from math import ceil

import numpy as np
import pandas as pd

from cvstudy.analysis.budget import USUAL_FITS
from cvstudy.errors import InputError
from cvstudy.report.drawing import Chart
from cvstudy.report.elements import Element, Heading, Paragraph, Picture
from cvstudy.report.figures.distributions import scatter_panels
from cvstudy.report.figures.overview import FEW_CASES, by_factors, is_factorial
from cvstudy.report.figures.view import View, present
from cvstudy.report.plots import Plots
from cvstudy.report.study_page import captions
from cvstudy.report.text import Bold, Code


@dataclass(frozen=True)
class ReportFigure:
    """A figure of `Plots`, for at most `most` cases, `each` to a picture."""

    name: str
    title: str
    table: str
    # A query for the table's rows that have something to show.
    shows: str = "n > 0"
    each: int = 4
    most: int = 4


MAIN = [
    ReportFigure("tradeoff", "Bias, SD and RMSE against K", "summary", "ks > 1", each=20, most=120),
    ReportFigure(
        "schemes",
        "Bias and RMSE of every scheme",
        "summary",
        "lines > 1 or ks < 2",
        each=8,
        most=48,
    ),
]
# A factorial study opens with these columns of the summary, for its first few metrics.
BY_FACTORS = {"rmse": "RMSE by the study's factors", "bias": "Bias by the study's factors"}
MOST_METRICS = 3
FURTHER = [
    ReportFigure("best_k", "The best scheme in each scenario", "comparisons", each=60, most=240),
    ReportFigure(
        "variance_ratios",
        "The variance of one scheme against another",
        "comparisons",
        each=48,
        most=240,
    ),
    ReportFigure("cost", "Accuracy against cost", "summary", "lines > 1"),
    ReportFigure("gaps", "How far single estimates miss", "gap_quantiles", "q50.notna()"),
    ReportFigure("estimate_vs_truth", "Does the estimate follow the true error?", "estimate_truth"),
    ReportFigure(
        "fold_spread",
        "Is the usual standard error right?",
        "summary",
        "k.notna() and fold_sd.notna()",
    ),
    ReportFigure(
        "variance_parts",
        "Variance within and between folds",
        "decompose",
        "k.notna() and sigma_part.notna()",
    ),
    ReportFigure(
        "partition",
        "Variance from the sample and from the splits",
        "decompose",
        "partition_part.notna()",
    ),
    ReportFigure("budget", "Each K at equal cost", "repeating", f"fits <= {USUAL_FITS}"),
    ReportFigure("learning_curve", "The cost of training on fewer rows", "learning_curve"),
    ReportFigure("coverage", "How often the intervals contain the true error", "coverage"),
    ReportFigure("zip", "Where the intervals miss", "zip", each=2, most=2),
    ReportFigure(
        "rejections", "How often the tests report a difference", "rejections", each=6, most=6
    ),
    ReportFigure("selection", "Choosing a learner", "selection", each=8, most=8),
    ReportFigure("tails", "Heavy tails", "tail", "tail != ''"),
]


def _draw(name: str, view: View) -> Chart:
    if name in BY_FACTORS:
        return by_factors(view, name)
    if name == "estimate_vs_truth":
        return scatter_panels(view, in_full=1)
    chart: Chart = getattr(Plots, name)(view)
    return chart


def pictures(figure: ReportFigure, view: View, verdicts: pd.DataFrame) -> Iterator[Element]:
    """Yield a figure's pictures, and say what they leave out; nothing if it does not apply."""
    if figure.table not in view.tables or view.tables[figure.table].empty:
        return
    rows = view.rows(figure.table)
    if figure.table == "summary":
        cases = rows.groupby(view.case_keys, dropna=False)
        rows["ks"], rows["lines"] = (cases[name].transform("nunique") for name in ("k", "series"))
    shown = rows.query(figure.shows, engine="python")
    panels = shown[present(rows, view.case_keys)].drop_duplicates()
    count = min(len(panels), figure.most)
    if not count:
        return
    # Cases spaced through the study would leave holes in a map.
    is_map = figure.name == "best_k"
    spaced = np.linspace(0, (count if is_map else len(panels)) - 1, count).round().astype(int)
    for number, places in enumerate(np.array_split(spaced, ceil(count / figure.each)), 1):
        name = figure.name if number == 1 else f"{figure.name}-{number}"
        yield _picture(figure, name, View(view.tables, panels.iloc[places]), verdicts)
    if count < len(panels):
        yield Paragraph(
            f"Only {'the first' if is_map else 'an evenly spaced'} {count} of {len(panels)} "
            "combinations of scenario and metric are drawn. ",
            Code(f"results.plot.{figure.name}(...)"),
            " draws any others.",
        )


def _picture(figure: ReportFigure, name: str, view: View, verdicts: pd.DataFrame) -> Element:
    try:
        chart = _draw(figure.name, view)
    except InputError as reason:
        return Paragraph(f"This figure is not drawn. {reason}")
    finding = captions.on_figure(figure.name, view, chart.data, verdicts)
    return Picture(chart, name, [Bold(finding), " ", chart.note], f"{figure.title}. {finding}")


def main_figures(view: View, verdicts: pd.DataFrame) -> Iterator[Element]:
    if not is_factorial(view):
        for figure in MAIN:
            yield from pictures(figure, view, verdicts)
        return
    metrics = view.tables["summary"]["metric"].unique()[:MOST_METRICS]
    for number, metric in enumerate(metrics, 1):
        for column, title in BY_FACTORS.items():
            name = column if number == 1 else f"{column}-{number}"
            yield _picture(
                ReportFigure(column, title, "summary"),
                name,
                view.filtered({"metric": metric}),
                verdicts,
            )
    for figure in MAIN:
        yield from pictures(replace(figure, most=FEW_CASES), view, verdicts)


def further_figures(view: View, verdicts: pd.DataFrame) -> Iterator[Element]:
    for figure in FURTHER:
        # With one scenario, these two would hold a single number.
        if len(verdicts) == 1 and figure.table == "comparisons":
            continue
        if figure.table == "comparisons" and is_factorial(view):
            figure = replace(figure, most=figure.each)
        if elements := list(pictures(figure, view, verdicts)):
            yield Heading(figure.title, 3)
            yield from elements
