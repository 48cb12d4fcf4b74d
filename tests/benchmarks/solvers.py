"""Support vector machines, wide data and tuned models.

Processor time a replicate, on one core, for K in 2, 5, 10, 20, 50 and n. Each search tries five
penalties by 5-fold cross-validation on every training set.
"""

import warnings

from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import Lasso, LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, SVR

from cvstudy.generators import GaussianClasses, Linear
from tests.benchmarks.harness import Case, against_loop

LOGISTIC_SEARCH = GridSearchCV(LogisticRegression(), {"C": [0.01, 0.1, 1, 10, 100]})
LASSO_SEARCH = GridSearchCV(Lasso(), {"alpha": [0.01, 0.03, 0.1, 0.3, 1]})
# The name, the case and its target speed-up.
CASES = [
    ("SVC", Case(SVC(), GaussianClasses(10, 2.0), 100), 100),
    ("SVC", Case(SVC(), GaussianClasses(50, 2.0), 1000), 15),
    ("scaled SVR", Case(make_pipeline(StandardScaler(), SVR()), Linear(10), 100), 30),
    ("logistic", Case(LogisticRegression(), GaussianClasses(500, 2.0), 50), 70),
    ("LDA", Case(LinearDiscriminantAnalysis(), GaussianClasses(500, 2.0), 50), 30),
    ("lasso", Case(Lasso(0.05), Linear(500), 50), 5),
    ("logistic, grid of 5", Case(LOGISTIC_SEARCH, GaussianClasses(10, 2.0), 100), 70),
    ("lasso, grid of 5", Case(LASSO_SEARCH, Linear(10), 100), 150),
]


def rows(wanted):
    for name, case, target in CASES:
        shape = f"n={case.n}, p={case.sample().X.shape[1]}"
        if wanted(f"{name} {shape}"):
            # A few wide lassos do not converge, in the study as in the loop.
            with warnings.catch_warnings(action="ignore"):
                cells = against_loop(case, target)
            yield {"learner": name, "shape": shape, **cells}
