"""The elements of a page, each of which renders itself as Markdown."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from html import escape
from numbers import Integral, Real
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from cvstudy.errors import InputError, require_choice
from cvstudy.report.display import plain
from cvstudy.report.saving import numbers_of
from cvstudy.report.text import (
    Span,
    Text,
    as_markdown,
    as_markdown_block,
    as_plain,
    fence,
    file_stem,
    spans,
)

# The anchor that the page gives to each of its headings.
Anchors = Mapping["Heading", str]


class Element(ABC):
    @abstractmethod
    def markdown(self, anchors: Anchors) -> str: ...

    def walk(self) -> Iterator["Element"]:
        """Yield this element and those inside it."""
        yield self


def checked(elements: Iterable[Element]) -> list[Element]:
    found = list(elements)
    for element in found:
        if not isinstance(element, Element):
            raise InputError(
                f"{element!r} is not an element of a page; wrap text in Paragraph(...)."
            )
    return found


@dataclass(frozen=True, eq=False)
class Heading(Element):
    """A section's title. `Link(text, "#anchor")` leads here; the default is the title's slug."""

    text: Text
    level: int = 2
    anchor: str | None = None

    def __post_init__(self) -> None:
        require_choice("heading level", self.level, (2, 3, 4))

    def markdown(self, anchors: Anchors) -> str:
        anchor = f'<a id="{escape(anchors[self])}"></a>'
        return f"{anchor}\n\n{'#' * self.level} {as_markdown(self.text)}"


class Paragraph(Element):
    def __init__(self, *text: Text) -> None:
        self.text = spans(text)

    def markdown(self, anchors: Anchors) -> str:
        return as_markdown_block(self.text)


@dataclass(frozen=True, eq=False)
class Markdown(Element):
    """Markdown that the page's author wrote. Unlike other text, it acts as markup."""

    source: str

    def markdown(self, anchors: Anchors) -> str:
        return self.source.strip()


@dataclass(frozen=True, eq=False)
class Bullets(Element):
    items: Sequence[Text]
    numbered: bool = False

    def markdown(self, anchors: Anchors) -> str:
        return "\n".join(
            f"{f'{number}.' if self.numbered else '-'} {as_markdown_block(item)}"
            for number, item in enumerate(self.items, 1)
        )


@dataclass(frozen=True, eq=False)
class Listing(Element):
    """Lines of code, kept as typed."""

    code: str

    def markdown(self, anchors: Anchors) -> str:
        ticks = fence(self.code, 3)
        return f"{ticks}\n{self.code.rstrip()}\n{ticks}"


@dataclass(frozen=True, eq=False)
class Table(Element):
    """A DataFrame without its index. Cells hold numbers or text; numeric columns align right."""

    frame: pd.DataFrame
    caption: Text = ""

    def markdown(self, anchors: Anchors) -> str:
        columns = []
        for name, values in self.frame.items():
            cells = [_cell(value) for value in values]
            rule = "--:" if _numeric(cells) else ":--"
            columns.append([as_markdown(str(name)), rule, *map(as_markdown, cells)])
        rows = [" | ".join(c.replace("|", r"\|") for c in r) for r in zip(*columns, strict=True)]
        table = "\n".join(f"| {row} |" for row in rows)
        return f"{as_markdown_block(self.caption)}\n\n{table}".lstrip()


def _cell(value: Any) -> Text:
    if isinstance(value, Span | list | tuple):
        return value
    if pd.isna(value):
        return ""
    if pd.api.types.is_bool(value):
        return "yes" if value else "no"
    if isinstance(value, Real) and not isinstance(value, Integral):
        return plain(float(value))
    return str(value)


def _numeric(cells: Sequence[Text]) -> bool:
    """Say whether most cells are numbers, alone or as "value ± error"."""
    filled = [text for text in map(as_plain, cells) if text]
    numbers = sum(set(text) <= set("0123456789.,+-–−±%e() ") for text in filled)
    return 2 * numbers > len(filled)


@dataclass(frozen=True, eq=False)
class Picture(Element):
    """A figure, saved as figures/<name>.png, .pdf and .csv when the page is written.

    `alt` describes it to those who cannot see it, and defaults to the caption. `data` holds the
    plotted numbers, and defaults to those that a `Chart` carries.
    """

    figure: Figure
    name: str
    caption: Text = ""
    alt: str = ""
    data: pd.DataFrame | None = field(default=None, repr=False)

    def markdown(self, anchors: Anchors) -> str:
        path, alt = (
            f"figures/{file_stem(self.name)}",
            self.alt or as_plain(self.caption) or self.name,
        )
        has_numbers = numbers_of(self.figure, self.data) is not None
        links = f"[PDF]({path}.pdf)" + f", [numbers]({path}.csv)" * has_numbers
        image = f"![{as_markdown(alt)}]({path}.png)"
        return f"{image}\n\n" + f"{as_markdown_block(self.caption)} ({links})".lstrip()


@dataclass(frozen=True, eq=False)
class Details(Element):
    """Elements folded away under a one-line summary."""

    summary: str
    elements: Sequence[Element]

    def walk(self) -> Iterator[Element]:
        yield self
        for element in checked(self.elements):
            yield from element.walk()

    def markdown(self, anchors: Anchors) -> str:
        # A blank line in the summary would end Markdown's block of HTML.
        opening = f"<details><summary>{escape(' '.join(self.summary.split()))}</summary>"
        parts = (element.markdown(anchors) for element in self.elements)
        return "\n\n".join([opening, *parts, "</details>"])
