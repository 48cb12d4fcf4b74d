"""Recognising, by their content, the tables and pages that no ledger lists, such as 0.1.0's."""

import json
import re
from html import unescape
from pathlib import Path
from typing import Any

# Where 0.1.0 listed the checksums of a report's figures.
FIGURE_LEDGER = ".written.json"
_PAGE = re.compile(r"<title>(.*)</title>\n<style>\n:root \{\n  color-scheme: .*\n  --paper: ")
_REPORT = '<a id="how-it-was-run"></a>\n\n## How it was run\n'
_MOST_CHARACTERS = 10_000_000


def looks_own(path: Path) -> bool:
    if path.suffix.lower() in (".html", ".htm"):
        return bool(_PAGE.search(_text(path)))
    if path.suffix == ".md":
        return _is_markdown_page(path)
    if path.name == FIGURE_LEDGER:
        return bool(read_json(path))
    if path.parent.name == "figures":
        pages = filter(_is_markdown_page, path.parent.parent.glob("*.md"))
        return any(path in figures_of(page) for page in pages)
    if path.name == "index.json":
        return bool(_index(path))
    tables = path.parent / "tables" if path.name == "summary.csv" else path.parent
    columns = _index(tables / "index.json").get(path.stem) if path.suffix == ".csv" else None
    return isinstance(columns, dict) and _text(path).startswith(",".join(columns) + "\n")


def figures_of(page: Path) -> list[Path]:
    """Return the files of the figures that cvstudy put on a Markdown page."""
    links = re.findall(r"\(\[PDF\]\(figures/([\w-]+)\.pdf\)(, \[numbers\])?", _text(page))
    return [
        page.parent / "figures" / f"{stem}.{suffix}"
        for stem, numbers in links
        for suffix in (("png", "pdf", "csv") if numbers else ("png", "pdf"))
    ]


def read_json(path: Path) -> dict[str, Any]:
    """Return a JSON object, which is empty if the file is missing or holds anything else."""
    try:
        found = json.loads(_text(path))
    except ValueError:
        return {}
    return found if isinstance(found, dict) else {}


def _is_markdown_page(path: Path) -> bool:
    text, twin = _text(path), _PAGE.search(_text(path.with_suffix(".html")))
    title = text.partition("\n")[0].replace("\\", "")
    is_twin = twin is not None and title == f"# {unescape(twin[1])}"
    return _REPORT in text or is_twin


def _index(path: Path) -> dict[str, Any]:
    """Return the column types of each saved table, or nothing if this is another index.json."""
    index = read_json(path) if path.parent.name == "tables" else {}
    tables = [entry for entry in index.values() if isinstance(entry, dict)]
    return index if any(columns.get("learner") == "text" for columns in tables) else {}


def _text(path: Path) -> str:
    if not path.is_file():
        return ""
    with path.open(encoding="utf-8", errors="replace") as file:
        return file.read(_MOST_CHARACTERS)
