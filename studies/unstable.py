"""For which learners does leave-one-out vary more than 10-fold?

These are known exceptions, and no sample of typical problems. The best-subset scenario is that of
The Elements of Statistical Learning, section 7.12.
"""

from sklearn.dummy import DummyClassifier

import cvstudy
from cvstudy.generators import Custom, NoSignal
from cvstudy.learners import BestSubset


def corner_of_a_cube(n, rng):
    X = rng.random((n, 20))
    return X, (X[:, :10].sum(axis=1) > 5).astype(float)


shared = {"schemes": cvstudy.k_sweep([2, 3, 5, 10, 20, "loo"]), "seed": 1}

study = {
    "majority vote": cvstudy.Study(
        generators={"coin flips": NoSignal(1)},
        learners={"majority vote": DummyClassifier(strategy="most_frequent")},
        n=[40, 200],
        replicates=10_000,
        **shared,
    ),
    "selection from noise": cvstudy.Study(
        generators={"noise, p=200": NoSignal(200, "regression")},
        learners={"best predictor": BestSubset(1)},
        n=40,
        replicates=6000,
        **shared,
    ),
    # Ten features matter, so the last two sizes have room for them all.
    "best subset": cvstudy.Study(
        generators={"cube, p=20": Custom(corner_of_a_cube, "regression")},
        learners={f"best {size}": BestSubset(size) for size in (2, 4, 6, 8, 10, 15)},
        n=80,
        test_points=10_000,
        replicates=400,
        **shared,
    ),
}
