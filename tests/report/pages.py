"""Reading back what a page says, with parsers that are not ours."""

from html.parser import HTMLParser
from itertools import pairwise

from markdown_it import MarkdownIt

from cvstudy.report import Heading
from cvstudy.report.text import as_plain

HOSTILE = ["$x_$", "<b>", "a|b", "../x", "_first", "Δ модель", "=1+1", "*a* [b](c) `d` \\|"]


class Parsed(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(html)
        self.close()

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, dict(attrs)))

    def handle_data(self, data):
        self.text += data

    @property
    def names(self):
        return [tag for tag, _ in self.tags]

    def values(self, attribute):
        return [attrs[attribute] for _, attrs in self.tags if attribute in attrs]


def from_markdown(text):
    return Parsed(MarkdownIt().enable(["table", "strikethrough"]).render(text))


def read_both(folder, name="report"):
    markdown = (folder / f"{name}.md").read_text(encoding="utf-8")
    return from_markdown(markdown), Parsed((folder / f"{name}.html").read_text(encoding="utf-8"))


def answers_of(elements):
    """Return the paragraph under each heading that asks a question."""
    return {
        heading.text: as_plain(first.text)
        for heading, first in pairwise(elements)
        if isinstance(heading, Heading) and heading.level == 2 and heading.text.endswith("?")
    }
