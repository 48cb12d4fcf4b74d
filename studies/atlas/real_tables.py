"""Public tables that ship with scikit-learn and statsmodels. They choose no recommendation."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from sklearn import datasets
from sklearn.preprocessing import scale

from cvstudy.generators import Table
from studies.atlas.problems import Problem


@dataclass(frozen=True)
class RealTable:
    load: Callable[[], tuple[np.ndarray, np.ndarray]]
    task: str
    # Each is at most a fifth of the rows, so that the rest can give the truth.
    sizes: tuple[int, ...]
    credit: str


def _of_statsmodels(name: str, target: Callable, unused: str) -> tuple[np.ndarray, np.ndarray]:
    from statsmodels import datasets

    table = getattr(datasets, name).load_pandas().data
    return table.drop(columns=unused.split()).to_numpy(), np.asarray(target(table))


def _bundled(name: str) -> Callable:
    return partial(getattr(datasets, f"load_{name}"), return_X_y=True)


_ELECTION = "the 1996 American National Election Study, in statsmodels"
TABLES = {
    "diabetes": RealTable(
        _bundled("diabetes"),
        "regression",
        (40, 85),
        "Efron, Hastie, Johnstone and Tibshirani (2004), in scikit-learn",
    ),
    "school results": RealTable(
        partial(
            _of_statsmodels, "star98", lambda t: t.NABOVE / (t.NABOVE + t.NBELOW), "NABOVE NBELOW"
        ),
        "regression",
        (60,),
        "California's 1998 STAR tests, from Gill (2000), in statsmodels",
    ),
    "party leaning": RealTable(
        partial(_of_statsmodels, "anes96", lambda t: t.PID, "PID vote popul"),
        "regression",
        (60, 180),
        _ELECTION,
    ),
    "breast cancer": RealTable(
        _bundled("breast_cancer"),
        "classification",
        (50, 110),
        "Wolberg, Street and Mangasarian (1995), in scikit-learn",
    ),
    "digits": RealTable(
        _bundled("digits"), "classification", (200,), "Alpaydin and Kaynak (1998), in scikit-learn"
    ),
    "wine": RealTable(
        _bundled("wine"), "classification", (35,), "Forina and others (1991), in scikit-learn"
    ),
    "vote": RealTable(
        partial(_of_statsmodels, "anes96", lambda t: t.vote.astype(int), "PID vote popul"),
        "classification",
        (60, 180),
        _ELECTION,
    ),
}


def real() -> dict[str, Problem]:
    """Each table is a population, so scaling it as a whole tells a learner nothing of a sample."""
    problems = {}
    for name, table in TABLES.items():
        X, y = table.load()
        is_classes = table.task == "classification"
        generator = Table(scale(X), y if is_classes else scale(y), task=table.task)
        classes = len(np.unique(y)) if is_classes else 0
        for n in table.sizes:
            factors = {"form": "real table"}
            problems[f"{name}, n={n}"] = Problem(generator, n, X.shape[1], factors, classes)
    return problems
