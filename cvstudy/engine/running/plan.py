"""What a run would cost, from timing a little of it."""

import time
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from cvstudy.core.compiling import CompileNotice
from cvstudy.core.splits import RowSets, Splits
from cvstudy.engine.design import Design
from cvstudy.engine.running.schedule import GROWTH
from cvstudy.engine.scenario import Scenario
from cvstudy.engine.simulate import one_thread, simulate
from cvstudy.records.batch import Batch

# A scenario is timed on ever more replicates until they take this many seconds.
TRIAL_SECONDS = 0.1
# Fewer replicates than this mostly time a batch's fixed cost, so their trial may run longer.
ENOUGH = 32
# A replicate that would take longer than this is not run: its time is scaled up from one fit's.
LONGEST_REPLICATE = 2.0
FLOAT_BYTES, KEY_BYTES = 8, 5


def plan(design: Design, shortcuts: bool) -> pd.DataFrame:
    with one_thread(), np.errstate(all="ignore"), CompileNotice().here():
        return pd.DataFrame([_row(one, design.replicates) for one in design.prepared(shortcuts)])


def _row(scenario: Scenario, replicates: int) -> dict[str, Any]:
    fits = scenario.count_fits(scenario.span(range(1)))
    seconds = fits * _seconds_a_fit(scenario) if scenario.path == "refit" else 0.0
    # An estimate, a truth, a gap and three figures about the folds.
    size = len(scenario.cells) * (KEY_BYTES + 6.0 * FLOAT_BYTES)
    refitted = 1.0
    if seconds < LONGEST_REPLICATE:
        batch, tried = _trial(scenario, replicates)
        seconds = batch.seconds / tried
        size = sum(map(_bytes, batch.tables.values())) / tried
        if scenario.path == "shortcut":
            refitted = min(1.0, batch.refits / (fits * tried))
    return scenario.keys | {
        "replicates": replicates,
        "fits": fits * replicates,
        "path": scenario.path,
        "reason": scenario.reason,
        "refitted": refitted,
        "seconds": seconds * replicates,
        "disk_mb": size * replicates / 1e6,
    }


def _trial(scenario: Scenario, replicates: int) -> tuple[Batch, int]:
    if scenario.path == "shortcut":
        # This loads, or compiles, the shortcut's kernels.
        simulate(scenario, scenario.span(range(1)))
    tried, batch = 1, simulate(scenario, scenario.span(range(1)))
    while tried < replicates and batch.seconds < TRIAL_SECONDS * (1 if tried >= ENOUGH else 5):
        growth = min(max(4, int(2 * TRIAL_SECONDS / batch.seconds)), GROWTH)
        tried = min(replicates, tried * growth)
        batch = simulate(scenario, scenario.span(range(tried)))
    return batch, tried


def _seconds_a_fit(scenario: Scenario) -> float:
    """Time one fit to nine tenths of a sample, with its predictions for the rest."""
    block = scenario.source.replicate(0)
    n = block.samples.n
    splits = Splits.holding_out(n, RowSets.of([np.arange(0, n, 10)]), per_sample=1)
    start = time.perf_counter()
    _ = scenario.trial(block).fitter.fit(splits).held_out
    return time.perf_counter() - start


def _bytes(table: pa.Table) -> float:
    """Measured numbers hardly compress, while keys, blanks and zeros all but vanish."""
    names = [f.name for f in table.schema if f.type == pa.float64() and f.name != "train_size"]
    measured = sum(int((np.abs(table[name].to_numpy()) > 0).sum()) for name in names)
    return FLOAT_BYTES * measured + KEY_BYTES * len(table)
