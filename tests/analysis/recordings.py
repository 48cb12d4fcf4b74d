"""Recordings made from arrays whose distribution is known, and real ones cut into pieces."""

from dataclasses import replace

import numpy as np
import pandas as pd

from cvstudy import Results, Study
from cvstudy.records.recording import Recording
from cvstudy.records.schema import CELL, INTERVALS

DEFAULTS = {"truth_se": 0.0, "folds": 10, "undefined_folds": 0, "warnings": 0, "warning": ""}
DEFAULTS |= {"fold_sd": 1.0, "train_size": 90.0, "rows_fitted": 900}
DEFAULTS |= dict.fromkeys(["fold_truth", "mean_sq_loss", "mean_sq_fold", "partition_var"], np.nan)
DEFAULTS |= dict.fromkeys(["mean_fold", "fold_weight", "partition_mean"], np.nan)
METRIC = {"metric": "m", "kind": "", "greater_is_better": False, "per_row": True}
METRIC |= {"bounded": False, "fold_mean": False, "ideal": np.nan}


def cell(estimate, truth=0.0, scheme="10-fold", learner="learner", k=10, **columns):
    """Return one scheme's records: an (S, R) array gives S generators. NaN marks a failure."""
    estimate = np.atleast_2d(np.asarray(estimate, dtype=float))
    generator, replicate = np.indices(estimate.shape)
    values = DEFAULTS | {"fits": k or 1, "status": np.where(np.isnan(estimate), "failed", "ok")}
    values |= {"replicate": replicate, "estimate": estimate, "truth": truth}
    values |= {"gap": estimate - truth} | columns
    keys = {"generator": generator.ravel().astype(str), "n": 100, "learner": learner}
    keys |= {"scheme": scheme, "k": k, "metric": "m"}
    values = {
        name: np.broadcast_to(value, estimate.shape).ravel() if np.ndim(value) else value
        for name, value in values.items()
    }
    return pd.DataFrame(keys | values).astype({"k": "Int64"})


def recording_of(*cells, reach=None, iid=True, population_rows=0, **metric):
    """With `reach`, each estimate has an interval of that half-width."""
    records = pd.concat(cells, ignore_index=True)
    intervals = INTERVALS.empty_table().to_pandas().astype({"k": "Int64"})
    if reach is not None:
        ends = {"lower": records["estimate"] - reach, "upper": records["estimate"] + reach}
        intervals = records[[*CELL, "replicate"]].assign(interval="fixed", **ends, fits=0)
    scenarios = records[["generator", "n", "learner"]].drop_duplicates(ignore_index=True)
    return Recording(
        records,
        intervals,
        scenarios.assign(
            iid=iid, finite_population=population_rows > 0, population_rows=population_rows
        ),
        pd.DataFrame({"scheme": records["scheme"].unique(), "family": "K-fold"}),
        pd.DataFrame([METRIC | metric]),
        pd.DataFrame([{"level": 0.95, "partitions": 2}]),
    )


def results_of(*cells, **traits):
    return Results(recording_of(*cells, **traits))


def only_row(table):
    assert len(table) == 1
    return table.iloc[0]


def run(generator, learner, schemes, n, replicates, **settings):
    learners = learner if isinstance(learner, dict) else {"learner": learner}
    study = Study({"data": generator}, learners, schemes, n, replicates=replicates, **settings)
    return study.run(n_jobs=1, progress=False)


def in_pieces(results, size):
    """Cut one generator's replicates into independent studies of this size, as generators."""

    def cut(table):
        piece, replicate = np.divmod(table["replicate"], size)
        return table.assign(generator=piece.astype(str), replicate=replicate)

    recording = results.recording
    records = cut(recording.records)
    scenarios = records[["generator"]].drop_duplicates()
    scenarios = scenarios.merge(recording.scenarios.drop(columns="generator"), how="cross")
    intervals = cut(recording.intervals)
    return Results(replace(recording, records=records, intervals=intervals, scenarios=scenarios))


def assert_near(table, column, expected, slack=0.0):
    """Assert that figures lie within 4 of their Monte Carlo errors of what is expected."""
    distance = np.abs(np.asarray(table[column]) - expected)
    allowed = 4 * np.asarray(table[f"{column}_mcse"]) + slack + 1e-12
    assert np.all(distance <= allowed), (column, table[column], expected, allowed)


def error_over_spread(table, column):
    """Return the reported error of independent figures, over their real standard deviation."""
    return np.sqrt((table[f"{column}_mcse"] ** 2).mean()) / table[column].std()
