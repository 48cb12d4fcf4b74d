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
    "Results are conditional on this table. Drawn and undrawn rows are complements, so the "
    "correlation with the truth is left out. Variances include what the table's own rows add."
)
HEAVY = (
    "The tail is too heavy for a variance, or even a mean. Figures that do not exist and errors "
    "that cannot be trusted are left out; read the medians."
)
FAILED = "Some replicates failed, and the figures describe only the others; see problems()."
UNRANKED = "A scheme is not ranked if its tail is heavy or it has too few successful replicates."
TOO_FEW = (
    f"With fewer than {LEAST_REPLICATES} successful replicates, no scheme is shown to be near the "
    "best, so none is the cheapest; raise Study(replicates=...)."
)
DEPENDENT = (
    "Rows are not i.i.d. draws from the test population, so the training size's part of the bias "
    "is not defined."
)
NO_INTERVAL = (
    "There is no {!r} interval here. The scheme or the metric does not give what it needs, such as "
    "several splits, a loss for each row, or K-fold with enough folds."
)
NO_FOLD_TRUTH = "Coverage of the fold models' true error needs Study(fold_truth=True)."
TRUTH_TOO_NOISY = (
    "The sampled truth is noisier than the estimate, so only the expected truth's coverage is "
    "given; raise Study(test_points=...) well above n."
)
NOISY_TRUTH = (
    "The truth is sampled. Where learners are close (`unresolved`), its noise lowers `correct` and "
    "raises `regret`; `regret_diff` and `picked_truth` are unbiased. Raise Study(test_points=...)."
)
LEFT_OUT = "A learner that never succeeded is not a candidate."
UNDEFINED_FOLD = "the metric is undefined on a fold's own rows"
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
    return "; ".join(parts) or ("everywhere" if len(touched) == len(table) else "in places")
