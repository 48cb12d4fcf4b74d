"""Nested cross-validation.

Processor time a replicate for the sweep of K, with ten penalties searched on every training set.
"""

import numpy as np
from sklearn.linear_model import Ridge, RidgeCV
from sklearn.model_selection import GridSearchCV

from cvstudy.generators import Linear
from tests.benchmarks.harness import Case, against_loop

ALPHAS = np.logspace(-2, 3, 10)
CASES = {
    "RidgeCV, n=100, p=10": Case(RidgeCV(ALPHAS), Linear(10), 100),
    "RidgeCV, n=1000, p=50": Case(RidgeCV(ALPHAS), Linear(50), 1000),
    "5-fold search, n=100, p=10": Case(GridSearchCV(Ridge(), {"alpha": ALPHAS}), Linear(10), 100),
}


def rows(wanted):
    for name, case in CASES.items():
        if wanted(name):
            yield {"learner": name, **against_loop(case)}
