"""The blocks of a page, each of which renders itself as Markdown and as HTML."""

from abc import ABC, abstractmethod
from base64 import b64encode
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from html import escape
from numbers import Integral, Real
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from cvstudy.analysis.rounding import plain
from cvstudy.errors import InputError, require_choice
from cvstudy.report.saving import DrawnFigure
from cvstudy.report.text import (
    Span,
    Text,
    as_html,
    as_markdown,
    as_markdown_block,
    as_plain,
    fence,
    spans,
)

_PIXELS_AN_INCH = 124


@dataclass(frozen=True)
class Assets:
    """What the page as a whole decides for its blocks."""

    anchors: Mapping["Heading", str]
    figures: Mapping[str, DrawnFigure]


class Block(ABC):
    @abstractmethod
    def markdown(self, assets: Assets) -> str: ...

    @abstractmethod
    def html(self, assets: Assets) -> str: ...

    def walk(self) -> Iterator["Block"]:
        """Yield this block and those inside it."""
        yield self


def checked(blocks: Iterable[Block]) -> list[Block]:
    found = list(blocks)
    for block in found:
        if not isinstance(block, Block):
            raise InputError(f"{block!r} is not a block of a page; wrap text in Paragraph(...).")
    return found


@dataclass(frozen=True, eq=False)
class Heading(Block):
    """A section's title. `Link(text, "#anchor")` leads here; the default is the title's slug."""

    text: Text
    level: int = 2
    anchor: str | None = None

    def __post_init__(self) -> None:
        require_choice("heading level", self.level, (2, 3, 4))

    def markdown(self, assets: Assets) -> str:
        anchor = f'<a id="{escape(assets.anchors[self])}"></a>'
        return f"{anchor}\n\n{'#' * self.level} {as_markdown(self.text)}"

    def html(self, assets: Assets) -> str:
        tag = f"h{self.level}"
        return f'<{tag} id="{escape(assets.anchors[self])}">{as_html(self.text)}</{tag}>'


class Paragraph(Block):
    def __init__(self, *text: Text) -> None:
        self.text = spans(text)

    def markdown(self, assets: Assets) -> str:
        return as_markdown_block(self.text)

    def html(self, assets: Assets) -> str:
        return f"<p>{as_html(self.text)}</p>"


@dataclass(frozen=True, eq=False)
class Bullets(Block):
    items: Sequence[Text]
    numbered: bool = False

    def markdown(self, assets: Assets) -> str:
        return "\n".join(
            f"{f'{number}.' if self.numbered else '-'} {as_markdown_block(item)}"
            for number, item in enumerate(self.items, 1)
        )

    def html(self, assets: Assets) -> str:
        tag = "ol" if self.numbered else "ul"
        return f"<{tag}>{''.join(f'<li>{as_html(item)}</li>' for item in self.items)}</{tag}>"


@dataclass(frozen=True, eq=False)
class Listing(Block):
    """Lines of code, kept as typed."""

    code: str

    def markdown(self, assets: Assets) -> str:
        ticks = fence(self.code, 3)
        return f"{ticks}\n{self.code.rstrip()}\n{ticks}"

    def html(self, assets: Assets) -> str:
        return f"<pre><code>{escape(self.code.rstrip())}</code></pre>"


@dataclass(frozen=True, eq=False)
class Table(Block):
    """A DataFrame without its index. Cells hold numbers or text; numeric columns align right."""

    frame: pd.DataFrame
    caption: Text = ""

    def _columns(self) -> list[tuple[list[Text], bool]]:
        """Return each column, header first, and whether it holds numbers."""
        columns = []
        for name, values in self.frame.items():
            cells = [_cell(value) for value in values]
            columns.append(([str(name), *cells], _numeric(cells)))
        return columns

    def markdown(self, assets: Assets) -> str:
        columns = [
            [as_markdown(head), "--:" if numeric else ":--", *map(as_markdown, cells)]
            for (head, *cells), numeric in self._columns()
        ]
        rows = [" | ".join(c.replace("|", r"\|") for c in r) for r in zip(*columns, strict=True)]
        table = "\n".join(f"| {row} |" for row in rows)
        return f"{as_markdown_block(self.caption)}\n\n{table}".lstrip()

    def html(self, assets: Assets) -> str:
        columns = []
        for (head, *cells), numeric in self._columns():
            wordy = any(len(as_plain(cell)) > 36 for cell in cells)
            kind = ' class="number"' if numeric else ' class="prose"' if wordy else ""
            body = [f"<td{kind}>{as_html(cell)}</td>" for cell in cells]
            columns.append([f"<th{kind}>{as_html(head)}</th>", *body])
        rows = [f"<tr>{''.join(row)}</tr>\n" for row in zip(*columns, strict=True)]
        table = f"<table><thead>{''.join(rows[:1])}</thead>{''.join(rows[1:])}</table>"
        caption = f'<p class="caption">{as_html(self.caption)}</p>' if self.caption else ""
        return f'{caption}<div class="scroll" tabindex="0">{table}</div>'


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
class Picture(Block):
    """A figure, saved as figures/<name>.png, .pdf and .csv when the page is written.

    `alt` describes it to those who cannot see it, and defaults to the caption. `data` holds the
    plotted numbers, and defaults to those that a `Chart` carries.
    """

    figure: Figure
    name: str
    caption: Text = ""
    alt: str = ""
    data: pd.DataFrame | None = field(default=None, repr=False)

    @property
    def _alt(self) -> str:
        return self.alt or as_plain(self.caption) or self.name

    def markdown(self, assets: Assets) -> str:
        saved = assets.figures[self.name].paths
        files = {"PDF": saved.pdf, "numbers": saved.csv}
        links = ", ".join(f"[{k}](figures/{path.name})" for k, path in files.items() if path)
        image = f"![{as_markdown(self._alt)}](figures/{saved.png.name})"
        return f"{image}\n\n" + f"{as_markdown_block(self.caption)} ({links})".lstrip()

    def html(self, assets: Assets) -> str:
        drawn = assets.figures[self.name]
        png = b64encode(drawn.files[drawn.paths.png]).decode("ascii")
        width, height = (self.figure.get_size_inches() * _PIXELS_AN_INCH).round().astype(int)
        return (
            f'<figure><img alt="{escape(self._alt)}" width="{width}" height="{height}" '
            f'src="data:image/png;base64,{png}">'
            f"<figcaption>{as_html(self.caption)}</figcaption></figure>"
        )


@dataclass(frozen=True, eq=False)
class Details(Block):
    """Blocks folded away under a one-line summary."""

    summary: str
    blocks: Sequence[Block]

    def walk(self) -> Iterator[Block]:
        yield self
        for block in checked(self.blocks):
            yield from block.walk()

    def _around(self, parts: Iterable[str]) -> str:
        # A blank line in the summary would end Markdown's block of HTML.
        opening = f"<details><summary>{escape(' '.join(self.summary.split()))}</summary>"
        return "\n\n".join([opening, *parts, "</details>"])

    def markdown(self, assets: Assets) -> str:
        return self._around(block.markdown(assets) for block in self.blocks)

    def html(self, assets: Assets) -> str:
        return self._around(block.html(assets) for block in self.blocks)
