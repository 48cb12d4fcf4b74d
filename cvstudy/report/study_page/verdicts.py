"""What the tables settle about each scenario and metric, by the rules in `RULES`."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtri

from cvstudy.analysis.best import RISK, SAME
from cvstudy.analysis.rounding import plus_minus
from cvstudy.report.figures.view import LEAST_REPLICATES, PANEL, View, groups, present

CANNOT_TELL = "cannot tell"
RULES = {
    "Best scheme": (
        "the lowest RMSE against the conditional truth. Another is tied with it unless a paired, "
        f"one-sided test at {RISK:.0%}, corrected for the number of rivals, finds it worse. A "
        "scheme with a heavy tail is not ranked."
    ),
    "Variance": (
        "it rises with K if some larger K has clearly more variance than a smaller one and none "
        "has clearly less, and likewise falls. Each K is compared with its neighbours and with "
        "the K nearest 10, on the same samples, in the family of schemes that has the most K."
    ),
    "Bias": (
        "the largest of the biases that clearly differ from zero. It is pessimistic if the "
        "estimate makes the model look worse than it is."
    ),
    "Clearly": (
        f"by a two-sided test at {RISK:.0%}, with Bonferroni's correction within each scenario. "
        f"With fewer than {LEAST_REPLICATES} successful replicates nothing is clear."
    ),
}


def verdicts(view: View) -> pd.DataFrame:
    """Return a row for each scenario and metric. A verdict is "" where it does not apply."""
    summary = view.rows("summary")
    directions = view.tables["metrics"][
        [*present(summary, ["study"]), "metric", "greater_is_better"]
    ]
    summary = summary.merge(directions)
    keys = present(summary, PANEL)
    best, compared = (_by_panel(view, name, keys) for name in ("best", "comparisons"))
    rows = []
    for panel in groups(summary, PANEL):
        first = panel.iloc[0]
        own = tuple(first[keys])
        rows.append(
            dict(first[[*keys, "finite_population"]])
            | _best(panel, best.get(own))
            | {
                "variance": _variance(panel, compared.get(own)),
                "heavy_tail": panel["heavy_tail"].any(),
            }
            | _bias(panel)
        )
    return pd.DataFrame(rows)


def _by_panel(view: View, name: str, keys: list[str]) -> dict[Any, pd.DataFrame]:
    table = view.tables.get(name)
    return {} if table is None else dict(iter(table.groupby(keys, sort=False)))


def clear_signs(value: pd.Series, mcse: pd.Series, replicates: pd.Series) -> pd.Series:
    """Return the sign of each value that clearly differs from zero, and 0 for the others."""
    critical = ndtri(1 - RISK / (2 * max(mcse.count(), 1)))
    clear = (value.abs() > critical * mcse) & (replicates >= LEAST_REPLICATES)
    return np.sign(value).where(clear, 0)


def _best(panel: pd.DataFrame, best: pd.DataFrame | None) -> dict[str, Any]:
    unknown = {"best": None, "tied": (), "cheapest": None, "contested": len(panel) > 1}
    tied = None if best is None else best[best["target"] == "conditional"]
    if tied is None or tied.empty or len(tied) == tied["candidates"].iloc[0]:
        return unknown
    lowest = tied[tied["lowest"]].iloc[0]
    if lowest["replicates"] < LEAST_REPLICATES:
        return unknown
    return unknown | {
        "best": lowest["scheme"],
        "tied": tuple(tied.loc[~tied["lowest"], "scheme"]),
        "cheapest": tied.loc[tied["cheapest"], "scheme"].iloc[0],
    }


def _variance(panel: pd.DataFrame, compared: pd.DataFrame | None) -> str:
    sweep = max(groups(panel, ["series"]), key=lambda family: family["k"].nunique())
    if compared is None or sweep["k"].nunique() < 2:
        return ""
    pairs = compared[compared["a"].isin(sweep["scheme"]) & compared["b"].isin(sweep["scheme"])]
    k_a, k_b = pairs["k_a"].astype(float), pairs["k_b"].astype(float)
    # Two neighbours may be listed both ways round; the product of their K is the same.
    pairs = pairs.assign(place=k_a * k_b, apart=(k_a - k_b).abs(), up=np.sign(k_a - k_b))
    pairs = pairs[pairs["variance_ratio"] > 0].drop_duplicates(["place", "apart"])
    ratio = pairs["variance_ratio"]
    signs = clear_signs(
        pairs["up"] * np.log(ratio),
        pairs["variance_ratio_mcse"] / ratio + SAME,
        pairs["replicates"],
    )
    rises, falls = pairs["place"][signs > 0], pairs["place"][signs < 0]
    if rises.empty or falls.empty:
        return "rises" if len(rises) else "falls" if len(falls) else CANNOT_TELL
    if falls.max() < rises.min():
        return "falls, then rises"
    return "rises, then falls" if rises.max() < falls.min() else "both rises and falls"


def _bias(panel: pd.DataFrame) -> dict[str, Any]:
    # Where there is no Monte Carlo error, rounding must not count as a bias.
    error = panel["bias_mcse"] + SAME * panel["truth"].abs()
    signs = clear_signs(panel["bias"], error, panel["replicates"])
    clear = panel[signs != 0]
    if clear.empty:
        return {"biased": None, "direction": CANNOT_TELL, "bias": ""}
    worst = clear.loc[clear["bias"].abs().idxmax()]
    optimistic = (worst["bias"] > 0) == worst["greater_is_better"]
    return {
        "biased": worst["scheme"],
        "direction": "optimistic" if optimistic else "pessimistic",
        "bias": plus_minus(worst["bias"], worst["bias_mcse"]),
    }
