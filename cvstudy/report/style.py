"""The look of every figure. It applies inside `style()` and to a `Chart`, and nowhere else."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from io import BytesIO
from typing import Any

import matplotlib.style
import pandas as pd
from matplotlib.backend_bases import RendererBase
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.font_manager import get_font_names
from matplotlib.rcsetup import cycler

from cvstudy.errors import InputError

# Inches: a journal's column and its page.
NARROW, WIDE = 3.4, 7.0
DPI = 200

# Okabe and Ito's colours, which colour-blind readers can tell apart; their yellow is too pale.
PALETTE = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#333333")
# One more than the colours, so that 56 names get a pair of their own.
MARKERS = ("o", "s", "^", "D", "v", "P", "X", "p")
INK, GREY, PALE = "#222222", "#6b6b6b", "#ebebeb"

# For scripts that matplotlib's own font lacks, where the machine has them.
_FALLBACK_FONTS = (
    *("Noto Sans CJK JP", "Noto Sans CJK SC", "WenQuanYi Micro Hei", "Noto Sans Devanagari"),
    *("Noto Sans Thai", "Arial Unicode MS", "Microsoft YaHei", "Malgun Gothic", "Nirmala UI"),
)
_styled = ContextVar("styled", default=False)


@cache
def _settings() -> dict[str, Any]:
    installed = set(get_font_names())
    sized = ("font.size", "axes.labelsize", "xtick.labelsize", "ytick.labelsize", "legend.fontsize")
    ticks = {
        "color": GREY,
        "labelcolor": INK,
        "major.size": 2.5,
        "major.width": 0.6,
        "major.pad": 2,
    }
    return {
        **dict.fromkeys(sized, 8),
        **{f"{axis}tick.{name}": value for axis in "xy" for name, value in ticks.items()},
        "font.family": ["DejaVu Sans", *(font for font in _FALLBACK_FONTS if font in installed)],
        "text.parse_math": False,
        "text.color": INK,
        "axes.prop_cycle": cycler(color=PALETTE),
        "axes.titlesize": 8,
        "axes.titlepad": 5,
        # A fixed place spares matplotlib from measuring every tick label to find one.
        "axes.titley": 1.0,
        "axes.labelcolor": INK,
        "axes.edgecolor": GREY,
        "axes.linewidth": 0.6,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.axisbelow": True,
        "axes.formatter.useoffset": False,
        "grid.color": PALE,
        "grid.linewidth": 0.6,
        "lines.linewidth": 1.3,
        "lines.markersize": 3.8,
        "legend.frameon": False,
        "legend.columnspacing": 1.4,
        "legend.handletextpad": 0.5,
        "figure.titlesize": 9,
        "figure.labelsize": 8,
        "savefig.dpi": DPI,
        # Journals refuse the default Type 3 fonts.
        "pdf.fonttype": 42,
        "ps.fonttype": 42,
    }


@contextmanager
def style() -> Iterator[None]:
    """Draw in cvstudy's style, in which "$" is text, and restore the user's settings after."""
    if _styled.get():
        yield
        return
    token = _styled.set(True)
    try:
        with matplotlib.style.context(["default", _settings()]):
            yield
    finally:
        _styled.reset(token)


class Chart(Figure):
    """A Figure that pyplot does not hold, and that keeps its style wherever it is saved.

    `data` holds the plotted numbers, and `note` says how to read them.
    """

    def __init__(
        self, width: float = WIDE, height: float = 2.8, data: pd.DataFrame | None = None
    ) -> None:
        with style():
            super().__init__(figsize=(width, height), layout="constrained")
        FigureCanvasAgg(self)
        self.data = data
        self.note = ""

    # Ticks are made while drawing, from the settings of that moment.
    def draw(self, renderer: RendererBase) -> None:
        with style():
            super().draw(renderer)

    def savefig(self, *args: Any, **kwargs: Any) -> None:
        with style():
            super().savefig(*args, **kwargs)

    def show(self, warn: bool = True) -> None:
        raise InputError(
            "This figure has no window; write it with figure.savefig('figure.pdf'), or in a "
            "notebook end the cell with it."
        )

    def _repr_png_(self) -> tuple[bytes, dict[str, int]]:
        """Show in a notebook, whether or not pyplot's inline back end is loaded."""
        buffer = BytesIO()
        self.savefig(buffer, format="png")
        return buffer.getvalue(), {"width": round(100 * self.get_figwidth())}


def looks(names: Iterable[Any]) -> dict[Any, dict[str, Any]]:
    """Give each distinct name a colour and a marker, as keywords for `Axes.plot`."""
    return {
        name: {"color": PALETTE[i % len(PALETTE)], "marker": MARKERS[i % len(MARKERS)]}
        for i, name in enumerate(dict.fromkeys(names))
    }
