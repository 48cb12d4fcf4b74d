"""The report of one study: its sections in order, and the folder that it is written to."""

import re
from collections.abc import Iterator, Sequence
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from cvstudy.analysis.accuracy import MARGIN
from cvstudy.analysis.significance import CANNOT_TELL, LEAST_REPLICATES, RISK
from cvstudy.analysis.verdicts import verdicts_of
from cvstudy.records.factors import PARTS
from cvstudy.records.outputs import require_replaceable, write_files
from cvstudy.records.unlisted import FIGURE_LEDGER, figures_of
from cvstudy.report.display import counted, formatted, plus_minus
from cvstudy.report.elements import Bullets, Details, Element, Heading, Paragraph, Table
from cvstudy.report.figures.panels import TABLE_MARK, constant, replicate_count, varying
from cvstudy.report.figures.view import View, has_level, present
from cvstudy.report.page import Page
from cvstudy.report.study_page import findings, gallery
from cvstudy.report.tables import Tables, table_paths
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
    "coverage": ("Coverage", "interval target level coverage width truth_below truth_above"),
    "rejections": ("Tests between learners", "rival test level rejected measures true_difference"),
    "selection": ("Choosing a learner", "correct regret best_learner"),
}
_RULES = {
    "Best scheme": (
        f"a scheme is near the best if paired, one-sided tests show that its RMSE against the "
        f"conditional truth is at most {MARGIN:.0%} above that of every other scheme. They share a "
        f"risk of {RISK:.0%} in each scenario. The others may be worse, or merely measured too "
        "roughly. A scheme with a heavy tail is never near the best."
    ),
    "Variance": (
        "it rises with K if every step to the next K clearly raises it. It rises in places if only "
        "some comparisons are clear and all of those are rises; likewise it falls. Each K is "
        "compared with its neighbours and with the K nearest 10, on the same samples, in the "
        "family of schemes that has the most K."
    ),
    "Bias": (
        "the largest of the biases that clearly differ from zero. It is pessimistic if the "
        "estimate makes the model look worse than it is."
    ),
    "Clearly": (
        f"by a two-sided test at {RISK:.0%}, with Bonferroni's correction within each scenario. "
        f"With fewer than {LEAST_REPLICATES} successful replicates nothing is clear."
    ),
}
_NAMES = "|".join([*gallery.BY_FACTORS, *(one.name for one in (*gallery.MAIN, *gallery.FURTHER))])
_FIGURE = re.compile(rf"({_NAMES})(-\d+)?\.(png|pdf|csv)")


def write_report(
    tables: Tables, folder: str | PathLike[str], title: str = "Cross-validation study"
) -> Path:
    """Write summary.csv, tables/, figures/, report.md and report.html, and return the last."""
    folder = Path(folder)
    with TemporaryDirectory() as scratch:
        # Drawn from the saved digits, so that a later redrawing gives the same bytes.
        tables.save(scratch)
        page = Page(title, sections(Tables.load(scratch)))
    earlier = [*figures_of(folder / "report.md"), folder / "figures" / FIGURE_LEDGER]
    write_files({**dict.fromkeys(earlier), **tables.files(folder), **page.files(folder)})
    return folder / "report.html"


def require_room_for_report(folder: Path) -> None:
    """Refuse a folder in which some study's report would be refused."""
    pages = [folder / "report.md", folder / "report.html"]
    first = folder / "figures" / f"{gallery.MAIN[0].name}.png"
    figures = [path for path in sorted(folder.glob("figures/*")) if _FIGURE.fullmatch(path.name)]
    require_replaceable(dict.fromkeys([*pages, *table_paths(folder), first, *figures]))


def sections(tables: Tables) -> Iterator[Element]:
    view, verdicts = View(tables), verdicts_of(tables)
    yield from _findings(view, verdicts)
    if figures := list(gallery.further_figures(view, verdicts)):
        yield Heading("Figures")
        yield from figures
    yield from _tables(tables)
    yield from _problems(tables)
    yield from _method(tables)


