"""Recompute saved numbers, and name every cell that differs."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from studies.atlas.simulate import STAGES
from studies.report import simulate, write
from studies.report.catalogue import CATALOGUE

# Records agree to 1e-8 across machines, and the tables hold seven digits.
RECORD_TOLERANCE, TABLE_TOLERANCE = 1e-8, 2e-6
# The atlas keeps five digits of a value, and three of its error.
ATLAS_TOLERANCE, ERROR_TOLERANCE = 1.1e-4, 1.1e-2


def first_replicates(out: Path) -> list[str]:
    found = []
    for stem in CATALOGUE:
        results = simulate.run(stem, simulate.CHECKED_REPLICATES, folder=None, n_jobs=1)
        path = out / stem / "tables" / "checks.csv"
        found += differences(path, simulate.check_values(results), RECORD_TOLERANCE)
    return found


def atlas_slice(out: Path) -> list[str]:
    """Recompute a few of the atlas's problems in full."""
    found = []
    for stage in STAGES.values():
        names = stage.cheap_slice()
        for file, rows in stage.run(names, out=None, n_jobs=-1).items():
            found += differences(out / "atlas" / file, rows, ATLAS_TOLERANCE, problems=names)
    return found


def all_numbers(out: Path) -> list[str]:
    with tempfile.TemporaryDirectory() as scratch:
        fresh = Path(scratch)
        simulate.run_all(fresh)
        write.report(fresh)
        return [
            difference
            for path in sorted(fresh.rglob("*.csv"))
            for difference in differences(
                out / path.relative_to(fresh), pd.read_csv(path), TABLE_TOLERANCE
            )
        ]


def differences(
    path: Path, recomputed: pd.DataFrame, tolerance: float, problems: Sequence[str] = ()
) -> list[str]:
    if not path.exists():
        return [f"{path} is missing."]
    saved, recomputed = pd.read_csv(path), recomputed.reset_index(drop=True)
    if problems:
        saved = saved[saved.problem.isin(problems)].reset_index(drop=True)
    if list(saved) != list(recomputed) or len(saved) != len(recomputed):
        return [f"{path} has other rows or columns than its study now gives."]
    keys = [name for name in ("problem", *simulate.CHECK_KEYS, "k") if name in saved]
    found = []
    for column, old in saved.items():
        new = recomputed[column]
        if old.dtype.kind in "fi" and new.dtype.kind in "fi":
            relative = ERROR_TOLERANCE if problems and column.endswith("_mcse") else tolerance
            same = np.isclose(new, old, rtol=relative, atol=tolerance / 100, equal_nan=True)
        else:
            same = (new == old) | (new.isna() & old.isna())
        for row in np.flatnonzero(~same):
            cell = ", ".join(f"{key}={saved[key][row]}" for key in keys) or f"row {row + 1}"
            found.append(f"{path}: {cell}: {column} is {new[row]}, but {old[row]} was saved.")
    return found
