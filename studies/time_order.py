"""On a time series, must the folds run forward? The truth is the error over the next 20 steps."""

from sklearn.linear_model import LinearRegression
from sklearn.model_selection import KFold, TimeSeriesSplit
from sklearn.neighbors import KNeighborsRegressor

import cvstudy
from cvstudy.generators import Autoregressive, Drift, RandomWalk

shared = {
    "schemes": {
        "shuffled 10-fold": KFold(10, shuffle=True),
        "10 blocks": KFold(10),
        "forward": TimeSeriesSplit(5, test_size=20),
    },
    "n": 200,
    "replicates": 3000,
    "seed": 1,
}

study = {
    "linear": cvstudy.Study(
        {"autoregressive": Autoregressive(0.8), "drifting, p=5": Drift(5)},
        {"least squares": LinearRegression()},
        **shared,
    ),
    "nearest in time": cvstudy.Study(
        {"random walk": RandomWalk()},
        {"nearest in time": KNeighborsRegressor(1)},
        **shared | {"replicates": 500},
    ),
}
