"""Writing a study's folder: its tables, its figures and both pages."""

import re
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory

from cvstudy.analysis.tables import Tables, table_paths
from cvstudy.records.outputs import require_replaceable, write_files
from cvstudy.records.unlisted import FIGURE_LEDGER, figures_of
from cvstudy.report.page import Page
from cvstudy.report.study_page.gallery import FURTHER, MAIN
from cvstudy.report.study_page.sections import sections

_EXHIBITS = "|".join(exhibit.name for exhibit in (*MAIN, *FURTHER))
_FIGURE = re.compile(rf"({_EXHIBITS})(-\d+)?\.(png|pdf|csv)")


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
    first = folder / "figures" / f"{MAIN[0].name}.png"
    figures = [path for path in sorted(folder.glob("figures/*")) if _FIGURE.fullmatch(path.name)]
    require_replaceable(dict.fromkeys([*pages, *table_paths(folder), first, *figures]))
