"""The sections of the report, in order."""

from collections.abc import Iterator, Sequence

import pandas as pd

from cvstudy.analysis.best import MARGIN
from cvstudy.analysis.export import formatted
from cvstudy.analysis.groups import LEAST_REPLICATES
from cvstudy.analysis.tables import Tables
from cvstudy.report.blocks import Block, Bullets, Details, Heading, Paragraph, Table
from cvstudy.report.figures.names import TABLE_MARK, constant, replicate_count, varying
from cvstudy.report.figures.view import FACTORS, PANEL, View, present
from cvstudy.report.study_page import findings, gallery
from cvstudy.report.study_page.findings import counted
from cvstudy.report.study_page.verdicts import CANNOT_TELL, RULES, verdicts
from cvstudy.report.text import Bold, Code, Link, Text

MOST_ROWS, MOST_UNFOLDED = 400, 30
_TABLES = {
    "summary": (
        "Summary",
        "truth bias sd rmse rmse_expected median_gap fits replicates failed tail",
    ),
    "comparisons": ("Paired comparisons", "a b bias_diff variance_ratio mse_ratio"),
    "decompose": (
        "Parts of the variance and bias",
        "variance sigma_part omega_part gamma_part sample_part partition_part bias size_bias",
    ),
    "coverage": ("Coverage", "interval target level coverage truth_below truth_above width"),
    "selection": ("Choosing a learner", "correct regret best_learner"),
}


def sections(tables: Tables) -> Iterator[Block]:
    found = verdicts(View(tables, {}))
    yield from _findings(tables, found)
    if figures := list(gallery.further_figures(tables, found)):
        yield Heading("Figures")
        yield from figures
    yield from _tables(tables)
    yield from _problems(tables)
    yield from _method(tables)


def _findings(tables: Tables, found: pd.DataFrame) -> Iterator[Block]:
    summary = tables["summary"]
    yield Heading("Findings")
    scenarios = len(summary.drop_duplicates(present(summary, set(PANEL) - {"metric"})))
    yield Paragraph(
        f"{counted(scenarios, 'scenario')}, {counted(summary['scheme'].nunique(), 'scheme')} and "
        f"{counted(summary['metric'].nunique(), 'metric')}; {replicate_count(summary).lower()} ",
        "each. Unless stated, the truth is the conditional one: the true error of the model "
        "fitted to the whole sample. In the text and tables, ± is one Monte Carlo error.",
    )
    few = f"Nothing is judged on fewer than {LEAST_REPLICATES}; raise Study(replicates=...)."
    finite = f"Results marked {TABLE_MARK} hold for their table, and need not for its source."
    points = {
        "Too few replicates": few * bool(summary["replicates"].max() < LEAST_REPLICATES),
        "Best scheme": findings.on_best(found),
        "Variance": findings.on_variance(found),
        "Bias": findings.on_bias(found),
        "Intervals": findings.on_coverage(tables["coverage"]) if "coverage" in tables else "",
        "Heavy tails": findings.on_tails(summary),
        "Failures": findings.on_failures(summary),
        "Conditional on the table": finite * bool(found["finite_population"].any()),
    }
    yield Bullets([[Bold(topic), f": {text}"] for topic, text in points.items() if text])
    for exhibit in gallery.MAIN:
        yield from gallery.pictures(exhibit, tables, found)
    if len(found) > 1:
        yield from _folded("Findings in each scenario", [Table(_verdict_table(found))], len(found))
    rules = Bullets([[Bold(name), f": {rule}"] for name, rule in RULES.items()])
    yield Details("The rules behind these findings", [rules])


def _verdict_table(found: pd.DataFrame) -> pd.DataFrame:
    biased = found["biased"].fillna("").astype(str) + ": " + found["bias"]
    near = found["near_best"].map(lambda names: ", ".join(names) or CANNOT_TELL)
    columns = {
        f"shown within {MARGIN:.0%} of the best": near.where(found["contested"], ""),
        "cheapest of these": found["cheapest"].fillna("").where(found["contested"], ""),
        "variance, as K grows": found["variance"],
        "largest clear bias": biased.where(found["biased"].notna(), CANNOT_TELL),
    }
    filled = {name: column for name, column in columns.items() if (column != "").any()}
    return _marked(found)[varying(found)].assign(**filled)


