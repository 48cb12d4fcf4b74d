"""What each analysis left out, and what its reader must know."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from cvstudy.analysis.cells import Cells, numbered
from cvstudy.analysis.coverage import swamped
from cvstudy.analysis.decompose import PARTS, has_part
from cvstudy.analysis.groups import LEAST_REPLICATES
from cvstudy.core.arrays import BoolArray
from cvstudy.records.recording import Recording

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
    "There is no {!r} interval here. Intervals need plain cross-validation, most need several "
    "splits, and some a per-row metric or K-fold with enough folds."
)
NO_FOLD_TRUTH = "Coverage of the fold models' true error needs Study(fold_truth=True)."
SWAMPED = (
    "The sampled truth is noisier than the estimate, so only the expected truth's coverage is "
    "given; raise Study(test_points=...) well above n."
)
NOISY_TRUTH = (
    "The truth is sampled. Where learners are close (`unresolved`), its noise lowers `correct` and "
    "raises `regret`; `regret_diff` and `picked_truth` are unbiased. Raise Study(test_points=...)."
)
LEFT_OUT = "A learner that never succeeded is not a candidate."
FACTORS = ("generator", "n", "learner", "scheme", "metric")

_Note = tuple[str, BoolArray, str]


def notes(recording: Recording, cells: Cells) -> pd.DataFrame:
    """Return a row for each analysis and reason: how many cells it touches, and among which."""
    study = recording.keys([])
    found = [*_on_summary(cells), *_on_parts(cells), *_on_selection(cells)]
    found += _on_coverage(recording, cells)
    rows = []
    for names, table in cells.table.groupby(study, sort=False) if study else [((), cells.table)]:
        for analysis, applies, note in found:
            touched = table[applies[table.index]]
            if len(touched):
                rows.append((*names, analysis, len(touched), _where(touched, table), note))
    return pd.DataFrame(rows, columns=[*study, "analysis", "cells", "where", "note"])


def _on_summary(cells: Cells) -> Iterator[_Note]:
    yield "summary", cells.trait("finite_population"), FINITE
    yield "summary", cells.heavy_tail, HEAVY
    yield "summary", cells.trait("failed") > 0, FAILED
    yield "best", cells.heavy_tail | (cells.groups.sizes < 3), UNRANKED
    yield "best", cells.groups.sizes < LEAST_REPLICATES, TOO_FEW


def _on_parts(cells: Cells) -> Iterator[_Note]:
    alive, iid = cells.groups.sizes > 0, cells.trait("iid")
    for part, (_, remedy) in PARTS.items():
        yield "decompose", alive & ~has_part(cells, part) & (iid | (part != "bias")), remedy
    yield "decompose", ~iid, DEPENDENT


def _on_selection(cells: Cells) -> Iterator[_Note]:
    choice = numbered(cells.table, cells.keys_without("learner"))
    contested = np.bincount(choice)[choice] > 1
    yield "selection", contested & (cells.groups.sum(cells["truth_se"]) > 0), NOISY_TRUTH
    yield "selection", contested & (cells.groups.sizes == 0), LEFT_OUT


def _on_coverage(recording: Recording, cells: Cells) -> Iterator[_Note]:
    recorded = recording.intervals[[*cells.keys, "interval"]].drop_duplicates()
    study = numbered(cells.table.assign(whole=0), recording.keys(["whole"]))
    with_any = np.zeros(len(cells), dtype=bool)
    for name, table in recorded.groupby("interval", sort=False, observed=True):
        has = np.isin(np.arange(len(cells)), cells.find(table))
        with_any |= has
        yield "coverage", np.isin(study, study[has]) & ~has, NO_INTERVAL.format(name)
    yield "coverage", with_any & swamped(cells), SWAMPED
    unrecorded = cells.groups.count(~np.isnan(cells["fold_truth"])) == 0
    yield "coverage", with_any & unrecorded & (cells.groups.sizes > 0), NO_FOLD_TRUTH


def _where(touched: pd.DataFrame, table: pd.DataFrame) -> str:
    """Name the values that the touched cells take, for each factor where they do not take all."""
    parts = [
        f"{factor} {', '.join(map(str, touched[factor].unique()))}"
        for factor in FACTORS
        if touched[factor].nunique() < table[factor].nunique()
    ]
    return "; ".join(parts) or ("everywhere" if len(touched) == len(table) else "in places")
