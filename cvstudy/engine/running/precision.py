"""Decide how many replicates each generator and size needs.

Every decision rests on replicates 0 to r - 1 alone, and so does the choice of the next r. The
stopping point is therefore the same for any number of workers and after any interruption.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from numbers import Real

import numpy as np
import pandas as pd

from cvstudy.errors import InputError
from cvstudy.records.recording import Recording

# Fewer replicates than this say too little about their own Monte Carlo error.
FIRST_LOOK = 200
LEAST_GROWTH, MOST_GROWTH = 1.1, 4.0


@dataclass(frozen=True)
class Precision:
    target: float
    # Gives the largest Monte Carlo error of an RMSE as a share of it; infinite if one is unknown.
    measure: Callable[[Recording], float]

    def __post_init__(self) -> None:
        if not isinstance(self.target, Real) or not 0 < float(self.target) < 1:
            raise InputError(
                f"precision={self.target!r} is not allowed; use a share between 0 and 1, such as "
                "0.01 for Monte Carlo errors within 1% of each RMSE."
            )

    def next_look(self, replicates: int, reached: float, cap: int) -> int:
        """Return the replicates at which to look again, given that errors fall as 1/√r."""
        if reached <= self.target:
            return replicates
        growth = min(max((reached / self.target) ** 2, LEAST_GROWTH), MOST_GROWTH)
        return min(cap, math.ceil(replicates * growth))

    def shortfall(self, reached: dict[tuple[str, int], float], cap: int) -> str | None:
        lines = [
            f"\n  - {name!r} at n={n}: "
            + (
                f"reached {share:.2g}"
                if math.isfinite(share)
                else "the precision of an RMSE cannot be measured"
            )
            for (name, n), share in reached.items()
            if share > self.target
        ]
        if not lines:
            return None
        return (
            f"All {cap:,} replicates were used before reaching precision={self.target:g}; raise "
            f"`replicates` to go on with these:{''.join(lines)}"
        )


def largest_relative_error(summary: pd.DataFrame) -> float:
    """Return the largest rmse_mcse / rmse against either truth; infinite if one is unknown.

    A cell in which every replicate failed has no RMSE to wait for.
    """
    cells = summary[summary["replicates"] > 0]
    rmse = cells[["rmse", "rmse_expected"]].to_numpy(float)
    error = cells[["rmse_mcse", "rmse_expected_mcse"]].to_numpy(float)
    shares = error[rmse != 0] / rmse[rmse != 0]
    return float(np.nan_to_num(shares, nan=np.inf, posinf=np.inf).max(initial=0.0))
