"""Small pieces of text that several parts of the report share."""

import numpy as np
import pandas as pd

from cvstudy.report import Chart, Picture
from cvstudy.report.display import plus_minus


def shown(case: pd.Series) -> str:
    """Return a measurement with its Monte Carlo error, if it has one, and a coverage's width."""
    width = f" at a width of {case.width:.2f}" if "width" in case else ""
    return plus_minus(case.value, case.se or np.nan) + width


def only(measured: pd.DataFrame) -> str:
    ((_, case),) = measured.iterrows()
    return shown(case)


def scheme_name(scheme: str) -> str:
    return "leave-one-out" if scheme == "loo" else scheme


def picture(chart: Chart, name: str, lead: str) -> Picture:
    return Picture(chart, name, f"{lead} {chart.note}", alt=lead)
