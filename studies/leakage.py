"""Which preprocessing makes the score optimistic when it is fitted before the rows are split?

The scenario with 5,000 features is that of The Elements of Statistical Learning, section 7.10.2.
"""

import numpy as np
import pandas as pd
from sklearn.decomposition import PCA
from sklearn.feature_selection import SelectKBest, f_regression, r_regression
from sklearn.impute import SimpleImputer
from sklearn.linear_model import Ridge
from sklearn.model_selection import KFold, StratifiedKFold
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import cvstudy
from cvstudy.generators import Custom, Linear, NoSignal
from cvstudy.schemes import Leaky


def with_holes(n, rng):
    X, y = Linear(5).draw(n, rng)
    return pd.DataFrame(np.where(rng.random(X.shape) < 0.2, np.nan, X)), y


folds, stratified = KFold(5, shuffle=True), StratifiedKFold(5, shuffle=True)
shared = {"schemes": {"proper": folds, "leaky": Leaky(folds)}, "n": 50, "seed": 1}

study = {
    "complete": cvstudy.Study(
        generators={"sparse linear, p=20": Linear(20, informative=3)},
        learners={
            "scaling": make_pipeline(StandardScaler(), KNeighborsRegressor(5)),
            "PCA": make_pipeline(PCA(5), Ridge()),
            "selecting 5": make_pipeline(SelectKBest(f_regression, k=5), Ridge()),
        },
        replicates=600,
        **shared,
    ),
    "missing values": cvstudy.Study(
        generators={"20% missing, p=5": Custom(with_holes, "regression")},
        learners={"imputation": make_pipeline(SimpleImputer(), Ridge())},
        replicates=200,
        **shared,
    ),
    "noise": cvstudy.Study(
        generators={"noise, p=5000": NoSignal(5000, fixed_counts=True)},
        learners={
            "selecting 100": make_pipeline(
                SelectKBest(r_regression, k=100), KNeighborsClassifier(1)
            )
        },
        replicates=300,
        **shared | {"schemes": {"proper": stratified, "leaky": Leaky(stratified), "plain": folds}},
    ),
}
