"""Does cross-validation estimate this model's error, or the procedure's average error?

The best-subset scenario is that of The Elements of Statistical Learning, section 7.12.
"""

from sklearn.linear_model import LinearRegression

import cvstudy
from cvstudy.generators import Custom, Linear
from cvstudy.learners import BestSubset


def corner_of_a_cube(n, rng):
    X = rng.random((n, 20))
    return X, (X[:, :10].sum(axis=1) > 5).astype(float)


study = {
    "least squares": cvstudy.Study(
        generators={"linear, p=20": Linear(20)},
        learners={"least squares": LinearRegression()},
        schemes=cvstudy.k_sweep([2, 3, 5, 10, "loo"]),
        n=100,
        fold_truth=True,
        replicates=5000,
        seed=1,
    ),
    "best subset": cvstudy.Study(
        generators={"cube, p=20": Custom(corner_of_a_cube, "regression")},
        learners={f"best {size}": BestSubset(size) for size in (2, 4, 6, 8, 10, 15)},
        schemes=cvstudy.k_sweep([10, "loo"]),
        n=80,
        test_points=10_000,
        replicates=400,
        seed=1,
    ),
}
