"""The page's opening: a section for each question, with its answer and then its table."""

from collections.abc import Iterator, Sequence

import pandas as pd

from cvstudy.analysis.budget import USUAL_FITS, ranked_at_budget, rmse_at
from cvstudy.analysis.significance import CANNOT_TELL, LEAST_REPLICATES
from cvstudy.records.factors import PARTS
from cvstudy.report.display import count_range, formatted, plus_minus
from cvstudy.report.elements import Bullets, Details, Element, Heading, Paragraph, Table
from cvstudy.report.figures.panels import TABLE_MARK, varying
from cvstudy.report.figures.view import View, present, split_by
from cvstudy.report.study_page import findings, gallery
from cvstudy.report.study_page.phrases import Answer, joined, listed, span, spelled
from cvstudy.report.text import Code, Link, Text

# A longer table would push the next answer out of sight.
MOST_UNFOLDED = 12

_Columns = dict[str, Sequence[str] | pd.Series]


def questions(view: View, verdicts: pd.DataFrame) -> Iterator[Element]:
    summary, keys = view.rows("summary"), view.case_keys
    yield from _opening(summary, keys)
    yield from _accuracy(summary, verdicts, keys)
    yield from gallery.main_figures(view, verdicts)
    if "repeating" in view.tables:
        yield from _equal_cost(view.rows("repeating"), keys)
    yield from _bias(verdicts, keys)
    if (verdicts["variance"] != "").any():
        yield from _variance(summary, verdicts, keys)
    if len(view.tables.get("coverage", ())):
        yield from _intervals(view.rows("coverage"))
    if len(view.tables.get("rejections", ())):
        yield Heading("Can the tests between learners be trusted?")
        yield from (Paragraph(one.text) for one in findings.on_rejections(view.rows("rejections")))


def marked(rows: pd.DataFrame) -> pd.DataFrame:
    """Show names without their factors, and mark the generators that are a finite table."""
    marks = rows["finite_population"].map({True: TABLE_MARK, False: ""})
    stems = {f"{part} stem": part for part in present(rows, PARTS)}
    rows = rows.assign(**{part: rows[stem] for stem, part in stems.items()}).drop(columns=[*stems])
    return rows.assign(generator=rows["generator"] + marks)


def folded(title: str, elements: Sequence[Element], rows: int, most: int) -> Sequence[Element]:
    return elements if rows <= most else [Details(f"{title} ({rows:,} rows)", elements)]


def _table(
    rows: pd.DataFrame, keys: list[str], columns: _Columns, about: Text
) -> Sequence[Element]:
    """Return the keys that tell the rows apart, followed by these columns."""
    shown = formatted(marked(rows)[varying(rows, keys)]).reindex(range(len(rows)))
    shown = shown.assign(**{name: list(column) for name, column in columns.items()})
    return folded("The numbers", [Table(shown, about)], len(shown), MOST_UNFOLDED)


def _numbers(rows: pd.DataFrame | dict[str, pd.Series], column: str) -> list[str]:
    return [plus_minus(*pair) for pair in zip(rows[column], rows[f"{column}_mcse"], strict=True)]


def _named(rows: pd.DataFrame, column: str) -> list[str]:
    return [
        f"{scheme}: {number}" if pd.notna(value) else number
        for scheme, value, number in zip(
            rows["scheme"], rows[column], _numbers(rows, column), strict=True
        )
    ]


def _opening(summary: pd.DataFrame, keys: list[str]) -> Iterator[Element]:
    drawn = count_range(summary["replicates"] + summary["failed"])
    yield Paragraph(
        "This study checks estimates of a model's error against its true error on new data. "
        "A scheme is one way to make the estimate, such as 10-fold cross-validation. "
        "A scenario is one learner, on one kind and size of data. "
        f"Each scenario was tried on {drawn} random samples, called replicates."
    )
    cautions = [findings.on_failures(summary), findings.on_tails(summary, keys)]
    if summary["replicates"].max() < LEAST_REPLICATES:
        remedy = f"A finding needs {LEAST_REPLICATES} that succeed; raise Study(replicates=...)."
        cautions.append(Answer("There are too few replicates to settle anything.", remedy))
    if summary["finite_population"].any():
        lead = f"Results marked {TABLE_MARK} come from samples of one fixed data set."
        cautions.append(Answer(lead, "They may not hold for other data from the same source."))
    if shown := [caution.text for caution in cautions if caution.lead]:
        yield Bullets(shown)


