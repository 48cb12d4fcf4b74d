"""The accuracy of K-fold at any number of repeats, from a few partitions of each sample."""

from math import comb

import numpy as np
import pandas as pd

from cvstudy.analysis.cells import Cells, keys_of, paired, references
from cvstudy.analysis.decompose import has_part
from cvstudy.analysis.significance import LEAST_REPLICATES, SAME, clear_signs
from cvstudy.analysis.statistics import Statistic, with_errors
from cvstudy.core.arrays import FloatArray
from cvstudy.errors import InputError, require_count

USUAL_FITS, MAX_FITS = 60, 1_000_000_000


def mse_repeated(cells: Cells, repeats: FloatArray | float) -> Statistic:
    """Return the mean squared distance from the conditional truth, of a mean of r runs.

    Given the sample, runs are independent. So with Ē and v the mean and variance of the P that
    were made, (Ē − T)² + (1/r − 1/P)·v is unbiased for it, whatever r is.
    """
    segments, mean = cells.segments, cells["partition_mean"]
    # Format 1 kept the first partition's estimate alone.
    averaged = np.where(np.isnan(mean), 1, segments.each(cells.setting("partitions")))
    gap = np.where(np.isnan(mean), cells["estimate"], mean) - cells["truth"]
    weight = segments.each(np.broadcast_to(1 / repeats, len(cells))) - 1 / averaged
    squares = gap**2 + weight * cells["partition_var"]
    return cells.second_moment(cells.less_truth_noise(squares), "estimate", "truth")


def repeating(cells: Cells) -> pd.DataFrame:
    """Return the mean squared error of one run, and the parts that repeats leave and remove."""
    cells = _single_runs(cells)
    once, floor = mse_repeated(cells, 1.0), mse_repeated(cells, np.inf)
    return cells.frame(
        replicates=cells.segments.sizes,
        failed=cells.trait("failed"),
        fits=cells.trait("fits"),
        **with_errors(mse=once, mse_floor=floor, partition_part=once - floor),
        heavy_tail=cells.heavy_tail,
    )


def at_budget(parts: pd.DataFrame, fits: int) -> pd.DataFrame:
    """Return the rows of `repeating` that so many fits can pay for, with their repeats and RMSE."""
    require_count("fits", fits, 2, MAX_FITS)
    if (rows := parts[parts["fits"] <= fits]).empty:
        raise InputError(
            f"No scheme can run in fits={fits}; the cheapest needs {parts['fits'].min():.0f}."
        )
    repeats = (fits // rows["fits"]).where(rows["partition_part"] != 0, 1).astype(np.int64)
    return rows.assign(repeats=repeats, fits=repeats * rows["fits"], **rmse_at(rows, repeats))


def ranked_at_budget(parts: pd.DataFrame, fits: int, keys: list[str]) -> pd.DataFrame:
    """Add to `at_budget` which row of each case is `lowest`, and whether it has a "clear lead".

    The table holds no pairing, but a difference's error is at most the sum of the two errors.
    Any scheme might have come out lowest, so all pairs share the risk.
    """
    rows = at_budget(parts, fits).assign(lowest=False, **{"clear lead": False})
    for _, case in rows.groupby(keys, sort=False, dropna=False, observed=True):
        known = case.loc[case["replicates"] >= LEAST_REPLICATES, "rmse"].dropna()
        if known.empty or len(case) < 2:
            continue
        lowest, others = case.loc[known.idxmin()], case.drop(index=known.idxmin())
        signs = clear_signs(
            others["rmse"] - lowest["rmse"],
            others["rmse_mcse"] + lowest["rmse_mcse"] + SAME * lowest["rmse"],
            others["replicates"],
            tests=comb(len(case), 2),
        )
        rows.loc[known.idxmin(), ["lowest", "clear lead"]] = True, bool((signs > 0).all())
    return rows


def rmse_at(parts: pd.DataFrame, repeats: pd.Series | int) -> dict[str, pd.Series]:
    """Return `rmse` and its error. The errors of two parts and their sum fix their covariance."""
    w = 1 / repeats
    squared = parts["mse_floor"] + w * parts["partition_part"]
    variance = (1 - w) * (parts["mse_floor_mcse"] ** 2 - w * parts["partition_part_mcse"] ** 2)
    variance += w * parts["mse_mcse"] ** 2
    rmse = np.sqrt(squared.where(squared >= 0))
    return {"rmse": rmse, "rmse_mcse": np.sqrt(variance.clip(lower=0)) / (2 * rmse)}


def budget(cells: Cells, fits: int) -> pd.DataFrame:
    """Compare each K, repeated to so many fits, with the affordable K that is nearest to 10."""
    cells = _single_runs(cells)
    table = at_budget(repeating(cells), fits)
    cells, repeats = cells.take(table.index.to_numpy()), table["repeats"].to_numpy(np.float64)
    reference = references(cells)
    own, other = paired(cells, cells.take(reference))
    above, below = mse_repeated(own, repeats), mse_repeated(other, repeats[reference])
    columns = ["replicates", "failed", "repeats", "fits", "rmse", "rmse_mcse"]
    return (
        table[[*keys_of(table), *columns]]
        .reset_index(drop=True)
        .assign(
            reference=other.table["scheme"],
            **with_errors(rmse_ratio=(above / below).only(below.value > 0).sqrt()),
            heavy_tail=cells.heavy_tail,
        )
    )


def _single_runs(cells: Cells) -> Cells:
    is_one_run = cells.segments.mean(cells["folds"]).value == cells.k(np.nan)
    if not (wanted := is_one_run & has_part(cells, "partition")).any():
        raise InputError(
            "Comparing numbers of repeats needs unrepeated K-fold, tried on several random splits "
            "of each sample; "
            "use Study(schemes=k_sweep([2, 5, 10]), partitions=5)."
        )
    return cells.take(np.flatnonzero(wanted))
