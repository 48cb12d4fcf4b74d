"""A page, written once as Markdown for a git host and once as one offline HTML file."""

from collections.abc import Iterable
from os import PathLike
from pathlib import Path

from cvstudy.errors import InputError
from cvstudy.records.outputs import write_files
from cvstudy.report.elements import Anchors, Element, Heading, Picture, checked
from cvstudy.report.html import html_page
from cvstudy.report.saving import figure_files
from cvstudy.report.text import Link, as_markdown, as_plain, file_stem, slug


class Page:
    def __init__(self, title: str, elements: Iterable[Element] = ()) -> None:
        self.title = title
        self.elements = checked(elements)

    def add(self, *elements: Element) -> None:
        self.elements += checked(elements)

    def write(self, folder: str | PathLike[str], name: str = "report") -> list[Path]:
        """Write <name>.md, <name>.html and figures/, and return every path, the pages first."""
        contents = self.files(Path(folder), name)
        write_files(contents)
        return list(contents)

    def write_html(self, path: str | PathLike[str]) -> None:
        """Write only the HTML page, which needs no other file."""
        write_files({Path(path): self.files(Path())[Path("report.html")]})

    def files(self, folder: Path, name: str = "report") -> dict[Path, bytes]:
        """Return what `write` writes."""
        anchors, figures = self._anchors(), dict[Path, bytes]()
        for picture in self._pictures():
            figures |= figure_files(picture.figure, folder / "figures", picture.name, picture.data)
        body = [element.markdown(anchors) for element in self.elements]
        markdown = _joined([f"# {as_markdown(self.title)}", self._contents(anchors), *body])
        images = {f"figures/{path.name}": data for path, data in figures.items()}
        return {
            folder / f"{file_stem(name)}.md": markdown.encode(),
            folder / f"{file_stem(name)}.html": html_page(
                self.title, _joined(body), images
            ).encode(),
            **figures,
        }

    def _walk(self) -> list[Element]:
        return [inner for element in self.elements for inner in element.walk()]

    def _anchors(self) -> dict[Heading, str]:
        headings = [element for element in self._walk() if isinstance(element, Heading)]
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
        for element in self._walk():
            if not isinstance(element, Picture):
                continue
            if named.setdefault(element.name, element).figure is not element.figure:
                raise InputError(f"Two figures have the name {element.name!r}; rename one.")
        return list(named.values())

    def _contents(self, anchors: Anchors) -> str:
        links = [
            Link(as_plain(element.text), f"#{anchors[element]}").markdown()
            for element in self.elements
            if isinstance(element, Heading) and element.level == 2
        ]
        return " · ".join(links) if len(links) > 2 else ""


def _joined(parts: Iterable[str]) -> str:
    return "\n\n".join(filter(None, parts)) + "\n"