def _accuracy(summary: pd.DataFrame, verdicts: pd.DataFrame, keys: list[str]) -> Iterator[Element]:
    several = verdicts["several_schemes"].any()
    yield Heading("Which scheme is most accurate?" if several else "How accurate is the estimate?")
    if (answer := findings.on_best(verdicts, summary, keys)).lead:
        yield Paragraph(answer.text)
    lowest = pd.concat(case.sort_values("rmse").head(1) for case in split_by(summary, keys))
    columns: _Columns = {"RMSE": _numbers(lowest, "rmse")}
    if several:
        compared = verdicts["several_schemes"]
        near = verdicts["near_best"].map(lambda names: ", ".join(names) or CANNOT_TELL)
        columns = {
            "shown to be near the best": near.where(compared, ""),
            "cheapest of these": verdicts["cheapest"].fillna("").where(compared, ""),
            "lowest RMSE measured": _named(lowest, "rmse"),
        }
    about = joined(
        "The typical miss is the RMSE: the root mean square of the estimate minus the true error.",
        "After ± comes the Monte Carlo error, the standard error due to the limited replicates.",
        "Leave-one-out is written loo." * bool((summary["scheme"] == "loo").any()),
    )
    yield from _table(lowest, keys, columns, about)


def _equal_cost(parts: pd.DataFrame, keys: list[str]) -> Iterator[Element]:
    affordable = parts["fits"] <= USUAL_FITS
    if not (affordable & (parts["partition_part"] != 0)).any():
        return
    ranked = ranked_at_budget(parts, USUAL_FITS, keys)
    yield Heading("Which K is best at equal cost?")
    costly = [spelled(name) for name in parts.loc[~affordable, "scheme"].unique()]
    left_out = (
        f" Where one run of {listed(costly, 'or')} costs more, it is left out." if costly else ""
    )
    yield Paragraph(findings.on_equal_cost(ranked, keys).text, left_out)
    columns: _Columns = {
        "scheme": ranked["scheme"],
        "runs": ranked["repeats"].astype(str),
        "RMSE": _numbers(ranked, "rmse"),
        "RMSE of one run": _numbers(rmse_at(ranked, 1), "rmse"),
        "lead": ranked["clear lead"]
        .map({True: "clear", False: "unsure"})
        .where(ranked["lowest"], ""),
    }
    about = (
        "K is the number of folds. These numbers use all the random splits of each sample, so they "
        "can differ a little from the summary. ",
        Code("results.budget(fits)"),
        " takes any other cost, and compares each K with 10-fold more sharply.",
    )
    yield from _table(ranked, keys, columns, about)


def _bias(verdicts: pd.DataFrame, keys: list[str]) -> Iterator[Element]:
    yield Heading("Are the estimates biased?")
    yield Paragraph(findings.on_bias(verdicts, keys).text)
    if verdicts["biased"].notna().any():
        columns: _Columns = {
            "largest clear bias": _named(verdicts.assign(scheme=verdicts["biased"]), "bias"),
            "direction": verdicts["direction"],
        }
        about = (
            "Bias is the mean of the estimate minus the true error. A bias is clear if it is too "
            "large to be chance. The ",
            Link("summary", "#tables"),
            " has that of every scheme.",
        )
        yield from _table(verdicts, keys, columns, about)


def _variance(summary: pd.DataFrame, verdicts: pd.DataFrame, keys: list[str]) -> Iterator[Element]:
    yield Heading("Do more folds make the estimate steadier?")
    yield Paragraph(findings.on_variance(verdicts, summary, keys).text)
    ends = pd.concat(findings.sweep_ends(summary, keys))
    fewest, most = ends.iloc[::2], ends.iloc[1::2]
    columns: _Columns = {
        "with more folds, the SD": verdicts.loc[verdicts["variance"] != "", "variance"],
        "SD, fewest folds": _named(fewest, "sd"),
        "SD, most folds": _named(most, "sd"),
    }
    about = "SD is the standard deviation of the estimate from one sample to another."
    yield from _table(fewest, keys, columns, about)


def _intervals(coverage: pd.DataFrame) -> Iterator[Element]:
    yield Heading("Can the confidence intervals be trusted?")
    yield from (Paragraph(answer.text) for answer in findings.on_coverage(coverage))
    keys = ["interval", "level", "scheme", "metric"]
    intervals = split_by(findings.judged_coverage(coverage), ["interval"])
    if not (parts := [part for rows in intervals for part in split_by(rows, keys)]):
        return
    columns: _Columns = {
        name: [span(p[column], form) if p[column].notna().any() else "" for p in parts]
        for name, column, form in (("coverage", "coverage", ".0%"), ("mean width", "width", "#.3g"))
    }
    about = (
        "Coverage is how often an interval contains the true error. A wider interval covers more "
        "often, but says less. Ranges run over the scenarios."
    )
    yield from _table(pd.concat(part.head(1) for part in parts), keys, columns, about)