def _findings(view: View, verdicts: pd.DataFrame) -> Iterator[Element]:
    tables, keys = view.tables, view.case_keys
    summary = tables["summary"]
    yield Heading("Findings")
    scenarios = len(summary.drop_duplicates([key for key in keys if key != "metric"]))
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
        "Best scheme": findings.on_best(verdicts, keys),
        "Variance": findings.on_variance(verdicts, keys),
        "Bias": findings.on_bias(verdicts, keys),
        "Intervals": findings.on_coverage(tables["coverage"], keys) if "coverage" in tables else "",
        "Tests": findings.on_rejections(tables["rejections"]) if "rejections" in tables else "",
        "Heavy tails": findings.on_tails(summary, keys),
        "Failures": findings.on_failures(summary),
        "Conditional on the table": finite * bool(verdicts["finite_population"].any()),
    }
    yield Bullets([[Bold(topic), f": {text}"] for topic, text in points.items() if text])
    yield from gallery.main_figures(view, verdicts)
    if len(verdicts) > 1:
        table = Table(_verdict_table(view.with_stems(verdicts), keys))
        yield from _folded("Findings in each scenario", [table], len(verdicts))
    rules = Bullets([[Bold(name), f": {rule}"] for name, rule in _RULES.items()])
    yield Details("The rules behind these findings", [rules])


def _verdict_table(verdicts: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    sizes = verdicts["bias"].combine(verdicts["bias_mcse"], plus_minus)
    biased = verdicts["biased"].fillna("").astype(str) + ": " + sizes
    near = verdicts["near_best"].map(lambda names: ", ".join(names) or CANNOT_TELL)
    columns = {
        f"shown within {MARGIN:.0%} of the best": near.where(verdicts["several_schemes"], ""),
        "cheapest of these": verdicts["cheapest"].fillna("").where(verdicts["several_schemes"], ""),
        "variance, as K grows": verdicts["variance"],
        "largest clear bias": biased.where(verdicts["biased"].notna(), CANNOT_TELL),
    }
    filled = {name: column for name, column in columns.items() if (column != "").any()}
    return formatted(_marked(verdicts)[varying(verdicts, keys)]).assign(**filled)


def _marked(rows: pd.DataFrame) -> pd.DataFrame:
    marks = rows["finite_population"].map({True: TABLE_MARK, False: ""})
    stems = {f"{part} stem": part for part in present(rows, PARTS)}
    rows = rows.assign(**{part: rows[stem] for stem, part in stems.items()}).drop(columns=[*stems])
    return rows.assign(generator=rows["generator"] + marks)


def _folded(title: str, elements: Sequence[Element], rows: int) -> Sequence[Element]:
    return elements if rows <= MOST_UNFOLDED else [Details(f"{title} ({rows:,} rows)", elements)]


def _saved_table(tables: Tables, name: str, columns: Sequence[str]) -> list[Element]:
    """Return a table's first rows, without keys that never change or columns that are empty."""
    view = View(tables)
    rows = _marked(view.rows(name))
    same = constant(rows, view.case_keys)
    if name == "summary":
        needed = {"median_gap": rows["heavy_tail"].any(), "failed": rows["failed"].any()}
        columns = [column for column in columns if needed.get(column, True)]
    values = [c for c in present(rows, columns) if (rows[c].notna() & (rows[c] != "")).any()]
    keys = [key for key in present(rows, view.factors) if key not in same]
    keys = [key for key in keys if has_level(rows[key]).any()]
    shown = rows.head(MOST_ROWS).filter([*keys, *values, *(f"{c}_mcse" for c in values)])
    path = "summary.csv" if name == "summary" else f"tables/{name}.csv"
    caption: list[Text] = [
        ", ".join(f"{key} = {rows[key].iloc[0]}" for key in same) + ". " * bool(same),
        f"The first {MOST_ROWS} rows. " * (len(rows) > MOST_ROWS),
        *("In full: ", Link(path, path), "."),
    ]
    return [Table(formatted(shown), caption)]


def _tables(tables: Tables) -> Iterator[Element]:
    yield Heading("Tables")
    yield Paragraph(
        *(Code("truth"), " is the expected truth. ", Code("rmse"), " is against each sample's "),
        *("conditional truth, and ", Code("rmse_expected"), " against the expected one. "),
        "A dash is a figure that does not exist or was not measured.",
    )
    for name, (title, columns) in _TABLES.items():
        if name in tables and (count := len(tables[name])):
            elements = _saved_table(tables, name, columns.split())
            if name == "summary":
                yield from _folded(title, elements, count)
            else:
                yield Details(f"{title} ({counted(count, 'row')})", elements)


def _problems(tables: Tables) -> Iterator[Element]:
    yield Heading("Failures and warnings")
    if "problems" not in tables:
        yield Paragraph(tables.reason("problems"))
    elif count := len(tables["problems"]):
        elements = _saved_table(tables, "problems", ["kind", "replicates", "cause"])
        yield from _folded("Causes", elements, count)
    else:
        yield Paragraph("No fit failed or warned, and every fold had a score.")
    if "notes" in tables and len(notes := tables["notes"].drop(columns="cells")):
        yield Details("What each analysis left out, and why", [Table(notes)])


def _method(tables: Tables) -> Iterator[Element]:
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
