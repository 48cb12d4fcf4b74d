"""A page's Markdown as one HTML file that needs no other."""

import re
from base64 import b64encode
from collections.abc import Mapping, Sequence
from html import escape
from importlib.resources import files
from io import BytesIO
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.token import Token
from PIL import Image

from cvstudy.report.text import SEPARATOR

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
_PIXELS_AN_INCH = 124
# A cell with more characters than this may take several lines.
_LONGEST_UNWRAPPED = 36
# The only HTML that the elements write into Markdown.
_OWN_HTML = re.compile(
    rf'</?strong>|<a id="[^"<>]*">|</a>|<details><summary>[^<>]*</summary>|</details>|{SEPARATOR}'
)
# These search rendered HTML, in which users' text holds no "<", ">" or quotation mark.
_ANCHORED = re.compile(r'<p><a (id="[^"]*")></a></p>\n<(h\d)>')
_SECTION = re.compile(r'<h([23]) id="([^"]*)">(.*)</h\1>')
_PICTURE = re.compile(
    r'<p>(<img [^>]*>)</p>\n<p>(.*?) ?\(<a href="figures/[^"]*">PDF</a>[^(]*\)</p>'
)
_WORDY = re.compile(rf"<td (?=[^>]*>(?:(?:<(?!/td)[^>]*>)*+[^<]){{{_LONGEST_UNWRAPPED + 1}}})")


def html_page(title: str, markdown: str, images: Mapping[str, bytes]) -> str:
    """Render Markdown under a title and contents. `images` has each PNG by its address there."""
    renderer = MarkdownIt().enable("table")
    for kind, rule in ("html_inline", _raw_html), ("html_block", _raw_html), ("image", _image):
        renderer.add_render_rule(kind, rule)
    body = renderer.render(markdown, {"images": images})
    body = _ANCHORED.sub(r"<\2 \1>", body)
    body = _PICTURE.sub(r"<figure>\1<figcaption>\2</figcaption></figure>", body)
    body = _WORDY.sub('<td class="prose" ', body)
    body = body.replace("<table>", '<div class="scroll" tabindex="0"><table>')
    items = "".join(
        f'<li class="level{level}"><a href="#{anchor}">{re.sub("<[^>]*>", "", text)}</a></li>'
        for level, anchor, text in _SECTION.findall(body)
    )
    return _DOCUMENT.format(
        title=escape(title),
        css=files("cvstudy.report").joinpath("page.css").read_text(encoding="utf-8"),
        contents=f'<nav aria-label="Contents"><ul>{items}</ul></nav>' if items else "",
        body=body.replace("</table>", "</table></div>"),
    )


def _raw_html(renderer: Any, tokens: Sequence[Token], at: int, options: Any, env: Any) -> str:
    html = tokens[at].content
    return html if _OWN_HTML.fullmatch(html.strip()) else escape(html)


def _image(renderer: Any, tokens: Sequence[Token], at: int, options: Any, env: Any) -> str:
    png = env["images"][tokens[at].attrs["src"]]
    image = Image.open(BytesIO(png))
    width, height = (round(side * _PIXELS_AN_INCH / image.info["dpi"][0]) for side in image.size)
    alt = escape("".join(part.content for part in tokens[at].children or []))
    source = f"data:image/png;base64,{b64encode(png).decode('ascii')}"
    return f'<img alt="{alt}" width="{width}" height="{height}" src="{source}">'
