"""Which scheme picks the best of several models?"""

from sklearn.linear_model import Ridge
from sklearn.model_selection import ShuffleSplit

import cvstudy
from cvstudy.generators import Linear

study = cvstudy.Study(
    generators={
        "weak linear, p=15": Linear(15, signal=0.5),
        "strong linear, p=15": Linear(15, signal=2.0),
    },
    learners={f"ridge {penalty}": Ridge(penalty) for penalty in (0.3, 3, 30, 300)},
    schemes={"holdout": ShuffleSplit(1, test_size=0.2)}
    | cvstudy.k_sweep([2, 3, 5, 10, "loo"])
    | cvstudy.k_sweep([10], repeats=5),
    n=50,
    replicates=4000,
    seed=1,
)
