"""The command's named models, and the features in the form that each needs."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn.ensemble import (
    GradientBoostingClassifier,
    GradientBoostingRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
)
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge, RidgeClassifier
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, SVR
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from cvstudy.advice.features import Encoded
from cvstudy.advice.reading import Dataset
from cvstudy.errors import InputError, require_choice

REGRESSORS: dict[str, Callable[[], Any]] = {
    "linear": LinearRegression,
    "ridge": Ridge,
    "knn": KNeighborsRegressor,
    "tree": DecisionTreeRegressor,
    "forest": partial(RandomForestRegressor, max_features=0.33),
    "boosting": GradientBoostingRegressor,
    "svm": SVR,
}
CLASSIFIERS: dict[str, Callable[[], Any]] = {
    "logistic": partial(LogisticRegression, max_iter=1000),
    "ridge": RidgeClassifier,
    "knn": KNeighborsClassifier,
    "tree": DecisionTreeClassifier,
    "forest": RandomForestClassifier,
    "boosting": GradientBoostingClassifier,
    "svm": SVC,
}
MODELS = {"regression": REGRESSORS, "classification": CLASSIFIERS}
DEFAULTS = {"regression": "ridge", "classification": "logistic"}
# These need no scaling.
TREES = ("tree", "forest", "boosting")
# With an intercept, a column for every category would be one too many.
WITH_BASELINE = ("linear", "ridge", "logistic")

MOST_CODED_CLASSES = 10
MAX_ENCODED_CELLS = 50_000_000


@dataclass(frozen=True, eq=False)
class NamedModel:
    estimator: Any
    X: Encoded
    y: Any
    notes: list[str]


def named_model(name: str | None, task: str | None, dataset: Dataset) -> NamedModel:
    """Return the model and its input. Whatever is learnt from the data is inside the pipeline."""
    if name is not None:
        require_choice("model", name, REGRESSORS | CLASSIFIERS)
    task, notes = _task(dataset.y, name, task)
    name = name or DEFAULTS[task]
    if name not in MODELS[task]:
        raise InputError(
            f"Predicting {dataset.y.name!r} is {task}, which model {name!r} cannot do; use one "
            f"of {', '.join(MODELS[task])}."
        )
    X = _encoded(dataset.X, name in WITH_BASELINE)
    estimator = MODELS[task][name]()
    if type(estimator) is SVR and dataset.y.dtype.kind == "f":
        estimator.set_params(**_in_units_of(dataset.y))
    steps = [] if name in TREES else [StandardScaler()]
    if np.isnan(X).any():
        steps.insert(0, _imputer(name))
    if steps:
        estimator = make_pipeline(*steps, estimator)
    y = dataset.y
    if task == "classification" and y.dtype.kind == "f" and (y % 1 != 0).any():
        y = y.astype(str)
    return NamedModel(estimator, Encoded(dataset.X, X), y, notes)


def _imputer(model: str) -> SimpleImputer:
    """A tree is also told which numbers were missing, so that it can still split on that."""
    if model in TREES:
        return SimpleImputer(strategy="median", add_indicator=True, keep_empty_features=True)
    return SimpleImputer(keep_empty_features=True)


def _in_units_of(y: pd.Series) -> dict[str, float]:
    """SVR's defaults suit a spread of 1. One digit of the target's spread leaks next to nothing."""
    unit = float(f"{y.std():.0e}") or 1.0
    return {"C": unit, "epsilon": unit / 10, "tol": unit / 1000}


def _task(y: pd.Series, model: str | None, stated: str | None) -> tuple[str, list[str]]:
    if stated is not None:
        require_choice("task", stated, MODELS)
        return stated, []
    if y.dtype.kind != "f" or model == "logistic":
        return "classification", []
    values = np.unique(y)
    if model == "linear" or len(values) > MOST_CODED_CLASSES:
        return "regression", []
    are_codes = len(values) == 2 or (values[0] in (0, 1) and (np.diff(values) == 1).all())
    task, other = ("classification", "regression")[:: 1 if are_codes else -1]
    return task, [
        f"{y.name!r} has only {len(values)} values, and was taken for {task}; use --task {other} "
        "if that is wrong."
    ]


def _encoded(X: pd.DataFrame, with_baseline: bool) -> Any:
    """Give each category a 0/1 column, a missing one included.

    This uses the categories' names and nothing else: the baseline is the first in the alphabet,
    and a category that a training set lacks has a column of zeros there, which no model can use.
    """
    labels = X.select_dtypes(exclude="number")
    width = X.shape[1] + int(labels.nunique().sum())
    if len(X) * width > MAX_ENCODED_CELLS:
        raise InputError(
            f"Giving each category its own column makes {len(X) * width:,} values, and the limit "
            "is "
            f"{MAX_ENCODED_CELLS:,}; --drop {labels.nunique().idxmax()!r}."
        )
    filled = X.fillna(dict.fromkeys(labels, ""))
    return pd.get_dummies(filled, columns=list(labels), drop_first=with_baseline).to_numpy(float)
