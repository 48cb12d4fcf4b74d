"""Writing a study's folder: its tables, its figures and both pages."""

import hashlib
import json
from os import PathLike
from pathlib import Path

from cvstudy.analysis.csv_files import write_text
from cvstudy.analysis.tables import Tables
from cvstudy.errors import InputError
from cvstudy.report.page import Page
from cvstudy.report.study_page.sections import sections

# The figures that the last report wrote, by the hash of their bytes.
_LEDGER = Path("figures", ".written.json")


def write_report(
    tables: Tables, folder: str | PathLike[str], title: str = "Cross-validation study"
) -> Path:
    """Write summary.csv, tables/, figures/, report.md and report.html, and return the last."""
    folder = Path(folder)
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{str(folder)!r} is a file, and a report is a folder; name a folder.")
    tables.save(folder)
    # Drawn from the saved digits, so that a later redrawing gives the same bytes.
    _, html, *figures = Page(title, sections(Tables.load(folder))).write(folder)
    _remove_stale(folder / _LEDGER, {path.name: _hash(path) for path in figures})
    return html


def _remove_stale(ledger: Path, written: dict[str, str]) -> None:
    """Remove the last report's figures that this one lacks, unless someone has changed them."""
    try:
        earlier = dict(json.loads(ledger.read_text(encoding="utf-8")))
    except (OSError, TypeError, ValueError):
        earlier = {}
    write_text(ledger, json.dumps(written, indent=1) + "\n")
    for path in sorted(ledger.parent.iterdir()):
        stale = path.name in earlier and path.name not in written and path.is_file()
        if stale and _hash(path) == earlier[path.name]:
            path.unlink()


def _hash(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()
