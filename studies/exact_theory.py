"""Does the simulation agree with the cases that theory has solved exactly?"""

from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.linear_model import LinearRegression

import cvstudy
from cvstudy.generators import Linear, NoSignal

shared = {"schemes": cvstudy.k_sweep([2, 5, 10, "loo"]), "replicates": 20_000, "seed": 1}

study = {
    "regression": cvstudy.Study(
        generators={"noise, p=10": Linear(10, signal=0.0)},
        learners={"sample mean": DummyRegressor(), "least squares": LinearRegression()},
        n=60,
        **shared,
    ),
    "classification": cvstudy.Study(
        generators={"coin flips": NoSignal(1)},
        learners={"majority vote": DummyClassifier(strategy="most_frequent")},
        n=60,
        **shared,
    ),
    # At K=2 there are as many training rows as features, and the estimate has no mean.
    "no mean": cvstudy.Study(
        generators={"linear, p=20": Linear(20)},
        learners={"least squares": LinearRegression(fit_intercept=False)},
        n=40,
        **shared | {"replicates": 3000},
    ),
}
