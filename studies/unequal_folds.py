"""Does it matter whether unequal folds are weighted by their size?"""

import numpy as np
from sklearn.linear_model import Ridge
from sklearn.model_selection import PredefinedSplit

import cvstudy
from cvstudy.generators import Linear

SIZES = [24, 12, 6, 2, 1]

study = cvstudy.Study(
    generators={"linear, p=3": Linear(3)},
    learners={"ridge": Ridge()},
    schemes=cvstudy.k_sweep([2, 10, 30])
    | {"folds of 24 to 1": PredefinedSplit(np.repeat(range(len(SIZES)), SIZES))},
    n=sum(SIZES),
    metrics={"weighted": "mse", "unweighted": cvstudy.FoldMean("mse")},
    replicates=100_000,
    seed=1,
)
