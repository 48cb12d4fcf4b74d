"""From one problem's records to its rows of the atlas's two tables."""

from dataclasses import replace

import numpy as np
import pandas as pd

from cvstudy import Results
from cvstudy.analysis.accuracy import bias, variance
from cvstudy.analysis.budget import mse_repeated
from cvstudy.analysis.cells import Cells, cells_of
from cvstudy.analysis.selection import selection
from cvstudy.analysis.statistics import ORDINARY, with_errors
from cvstudy.records.recording import Recording
from studies.atlas import design
from studies.atlas.problems import Problem

FACTORS = [
    "form",
    "classes",
    "rarest",
    "signal",
    "informative",
    "rho",
    "nonlinearity",
    "shape",
    "spread",
    "noise_df",
    "heteroscedasticity",
]
DIGITS, DIGITS_OF_ERRORS = 5, 3


def cell_rows(name: str, problem: Problem, results: Results) -> pd.DataFrame:
    """Describe a single run of each K. All the partitions go into each figure."""
    flagged = cells_of(results.recording)
    once, averaged = finite(flagged), finite(cells_of(_averaged(results.recording)))
    segments, floor = once.segments, mse_repeated(once, np.inf)
    partition = segments.mean(once["partition_var"])
    averaged_away = partition.scaled(np.full(len(once), 1 - 1 / design.PARTITIONS))
    table = once.frame(
        replicates=segments.sizes,
        **with_errors(
            truth=segments.mean(once["truth"]),
            bias=bias(averaged),
            variance=variance(averaged) + averaged_away,
            partition_part=partition,
            rmse=(floor + partition).sqrt(),
            mse_floor=floor,
            fold_sd=segments.mean(once["fold_sd"]),
        ),
        loss_variance=segments.mean(once["mean_sq_loss"] - once["estimate"] ** 2).value,
        heavy_tail=flagged.heavy_tail.astype(int),
    )
    table = with_family(problem, table[table.replicates > 0], "k")
    factors = problem.factors | {"classes": problem.classes or np.nan}
    return labelled(name, problem, table).assign(**{f: factors.get(f, np.nan) for f in FACTORS})


def selection_rows(name: str, problem: Problem, results: Results) -> pd.DataFrame:
    """Pick among the learners that give every metric and run on every problem."""
    tables = []
    for repeats, recording in (
        (1, results.recording),
        (design.PARTITIONS, _averaged(results.recording)),
    ):
        cells = finite(cells_of(recording))
        wanted = (cells.trait("study") == "main") & (cells.trait("metric") != design.FOLD_AUC)
        wanted &= (cells.trait("scheme") != "loo") | (repeats == 1)
        tables.append(selection(cells.take(np.flatnonzero(wanted))).assign(repeats=repeats))
    columns = [
        "metric",
        "k",
        "repeats",
        "learners",
        "replicates",
        "regret",
        "regret_mcse",
        "picked_truth",
    ]
    return labelled(name, problem, pd.concat(tables)[columns])


def with_family(problem: Problem, table: pd.DataFrame, last_key: str) -> pd.DataFrame:
    """Keep the keys that differ within a problem, and all that was measured."""
    families = {label: one.family for label, one in design.learners(problem).items()}
    columns = ["learner", "family", "metric", last_key, *table.loc[:, "replicates":]]
    return table.assign(family=table.learner.map(families))[columns]


def labelled(name: str, problem: Problem, table: pd.DataFrame) -> pd.DataFrame:
    keys = {"problem": name, "task": problem.task, "n": problem.n, "p": problem.p}
    return rounded(table.assign(**keys)[[*keys, *table.columns]])


def rounded(table: pd.DataFrame) -> pd.DataFrame:
    """Keep the file small: later digits are far below the Monte Carlo errors."""
    digits = {
        name: DIGITS_OF_ERRORS if name.endswith("_mcse") else DIGITS
        for name in table.select_dtypes(float)
    }
    return table.assign(
        **{name: table[name].map(f"{{:.{d}g}}".format).astype(float) for name, d in digits.items()}
    )


def _averaged(recording: Recording) -> Recording:
    """Return the records of each scheme repeated once for each partition."""
    records = recording.records
    mean = records.partition_mean
    return replace(recording, records=records.assign(estimate=mean, gap=mean - records.truth))


def finite(cells: Cells) -> Cells:
    """The design gives every estimate a variance. To blank a skewed one would flatter its K."""
    return cells.with_traits(estimate_moments=ORDINARY, truth_moments=ORDINARY)
