import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cvstudy import InputError
from cvstudy.report import (
    Bold,
    Bullets,
    Chart,
    Code,
    Details,
    Heading,
    Link,
    Listing,
    Page,
    Paragraph,
    Picture,
    Table,
)
from cvstudy.report.html import html_page
from cvstudy.report.text import file_stem
from tests.report.pages import HOSTILE, Parsed, from_markdown, read_both

PUNCTUATION = st.text(r"a1 é_*`[]()<>&;|\~$#!-+.:=" + "\n", min_size=1, max_size=12)
TEXTS = PUNCTUATION.filter(str.strip) | st.sampled_from(HOSTILE)


def as_html(element):
    page = html_page("", element.markdown({}), {})
    return Parsed(page[page.index("<main>") + len("<main>") :])


@settings(max_examples=300)
@given(TEXTS)
def test_a_plain_string_comes_back_as_text(text):
    elements = {
        ("p",): Paragraph(text),
        ("p", "strong"): Paragraph(Bold(text)),
        ("p", "code"): Paragraph(Code(text)),
        ("p", "a"): Paragraph(Link(text, "#x")),
        ("ul", "li"): Bullets([text]),
        ("pre", "code"): Listing(text),
    }
    for tags, element in elements.items():
        for parsed in from_markdown(element.markdown({})), as_html(element):
            assert tuple(parsed.names) == tags
            assert parsed.text.split() == text.split()


@settings(max_examples=300)
@given(st.lists(st.tuples(st.sampled_from([str, Bold, Code]), TEXTS), min_size=2, max_size=3))
def test_spans_side_by_side_keep_their_text(parts):
    parsed = as_html(Paragraph(*(kind(text) for kind, text in parts)))
    assert "".join(parsed.text.split()) == "".join("".join(text for _, text in parts).split())
    assert len(parsed.names) == 1 + sum(kind is not str for kind, _ in parts)


def test_html_that_no_element_writes_is_shown_as_text():
    parsed = Parsed(html_page("t", '<script>f()</script>\n\na <a id="x" onclick="f()">', {}))
    assert not {"script", "a"} & set(parsed.names)
    assert "<script>f()</script>" in parsed.text


def test_only_a_long_cell_wraps():
    table = Table(pd.DataFrame({"a": [Code("x" * 30), [Bold("word"), " word" * 8]]}))
    cells = [attrs.get("class") for tag, attrs in as_html(table).tags if tag == "td"]
    assert cells == [None, "prose"]


@settings(max_examples=200)
@given(TEXTS)
def test_a_string_stays_in_its_cell(text):
    table = Table(pd.DataFrame({text: [text], "code": [Code(text)]}))
    parsed = from_markdown(table.markdown({}))
    assert parsed.names == ["table", "thead", "tr", "th", "th", "tbody", "tr", "td", "td", "code"]
    assert parsed.text.split() == f"{text} code {text} {text}".split()


def test_numbers_are_short_and_aligned_right():
    frame = pd.DataFrame({"a": ["x", "y"], "k": pd.array([10, None]), "v": [0.123456, 25000.4]})
    lines = Table(frame.assign(flag=[True, False])).markdown({}).splitlines()
    assert lines[1:] == [
        "| :-- | --: | --: | :-- |",
        "| x | 10 | 0.1235 | yes |",
        "| y |  | 25000 | no |",
    ]


def test_links_lead_somewhere_and_the_html_needs_no_other_file(tmp_path):
    chart = Chart(1, 1, pd.DataFrame({"x": [1]}))
    chart.subplots()
    page = Page("<b>", [Heading("Same"), Heading("Same"), Heading("Чем"), Heading("x", 3, "same")])
    page.add(Paragraph("Look!", Link("here", "#same")))
    page.add(Details("<b>\n\n*more*", [Picture(chart, "../up", "A caption", alt='"quoted" *a*')]))
    written = page.write(tmp_path / "out")
    assert set(written) == {path for path in tmp_path.rglob("[!.]*") if path.is_file()}
    assert {path.parent.name for path in written} == {"out", "figures"}
    markdown, html = read_both(tmp_path / "out")
    for parsed in markdown, html:
        ids = parsed.values("id")
        assert len(set(ids)) == 4
        assert {href[1:] for href in parsed.values("href") if href[0] == "#"} <= set(ids)
        assert not {"b", "em", "script", "link"} & set(parsed.names)
    files = [to for to in markdown.values("href") + markdown.values("src") if to[0] != "#"]
    assert {tmp_path / "out" / to for to in files} == set(written[2:])
    assert html.values("alt") == ['"quoted" *a*']
    assert markdown.values("alt")[0].startswith('"quoted"')
    assert all(href[0] == "#" for href in html.values("href"))
    assert {"figure", "figcaption", "nav"} <= set(html.names)
    assert html.values("src")[0].startswith("data:image/png")


@pytest.mark.parametrize(
    ("elements", "message"),
    [
        (lambda: ["text"], "wrap text in Paragraph"),
        (lambda: [Paragraph(3)], "3 is not text"),
        (lambda: [Paragraph(Link("x", "javascript:f()"))], "link target"),
        (lambda: [Heading("a", anchor="x"), Heading("b", anchor="x")], "Two headings"),
        (lambda: [Picture(Chart(), "x"), Picture(Chart(), "x")], "Two figures"),
    ],
)
def test_a_faulty_page_is_refused_before_anything_is_written(tmp_path, elements, message):
    with pytest.raises(InputError, match=message):
        Page("t", elements()).write(tmp_path)
    assert not list(tmp_path.iterdir())


def test_file_names_are_safe_and_distinct():
    names = [*HOSTILE, "", "con", "A", "a", "a b", "a-b", "x" * 300, "x" * 301, "模型", "数据"]
    stems = [file_stem(name) for name in names]
    assert len(set(stems)) == len(names)
    assert all(stem.replace("-", "").isalnum() and stem.isascii() for stem in stems)
    assert all(len(stem) <= 80 and stem == stem.lower() != "con" for stem in stems)
