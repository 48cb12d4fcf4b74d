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
from cvstudy.fitting.fitter import Fitter
from cvstudy.records.batch import Batch

# A scenario is timed on ever more replicates until they take this many seconds.
TRIAL_SECONDS = 0.1
# Fewer replicates than this mostly time a batch's fixed cost, so their trial may run longer.
ENOUGH = 32
# A replicate that would take longer than this is not run: its time is scaled up from a few fits'.
LONGEST_REPLICATE = 2.0
MOST_TIMED = 1024
FLOAT_BYTES, KEY_BYTES = 8, 5


def plan(design: Design, shortcuts: bool) -> pd.DataFrame:
    with one_thread(), np.errstate(all="ignore"), CompileNotice().here():
        return pd.DataFrame([_row(one, design.replicates) for one in design.prepared(shortcuts)])


def _row(scenario: Scenario, replicates: int) -> dict[str, Any]:
    fits = scenario.count_fits(scenario.span(range(1)))
    seconds, refitted = _from_a_few_fits(scenario)
    # An estimate, a truth, a gap and three figures about the folds.
    size = len(scenario.cells) * (KEY_BYTES + 6.0 * FLOAT_BYTES)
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


def _from_a_few_fits(scenario: Scenario) -> tuple[float, float]:
    """Return a replicate's seconds, and the share of its fits that scikit-learn makes."""
    fitter, n = scenario.trial(scenario.source.replicate(0)).fitter, scenario.source.n
    # For a shortcut, this loads the kernels and does the work that its fits share.
    a_fit, _ = _timed(fitter, 1, 10)
    fits = scenario.count_fits(scenario.span(range(1)))
    if scenario.path == "refit":
        return fits * a_fit, 1.0
    seconds = refits = 0.0
    for name, scheme in scenario.schemes.items():
        wanted, k, count = max(1, scenario.fits[name]), scheme.k(n) or 10, 1
        taken, refitted = _timed(fitter, count, k)
        while count < min(wanted, MOST_TIMED) and taken < TRIAL_SECONDS:
            count = min(wanted, 4 * count)
            taken, refitted = _timed(fitter, count, k)
        seconds, refits = seconds + taken * wanted / count, refits + refitted * wanted / count
    return seconds * fits / max(1, fits - 1), min(1.0, refits / fits)


def _timed(fitter: Fitter, count: int, k: int) -> tuple[float, int]:
    """Time so many fits that each predict one row in K, and count those that were refitted."""
    n = fitter.samples.n
    size = max(1, n // k)
    rows = (np.arange(count)[:, None] + k * np.arange(size)) % n
    models = fitter.fit(
        Splits.holding_out(n, RowSets(rows.ravel(), np.arange(count + 1) * size), count)
    )
    start = time.perf_counter()
    _ = models.held_out
    return time.perf_counter() - start, len(models.refitted)


def _bytes(table: pa.Table) -> float:
    """Measured numbers hardly compress, while keys, blanks and zeros all but vanish."""
    names = [f.name for f in table.schema if f.type == pa.float64() and f.name != "train_size"]
    measured = sum(int((np.abs(table[name].to_numpy()) > 0).sum()) for name in names)
    return FLOAT_BYTES * measured + KEY_BYTES * len(table)
