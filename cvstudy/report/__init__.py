"""Tables as text and files, figures and pages, from the analyses' tables alone."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from cvstudy.report.drawing import (
        MARKERS,
        NARROW,
        PALETTE,
        WIDE,
        Chart,
        band,
        dots,
        k_axis,
        key,
        legend,
        log_axis,
        looks,
        style,
        target,
        wrap,
    )
    from cvstudy.report.elements import (
        Bullets,
        Details,
        Element,
        Heading,
        Listing,
        Markdown,
        Paragraph,
        Picture,
        Table,
    )
    from cvstudy.report.page import Page
    from cvstudy.report.plots import Plots
    from cvstudy.report.saving import save_figure
    from cvstudy.report.study_page.write import write_report
    from cvstudy.report.text import Bold, Code, Link, Text

# Searched on first use, so that printing or exporting a table does not load matplotlib.
_HOMES = ("text", "drawing", "saving", "elements", "page", "plots", "study_page.write")

__all__ = [
    "MARKERS",
    "NARROW",
    "PALETTE",
    "WIDE",
    "Bold",
    "Bullets",
    "Chart",
    "Code",
    "Details",
    "Element",
    "Heading",
    "Link",
    "Listing",
    "Markdown",
    "Page",
    "Paragraph",
    "Picture",
    "Plots",
    "Table",
    "Text",
    "band",
    "dots",
    "k_axis",
    "key",
    "legend",
    "log_axis",
    "looks",
    "save_figure",
    "style",
    "target",
    "wrap",
    "write_report",
]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    homes = (import_module(f"{__name__}.{home}") for home in _HOMES)
    return next(getattr(home, name) for home in homes if hasattr(home, name))


def __dir__() -> list[str]:
    return __all__
