"""Do the usual confidence intervals cover the true error?

The least-squares scenario is that of Bates, Hastie and Tibshirani.
"""

from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LinearRegression

import cvstudy
from cvstudy.generators import GaussianClasses, Linear

shared = {
    "schemes": cvstudy.k_sweep([3, 5, 10]),
    "intervals": ["fold_t", "pointwise", "corrected_t", "conservative_z", "nested"],
    "level": 0.9,
    "fold_truth": True,
    "n": 100,
    "replicates": 1000,
    "seed": 1,
}

study = {
    "regression": cvstudy.Study(
        {"linear, p=20": Linear(20)}, {"least squares": LinearRegression()}, **shared
    ),
    "classification": cvstudy.Study(
        {"close classes, p=5": GaussianClasses(5, 1.0)},
        {"LDA": LinearDiscriminantAnalysis()},
        **shared,
    ),
}
