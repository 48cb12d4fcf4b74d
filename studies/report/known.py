"""Values from theory and from the literature, beside ours."""

from collections.abc import Iterator
from math import comb
from typing import NamedTuple

import numpy as np
import pandas as pd

from cvstudy.analysis.significance import LEAST_REPLICATES
from studies.report.saved import SavedStudies

ERRORS_ALLOWED = 4
# A value agrees only if it is within this share of the known one, with so many errors to spare.
CLOSE, ERRORS_OF_BOUND = 0.1, 2
# Read off the published figure, which has Monte Carlo noise of its own.
FIGURE_ALLOWANCE = 0.06
# By scheme: the σ², ω and γ parts and the total of the clean data, and the total with outliers.
# Leave-one-out has no ω part, by definition.
BENGIO_AND_GRANDVALET = {
    "2-fold": (0.0733, 0.0777, 0.0509, 0.2019, 2.051),
    "5-fold": (0.0362, 0.0038, 0.0212, 0.0612, 1.521),
    "10-fold": (0.0325, 0.0015, 0.0146, 0.0486, 1.575),
    "loo": (0.0303, None, 0.0104, 0.0407, 1.657),
}
# The standard deviation of the estimate, for least squares with 20 features and 100 rows.
SCHULZ_KUMPEL = {"5-fold": 0.233, "10-fold": 0.213, "loo": 0.197}
# Their 500 replicates leave each with a Monte Carlo error of about 3.5%.
BENCHMARK_ALLOWANCE = 1.96 * 0.035


class Known(NamedTuple):
    source: str
    quantity: str
    known: float
    # How far the known value may itself be off.
    allowance: float
    value: float
    se: float
    replicates: float


def mean_variance(n: int, k: int) -> float:
    """Return Var[CV] for the sample mean of standard normal rows."""
    return 2 / n**2 * (n - k + k**4 / (k - 1) ** 3)


def least_squares_risk(m: int, p: int) -> float:
    """Return the expected error of least squares with an intercept, from m rows and unit noise."""
    return (1 + 1 / m) * (m - 2) / (m - p - 2)


def majority_variance(n: int, k: int) -> float:
    """Return Var[CV] for the majority vote on fair coin flips."""
    f = n // k
    half = (n - f) // 2
    ways = sum(comb(f - 1, j) ** 2 * comb(n - 2 * f, half - j) for j in range(min(f, half + 1)))
    return 1 / (4 * n) + (k - 1) / k * ways / 2**n


def known_values(studies: SavedStudies) -> pd.DataFrame:
    sources = (_theory, _variance_parts, _book, _benchmark)
    table = pd.DataFrame([known for source in sources for known in source(studies)])
    beyond = (table.value - table.known).abs() - table.allowance
    differs = beyond > ERRORS_ALLOWED * table.se
    # A rough value differs from nothing, so agreement needs evidence of its own.
    is_close = beyond + ERRORS_OF_BOUND * table.se <= CLOSE * table.known.abs()
    agrees = np.select([differs, is_close], ["no", "yes"], "unresolved")
    agrees = np.where(table.replicates >= LEAST_REPLICATES, agrees, "unresolved")
    return table.assign(agrees=agrees).drop(columns="replicates")


def _beside(
    measured: pd.DataFrame, source: str, quantity: str, known: float, allowance: float = 0
) -> Known:
    (row,) = measured.itertuples()
    return Known(source, quantity, known, allowance, row.value, row.se, row.replicates)


def _theory(studies: SavedStudies) -> Iterator[Known]:
    saved, n = studies["exact_theory"], 60
    formulas = [
        ("sample mean", "estimate", lambda k: 1 + 1 / (n - n // k)),
        ("sample mean", "variance", lambda k: mean_variance(n, k)),
        ("least squares", "estimate", lambda k: least_squares_risk(n - n // k, p=10)),
        ("majority vote", "estimate", lambda k: 0.5),
        ("majority vote", "variance", lambda k: majority_variance(n, k)),
    ]
    for learner, column, formula in formulas:
        for scheme, k in {"2-fold": 2, "5-fold": 5, "10-fold": 10, "loo": n}.items():
            measured = saved.measure(column, learner=learner, scheme=scheme, n=n)
            name = "mean" if column == "estimate" else "variance"
            yield _beside(
                measured, "Exact theory", f"{learner}, n={n}: {name} of {scheme}", formula(k)
            )


def _variance_parts(studies: SavedStudies) -> Iterator[Known]:
    columns = {"σ² part": "sigma_part", "ω part": "omega_part", "γ part": "gamma_part"}
    cells = [
        *(("clean", *item) for item in columns.items()),
        ("clean", "variance", "variance"),
        ("outliers", "variance", "variance"),
    ]
    for scheme, values in BENGIO_AND_GRANDVALET.items():
        for (generator, name, column), known in zip(cells, values, strict=True):
            if known is None:
                continue
            measured = studies["variance_parts"].measure(
                column, "decompose", generator=generator, scheme=scheme
            )
            yield _beside(
                measured,
                "Bengio and Grandvalet, Figure 5",
                f"{generator}: {name} of {scheme}",
                known,
                FIGURE_ALLOWANCE * known,
            )


def _book(studies: SavedStudies) -> Iterator[Known]:
    book, n = "The Elements of Statistical Learning", 50
    # The book rounds its 3% to a whole percent. Its other values are exact.
    for scheme, known, allowance in (("leaky", 0.03, 0.005), ("proper", 0.5, 0)):
        measured = studies["leakage"].measure("estimate", study="noise", scheme=scheme)
        yield _beside(measured, book, f"7.10.2: error with {scheme} selection", known, allowance)
    for rule, known in {"naive": (1 - 1 / n) ** n / 2, "out-of-bag": 0.5, ".632": 0.316}.items():
        measured = studies["bootstrap"].measure(
            "estimate", study="classification", scheme=f"bootstrap {rule}", n=n
        )
        yield _beside(measured, book, f"7.11: {rule} bootstrap, n={n}", known)


def _benchmark(studies: SavedStudies) -> Iterator[Known]:
    for scheme, known in SCHULZ_KUMPEL.items():
        measured = studies["which_truth"].measure("sd", learner="least squares", scheme=scheme)
        quantity = f"least squares, n=100: standard deviation of {scheme}"
        yield _beside(
            measured, "Schulz-Kümpel and others", quantity, known, BENCHMARK_ALLOWANCE * known
        )
