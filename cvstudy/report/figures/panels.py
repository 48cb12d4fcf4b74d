"""A chart laid out as a grid of titled panels, with one legend."""

from collections.abc import Iterable, Iterator, Sequence
from numbers import Number
from typing import Any

import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from cvstudy.errors import InputError
from cvstudy.records.factors import PARTS, RESERVED, factors_of
from cvstudy.report.display import count_range, level_text
from cvstudy.report.drawing import GREY, LETTER, LINE, NARROW, WIDE, Chart, key, legend, wrap
from cvstudy.report.figures.view import View, has_level, present, split_by

MOST_AXES = 400
ROW_HEIGHT, NAME_WIDTH = 0.17, 1.7
# Behind text that a line may cross.
GROUND = {"facecolor": "white", "edgecolor": "none", "pad": 0.5}
BANDS = "Bands and bars are 95% intervals: ±1.96 Monte Carlo errors."
TABLE_MARK, _JOIN = "†", " · "
_TABLE_NOTE = f"{TABLE_MARK} Holds for this data set only"


def require_room(count: int, what: str) -> None:
    if count > MOST_AXES:
        raise InputError(
            f"The figure would have {count:,} {what}, and the limit is {MOST_AXES}; "
            "draw fewer at a time with filters such as n=..., learner=... or metric=...."
        )


