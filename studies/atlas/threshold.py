"""How the advice's tolerance for pessimism was set: `python -m studies.atlas.threshold`.

It replays the rule on the atlas's records, so it needs `make atlas` first. Four partitions of each
sample are the evidence, and the fifth, which is independent of them, stands for the final run.
"""

from pathlib import Path

import numpy as np
import pandas as pd

import cvstudy
from cvstudy.advice.effort import FULL
from cvstudy.advice.families import UNKNOWN
from cvstudy.advice.rule import LADDER, STARTS
from cvstudy.report.text import slug
from studies.atlas import design
from studies.atlas.means import USUAL_K, geometric_mean
from studies.atlas.problems import simulated

TOLERANCES = (0.2, 0.3, 0.5, 0.75, 1.0, 1.5, np.inf)


def replayed(records: pd.DataFrame, start: int) -> dict[float, float]:
    """Return one scenario's RMSE under each tolerance, over that of 10-fold with as many fits."""
    wide = records.pivot(index="replicate", columns="k").dropna(
        subset=[("estimate", k) for k in LADDER]
    )
    first, mean, variance, truth, noise = (
        wide[name][list(LADDER)].astype(float)
        for name in ("estimate", "partition_mean", "partition_var", "truth", "truth_se")
    )
    count = design.PARTITIONS
    others = (count * mean - first) / (count - 1)
    spread = ((count - 1) * variance - (first - mean) ** 2 * count / (count - 1)) / (count - 2)
    repeats = FULL.most_fits // np.array(LADDER)
    loss = ((first - truth) ** 2 - spread * (1 - 1 / repeats)).to_numpy()
    floor = ((mean - truth) ** 2 - variance / count - noise**2).mean()
    at = LADDER.index(start)
    fixed = floor[start] + variance[start].mean() / repeats[at]
    usual = floor[USUAL_K] + variance[USUAL_K].mean() * USUAL_K / FULL.all_fits
    slope = np.polyfit([1 / (k - 1) for k in FULL.ks], others[list(FULL.ks)].T, 1)[0]
    pessimism = np.abs(slope)[:, None] / (np.array(LADDER) - 1)
    standard_error = wide["fold_sd"][USUAL_K].to_numpy(float)[:, None] / np.sqrt(USUAL_K)
    ratios = {}
    for tolerance in TOLERANCES:
        steps = np.clip((pessimism > tolerance * standard_error).sum(axis=1), at, len(LADDER) - 1)
        change = loss[np.arange(len(loss)), steps] - loss[:, at]
        ratios[tolerance] = np.sqrt((fixed + change.mean()) / usual)
    return ratios


def main(folder: Path = Path("results/atlas/records")) -> None:
    rows = []
    for name, problem in simulated().items():
        records, learners = cvstudy.load(folder / slug(name)).records, design.learners(problem)
        wanted = records[records.metric.isin(["mse", "error", "brier"]) & (records.scheme != "loo")]
        for (learner, metric), own in wanted.groupby(["learner", "metric"], observed=True):
            family, starts = learners[learner].family, STARTS[metric]
            found = replayed(own, starts.get(family, starts[UNKNOWN]))
            keys = {"problem": name, "metric": metric, "family": family}
            rows += [keys | {"tolerance": at, "ratio": ratio} for at, ratio in found.items()]
    table = pd.DataFrame(rows)
    for by in ["metric", "family"], ["metric"]:
        print(geometric_mean(table, table.ratio, [*by, "tolerance"]).value.unstack().round(3))
    print(table.groupby(["metric", "tolerance"]).ratio.quantile([0.98, 1]).unstack(1).round(3))


if __name__ == "__main__":
    with np.errstate(invalid="ignore"):
        main()
