"""Failures, undefined fold scores and warnings, counted by cause."""

import numpy as np
import pandas as pd

from cvstudy.records.recording import Recording
from cvstudy.records.schema import CELL, OK

UNDEFINED_FOLD = "the metric is undefined on a fold's own rows"
NUMBER = r"\d+(?:\.\d+)?(?:e[+-]?\d+)?"


def problems(recording: Recording) -> pd.DataFrame:
    """Count, for each cell and cause, the replicates affected and the events in them.

    Messages that differ only in their numbers are one cause, shown as it first appeared.
    """
    records, keys = recording.records, recording.keys(CELL)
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