class PanelGrid:
    """A panel for each case, or each distinct value of `keys`, each of `depth` axes.

    A panel's axes are stacked, or side by side if it is the only one. With `down`, the values of
    that column run down the y axis, and each panel's rows get their place there as `y`. One case's
    panels stay together, unless the rows are already `in_order`.
    """

    def __init__(
        self,
        view: View,
        rows: pd.DataFrame,
        keys: Sequence[str] | None = None,
        *,
        depth: int = 1,
        height: float = 1.45,
        down: str | None = None,
        columns: int | None = None,
        width: float | None = None,
        in_order: bool = False,
    ) -> None:
        self.view, self.rows, self._down = view, rows, down
        keys = view.case_keys if keys is None else keys
        self.entries: dict[str, Artist] = {}
        self.notes: list[str] = []
        of_case = [key for key in keys if key in view.case_keys and not in_order]
        scenarios, by = split_by(rows, by_stem(rows, of_case)), by_stem(rows, keys)
        parts = [part for scenario in scenarios for part in split_by(scenario, by)]
        require_room(len(parts) * depth, "panels")
        self._alone = len(parts) == 1
        columns = min(len(parts), columns or (3 if len(parts) in (5, 6, 9) else 4))
        if self._alone and width is None:
            height = max(height, 1.8)
        width = width or (NARROW if columns == 1 and not (self._alone and depth > 1) else WIDE)
        self._grid_rows = [parts[i : i + columns] for i in range(0, len(parts), columns)]
        self._depth, self._roomy = depth, columns * (depth if self._alone else 1) < 3

        titles = _titles(rows, parts, keys, (width - (1.2 if down else 0.4)) / columns - 0.1)
        heading = fit_text(name_parts(rows.iloc[0], constant(rows, keys)), 0.88 * width, 3)
        stack = 1 if self._alone else depth
        heights = [self._height(row, height) for row in self._grid_rows for _ in range(stack)]
        lines = len(self._grid_rows) * max(len("\n".join(t).strip().splitlines()) for t in titles)
        around = (0.45 if down else 0.27) * len(heights) + 0.2 * len(self._grid_rows)
        text = LINE * lines + 0.18 * len(heading.splitlines())
        self.chart = Chart(width, round(sum(heights) + around + text, 2))
        if heading:
            self.chart.suptitle(heading)
        self._layout = self.chart.add_gridspec(
            len(heights),
            depth if self._alone else columns,
            height_ratios=heights,
            wspace=0.1 if down else None,
        )
        self._panels = [self._panel(*divmod(i, columns), *t) for i, t in enumerate(titles)]

    def __iter__(self) -> Iterator[tuple[pd.DataFrame, list[Axes]]]:
        return iter(self._panels)

    def _names(self, panels: Sequence[pd.DataFrame]) -> list[Any]:
        return list(dict.fromkeys(name for part in panels for name in part[self._down]))

    def _height(self, panels: Sequence[pd.DataFrame], height: float) -> float:
        if self._down:
            require_room(len(self._names(panels)), "rows")
            return max(ROW_HEIGHT * len(self._names(panels)) + 0.1, 0.6)
        return height

    def _panel(
        self, row: int, column: int, lead: str, title: str
    ) -> tuple[pd.DataFrame, list[Axes]]:
        places = [
            (0, level) if self._alone else (row * self._depth + level, column)
            for level in range(self._depth)
        ]
        axes = [self.chart.add_subplot(self._layout[place]) for place in places]
        below = axes[0].set_title(title or lead, weight="normal" if title else "bold")
        if lead and title:
            place: dict[str, Any] = {"ha": "center", "va": "bottom", "weight": "bold"}
            axes[0].annotate(lead, (0.5, 1), (0, 1.5), below, "offset points", **place)
        for ax in axes:
            ax.grid(axis="x" if self._down else "y")
            for axis, bins in (ax.xaxis, 6 if self._roomy else 3), (ax.yaxis, 5):
                axis.set_major_locator(MaxNLocator(bins, steps=[1, 2, 5, 10]))
                axis.set_major_formatter("{x:zg}")
        part = self._grid_rows[row][column]
        if not self._down:
            return part, axes
        names = self._names(self._grid_rows[row])
        for ax in axes:
            labels = [wrap(name, NAME_WIDTH, 1) for name in names] if _leftmost(ax) else []
            ax.set_yticks(range(len(labels)), labels)
            ax.set_ylim(len(names) - 0.4, -0.6)
        return part.assign(y=[names.index(name) for name in part[self._down]]), axes

    def label(self, x: str | Sequence[str], y: str | Sequence[str] = "") -> None:
        """Label each panel's axes, with one text for all or one each, sparing needless repeats."""
        for _, axes in self:
            for level, ax in enumerate(axes):
                if not isinstance(x, str):
                    ax.set_xlabel(x[level])
                elif self._alone or ax is axes[-1]:
                    ax.set_xlabel(x)
                if _leftmost(ax) or (self._alone and not isinstance(y, str)):
                    ax.set_ylabel(y if isinstance(y, str) else y[level])

    def explain(self, label: str, **look: Any) -> None:
        """Add an entry to the legend, once."""
        self.entries.setdefault(label, key(**look))

    def explain_each(self, factor: str) -> None:
        """Add an entry for each value of the factor that is drawn."""
        looks = self.view.looks(factor)
        for name in self.rows[factor].unique():
            self.explain(name, **looks[name])

    def finish(
        self, columns: Sequence[str], note: str, counts: pd.DataFrame | None = None
    ) -> Chart:
        """Return the chart with its legend, its note and these columns as its numbers."""
        if self.rows["finite_population"].any():
            self.explain(_TABLE_NOTE, linestyle="")
            self.notes.append(
                f"Results marked {TABLE_MARK} come from samples of one fixed data set."
            )
        legend(self.chart, self.entries)
        wanted = [name for column in columns for name in (column, f"{column}_mcse")]
        names = {p: self.rows[f"{p} name"] for p in PARTS if f"{p} name" in self.rows}
        kept = [*self.view.factors, "k", "replicates", *wanted, "heavy_tail", "finite_population"]
        data = self.rows.assign(**names)[present(self.rows, dict.fromkeys(kept))]
        counts = self.rows if counts is None else counts
        count = [_based_on(counts)] if "replicates" in counts else []
        self.chart.data = data.reset_index(drop=True)
        self.chart.note = " ".join([note, *dict.fromkeys(self.notes), *count])
        return self.chart


def _titles(
    rows: pd.DataFrame, parts: Sequence[pd.DataFrame], keys: Sequence[str], room: float
) -> list[tuple[str, str]]:
    """Return for each panel its learner, if learners differ, and what else sets it apart."""
    differ = varying(rows, keys)
    others = [key for key in differ if key != "learner"]
    firsts = [part.iloc[0] for part in parts]
    has_lead = "learner" in differ
    leads = [
        wrap(name_parts(row, ["learner"])[0], 0.88 * room) if has_lead else "" for row in firsts
    ]
    rests = [fit_text(name_parts(row, others), room, 4) for row in firsts]
    # Titles of one height keep the learners in line.
    most = max(rest.count("\n") for rest in rests)
    return [(a, b + "\n" * (most - b.count("\n"))) for a, b in zip(leads, rests, strict=True)]


