"""A page, written once as Markdown for a git host and once as one offline HTML file."""

from collections.abc import Iterable
from html import escape
from importlib.resources import files
from os import PathLike
from pathlib import Path

from cvstudy.errors import InputError
from cvstudy.records.outputs import write_files
from cvstudy.report.blocks import Assets, Block, Heading, Picture, checked
from cvstudy.report.saving import draw_figure
from cvstudy.report.text import Link, as_markdown, as_plain, file_stem, slug

_DOCUMENT = """<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title}</title>
<style>
{css}</style>
</head>
<body>
<header><h1>{title}</h1></header>
{contents}
<main>
{body}
</main>
</body>
</html>
"""


class Page:
    def __init__(self, title: str, blocks: Iterable[Block] = ()) -> None:
        self.title = title
        self.blocks = checked(blocks)

    def add(self, *blocks: Block) -> None:
        self.blocks += checked(blocks)

    def write(self, folder: str | PathLike[str], name: str = "report") -> list[Path]:
        """Write <name>.md, <name>.html and figures/, and return every path, the pages first."""
        contents = self.files(Path(folder), name)
        write_files(contents)
        return list(contents)

    def write_html(self, path: str | PathLike[str]) -> None:
        """Write only the HTML page, which needs no other file."""
        write_files({Path(path): self._html(self._assets(Path())).encode()})

    def files(self, folder: Path, name: str = "report") -> dict[Path, bytes]:
        """Return what `write` writes."""
        assets = self._assets(folder)
        contents = {
            folder / f"{file_stem(name)}.md": self._markdown(assets).encode(),
            folder / f"{file_stem(name)}.html": self._html(assets).encode(),
        }
        for drawn in assets.figures.values():
            contents |= drawn.files
        return contents

    def _assets(self, folder: Path) -> Assets:
        anchors, pictures = self._anchors(), self._pictures()
        return Assets(
            anchors,
            {p.name: draw_figure(p.figure, folder / "figures", p.name, p.data) for p in pictures},
        )

    def _walk(self) -> list[Block]:
        return [inner for block in self.blocks for inner in block.walk()]

    def _anchors(self) -> dict[Heading, str]:
        headings = [block for block in self._walk() if isinstance(block, Heading)]
        taken: set[str] = set()
        for anchor in filter(None, (heading.anchor for heading in headings)):
            if anchor in taken:
                raise InputError(f"Two headings have the anchor {anchor!r}; rename one.")
            taken.add(anchor)
        anchors = {}
        for position, heading in enumerate(headings, 1):
            anchor = heading.anchor or slug(as_plain(heading.text)) or "section"
            while not heading.anchor and anchor in taken:
                anchor += f"-{position}"
            taken.add(anchor)
            anchors[heading] = anchor
        return anchors

    def _pictures(self) -> list[Picture]:
        """Return one picture for each name, so that a figure shown twice is saved once."""
        named: dict[str, Picture] = {}
        for block in self._walk():
            if not isinstance(block, Picture):
                continue
            if named.setdefault(block.name, block).figure is not block.figure:
                raise InputError(f"Two figures have the name {block.name!r}; rename one.")
        return list(named.values())

    def _contents(self, assets: Assets, deepest: int) -> list[tuple[int, Link]]:
        return [
            (block.level, Link(as_plain(block.text), f"#{assets.anchors[block]}"))
            for block in self.blocks
            if isinstance(block, Heading) and block.level <= deepest
        ]

    def _markdown(self, assets: Assets) -> str:
        links = [link.markdown() for _, link in self._contents(assets, 2)]
        parts = [f"# {as_markdown(self.title)}", " · ".join(links) if len(links) > 2 else ""]
        parts += [block.markdown(assets) for block in self.blocks]
        return "\n\n".join(filter(None, parts)) + "\n"

    def _html(self, assets: Assets) -> str:
        items = "".join(
            f'<li class="level{level}">{link.html()}</li>'
            for level, link in self._contents(assets, 3)
        )
        return _DOCUMENT.format(
            title=escape(self.title),
            css=files("cvstudy.report").joinpath("page.css").read_text(encoding="utf-8"),
            contents=f'<nav aria-label="Contents"><ul>{items}</ul></nav>' if items else "",
            body="\n".join(block.html(assets) for block in self.blocks),
        )
