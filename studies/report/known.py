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
BENGIO_AND_GRANDVALET = {
    "2-fold": (0.0733, 0.0777, 0.0509, 0.2019, 2.051),
    "5-fold": (0.0362, 0.0038, 0.0212, 0.0612, 1.521),
    "10-fold": (0.0325, 0.0015, 0.0146, 0.0486, 1.575),
    "loo": (0.0303, 0.0, 0.0104, 0.0407, 1.657),
}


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
    table = pd.DataFrame([*_theory(studies), *_variance_parts(studies), *_published(studies)])
    bundled = pd.read_csv(studies.out / "bundled.csv")
    bundled = bundled.assign(
        source="scikit-learn's cross_val_score", allowance=0.0, se=0.0, replicates=float("inf")
    )
    table = pd.concat([table, bundled], ignore_index=True)
    beyond = (table.value - table.known).abs() - table.allowance - 1e-9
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


def _published(studies: SavedStudies) -> Iterator[Known]:
    book = "The Elements of Statistical Learning"
    for scheme, known in (("leaky", 0.03), ("proper", 0.5)):
        measured = studies["leakage"].measure("estimate", study="noise", scheme=scheme)
        yield _beside(measured, book, f"7.10.2: error with {scheme} selection", known, 0.005)
    # The book's values are limits in n; at n=50 the last falls short of its limit by 0.02.
    for rule, known, allowance in (
        ("naive", 0.184, 0.002),
        (".632", 0.316, 0.002),
        (".632+", 0.5, 0.02),
    ):
        measured = studies["bootstrap"].measure(
            "estimate", study="classification", scheme=f"bootstrap {rule}"
        )
        yield _beside(measured, book, f"7.11: {rule} bootstrap, as n grows", known, allowance)
    for interval, known, allowance in (
        ("pointwise", 0.8, 0.02),
        ("fold_t", 0.8, 0.02),
        ("nested", 0.9, 0.02),
    ):
        measured = studies["intervals"].measure(
            "coverage",
            "coverage",
            study="regression",
            scheme="10-fold",
            interval=interval,
            target="conditional",
        )
        yield _beside(
            measured,
            "Bates, Hastie and Tibshirani",
            f"coverage of the {interval} 90% interval ({measured.width.item():.2g} wide), roughly",
            known,
            allowance,
        )