def _leftmost(ax: Axes) -> bool:
    spec = ax.get_subplotspec()
    return spec is not None and spec.is_first_col()


def say(ax: Axes, message: str) -> None:
    """Write why an axes is empty."""
    place = {"ha": "center", "va": "center", "transform": ax.transAxes, "in_layout": False}
    ax.text(0.5, 0.5, wrap(message, 1.2, 3), place, color=GREY, bbox=GROUND)
    ax.grid(False)


def varying(rows: pd.DataFrame, keys: Iterable[str]) -> list[str]:
    """Return the keys that differ, without the study if the others say as much."""
    differ = [key for key in present(rows, keys) if _shown(rows, key).nunique(dropna=False) > 1]
    others = [key for key in differ if key != "study"]
    distinct = rows[differ].drop_duplicates()
    return others if others and not distinct.duplicated(others).any() else differ


def constant(rows: pd.DataFrame, keys: Iterable[str]) -> list[str]:
    """Return the keys with one value. A study's name is left out: it only groups scenarios."""
    shown = {key: _shown(rows, key) for key in present(rows, keys) if key != "study"}
    return [key for key, all_ in shown.items() if all_.nunique() == 1 and has_level(all_).all()]


def by_stem(rows: pd.DataFrame | pd.Series, keys: Iterable[str]) -> list[str]:
    """Return the columns that show these keys: for a name its stem, as its factors are keys too."""
    return [f"{key} stem" if f"{key} stem" in rows else key for key in keys]


def _shown(rows: pd.DataFrame | pd.Series, key: str) -> Any:
    return rows[by_stem(rows, [key])[0]]


def folded(
    view: View, rows: pd.DataFrame, keys: Sequence[str], roles: Sequence[str]
) -> tuple[pd.DataFrame, list[str]]:
    """Put stems in place of names, so that factors can have roles, such as an axis, of their own.

    A name with a role takes in those of its factors that have none. Also return the keys left.
    """
    for part in present(rows, PARTS):
        label, rest = rows[f"{part} stem"], [f for f in factors_of(part, keys) if f not in roles]
        if part in roles and rest:
            said = [part] * (part in varying(View(view.tables).rows("summary"), [part])) + rest
            firsts = rows.drop_duplicates(part).iterrows()
            label = rows[part].map({r[part]: ", ".join(name_parts(r, said)) for _, r in firsts})
            keys = [key for key in keys if key not in rest]
        rows = rows.assign(**{f"{part} name": rows[part], part: label, f"{part} stem": label})
    return rows, list(keys)


def name_parts(row: pd.Series, keys: Sequence[str]) -> list[str]:
    """Return the row's value of each key as text, marking a generator that is a finite table.

    Factors are left out where they are missing, or where their name is shown whole.
    """
    said = [
        factor
        for part in PARTS
        if part in keys and _shown(row, part) == row.get(f"{part} name", row[part])
        for factor in factors_of(part, list(row.index))
    ]
    first = ["study", "learner", *factors_of("learner", list(row.index)), "against"]
    texts = {
        key: f"{key}={level_text(value)}"
        if isinstance(value, Number) or key not in RESERVED
        else str(value)
        for key in sorted(keys, key=lambda key: first.index(key) if key in first else len(first))
        if key not in said and pd.notna(value := _shown(row, key)) and value != ""
    }
    if "generator" in texts and row.get("finite_population", False):
        texts["generator"] += TABLE_MARK
    return list(texts.values())


def fit_text(parts: Sequence[str], inches: float, lines: int) -> str:
    """Join parts within a box. The longest are shortened first, so that none is lost."""
    packed: list[str] = []
    for part_lines, share in [(2, 1.0), *((1, tenths / 10) for tenths in range(10, 0, -1))]:
        packed = _packed([wrap(part, share * inches, part_lines) for part in parts], inches)
        if len(packed) <= lines:
            break
    return "\n".join(packed)


def _packed(parts: Sequence[str], inches: float) -> list[str]:
    lines: list[str] = []
    for part in parts:
        if lines and len(lines[-1] + _JOIN + part) * LETTER <= inches:
            lines[-1] += _JOIN + part
        else:
            lines += part.split("\n")
    return lines


def _based_on(rows: pd.DataFrame) -> str:
    counts = rows["replicates"][rows["replicates"] > 0]
    return (
        f"Based on {count_range(counts)} replicates." if len(counts) else "No replicate succeeded."
    )
