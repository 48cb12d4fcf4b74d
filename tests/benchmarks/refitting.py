"""Shortcuts against cvstudy's own refits, on a grid of shapes.

The speed-up for 5-fold cross-validation of one sample, where a shortcut has little to share. "—"
marks a shape that the shortcut declines, so that it is refitted. Read only the first digit.
"""

from dataclasses import replace

import numpy as np
from sklearn.base import is_classifier
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis as LDA
from sklearn.ensemble import GradientBoostingRegressor, RandomForestClassifier
from sklearn.feature_selection import SelectKBest, VarianceThreshold
from sklearn.linear_model import Lasso, LogisticRegression, Ridge
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, RobustScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeRegressor

from cvstudy.core.splits import RowSets, Splits
from cvstudy.fitting.choice import routed
from cvstudy.fitting.fitter import Fitter
from cvstudy.generators import GaussianClasses, Linear
from tests.benchmarks.harness import figure, seconds

SHAPES = ((20, 2), (20, 2000), (200, 20), (100, 5000), (1000, 200), (20_000, 5), (5000, 50))
LEARNERS = {
    "ridge": Ridge(),
    "lasso": Lasso(0.1),
    "logistic": LogisticRegression(),
    "LDA": LDA(),
    "naive Bayes": GaussianNB(),
    "neighbours": KNeighborsClassifier(),
    "SVC": SVC(),
    "tree": DecisionTreeRegressor(max_depth=4, random_state=0),
    "forest of 3": RandomForestClassifier(3, random_state=0),
    "2 boosted trees": GradientBoostingRegressor(n_estimators=2, random_state=0),
    "min-max scaler, ridge": make_pipeline(MinMaxScaler(), Ridge()),
    "robust scaler, neighbours": make_pipeline(RobustScaler(), KNeighborsClassifier()),
    "best 2, logistic": make_pipeline(SelectKBest(k=2), LogisticRegression()),
    "PCA(2), ridge": make_pipeline(PCA(2, random_state=0), Ridge()),
    "unknown step, ridge": make_pipeline(VarianceThreshold(), Ridge()),
}


def best_seconds(fitter, splits):
    times = []
    while sum(times) < 0.05:
        times.append(seconds(lambda: replace(fitter).fit(splits).held_out))
    return min(times)


def cell(learner, n, p):
    generator = GaussianClasses(p, 2.0) if is_classifier(learner) else Linear(p)
    samples = generator.draw_batch(1, n, np.random.default_rng(0))
    slow = Fitter(learner, samples, frozenset(["labels"]))
    if (fast := routed(slow)).shortcut is None:
        return "—"
    splits = Splits.holding_out(n, RowSets.of(np.split(np.arange(n), 5)), 5)
    # This may compile.
    _ = fast.fit(splits).held_out
    return f"{figure(best_seconds(slow, splits) / best_seconds(fast, splits))}×"


def rows(wanted):
    # As a study does, so that neither side waits for the operating system to find memory.
    np.empty(30 * 2**20, dtype=np.uint8)
    for name in filter(wanted, LEARNERS):
        yield {"learner": name} | {f"{n:,}×{p:,}": cell(LEARNERS[name], n, p) for n, p in SHAPES}
