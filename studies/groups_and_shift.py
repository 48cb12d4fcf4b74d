"""What do folds that ignore groups cost, and can any K see that the population has changed?"""

from sklearn.linear_model import Ridge
from sklearn.model_selection import GroupKFold
from sklearn.neighbors import KNeighborsRegressor

import cvstudy
from cvstudy.generators import Clustered, Linear, Shifted

shared = {
    "learners": {"ridge": Ridge(), "3 neighbours": KNeighborsRegressor(3)},
    "n": 100,
    "replicates": 2000,
    "seed": 1,
}

study = {
    "groups": cvstudy.Study(
        generators={"groups of 5, p=5": Clustered(5)},
        schemes=cvstudy.k_sweep([10]) | {"grouped 10-fold": GroupKFold(10, shuffle=True)},
        **shared,
    ),
    "shift": cvstudy.Study(
        generators={"shifted, p=5": Shifted(Linear(5), Linear(5, mean=2.0))},
        schemes=cvstudy.k_sweep([2, 10, "loo"]),
        **shared,
    ),
}
