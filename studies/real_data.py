"""Does the picture hold on real tables? Each of scikit-learn's bundled tables is the population."""

from sklearn.datasets import load_breast_cancer, load_diabetes, load_digits
from sklearn.linear_model import Ridge, RidgeClassifier
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import cvstudy
from cvstudy.generators import Table


def scaled(**learners):
    return {name: make_pipeline(StandardScaler(), learner) for name, learner in learners.items()}


shared = {"schemes": cvstudy.k_sweep([2, 3, 5, 10, 20, "loo"]), "replicates": 1500, "seed": 1}

study = {
    "diabetes": cvstudy.Study(
        {"diabetes": Table(*load_diabetes(return_X_y=True))},
        scaled(ridge=Ridge(), neighbours=KNeighborsRegressor(5)),
        n=80,
        **shared,
    ),
    "breast cancer": cvstudy.Study(
        {"breast cancer": Table(*load_breast_cancer(return_X_y=True))},
        scaled(ridge=RidgeClassifier(), neighbours=KNeighborsClassifier(5)),
        n=100,
        **shared,
    ),
    "digits": cvstudy.Study(
        {"digits": Table(*load_digits(return_X_y=True))},
        {"ridge": RidgeClassifier(100.0)},
        n=200,
        **shared | {"replicates": 500},
    ),
}
