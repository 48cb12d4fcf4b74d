"""A map of the best K over two factors."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.patches import Patch, Rectangle
from pandas.api.types import is_numeric_dtype

from cvstudy.analysis.accuracy import MARGIN, TARGETS, shown_near_best
from cvstudy.errors import InputError, require_choice
from cvstudy.records.factors import RESERVED
from cvstudy.report.drawing import INK, LINE, PALE, WIDE, Chart, k_label, style, wrap
from cvstudy.report.figures.panels import (
    PanelGrid,
    constant,
    fit_text,
    folded,
    name_parts,
    require_room,
    varying,
)
from cvstudy.report.figures.view import PLAIN, View, has_level, split_by

_SHADES = LinearSegmentedColormap.from_list("k", ["#f0f7d8", "#9fd6c0", "#5db3d6", "#0b5c96"])
_OTHER = "#f6dcc3"
_CELL_HEIGHT = 0.36
_MOST_COLUMNS = 12
# Leave-one-out's place in the order of K, whatever n is.
_LOO = 1e12


@style()
def best_k(
    view: View,
    /,
    across: str | None = None,
    down: str | None = None,
    *,
    target: str = "conditional",
    **filters: Any,
) -> Chart:
    """Map the best scheme over two factors: by default n across, and all the others down."""
    require_choice("target", target, TARGETS)
    view = view.filtered(filters)
    view.refuse("scheme", "the best is found among all of a study's schemes.")
    rows = _winners(view, target)
    keys = view.case_keys
    # A random grid's factors would leave most of a map empty.
    drawn = [key for key in view.drawn_with(rows, "generator") if key not in ("generator", "n")]
    across = across or _fullest(rows, [k for k in varying(rows, keys) if k not in (down, *drawn)])
    require_choice("factor", across, keys)
    if down is not None:
        require_choice("factor", down, [key for key in keys if key != across])
    rows, keys = folded(view, rows, keys, [across, down or ""])
    differ = varying(rows, keys)
    on_left = [down] if down else [key for key in differ if key != across]
    on_left = on_left or ["generator" if across == "learner" else "learner"]
    heads = rows.sort_values(across) if is_numeric_dtype(rows[across]) else rows
    columns = list(dict.fromkeys(_head(row, across) for _, row in heads.iterrows()))
    if len(columns) > _MOST_COLUMNS:
        raise InputError(
            f"across={across!r} has {len(columns)} values, and {_MOST_COLUMNS} fit; "
            "filter them, or put another factor across."
        )
    require_room(len(split_by(rows, on_left)), "rows")
    others = [key for key in [*differ, *constant(rows, keys)] if key not in [across, *on_left]]
    lines = max(len(split_by(panel, on_left)) for panel in split_by(rows, others))
    grid = PanelGrid(view, rows, others, height=_CELL_HEIGHT * lines - 0.1, columns=1, width=WIDE)
    shades = _shades(rows)
    for panel, (ax,) in grid:
        _draw_map(ax, panel, across, columns, on_left, shades)
    grid.entries |= {name: Patch(color=colour) for name, colour in shades.items()}
    note = (
        f"Each box names the schemes shown to be within {MARGIN:.0%} of the best RMSE against the "
        f"{target} truth. The one with the lowest measured RMSE is in bold. A number is a K, and "
        "LOO is leave-one-out."
    )
    note += f" K is that of {view.sweep}." * (view.sweep != PLAIN)
    return grid.finish(["best", "tied", "cheapest"], note)


def _head(row: pd.Series, key: str) -> str:
    return next(iter(name_parts(row, [key])), f"no {key}")


def _fullest(rows: pd.DataFrame, differ: list[str]) -> str:
    """Choose n to run across; where it is fixed, a grid's factor, or learners that fill a grid."""
    factors = [key for key in differ if key not in RESERVED and has_level(rows[key]).all()]
    factors = [key for key in factors if rows[key].nunique() <= _MOST_COLUMNS]
    if factors and "n" not in differ:
        return max(factors, key=lambda key: rows[key].nunique())
    if "n" in differ or "learner" not in differ or rows["learner"].nunique() > _MOST_COLUMNS:
        return "n"
    lines = split_by(rows, [key for key in differ if key != "learner"])
    return "learner" if len(lines) * rows["learner"].nunique() == len(rows) else "n"


