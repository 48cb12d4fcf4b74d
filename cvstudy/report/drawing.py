"""The look of every figure: its settings, axes, bands and legend.

The settings apply inside `style()` and to a `Chart`, and nowhere else.
"""

import textwrap
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from io import BytesIO
from typing import Any, Literal

import matplotlib.style
import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.font_manager import get_font_names
from matplotlib.lines import Line2D
from matplotlib.rcsetup import cycler
from matplotlib.ticker import Formatter, Locator, LogLocator, MaxNLocator, NullLocator
from numpy.typing import ArrayLike

from cvstudy.errors import InputError

# Inches: a journal's column and its page.
NARROW, WIDE = 3.4, 7.0
DPI = 200
Z = 1.96
PERCENT = "{x:z.0%}"
# Of 8-point text, in inches: a generous mean width of a letter, and the height of a line.
LETTER, LINE = 0.066, 0.135

# Okabe and Ito's colours, which colour-blind readers can tell apart; their yellow is too pale.
PALETTE = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#333333")
# One more than the colours, so that 56 names get a pair of their own.
MARKERS = ("o", "s", "^", "D", "v", "P", "X", "p")
INK, GREY, PALE = "#222222", "#6b6b6b", "#ebebeb"
_FIRST: dict[str, Any] = {"color": PALETTE[0], "marker": "o"}
_NO_LINE: dict[str, Any] = {"ls": ""}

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


class _SpacedLabels(Formatter):
    """Labels as many ticks as have room, taking them in the order given."""

    def __init__(self, labels: Mapping[float, str]) -> None:
        self._labels = labels

    def __call__(self, x: float, pos: int | None = None) -> str:
        ax: Any = self.axis.axes  # type: ignore[union-attr]
        inches = ax.transData.transform([(tick, 1) for tick in self._labels])[:, 0] / ax.figure.dpi
        shown: list[tuple[float, float]] = []
        for (tick, label), at in zip(self._labels.items(), inches, strict=True):
            half = 0.036 * max(map(len, label.split("\n"))) + 0.012
            fits = all(abs(at - other) >= half + room for other, room in shown)
            if tick == x:
                return label if fits else ""
            if fits:
                shown.append((at, half))
        return ""


def labelled_ticks(ax: Axes, labels: Mapping[float, str]) -> None:
    """Put x ticks at these values. Where labels would collide, the earlier one is kept."""
    ax.set_xticks(sorted(labels))
    ax.xaxis.set_major_formatter(_SpacedLabels(labels))
    ax.xaxis.set_minor_locator(NullLocator())


def k_axis(ax: Axes, ks: Iterable[float], n: int | None = None) -> None:
    """Put K on a log axis with its real values as ticks. K = n is named "LOO"."""
    ticks = sorted({float(k) for k in ks})
    if not ticks:
        ax.set_xticks([])
        return
    ax.set_xscale("log")
    margin = max(ticks[-1] / ticks[0], 4) ** 0.07
    ax.set_xlim(ticks[0] / margin, ticks[-1] * margin)
    first = [ticks[-1], ticks[0], *(k for k in (10.0, 5.0) if k in ticks), *ticks]
    labelled_ticks(ax, {k: k_label(k, n) for k in first})


def k_label(k: float, n: int | None) -> str:
    return "LOO" if k == n else f"{k:.0f}"


class _LogTicks(Locator):
    """Round values on a log axis, however short or long it is."""

    def __call__(self) -> Any:
        axis: Any = self.axis
        low, high = sorted(axis.get_view_interval())
        room = min(max(axis.get_tick_space(), 4), 8)
        if high < 2.5 * low:
            return np.maximum(
                MaxNLocator(room, steps=[1, 2, 5, 10]).tick_values(low, high), low / 2
            )
        if high < 5 * low:
            close = (1, 1.25, 1.5, 2, 3, 4, 6, 8)
            return LogLocator(subs=close, numticks=99).tick_values(low, high)
        for steps in (1, 1.5, 2, 3, 5, 7), (1, 2, 5), (1, 3):
            if len(steps) * np.log10(high / low) <= room:
                return LogLocator(subs=steps, numticks=99).tick_values(low, high)
        # Over many decades the labels are long.
        fitting = room + 1 if high < 1e4 * low else 5
        return LogLocator(numticks=fitting).tick_values(low, high)


