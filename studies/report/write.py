"""Fill the templates from the saved tables, and write the report."""

import re
from pathlib import Path

from cvstudy.records.outputs import write_files
from cvstudy.records.unlisted import figures_of
from cvstudy.report import Page
from cvstudy.report.tables import csv_text
from studies.atlas import charts as atlas_charts
from studies.atlas import explorer
from studies.atlas import tables as layout
from studies.atlas.saved import COMMITTED, Atlas
from studies.report import accounts, charts, known
from studies.report.manuscript import Manuscript
from studies.report.saved import SavedStudies, difference, quotient

TITLE = "How many folds? Cross-validation against the true error"
README_FINDINGS = re.compile(r"(?<=<!-- findings -->\n).*?(?=<!-- /findings -->)", re.DOTALL)


def atlas_for(out: Path) -> Atlas:
    """The atlas is run apart, so a report that is written elsewhere reads the committed one."""
    return Atlas(out / "atlas" if (out / "atlas").exists() else COMMITTED)


def template_names(studies: SavedStudies) -> dict[str, object]:
    """Return what every template can use, beside the calls and filters of `Manuscript`."""
    return {
        "studies": studies,
        "atlas": atlas_for(studies.out),
        "atlas_charts": atlas_charts,
        "layout": layout,
        "draft": studies.is_trial,
        "charts": charts,
        "accounts": accounts,
        "known": known,
        "difference": difference,
        "quotient": quotient,
    }


def report(out: Path, readme: Path | None = None) -> None:
    studies = SavedStudies(out)
    manuscript = Manuscript(names := template_names(studies))
    findings = manuscript.text("findings.md.j2").strip() + "\n"
    page = Page(TITLE, manuscript.elements("report.md.j2"))
    if not studies.is_trial:
        manuscript.require_support()
    tables = {
        out / "conclusions.csv": manuscript.checks(),
        out / "known_values.csv": known.known_values(studies),
    }
    write_files(
        dict.fromkeys(figures_of(out / "report.md"))
        | {path: csv_text(rows).encode() for path, rows in tables.items()}
        | {out / "explorer.html": explorer.page(names["atlas"]).encode()}
        | page.files(out)
    )
    if readme is not None and findings.strip() and not studies.is_trial:
        before = readme.read_text(encoding="utf-8")
        if (text := README_FINDINGS.sub(lambda _: findings, before)) != before:
            readme.write_text(text, encoding="utf-8", newline="\n")
