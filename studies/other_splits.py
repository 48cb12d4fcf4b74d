"""How do a single split, Monte Carlo splits and repeated K-fold compare with plain K-fold?"""

from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import Ridge
from sklearn.model_selection import LeavePOut, ShuffleSplit

import cvstudy
from cvstudy.generators import GaussianClasses, Linear

schemes = (
    {
        "holdout": ShuffleSplit(1, test_size=0.2),
        "10 random tenths": ShuffleSplit(10, test_size=0.1),
        "10 random fifths": ShuffleSplit(10, test_size=0.2),
    }
    | cvstudy.k_sweep([2, 5, 10, "loo"])
    | cvstudy.k_sweep([10], repeats=5)
    | {"leave-2-out": LeavePOut(2)}
)
shared = {"schemes": schemes, "n": 50, "partitions": 2, "replicates": 3000, "seed": 1}

study = {
    "regression": cvstudy.Study({"linear, p=10": Linear(10)}, {"ridge": Ridge()}, **shared),
    "classification": cvstudy.Study(
        {"classes, p=5": GaussianClasses(5, 1.5)}, {"LDA": LinearDiscriminantAnalysis()}, **shared
    ),
}
