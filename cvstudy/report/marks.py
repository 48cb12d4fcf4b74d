"""The marks that figures share: the K axis, bands, error bars, targets and the legend."""

import textwrap
from collections.abc import Iterable, Mapping
from typing import Any, Literal

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import Formatter, Locator, LogLocator, MaxNLocator, NullLocator
from numpy.typing import ArrayLike

from cvstudy.report.style import GREY, PALETTE

Z = 1.96
# Of 8-point text, in inches: a generous mean width of a letter, and the height of a line.
LETTER, LINE = 0.066, 0.135
_FIRST: dict[str, Any] = {"color": PALETTE[0], "marker": "o"}
_NO_LINE: dict[str, Any] = {"ls": ""}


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
            return LogLocator(subs=(1, 1.25, 1.5, 2, 3, 4, 6, 8), numticks=99).tick_values(
                low, high
            )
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
