"""Analyses of a million records.

Processor time on one core, each analysis from a fresh `Results`. The records are those of a ridge
study with 2 learners, 5 schemes and one interval, with all that `decompose()` uses. The many small
cells are the same records, cut into studies of 50 replicates.
"""

from sklearn.linear_model import Ridge

from cvstudy import Results, k_sweep
from cvstudy.generators import Linear
from tests.analysis.recordings import in_pieces, run
from tests.benchmarks.harness import duration, seconds

ANALYSES = {
    "summary": Results.summary,
    "compare": lambda results: results.compare("loo", "10-fold"),
    "best": Results.best,
    "decompose": Results.decompose,
    "coverage": Results.coverage,
    "selection": Results.selection,
    "problems": Results.problems,
    "every table": lambda results: dict(results.tables),
}


def ridge_study(records):
    learners, schemes = {"light": Ridge(1.0), "firm": Ridge(10.0)}, k_sweep([2, 3, 5, 10, "loo"])
    settings = {"fold_truth": True, "partitions": 2, "intervals": ["pointwise"]}
    return run(Linear(p=2), learners, schemes, 20, records // 10, **settings)


def rows(wanted):
    for records in (100_000, 1_000_000):
        cases = {
            f"{records:,} records, {records // size:,} cells": size for size in (records // 10, 50)
        }
        cases = {name: size for name, size in cases.items() if wanted(name)}
        whole = ridge_study(records) if cases else None
        for name, size in cases.items():
            recording = in_pieces(whole, size).recording
            times = {
                key: seconds(analysis, Results(recording)) for key, analysis in ANALYSES.items()
            }
            yield {"case": name} | {key: duration(taken) for key, taken in times.items()}
