"""What the tables settle about each case: the best scheme, the variance's trend and the bias."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from cvstudy.analysis.accuracy import shown_near_best
from cvstudy.analysis.cells import case_keys, keys_of
from cvstudy.analysis.significance import CANNOT_TELL, SAME, clear_signs
from cvstudy.records.factors import RESERVED

IN_PLACES = " in places"


def verdicts_of(tables: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """Return a row for each scenario and metric. A verdict is "" where it does not apply."""
    summary = tables["summary"].merge(tables["metrics"]).merge(tables["schemes"])
    keys = case_keys(keys_of(summary))
    # Factors follow from the names, and may be missing.
    names = [key for key in keys if key in RESERVED]

    def by_case(table: pd.DataFrame | None) -> dict[Any, pd.DataFrame]:
        return {} if table is None else dict(iter(table.groupby(names, sort=False, observed=True)))

    best = shown_near_best(tables, "conditional")
    near, compared = by_case(best), by_case(tables.get("comparisons"))
    return pd.DataFrame(
        dict(case.iloc[0][[*keys, "finite_population"]])
        | _best(case, near.get(name, best.iloc[:0]))
        | {"variance": _variance(case, compared.get(name)), "heavy_tail": case["heavy_tail"].any()}
        | _bias(case)
        for name, case in by_case(summary).items()
    ).astype(summary[keys].dtypes)


def _best(case: pd.DataFrame, near: pd.DataFrame) -> dict[str, Any]:
    return {
        "several_schemes": len(case) > 1,
        "near_best": tuple(case.loc[case["scheme"].isin(near["scheme"]), "scheme"]),
        "cheapest": next(iter(near.loc[near["cheapest"], "scheme"]), None),
    }


def sweep_of(case: pd.DataFrame) -> pd.DataFrame:
    """Return the rows of the family of schemes that has the most K."""
    families = (rows for _, rows in case[case["k"].notna()].groupby("family", sort=False))
    return max(families, key=lambda family: family["k"].nunique(), default=case)


def _variance(case: pd.DataFrame, compared: pd.DataFrame | None) -> str:
    sweep = sweep_of(case)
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


def _bias(case: pd.DataFrame) -> dict[str, Any]:
    # Where there is no Monte Carlo error, rounding must not count as a bias.
    error = case["bias_mcse"] + SAME * case["truth"].abs()
    signs = clear_signs(case["bias"], error, case["replicates"])
    clear = case[signs != 0]
    if clear.empty:
        return {"biased": None, "direction": CANNOT_TELL, "bias": np.nan, "bias_mcse": np.nan}
    worst = clear.loc[clear["bias"].abs().idxmax()]
    if pd.isna(ideal := worst.get("ideal")):
        optimistic = (worst["bias"] > 0) == worst["greater_is_better"]
    else:
        optimistic = abs(worst["estimate"] - ideal) < abs(worst["truth"] - ideal)
    return {
        "biased": worst["scheme"],
        "direction": "optimistic" if optimistic else "pessimistic",
        **worst[["bias", "bias_mcse"]],
    }