def _winners(view: View, truth: str) -> pd.DataFrame:
    """Return a row for each panel, with the schemes that are shown to be near the best, as text."""
    summary, near = view.rows("summary"), shown_near_best(view.tables, truth)
    keys = view.factors
    marks = near[[*keys, "cheapest"]].assign(place=range(len(near)))
    panels = split_by(summary.merge(marks, "left", keys), view.case_keys)
    winners = pd.DataFrame([_winner(panel, view.case_keys, view.sweep) for panel in panels])
    return view.with_stems(winners.astype(summary[view.case_keys].dtypes))


def _winner(panel: pd.DataFrame, keys: list[str], sweep: str) -> dict[str, object]:
    first, near = panel.iloc[0], panel[panel["place"].notna()].sort_values("k")
    row: dict[str, Any] = dict(first[[*keys, "finite_population"]])
    row |= {"replicates": panel["replicates"].max(), "shade": "Unresolved", "rank": np.inf}
    if near.empty:
        verdict = "cannot tell" if panel["rmse_mcse"].notna().any() else "not ranked"
        return row | {"best": verdict, "tied": "", "cheapest": ""}
    names = pd.Series([_short(scheme, sweep) for scheme in near.to_dict("records")], near.index)
    row["cheapest"] = near.loc[near["cheapest"].astype(bool), "scheme"].iloc[0]
    lowest = near["place"].idxmin()
    winner, name = near.loc[lowest], names[lowest]
    if winner["series"] == sweep:
        row |= {"shade": f"K = {name}", "rank": _LOO if name == "LOO" else winner["k"]}
    else:
        row |= {"shade": "Another scheme"}
    return row | {"best": name, "tied": ", ".join(names[names != name].unique())}


def _short(scheme: dict[str, Any], sweep: str) -> str:
    plain = scheme["series"] == sweep
    return k_label(scheme["k"], scheme["n"]) if plain else str(scheme["scheme"])


def _shades(rows: pd.DataFrame) -> dict[str, Any]:
    """Give darker shades to larger K, on one fixed scale."""
    ranked = rows.sort_values("rank", kind="stable").drop_duplicates("shade")
    fixed = {"Unresolved": PALE, "Another scheme": _OTHER}
    return {
        name: fixed.get(name) or _SHADES(1.0 if rank == _LOO else min(np.log(rank / 2) / 3.4, 0.85))
        for name, rank in zip(ranked["shade"], ranked["rank"], strict=True)
    }


def _others(tied: str, room: float) -> str:
    text = f"or {tied}"
    return text if wrap(text, room, 1) == text else wrap(f"or {tied.count(', ') + 1} more", room, 1)


def _draw_map(
    ax: Axes,
    panel: pd.DataFrame,
    across: str,
    columns: list[str],
    on_left: list[str],
    shades: dict[str, Any],
) -> None:
    lines, room = split_by(panel, on_left), 4.5 / len(columns) - 0.05
    for y, line in enumerate(lines):
        for _, row in line.iterrows():
            x, ink = columns.index(_head(row, across)), "white" if row["rank"] == _LOO else INK
            cell = Rectangle((x - 0.5, y - 0.5), 1, 1, fc=shades[row["shade"]], ec="white", lw=1.5)
            ax.add_patch(cell)
            look = {"ha": "center", "va": "center", "color": ink, "in_layout": False}
            weight = "normal" if row["shade"] == "Unresolved" else "bold"
            lift = 0.18 * bool(row["tied"])
            ax.text(
                x, y - lift, wrap(row["best"], 0.88 * room, 1 + (not lift)), look, weight=weight
            )
            if lift:
                ax.text(x, y + 0.22, _others(row["tied"], room), look)
    heads = [wrap(head, room, 2) for head in columns]
    tallest = bool(ax.get_title()) * max(head.count("\n") + 1 for head in heads)
    ax.set_xticks(range(len(columns)), heads)
    ax.set_yticks(
        range(len(lines)), [fit_text(name_parts(line.iloc[0], on_left), 2.2, 2) for line in lines]
    )
    ax.set(xlim=(-0.5, len(columns) - 0.5), ylim=(len(lines) - 0.5, -0.5), frame_on=False)
    ax.tick_params(length=0, labeltop=True, labelbottom=False)
    ax.set_title(ax.get_title(), weight=ax.title.get_fontweight(), pad=5 + 72 * LINE * tallest)
    ax.grid(False)
