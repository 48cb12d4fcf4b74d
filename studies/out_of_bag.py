"""Can a random forest's out-of-bag estimate stand in for cross-validation?

The last scenario has few rows, many features and equal classes, which is the hard case for it.
"""

from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

import cvstudy
from cvstudy.generators import Friedman, GaussianClasses, NoSignal
from cvstudy.schemes import OutOfBag

shared = {"replicates": 300, "test_points": 1000, "seed": 1}
classifier = {
    "learners": {"forest": RandomForestClassifier(100)},
    "schemes": {
        "out-of-bag": OutOfBag(),
        "10-fold": cvstudy.k_sweep([10], stratify=True)["stratified 10-fold"],
    },
}

study = {
    "regression": cvstudy.Study(
        generators={"Friedman, p=5": Friedman(5)},
        learners={"forest": RandomForestRegressor(100)},
        schemes={"out-of-bag": OutOfBag()} | cvstudy.k_sweep([10]),
        n=100,
        **shared,
    ),
    "classification": cvstudy.Study(
        {"classes, p=10": GaussianClasses(10, 2.0)}, n=100, **classifier, **shared
    ),
    "few rows": cvstudy.Study(
        {"noise, p=100": NoSignal(100, fixed_counts=True)}, n=20, **classifier, **shared
    ),
}
