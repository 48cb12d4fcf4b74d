"""What the tables settle about each scenario and metric, by the rules in `RULES`."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtri

from cvstudy.analysis.best import MARGIN, RISK, SAME
from cvstudy.analysis.groups import LEAST_REPLICATES
from cvstudy.analysis.rounding import plus_minus
from cvstudy.report.figures.view import PANEL, View, groups, present

CANNOT_TELL, IN_PLACES = "cannot tell", " in places"
RULES = {
    "Best scheme": (
        f"a scheme is near the best if paired, one-sided tests show that its RMSE against the "
        f"conditional truth is at most {MARGIN:.0%} above that of every other scheme. They share a "
        f"risk of {RISK:.0%} in each scenario. The others may be worse, or merely measured too "
        "roughly. A scheme with a heavy tail is never near the best."
    ),
    "Variance": (
        "it rises with K if every step to the next K clearly raises it. It rises in places if only "
        "some comparisons are clear and all of those are rises; likewise it falls. Each K is "
        "compared with its neighbours and with the K nearest 10, on the same samples, in the "
        "family of schemes that has the most K."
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
    near, compared = (
        _by_panel(t, keys) for t in (view.near_best(), view.tables.get("comparisons"))
    )
    rows = []
    for panel in groups(summary, PANEL):
        first = panel.iloc[0]
        own = tuple(first[keys])
        rows.append(
            dict(first[[*keys, "finite_population"]])
            | _best(panel, near.get(own))
            | {
                "variance": _variance(panel, compared.get(own)),
                "heavy_tail": panel["heavy_tail"].any(),
            }
            | _bias(panel)
        )
    return pd.DataFrame(rows)


def _by_panel(table: pd.DataFrame | None, keys: list[str]) -> dict[Any, pd.DataFrame]:
    return {} if table is None else dict(iter(table.groupby(keys, sort=False)))


def clear_signs(value: pd.Series, mcse: pd.Series, replicates: pd.Series) -> pd.Series:
    """Return the sign of each value that clearly differs from zero, and 0 for the others."""
    critical = ndtri(1 - RISK / (2 * max(mcse.count(), 1)))
    clear = (value.abs() > critical * mcse) & (replicates >= LEAST_REPLICATES)
    return np.sign(value).where(clear, 0)


def _best(panel: pd.DataFrame, near: pd.DataFrame | None) -> dict[str, Any]:
    contested = {"contested": len(panel) > 1}
    if near is None:
        return contested | {"near_best": (), "cheapest": None}
    return contested | {
        "near_best": tuple(panel.loc[panel["scheme"].isin(near["scheme"]), "scheme"]),
        "cheapest": near.loc[near["cheapest"], "scheme"].iloc[0],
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
    if rises.empty and falls.empty:
        return CANNOT_TELL
    if rises.empty or falls.empty:
        k = np.unique(sweep["k"].dropna().to_numpy(float))
        steps = set(zip(k[1:] * k[:-1], np.diff(k), strict=True))
        clear = set(pairs.loc[signs != 0, ["place", "apart"]].itertuples(index=False, name=None))
        return ("rises" if len(rises) else "falls") + ("" if steps <= clear else IN_PLACES)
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
