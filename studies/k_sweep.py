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
regressors = {"ridge": Ridge(), "lasso": Lasso(0.1), "best subset": BestSubset("bic")}
wide_regressors = {
    "least squares": LinearRegression(),
    "lasso": Lasso(0.2),
    "stepwise": ForwardStepwise(),
}
far = {"far classes, p=5": GaussianClasses(5, 2.5)}
classes = {"close classes, p=5": GaussianClasses(5, 1.0)} | far
classifiers = {"logistic": LogisticRegression(), "LDA": LinearDiscriminantAnalysis()}
five_nearest = {"5 neighbours": KNeighborsRegressor(5)}
nearest = {"1 neighbour": KNeighborsClassifier(1)}
majority = {"majority vote": DummyClassifier(strategy="most_frequent")}
friedman = {"Friedman, p=5": Friedman(5)}

# The cheaper a replicate, the more of them a scenario gets.
study = {
    "regression": sweep(linear, regressors, [25, 60, 200], 10_000),
    "regression by neighbours": sweep(linear, five_nearest, [25, 60, 200], 4000),
    "large regression": sweep(linear, regressors | five_nearest, 1000, 800),
    "classification": sweep(classes, classifiers, [25, 60, 200], 8000),
    "classification by neighbours": sweep(classes, nearest, [25, 60, 200], 4000),
    "large classification": sweep(classes, classifiers | nearest, 1000, 600),
    "wide regression": sweep(
        {"sparse linear, p=20": Linear(20, informative=3)}, wide_regressors, [60, 200], 6000
    ),
    "wide classification": sweep(
        {"classes, p=20": GaussianClasses(20, 2.0)}, classifiers | nearest, 60, 5000
    ),
    "selection from noise": sweep(
        {"noise, p=200": NoSignal(200, "regression")}, {"best predictor": BestSubset(1)}, 40, 6000
    ),
    "majority vote": sweep({"coin flips": NoSignal(1)}, majority, [40, 200], 10_000),
    "regression tree": sweep(friedman, {"tree": DecisionTreeRegressor()}, 40, 1500),
    "classification tree": sweep(far, {"tree": DecisionTreeClassifier()}, 40, 1000),
    "forest": sweep(friedman, {"forest of 5": RandomForestRegressor(5)}, 25, 200),
}
