"""Does following `cvstudy.advise` estimate the true error better than always using 10-fold?

The rule was fixed first, on plain `Linear` and two balanced `GaussianClasses` with least squares,
ridge and stepwise learners. None of the settings below played any part in that. In the records,
`fits` counts the evidence too, and `folds` is the cost of the recommended scheme alone.
"""

from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor

import cvstudy
from cvstudy.advice import Advised
from cvstudy.generators import Curve, Friedman, GaussianClasses, Linear, Logistic, NoSignal

# Eight repeats of 10-fold cost about as much as the schemes that the advice recommends.
schemes = {"advised": Advised()} | cvstudy.k_sweep([10]) | cvstudy.k_sweep([10], repeats=8)
shared = {"n": [40, 160], "replicates": 400, "seed": 1}

study = {
    "regression": cvstudy.Study(
        generators={
            "Friedman": Friedman(p=10),
            "sine curve": Curve(),
            "sparse, heavy tails": Linear(p=15, informative=3, correlation=0.5, noise_df=6),
        },
        learners={"ridge": Ridge(), "5 neighbours": KNeighborsRegressor(5)},
        schemes=schemes,
        **shared,
    ),
    "classes": cvstudy.Study(
        generators={
            "logistic": Logistic(p=8, signal=2.0),
            "three unequal classes": GaussianClasses(p=4, separation=2.0, prior=[0.5, 0.3, 0.2]),
            "no signal": NoSignal(p=5),
        },
        learners={"logistic": LogisticRegression(), "5 neighbours": KNeighborsClassifier(5)},
        schemes=schemes | cvstudy.k_sweep([10], stratify=True),
        **shared,
    ),
}
