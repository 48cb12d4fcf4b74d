"""How optimistic is a search's own best score, and does nesting remove that?"""

import numpy as np
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier

import cvstudy
from cvstudy.generators import Linear, NoSignal
from cvstudy.schemes import NotNested

shared = {
    "schemes": {"best score": NotNested(), "nested": cvstudy.k_sweep([5])["5-fold"]},
    "n": 50,
    "seed": 1,
}
penalties = {"alpha": np.logspace(-1, 3, 9)}

study = {
    "penalty": cvstudy.Study(
        generators={
            "weak linear, p=10": Linear(10, signal=0.3),
            "strong linear, p=10": Linear(10, signal=2.0),
        },
        learners={
            "tuned ridge": GridSearchCV(Ridge(), penalties, scoring="neg_mean_squared_error")
        },
        replicates=5000,
        **shared,
    ),
    "neighbours": cvstudy.Study(
        generators={"noise, p=5": NoSignal(5)},
        learners={
            "tuned neighbours": GridSearchCV(
                KNeighborsClassifier(), {"n_neighbors": [1, 3, 7, 15]}, cv=3
            )
        },
        replicates=150,
        **shared,
    ),
}