def _marked(rows: pd.DataFrame) -> pd.DataFrame:
    marks = rows["finite_population"].map({True: TABLE_MARK, False: ""})
    return rows.assign(generator=rows["generator"] + marks)


def _folded(title: str, blocks: Sequence[Block], rows: int) -> Sequence[Block]:
    return blocks if rows <= MOST_UNFOLDED else [Details(f"{title} ({rows:,} rows)", blocks)]


def _saved_table(tables: Tables, name: str, columns: Sequence[str]) -> list[Block]:
    """Return a table's first rows, without keys that never change or columns that are empty."""
    rows = _marked(View(tables, {}).rows(name))
    same = constant(rows)
    if name == "summary":
        needed = {"median_gap": rows["heavy_tail"].any(), "failed": rows["failed"].any()}
        columns = [column for column in columns if needed.get(column, True)]
    figures = [c for c in present(rows, columns) if (rows[c].notna() & (rows[c] != "")).any()]
    keys = [key for key in present(rows, FACTORS) if key not in same]
    shown = rows.head(MOST_ROWS).filter([*keys, *figures, *(f"{c}_mcse" for c in figures)])
    path = "summary.csv" if name == "summary" else f"tables/{name}.csv"
    caption: list[Text] = [
        ", ".join(f"{key} = {rows[key].iloc[0]}" for key in same) + ". " * bool(same),
        f"The first {MOST_ROWS} rows. " * (len(rows) > MOST_ROWS),
        *("In full: ", Link(path, path), "."),
    ]
    return [Table(formatted(shown), caption)]


def _tables(tables: Tables) -> Iterator[Block]:
    yield Heading("Tables")
    yield Paragraph(
        *(Code("truth"), " is the expected truth. ", Code("rmse"), " is against each sample's "),
        *("conditional truth, and ", Code("rmse_expected"), " against the expected one. "),
        "A dash is a figure that does not exist or was not measured.",
    )
    for name, (title, columns) in _TABLES.items():
        if name in tables and (count := len(tables[name])):
            blocks = _saved_table(tables, name, columns.split())
            if name == "summary":
                yield from _folded(title, blocks, count)
            else:
                yield Details(f"{title} ({counted(count, 'row')})", blocks)


def _problems(tables: Tables) -> Iterator[Block]:
    yield Heading("Failures and warnings")
    if "problems" not in tables:
        yield Paragraph(tables.reason("problems"))
    elif count := len(tables["problems"]):
        blocks = _saved_table(tables, "problems", ["kind", "replicates", "cause"])
        yield from _folded("Causes", blocks, count)
    else:
        yield Paragraph("No fit failed or warned, and every fold had a score.")
    if "notes" in tables and len(notes := tables["notes"].drop(columns="cells")):
        yield Details("What each analysis left out, and why", [Table(notes)])


def _method(tables: Tables) -> Iterator[Block]:
    yield Heading("How it was run")
    yield Paragraph(
        "Every scheme and learner saw the same samples, and no sample was redrawn. The same "
        "study and seed give the same numbers, with any number of workers."
    )
    yield Table(tables["settings"])
    scenarios = tables["scenarios"]
    study = present(scenarios, ["study"])
    described = {
        "Generators": scenarios[[*study, "generator", "generator_spec", "task", "p"]],
        "Learners": scenarios[[*study, "learner", "learner_spec"]],
        "Schemes": tables["schemes"][[*study, "scheme", "spec"]],
        "How each truth and fit was computed": scenarios[
            [*study, "generator", "learner", "truth_method", "path", "reason"]
        ],
    }
    for title, table in described.items():
        table = table.drop_duplicates()
        specs = {name: table[name].map(Code) for name in table if name.endswith("spec")}
        shown = table.assign(**specs).rename(columns=dict.fromkeys(specs, "definition"))
        yield Heading(title, 3)
        yield from _folded(title, [Table(shown)], len(shown))
