"""Running text. A plain string is always text; emphasis, code and links are types."""

import hashlib
import re
from collections.abc import Sequence
from dataclasses import dataclass
from urllib.parse import quote, urlsplit

from cvstudy.errors import InputError

_MARKUP = re.compile(
    r"[\\`*\[\]<>&~$#]"
    r"|(?<![^\W_])_|_(?![^\W_])"  # an underscore inside a word is safe
    r"|!$"  # before a link, it would make an image
    r"|:(?=\S)|(?<=www)\."  # git hosts turn these into links and emoji
)
SEPARATOR = "<!-- -->"
_LIST_MARKER = re.compile(r"^(\d*)((?<=\d)[.)](?= |$)|(?<!\d)[-+])")
_PLAIN_NAME = re.compile(r"(?!(con|prn|aux|nul|com\d|lpt\d)$)[a-z0-9][a-z0-9_-]{0,79}")


@dataclass(frozen=True)
class Bold:
    text: str

    def markdown(self) -> str:
        words = self.text.rstrip(".:")
        # Asterisks beside punctuation or a space need not count as emphasis.
        if words[:1].isalnum() and words[-1:].isalnum():
            return f"**{as_markdown(words)}**{self.text[len(words) :]}"
        return f"<strong>{as_markdown(self.text)}</strong>"


@dataclass(frozen=True)
class Code:
    text: str

    def markdown(self) -> str:
        text = " ".join(self.text.split())
        ticks, pad = fence(text, 1), " " * ("`" in text)
        return f"{ticks}{pad}{text}{pad}{ticks}" if text else ""


@dataclass(frozen=True)
class Link:
    """A link to "#anchor", a relative path or a web address."""

    text: str
    target: str

    def __post_init__(self) -> None:
        if urlsplit(self.target).scheme not in ("", "http", "https"):
            raise InputError(
                f"The link target {self.target!r} is not allowed; "
                "use '#anchor', a relative path or an http(s) address."
            )

    def markdown(self) -> str:
        address = quote(self.target, safe="/:#?=&%+,")
        return f"[{as_markdown(self.text)}]({address})"


Span = str | Bold | Code | Link
Text = Span | Sequence["Text"]


def spans(text: Text) -> list[Span]:
    """Return nested text as one flat list."""
    if isinstance(text, Span):
        return [text]
    if isinstance(text, list | tuple):
        return [span for part in text for span in spans(part)]
    raise InputError(f"{text!r} is not text; use a str, Bold, Code, Link or a list of those.")


def as_plain(text: Text) -> str:
    return "".join(span if isinstance(span, str) else span.text for span in spans(text))


def as_markdown(text: Text) -> str:
    """Return one line of Markdown, in which no plain string acts as markup."""
    line = mark = ""
    for span in spans(text):
        part = _MARKUP.sub(r"\\\g<0>", span) if isinstance(span, str) else span.markdown()
        # Two spans' marks would run together and end neither.
        line += SEPARATOR * (mark + part[:1] in ("``", "**")) + part
        if part:
            mark = "" if isinstance(span, str) else part[-1]
    return re.sub(r"\s+", " ", line)


def as_markdown_block(text: Text) -> str:
    """Return Markdown that may start a line without starting a list."""
    return _LIST_MARKER.sub(r"\1\\\2", as_markdown(text).strip())


def fence(text: str, least: int) -> str:
    """Return a run of backticks longer than any in the text."""
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])


def slug(text: str) -> str:
    return re.sub(r"[^a-z0-9]+", "-", text.lower())[:60].strip("-")


def file_stem(name: str) -> str:
    """Return a name that is safe on every file system, and differs for different names."""
    if _PLAIN_NAME.fullmatch(name):
        return name
    return f"{slug(name)}-{hashlib.sha256(name.encode()).hexdigest()[:8]}".lstrip("-")