def log_axis(ax: Axes, which: Literal["x", "y"] = "x") -> None:
    """Make an axis logarithmic, labelled with plain numbers (the style has no math text)."""
    ax.set(**{f"{which}scale": "log"})
    axis = ax.xaxis if which == "x" else ax.yaxis
    axis.set_major_locator(_LogTicks())
    axis.set_major_formatter("{x:g}")
    axis.set_minor_locator(NullLocator())


def floats(values: ArrayLike) -> Any:
    """Return the values as floats, with NaN for any that cannot be drawn."""
    array = np.asarray(values, dtype=float)
    return np.where(np.isfinite(array), array, np.nan)


def band(ax: Axes, x: ArrayLike, y: ArrayLike, mcse: ArrayLike, **look: Any) -> Line2D:
    """Draw a line in a band of ±1.96 Monte Carlo errors; `look` goes to `Axes.plot`."""
    at, value, half = floats(x), floats(y), Z * floats(mcse)
    (line,) = ax.plot(at, value, **(_FIRST | look))
    colour = line.get_color()
    ax.fill_between(at, value - half, value + half, color=colour, alpha=0.18, linewidth=0)
    # A band has no width at a point without neighbours.
    known = np.pad(np.isfinite(value + half), 1)
    alone = known[1:-1] & ~known[:-2] & ~known[2:]
    if alone.any():
        ax.vlines(at[alone], (value - half)[alone], (value + half)[alone], colour, linewidth=1)
    return line


def dots(ax: Axes, x: ArrayLike, y: ArrayLike, mcse: ArrayLike, **look: Any) -> Line2D:
    """Draw points with level bars of ±1.96 Monte Carlo errors in x."""
    value, at, half = floats(x), floats(y), Z * floats(mcse)
    (line,) = ax.plot(value, at, **(_FIRST | look | _NO_LINE))
    ax.hlines(at, value - half, value + half, line.get_color(), linewidth=1)
    return line


def target(ax: Axes, *, x: float | None = None, y: float | None = None) -> None:
    """Draw the value to aim for, such as zero bias, and keep it in view."""
    if x is not None:
        ax.axvline(x, color=GREY, linewidth=0.8, zorder=1)
    if y is not None:
        ax.axhline(y, color=GREY, linewidth=0.8, zorder=1)


def wrap(text: object, inches: float, lines: int = 2) -> str:
    """Fit text to a width. Too long a text loses its middle, as names often differ at the end."""
    width = max(int(inches / LETTER), 6)
    flat = " ".join("".join(c if c.isprintable() else " " for c in str(text)).split())
    parts = textwrap.wrap(flat, width)
    if len(parts) > lines == 1:
        return f"{flat[: width // 2]}…{flat[-((width - 1) // 2) :]}"
    if len(parts) > lines:
        parts = [*parts[: lines - 1], "…" + flat[1 - width :].lstrip()]
    return "\n".join(parts)


def key(**look: Any) -> Line2D:
    """Return a line or marker that stands for others in the legend."""
    return Line2D([], [], **look)


def legend(figure: Figure, entries: Mapping[str, Artist]) -> None:
    """Put a legend under the panels, where it covers nothing, and make the figure taller for it."""
    if not entries:
        return
    width = figure.get_figwidth() - 0.1
    labels = [wrap(label, min(width - 0.6, 2.9)) for label in entries]
    needs = [0.46 + LETTER * max(map(len, label.split("\n"))) for label in labels]
    columns = max(
        count
        for count in range(1, len(labels) + 1)
        if count == 1 or sum(part.max() for part in np.array_split(needs, count)) <= width
    )
    heights = np.array([LINE * label.count("\n") + 0.17 for label in labels])
    extra = max(part.sum() for part in np.array_split(heights, columns))
    figure.set_figheight(round(figure.get_figheight() + extra + 0.1, 2))
    # Some versions of matplotlib drop a label that starts with an underscore.
    shown = figure.legend(
        list(entries.values()), ["-"] * len(labels), loc="outside lower center", ncols=columns
    )
    for text, label in zip(shown.get_texts(), labels, strict=True):
        text.set(text=label, parse_math=False)
