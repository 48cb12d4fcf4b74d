"""What a reader must know before trusting the tables: what went wrong, and what is left out."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from cvstudy.analysis.cells import Cells, numbered
from cvstudy.analysis.coverage import truth_too_noisy
from cvstudy.analysis.decompose import PARTS, has_part
from cvstudy.analysis.significance import LEAST_REPLICATES
from cvstudy.core.arrays import BoolArray
from cvstudy.records.schema import OK

FINITE = (
    "The samples come from one fixed data set, and the results hold for that set only. The true "
    "error is measured on the rows that a sample left, which ties it to the estimate. So their "
    "correlation is left out. Variances allow for the data set being a sample itself."
)
HEAVY = (
    "A few samples give extreme errors. Such a heavy tail leaves no reliable variance, and "
    "sometimes no mean. Those numbers are left out; read the medians instead."
)
FAILED = "Some replicates failed, and the numbers describe only the others; see problems()."
UNRANKED = (
    "A scheme is not ranked if a few samples give it extreme errors, or too few replicates succeed."
)
TOO_FEW = (
    f"No scheme can be shown to be near the best with fewer than {LEAST_REPLICATES} successful "
    "replicates; raise Study(replicates=...)."
)
DEPENDENT = (
    "The rows depend on each other, or differ from the test data. So the bias that comes from "
    "training on fewer rows cannot be told from the rest."
)
NO_INTERVAL = (
    "The {!r} interval cannot be made with this scheme or metric. An interval may need several "
    "splits, a metric that is a mean over rows, or K-fold with enough folds."
)
NO_FOLD_TRUTH = (
    "To see how often intervals contain the true error of the models fitted within the folds, add "
    "Study(fold_truth=True)."
)
TRUTH_TOO_NOISY = (
    "Each sample's true error is measured on too few test points to judge its interval. Coverage "
    "is given only for the mean true error. Raise Study(test_points=...) well above n."
)
NOISY_TRUTH = (
    "The true errors are measured on random test points, so close learners can swap places. "
    "`unresolved` says how often they are that close. The noise lowers `correct` and raises "
    "`regret`, but does not bias `regret_diff` or `picked_truth`. Raise Study(test_points=...)."
)
LEFT_OUT = "A learner that failed on every replicate is left out of the choice."
UNDEFINED_FOLD = "the metric is undefined on a fold alone, as AUC is on a fold with one class"
NUMBER = r"\d+(?:\.\d+)?(?:e[+-]?\d+)?"

_Note = tuple[str, BoolArray, str]


def problems(cells: Cells) -> pd.DataFrame:
    """Count, for each cell and cause, the replicates affected and the events in them.

    Messages that differ only in their numbers are one cause, shown as it first appeared.
    """
    records, keys = cells.recording.records, cells.keys
    kinds = {
        "failure": (records["status"], records["status"] != OK),
        "undefined folds": (UNDEFINED_FOLD, records["undefined_folds"]),
        "warning": (records["warning"], records["warnings"]),
    }
    events = pd.concat(
        records[keys].assign(kind=kind, cause=cause, count=count.astype(np.int64))[count > 0]
        for kind, (cause, count) in kinds.items()
    )
    codes, causes = pd.factorize(events["cause"])
    patterns, _ = pd.factorize(causes.astype(str).str.replace(NUMBER, "#", regex=True))
    grouped = events.assign(pattern=patterns[codes]).groupby(
        [*keys, "kind", "pattern"], sort=False, dropna=False, observed=True
    )
    counted = grouped.agg(
        cause=("cause", "first"), replicates=("count", "size"), count=("count", "sum")
    )
    return counted.reset_index().drop(columns="pattern")


def notes(cells: Cells) -> pd.DataFrame:
    """Return a row for each analysis and reason: how many cells it touches, and among which."""
    study, factors = [key for key in cells.keys if key == "study"], cells.keys_without("study", "k")
    found = [*_on_summary(cells), *_on_parts(cells), *_on_selection(cells), *_on_coverage(cells)]
    rows = []
    for names, table in cells.table.groupby(study, sort=False) if study else [((), cells.table)]:
        for analysis, applies, note in found:
            touched = table[applies[table.index]]
            if len(touched):
                rows.append((*names, analysis, len(touched), _where(touched, table, factors), note))
    return pd.DataFrame(rows, columns=[*study, "analysis", "cells", "where", "note"])


def _on_summary(cells: Cells) -> Iterator[_Note]:
    yield "summary", cells.trait("finite_population"), FINITE
    yield "summary", cells.heavy_tail, HEAVY
    yield "summary", cells.trait("failed") > 0, FAILED
    yield "best", cells.heavy_tail | (cells.segments.sizes < 3), UNRANKED
    yield "best", cells.segments.sizes < LEAST_REPLICATES, TOO_FEW


def _on_parts(cells: Cells) -> Iterator[_Note]:
    alive, iid = cells.segments.sizes > 0, cells.trait("iid")
    for part, (_, remedy) in PARTS.items():
        yield "decompose", alive & ~has_part(cells, part) & (iid | (part != "bias")), remedy
    yield "decompose", ~iid, DEPENDENT


def _on_selection(cells: Cells) -> Iterator[_Note]:
    choice = numbered(cells.table, cells.keys_without("learner"))
    has_rivals = np.bincount(choice)[choice] > 1
    yield "selection", has_rivals & (cells.segments.sum(cells.truth_noise) > 0), NOISY_TRUTH
    yield "selection", has_rivals & (cells.segments.sizes == 0), LEFT_OUT


def _on_coverage(cells: Cells) -> Iterator[_Note]:
    recorded = cells.recording.intervals[[*cells.keys, "interval"]].drop_duplicates()
    study = numbered(cells.table, ["study"]) if "study" in cells.keys else np.zeros(len(cells))
    with_any = np.zeros(len(cells), dtype=bool)
    for name, table in recorded.groupby("interval", sort=False, observed=True):
        has = np.isin(np.arange(len(cells)), cells.find(table))
        with_any |= has
        yield "coverage", np.isin(study, study[has]) & ~has, NO_INTERVAL.format(name)
    yield "coverage", with_any & truth_too_noisy(cells), TRUTH_TOO_NOISY
    unrecorded = cells.segments.count(~np.isnan(cells["fold_truth"])) == 0
    yield "coverage", with_any & unrecorded & (cells.segments.sizes > 0), NO_FOLD_TRUTH


def _where(touched: pd.DataFrame, table: pd.DataFrame, factors: list[str]) -> str:
    """Name the values that the touched cells take, for each factor where they do not take all."""
    parts = [
        f"{factor} {', '.join(map(str, touched[factor].unique()))}"
        for factor in factors
        if touched[factor].nunique() < table[factor].nunique()
    ]
    return "; ".join(parts) or ("everywhere" if len(touched) == len(table) else "some combinations")
