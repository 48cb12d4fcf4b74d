"""How do the bias and variance of cross-validation change from K=2 to leave-one-out?"""

from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import Lasso, LinearRegression, LogisticRegression, Ridge
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import cvstudy
from cvstudy.generators import Friedman, GaussianClasses, Linear, NoSignal
from cvstudy.learners import BestSubset, ForwardStepwise


def sweep(generators, learners, n, replicates):
    schemes = cvstudy.k_sweep([2, 3, 5, 10, 20, "loo"])
    return cvstudy.Study(generators, learners, schemes, n, replicates=replicates, seed=1)


linear = {
    "weak linear, p=5": Linear(5, signal=0.5, informative=3),
    "strong linear, p=5": Linear(5, signal=2.0, informative=3),
}
regressors = {
    "ridge": Ridge(),
    "lasso": Lasso(0.1),
    "best subset": BestSubset("bic"),
    "5 neighbours": KNeighborsRegressor(5),
}
classes = {
    "close classes, p=5": GaussianClasses(5, 1.0),
    "far classes, p=5": GaussianClasses(5, 2.5),
}
classifiers = {
    "logistic": LogisticRegression(),
    "LDA": LinearDiscriminantAnalysis(),
    "1 neighbour": KNeighborsClassifier(1),
}
friedman = {"Friedman, p=5": Friedman(5)}

study = {
    "regression": sweep(linear, regressors, [25, 60, 200], 3000),
    "classification": sweep(classes, classifiers, [25, 60, 200], 3000),
    "large regression": sweep(linear, regressors, 1000, 500),
    "large classification": sweep(classes, classifiers, 1000, 500),
    "wide regression": sweep(
        {"sparse linear, p=20": Linear(20, informative=3)},
        {"least squares": LinearRegression(), "lasso": Lasso(0.2), "stepwise": ForwardStepwise()},
        [60, 200],
        3000,
    ),
    "wide classification": sweep(
        {"classes, p=20": GaussianClasses(20, 2.0)}, classifiers, [60], 3000
    ),
    "selection from noise": sweep(
        {"noise, p=200": NoSignal(200, "regression")}, {"best predictor": BestSubset(1)}, 40, 6000
    ),
    "majority vote": sweep(
        {"coin flips": NoSignal(1)},
        {"majority vote": DummyClassifier(strategy="most_frequent")},
        [40, 200],
        10_000,
    ),
    # These learners have no shortcut, so they are kept to small samples.
    "regression tree": sweep(friedman, {"tree": DecisionTreeRegressor()}, 40, 1500),
    "classification tree": sweep(
        {"far classes, p=5": classes["far classes, p=5"]},
        {"tree": DecisionTreeClassifier()},
        40,
        1500,
    ),
    "forest": sweep(friedman, {"forest of 5": RandomForestRegressor(5)}, 25, 200),
}
