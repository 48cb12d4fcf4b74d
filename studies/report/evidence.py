"""Measurements as text, and whether they are clearly above or below a value.

A measurement is a row with a `value` and its Monte Carlo error `se`. These functions take a table
of such rows, one row, or a (value, se) pair.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from numbers import Real

import numpy as np
import pandas as pd
from scipy.special import ndtri

from cvstudy.analysis.significance import RISK
from cvstudy.report.display import MISSING, plus_minus, rounded

Measured = pd.DataFrame | pd.Series | tuple[float, float]
# By how many errors a measurement must clear a limit. A conclusion needs all of its measurements
# to do so, so their number adds nothing to the risk.
CLEAR = float(ndtri(1 - RISK / 2))


@dataclass(frozen=True, eq=False)
class Evidence:
    """Measurements, each with the limits `above` and `below` and whether it `passes` them."""

    cases: pd.DataFrame

    def __bool__(self) -> bool:
        return len(self.cases) > 0 and bool(self.cases.passes.all())


def between(measured: Measured, low: float, high: float) -> Evidence:
    cases = as_rows(measured)
    margin = np.minimum(cases.value - low, high - cases.value)
    return Evidence(cases.assign(above=low, below=high, passes=margin > CLEAR * cases.se))


def above(measured: Measured, limit: float) -> Evidence:
    return between(measured, limit, np.inf)


def below(measured: Measured, limit: float) -> Evidence:
    return between(measured, -np.inf, limit)


def as_rows(measured: Measured) -> pd.DataFrame:
    if isinstance(measured, tuple):
        return pd.DataFrame([measured], columns=["value", "se"])
    return pd.DataFrame([measured]) if isinstance(measured, pd.Series) else measured


def lowest(measured: pd.DataFrame) -> pd.DataFrame:
    return measured.sort_values("value").head(1)


def highest(measured: pd.DataFrame) -> pd.DataFrame:
    return measured.sort_values("value", ascending=False).head(1)


def scaled(measured: Measured, factor: float = 1, shift: float = 0) -> pd.DataFrame:
    rows = as_rows(measured)
    return rows.assign(value=factor * rows.value + shift, se=abs(factor) * rows.se)


def with_error(measured: Measured) -> str:
    """Return one measurement as "1.234 ± 0.012"."""
    value, se = _only(measured)
    return _signed(plus_minus(value, se or np.nan))


def percent(share: Measured | float, decimals: int = 0) -> str:
    """Return a measurement as "12.3% ± 0.4%", and a bare number with so many decimals."""
    if isinstance(share, Real):
        return _signed(f"{share:z.{decimals}%}") if np.isfinite(share) else MISSING
    value, se = (100 * part for part in _only(share))
    if not (np.isfinite(value) and se > 0):
        return percent(value / 100, decimals)
    # One decimal is all that a reader wants, unless it would hide the error.
    if se < 0.05:
        return _signed("{}% ± {}%".format(*rounded(value, se)))
    places = 1 if se < 3 else 0
    return _signed(f"{value:z,.{places}f}% ± {se:,.{places}f}%")


def side_by_side(
    heading: str, label: str, columns: Mapping[str, pd.DataFrame], percents: Collection[str] = ()
) -> pd.DataFrame:
    """Return measurements as text, joined by a `label` such as "{learner}, n={n}"."""
    rows: dict[str, dict[str, str]] = {}
    for name, measured in columns.items():
        show = percent if name in percents else with_error
        for _, case in measured.iterrows():
            row = rows.setdefault(text := label.format(**case), {heading: text})
            if name in row:
                raise ValueError(f"Two measurements of {name!r} are labelled {text!r}.")
            row[name] = show(case)
    return pd.DataFrame(list(rows.values()))


def _only(measured: Measured) -> tuple[float, float]:
    rows = as_rows(measured)
    if len(rows) != 1:
        raise ValueError(f"One measurement is needed, and there are {len(rows)}:\n{rows}")
    return float(rows.value.iloc[0]), float(rows.se.iloc[0])


def _signed(text: str) -> str:
    return f"−{text[1:]}" if text.startswith("-") else text
