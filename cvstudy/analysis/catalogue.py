"""Every small table that a figure or page needs, by name."""

from collections.abc import Callable
from operator import attrgetter

import pandas as pd

from cvstudy.analysis import extracts
from cvstudy.analysis.accuracy import best_for_each_target, summary
from cvstudy.analysis.budget import repeating
from cvstudy.analysis.cells import Cells
from cvstudy.analysis.compare import comparisons
from cvstudy.analysis.coverage import coverage
from cvstudy.analysis.decompose import decompose
from cvstudy.analysis.diagnostics import notes, problems
from cvstudy.analysis.rejections import rejections
from cvstudy.analysis.selection import selection

_DESIGN = ("scenarios", "schemes", "metrics", "settings")

# An analysis whose inputs were not recorded raises `InputError`.
ANALYSES: dict[str, Callable[[Cells], pd.DataFrame]] = {
    "summary": summary,
    "comparisons": comparisons,
    "best": best_for_each_target,
    "decompose": decompose,
    "repeating": repeating,
    "coverage": coverage,
    "rejections": rejections,
    "selection": selection,
    "problems": problems,
    "notes": notes,
    **{name: attrgetter(f"recording.{name}") for name in _DESIGN},
    "grids": extracts.grids,
    "gap_quantiles": extracts.gap_quantiles,
    "estimate_truth": extracts.estimate_truth,
    "learning_curve": extracts.learning_curve,
    "zip": extracts.zip_intervals,
    "tail": extracts.tail_points,
}
