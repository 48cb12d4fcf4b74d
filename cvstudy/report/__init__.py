"""Figures and pages, drawn from the analyses' tables alone."""

from cvstudy.report.blocks import (
    Block,
    Bullets,
    Details,
    Heading,
    Listing,
    Paragraph,
    Picture,
    Table,
)
from cvstudy.report.marks import band, dots, k_axis, key, legend, log_axis, target, wrap
from cvstudy.report.page import Page
from cvstudy.report.plots import Plots
from cvstudy.report.saving import save_figure
from cvstudy.report.study_page.write import write_report
from cvstudy.report.style import MARKERS, NARROW, PALETTE, WIDE, Chart, looks, style
from cvstudy.report.text import Bold, Code, Link, Text

__all__ = [
    "MARKERS",
    "NARROW",
    "PALETTE",
    "WIDE",
    "Block",
    "Bold",
    "Bullets",
    "Chart",
    "Code",
    "Details",
    "Heading",
    "Link",
    "Listing",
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
