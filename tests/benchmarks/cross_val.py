"""The drop-in functions against scikit-learn's.

Each side is timed in a new process, with the kernels already compiled on disk. Its first call
includes whatever it imports and loads; a warm call is the median of the next three. "Cancer" is
scikit-learn's breast-cancer DataFrame, and the other tables have p=10.
"""

import json
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
from sklearn import datasets, model_selection
from sklearn.base import is_classifier
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import Lasso, LogisticRegression, Ridge
from sklearn.model_selection import LeaveOneOut, RepeatedKFold, RepeatedStratifiedKFold
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import cvstudy

TARGET = 8
SCALED = make_pipeline(StandardScaler(), LogisticRegression())
TEN_BY_TEN = RepeatedStratifiedKFold(n_splits=10, n_repeats=10, random_state=0)
METRICS = ["accuracy", "f1", "roc_auc", "neg_log_loss"]
# The learner, the rows of a made-up table if it is not "cancer", and the call's options.
WITH_TARGET = {
    "cancer, default forest, 5-fold": (RandomForestClassifier(), None, {"cv": 5}),
    "cancer, scaler and logistic, 10x10-fold AUC": (
        SCALED,
        None,
        {"cv": TEN_BY_TEN, "scoring": "roc_auc"},
    ),
}
CASES = WITH_TARGET | {
    "cancer, scaler and logistic, 10x10-fold, four metrics, training scores": (
        SCALED,
        None,
        {"cv": TEN_BY_TEN, "scoring": METRICS, "return_train_score": True},
    ),
    "ridge, 5-fold, n=100 (goes to scikit-learn)": (Ridge(), 100, {"cv": 5}),
    "ridge, 50x10-fold, n=100": (Ridge(), 100, {"cv": RepeatedKFold(n_splits=10, n_repeats=50)}),
    "ridge, leave-one-out, n=100": (Ridge(), 100, {"cv": LeaveOneOut()}),
    "ridge, leave-one-out, n=1,000": (Ridge(), 1000, {"cv": LeaveOneOut()}),
    "lasso, leave-one-out, n=1,000": (Lasso(0.05), 1000, {"cv": LeaveOneOut()}),
    "logistic, leave-one-out, n=500": (LogisticRegression(), 500, {"cv": LeaveOneOut()}),
    "5 neighbours, leave-one-out, n=500": (KNeighborsClassifier(), 500, {"cv": LeaveOneOut()}),
}


def measure(name, ours, calls):
    """Print the times of some calls, and the last one's scores."""
    learner, n, options = CASES[name]
    if n is None:
        X, y = datasets.load_breast_cancer(return_X_y=True, as_frame=True)
    else:
        rng = np.random.default_rng(0)
        X = rng.standard_normal((n, 10))
        y = X.sum(axis=1) / 3 + rng.standard_normal(n)
        y = y > 0 if is_classifier(learner) else y
    options = {"scoring": None if is_classifier(learner) else "neg_mean_squared_error"} | options
    times = []
    for _ in range(calls):
        np.random.seed(0)  # noqa: NPY002
        start = time.process_time()
        found = (cvstudy if ours else model_selection).cross_validate(learner, X, y, **options)
        times.append(time.process_time() - start)
    scores = [values.tolist() for key, values in found.items() if not key.endswith("_time")]
    print(json.dumps([times, scores]))


def measured(*arguments):
    code = f"from {__name__} import measure; measure(*{arguments!r})"
    return json.loads(
        subprocess.check_output([sys.executable, "-c", code], cwd=Path(__file__).parents[2])
    )


def rows(wanted):
    # Imported here, since it would load for a timed process much of what a first call must.
    from tests.benchmarks.harness import duration, figure

    for name in filter(wanted, CASES):
        # This leaves the kernels on disk.
        measured(name, True, 1)
        (theirs, expected), (ours, found) = (measured(name, side, 4) for side in (False, True))
        np.testing.assert_allclose(found, expected, rtol=1e-8)
        row = {"case": name}
        for when, calls in (("first call", slice(1)), ("warm", slice(1, None))):
            slow, fast = np.median(theirs[calls]), np.median(ours[calls])
            miss = f" (missed {TARGET}×)" if name in WITH_TARGET and slow / fast < TARGET else ""
            row[f"scikit-learn, {when}"] = duration(slow)
            row[f"cvstudy, {when}"] = duration(fast)
            row[f"speed-up, {when}"] = f"{figure(slow / fast)}×{miss}"
        yield row
