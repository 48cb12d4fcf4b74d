"""Pipelines against the `cross_val_score` loop.

Processor time a replicate over the sweep of K, measured as in the first table.
"""

import numpy as np
import pandas as pd
from sklearn import preprocessing as pre
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis as LDA
from sklearn.feature_selection import SelectKBest, SelectPercentile, f_regression
from sklearn.impute import SimpleImputer
from sklearn.linear_model import Lasso, LogisticRegression, Ridge
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline

from cvstudy.generators import GaussianClasses, Linear, Table
from tests.benchmarks.harness import Case, against_loop


def patients(rows=2000):
    """Return a table of six numbers and three kinds of label, with one cell in 20 missing."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(rows, 6)), columns=list("abcdef"))
    frame = frame.assign(**{f"kind {k}": rng.choice(list("uvwxy")[:k], rows) for k in (2, 3, 5)})
    y = frame.a + frame.b + (frame["kind 3"] == "u") + rng.logistic(size=rows) > 0
    return Table(frame.mask(rng.random(frame.shape) < 0.05), y.astype(int))


def cases():
    numbers = make_pipeline(SimpleImputer(strategy="median"), pre.StandardScaler())
    labels = make_pipeline(
        SimpleImputer(strategy="most_frequent"), pre.OneHotEncoder(handle_unknown="ignore")
    )
    by_kind = make_column_transformer((numbers, list("abcdef")), (labels, [6, 7, 8]))
    wide, classes = GaussianClasses(750, 2.0, informative=10), GaussianClasses(20, 2.0)
    best, scaler = SelectKBest(k=10), pre.StandardScaler()
    return [
        ("best 10, LDA", [best, LDA()], wide, 80, 100),
        ("best 10, neighbours", [best, KNeighborsClassifier()], wide, 80, 15),
        ("PCA(5), logistic", [PCA(5), LogisticRegression()], classes, 100, 50),
        (
            "imputers, one-hot, scaler, logistic",
            [by_kind, LogisticRegression()],
            patients(),
            200,
            100,
        ),
        ("scaler, best 10, logistic", [scaler, best, LogisticRegression()], wide, 80, 50),
        ("scaler, PCA(5), naive Bayes", [scaler, PCA(5), GaussianNB()], classes, 100, 50),
        ("min-max scaler, ridge", [pre.MinMaxScaler(), Ridge()], Linear(10), 100, 50),
        (
            "robust scaler, best half, lasso",
            [pre.RobustScaler(), SelectPercentile(f_regression, percentile=50), Lasso(0.05)],
            Linear(20),
            100,
            50,
        ),
        (
            "quantiles by scikit-learn, ridge",
            [pre.QuantileTransformer(n_quantiles=20), Ridge()],
            Linear(10),
            100,
            1,
        ),
    ]


def rows(wanted):
    for name, steps, generator, n, target in cases():
        if wanted(name):
            case = Case(make_pipeline(*steps), generator, n)
            shape = f"n={n}, p={case.sample().X.shape[1]}"
            yield {"pipeline": name, "shape": shape, **against_loop(case, target)}
