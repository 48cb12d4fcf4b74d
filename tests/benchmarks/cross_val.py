"""`cvstudy.cross_val_score` against scikit-learn's.

Each timing starts a new process, with p=10. The first call includes importing numba and loading
the compiled kernels, where they are used; the second is the same call again.
"""

import numpy as np
from sklearn import model_selection
from sklearn.base import is_classifier
from sklearn.linear_model import Lasso, LogisticRegression, Ridge
from sklearn.model_selection import LeaveOneOut, RepeatedKFold
from sklearn.neighbors import KNeighborsClassifier

import cvstudy
from tests.benchmarks.harness import duration, figure, in_fresh_process, seconds

REPEATED = RepeatedKFold(n_splits=10, n_repeats=50, random_state=0)
CASES = {
    "ridge, 5-fold, n=100": (Ridge(), 5, 100),
    "ridge, 50x10-fold, n=100": (Ridge(), REPEATED, 100),
    "ridge, leave-one-out, n=100": (Ridge(), LeaveOneOut(), 100),
    "ridge, leave-one-out, n=1,000": (Ridge(), LeaveOneOut(), 1000),
    "lasso, leave-one-out, n=1,000": (Lasso(0.05), LeaveOneOut(), 1000),
    "logistic, leave-one-out, n=500": (LogisticRegression(), LeaveOneOut(), 500),
    "5 neighbours, leave-one-out, n=500": (KNeighborsClassifier(), LeaveOneOut(), 500),
}


def timed(name, ours, earlier_calls):
    learner, cv, n = CASES[name]
    rng = np.random.default_rng(0)
    X = rng.standard_normal((n, 10))
    y, scoring = X.sum(axis=1) / 3 + rng.standard_normal(n), "neg_mean_squared_error"
    if is_classifier(learner):
        y, scoring = y > 0, "accuracy"

    def call():
        (cvstudy if ours else model_selection).cross_val_score(
            learner, X, y, cv=cv, scoring=scoring
        )

    return [seconds(call) for _ in range(earlier_calls + 1)][-1]


def rows(wanted):
    for name in filter(wanted, CASES):
        # The second call is timed first, which leaves the kernels compiled for the first.
        second, first = (in_fresh_process(timed, name, True, earlier) for earlier in (1, 0))
        theirs = in_fresh_process(timed, name, False, 0)
        yield {
            "case": name,
            "scikit-learn": duration(theirs),
            "first call": duration(first),
            "second call": duration(second),
            "speed-up, second call": f"{figure(theirs / second)}×",
        }
