"""Small extracts of the records, from which figures are drawn."""

import numpy as np
import pandas as pd

from cvstudy.analysis.cells import Cells, first_by, references
from cvstudy.analysis.coverage import intervals_of
from cvstudy.analysis.decompose import PARTS, has_part
from cvstudy.analysis.statistics import ORDINARY, TAIL_NAMES, Segments, with_errors
from cvstudy.core.arrays import Array, IntArray, ratio
from cvstudy.errors import InputError

QUANTILES = {"q025": 0.025, "q10": 0.1, "q25": 0.25, "q50": 0.5}
QUANTILES |= {"q75": 0.75, "q90": 0.9, "q975": 0.975}
# A table of points shares this many rows among its cells, within the limits for each cell.
ROWS, LEAST_POINTS, MOST_POINTS = 3000, 40, 200
TAIL_POINTS = 16


def grids(cells: Cells) -> pd.DataFrame:
    """Return the stem of each name from a grid: what figures show beside its factors."""
    table = cells.recording.factors
    if table.empty:
        raise InputError(
            "The study varies no parameter by a grid; make its generators, learners or schemes "
            "with cvstudy.grid."
        )
    # Where a stem and its factors would stand for two names, each keeps its name.
    levels = table["levels"].map(lambda levels: frozenset(levels.items()))
    clash = table.assign(levels=levels).drop(columns="name").duplicated(keep=False)
    return table.assign(stem=table["stem"].mask(clash, table["name"])).drop(columns="levels")


def gap_quantiles(cells: Cells) -> pd.DataFrame:
    quantiles = cells.segments.quantiles(cells["gap"], list(QUANTILES.values()))
    return cells.frame(
        replicates=cells.segments.sizes, **dict(zip(QUANTILES, quantiles, strict=True))
    )


def estimate_truth(cells: Cells) -> pd.DataFrame:
    """Return the first replicates of the reference scheme, and of the smallest and largest K."""
    reference, family = references(cells), cells.trait("family")
    apart = family != family[reference]
    extremes = [first_by(cells.case, apart, sign * cells.k(np.nan)) for sign in (1, -1)]
    cells = cells.take(np.unique([reference, *extremes]))
    cells = cells.where(cells.segments.position < _points_each(cells))
    columns = {name: cells[name] for name in ("replicate", "estimate", "truth")}
    return _points(cells, cells.segments.owner, **columns)


def learning_curve(cells: Cells) -> pd.DataFrame:
    """Return the fold models' true error at each training size; `truth` is the curve at n."""
    cells = cells.take(np.flatnonzero(has_part(cells, "bias")))
    if not len(cells):
        raise InputError(PARTS["bias"][1])
    return cells.frame(
        replicates=cells.segments.sizes,
        train_size=cells.segments.mean(cells["train_size"]).value,
        **with_errors(
            fold_truth=cells.mean(cells["fold_truth"], "estimate"),
            median_fold_truth=cells.segments.median(cells["fold_truth"]),
            estimate=cells.mean(cells["estimate"], "estimate"),
            truth=cells.mean(cells["truth"], "truth"),
        ),
        heavy_tail=cells.heavy_tail,
    )


def zip_intervals(cells: Cells) -> pd.DataFrame:
    """Return the reference scheme's intervals less the conditional truth, at even centiles.

    They are ranked by the truth's distance from their centre, in half-widths, so misses come last.
    """
    ends, records = intervals_of(cells)
    ends = ends.with_traits(family=records.table["family"])
    chosen = np.unique(references(ends))
    ends, truth = ends.take(chosen), records.take(chosen)["truth"]
    lower, upper, segments = ends["lower"] - truth, ends["upper"] - truth, ends.segments
    covers = (lower <= 0) & (upper >= 0)
    order = np.lexsort([ratio(np.abs(lower + upper), upper - lower), ~covers, segments.owner])
    shown = Segments(np.minimum(segments.sizes, min(100, _points_each(ends))))
    centile = (shown.position + 0.5) / shown.each(shown.sizes)
    ranks = (centile * shown.each(segments.sizes)).astype(np.int64)
    rows = order[shown.each(segments.starts[:-1]) + ranks]
    columns = {"lower": lower[rows], "upper": upper[rows], "covers": covers[rows]}
    return _points(ends, shown.owner, centile=100 * centile, **columns)


def tail_points(cells: Cells) -> pd.DataFrame:
    """Return the share of estimates at or above each of some values, from the median upwards.

    It covers every flagged cell, and in each scenario the reference and the heaviest scheme.
    """
    index, moments = cells.trait("tail_index"), cells.moments("estimate")
    chosen = moments < ORDINARY
    chosen[references(cells)] = chosen[first_by(cells.case, -index)] = True
    cells = cells.take(np.flatnonzero(chosen & ~np.isnan(index)))
    if not len(cells):
        raise InputError(
            "No tail of extreme estimates was measured. That needs a metric with no upper limit, "
            "such as Study(metrics=['mse']), and at least 10 replicates with distinct estimates."
        )
    parts = []
    for which, ordered in cells.segments.ascending(cells.as_losses(cells["estimate"])):
        size = ordered.shape[1]
        ranks = np.unique(np.geomspace(1, size / 2, TAIL_POINTS).round().astype(np.int64))[::-1]
        owner, survival = np.repeat(which, len(ranks)), np.tile(ranks / size, len(which))
        parts.append((owner, survival, ordered[:, -ranks].ravel()))
    owner, survival, value = map(np.concatenate, zip(*parts, strict=True))
    order = np.argsort(owner, kind="stable")
    owner = owner[order]
    return _points(
        cells,
        owner,
        tail=TAIL_NAMES[cells.moments("estimate")[owner]],
        tail_index=cells.trait("tail_index")[owner],
        value=value[order],
        survival=survival[order],
    )


def _points_each(cells: Cells) -> int:
    return min(max(ROWS // max(len(cells), 1), LEAST_POINTS), MOST_POINTS)


def _points(cells: Cells, owner: IntArray, **columns: Array) -> pd.DataFrame:
    return cells.table[cells.keys].take(owner).reset_index(drop=True).assign(**columns)
