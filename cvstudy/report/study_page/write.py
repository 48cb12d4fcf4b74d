"""The report of one study: its sections in order, and the folder that it is written to."""

import re
from collections.abc import Iterator, Sequence
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory

from cvstudy.analysis.accuracy import MARGIN
from cvstudy.analysis.rejections import NEGLIGIBLE
from cvstudy.analysis.significance import LEAST_REPLICATES, RISK
from cvstudy.analysis.verdicts import verdicts_of
from cvstudy.records.outputs import require_replaceable, write_files
from cvstudy.records.unlisted import FIGURE_LEDGER, figures_of
from cvstudy.report.display import counted, formatted
from cvstudy.report.elements import Bullets, Details, Element, Heading, Paragraph, Table
from cvstudy.report.figures.panels import constant
from cvstudy.report.figures.view import View, has_level, present
from cvstudy.report.page import Page
from cvstudy.report.study_page import gallery
from cvstudy.report.study_page.phrases import listed
from cvstudy.report.study_page.questions import folded, marked, questions
from cvstudy.report.tables import Tables, table_paths
from cvstudy.report.text import Bold, Code, Link, Text

MOST_ROWS, MOST_UNFOLDED = 400, 30
# Each table's title, its columns, and what they mean.
_TABLES = {
    "summary": (
        "Summary",
        "truth bias sd rmse rmse_expected median_gap fits replicates failed tail",
        "truth is the mean true error over all samples. rmse is the typical miss of each sample's "
        "own true error, and rmse_expected that of the mean. fits counts the model fits behind one "
        "estimate.",
    ),
    "comparisons": (
        "Schemes compared on the same samples",
        "a b bias_diff variance_ratio mse_ratio",
        "Differences are a minus b, and ratios are a over b. mse is the square of the RMSE.",
    ),
    "decompose": (
        "Parts of the variance and bias",
        "variance sigma_part omega_part gamma_part sample_part partition_part bias size_bias",
        "The variance is split in two ways. It comes from single rows (sigma), from pairs within a "
        "fold (omega) and from pairs in different folds (gamma). It also comes from the sample and "
        "from its random partition into folds. size_bias is the bias due to training on fewer "
        "rows.",
    ),
    "coverage": (
        "Confidence intervals",
        "interval target level coverage width truth_below truth_above",
        "target is the true error to be covered: each sample's own (conditional), its mean "
        "(expected), or that of the models fitted within the folds. truth_below and truth_above "
        "are the shares of misses on each side.",
    ),
    "rejections": (
        "Tests between learners",
        "rival test level rejected measures true_difference",
        "rejected is how often the test reports a difference from the rival. It measures false "
        "alarms (size) if the two are equally good, and detections (power) if they differ.",
    ),
    "selection": (
        "Choosing a learner",
        "correct regret best_learner",
        "correct is how often the learner with the best estimate is truly the best. regret is the "
        "true error that this choice loses on average.",
    ),
}
_RULES = {
    "True error": (
        "the error on new data of the model fitted to the whole sample. It differs from sample to "
        "sample, and is also called the conditional truth. Its mean is the expected truth."
    ),
    "Clear": (
        f"a two-sided test at {RISK:.0%} rules out chance. The comparisons within a scenario share "
        "that risk, by Bonferroni's correction. For an interval or a test between learners, all "
        f"scenarios share it. Nothing is clear with under {LEAST_REPLICATES} successful replicates."
    ),
    "Near the best": (
        f"the scheme's RMSE is shown to be at most {MARGIN:.0%} above that of every other scheme. "
        f"The tests are paired and one-sided, and share a risk of {RISK:.0%} in each scenario. "
        "Other schemes may be worse, or just not measured precisely enough. A scheme with a heavy "
        "tail is never near the best. The cheapest is the one with the fewest model fits."
    ),
    "Best at equal cost": (
        "the K has the lowest RMSE once repeated, and its lead over every other K is clear. The "
        "test adds the two Monte Carlo errors, which is cautious, so it can overlook a real lead."
    ),
    "Steadier": (
        "the variance falls with K if every step to the next K clearly lowers it. It falls in "
        "places if only some comparisons are clear, and all of those are falls. Rises are judged "
        "likewise. Each K is compared with its neighbours and with the K nearest 10, on the same "
        "samples. Of several kinds of K-fold, the one with the most values of K is used."
    ),
    "Pessimistic": "the estimate makes the model look worse than it is. Optimistic is the reverse.",
    "Equally good learners": (
        f"their true errors are shown to differ by under {NEGLIGIBLE} standard deviations of the "
        "estimated difference."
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
    view = View(tables)
    verdicts = view.with_stems(verdicts_of(tables))
    yield from questions(view, verdicts)
    if figures := list(gallery.further_figures(view, verdicts)):
        yield Heading("More figures")
        yield from figures
    yield from _tables(tables)
    yield from _problems(tables)
    yield from _method(tables)


def _saved_table(tables: Tables, name: str, columns: Sequence[str], about: str) -> list[Element]:
    """Return a table's first rows, without keys that never change or columns that are empty."""
    view = View(tables)
    rows = marked(view.rows(name))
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
        f"{about} ",
        f"In every row, {listed(f'{key} = {rows[key].iloc[0]}' for key in same)}. " if same else "",
        f"Only the first {MOST_ROWS} rows are shown. " * (len(rows) > MOST_ROWS),
        *("The whole table is in ", Link(path, path), "."),
    ]
    return [Table(formatted(shown), caption)]


def _tables(tables: Tables) -> Iterator[Element]:
    yield Heading("Tables")
    yield Paragraph(
        "These are the numbers behind the answers. A dash is a number that does not exist or was "
        "not measured."
    )
    for name, (title, columns, about) in _TABLES.items():
        if name in tables and (count := len(tables[name])):
            elements = _saved_table(tables, name, columns.split(), about)
            if name == "summary":
                yield from folded(title, elements, count, MOST_UNFOLDED)
            else:
                yield Details(f"{title} ({counted(count, 'row')})", elements)


def _problems(tables: Tables) -> Iterator[Element]:
    yield Heading("Failures and warnings")
    if "problems" not in tables:
        yield Paragraph(tables.reason("problems"))
    elif count := len(tables["problems"]):
        about = "Each row is one cause, with the number of replicates in which it occurred."
        elements = _saved_table(tables, "problems", ["kind", "replicates", "cause"], about)
        yield from folded("Causes", elements, count, MOST_UNFOLDED)
    else:
        yield Paragraph("No fit failed or warned, and every fold had a score.")
    if "notes" in tables and len(notes := tables["notes"].drop(columns="cells")):
        yield Details("What was left out, and why", [Table(notes)])


def _method(tables: Tables) -> Iterator[Element]:
    yield Heading("How it was run")
    yield Paragraph(
        "Every scheme and learner saw the same samples, and no sample was redrawn. The same "
        "study and seed give the same numbers, with any number of workers."
    )
    rules = Bullets([[Bold(name), f": {rule}"] for name, rule in _RULES.items()])
    yield Details("The terms and rules behind the answers", [rules])
    yield Table(tables["settings"], ["These were the settings of ", Code("Study"), "."])
    scenarios = tables["scenarios"]
    study = present(scenarios, ["study"])
    described = {
        "Generators of data": scenarios[[*study, "generator", "generator_spec", "task", "p"]],
        "Learners": scenarios[[*study, "learner", "learner_spec"]],
        "Schemes": tables["schemes"][[*study, "scheme", "spec"]],
        "How true errors and fits were computed": scenarios[
            [*study, "generator", "learner", "truth_method", "path", "reason"]
        ],
    }
    for title, table in described.items():
        table = table.drop_duplicates()
        specs = {name: table[name].map(Code) for name in table if name.endswith("spec")}
        shown = table.assign(**specs).rename(columns=dict.fromkeys(specs, "definition"))
        yield Heading(title, 3)
        yield from folded(title, [Table(shown)], len(shown), MOST_UNFOLDED)
