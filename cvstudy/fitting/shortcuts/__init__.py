"""The shortcuts and their costs, which can be weighed without importing them or numba."""

from math import inf
from typing import NamedTuple


class Listing(NamedTuple):
    """Costs are counted in small refits, so that they hold on a fast machine as on a slow one."""

    # As "module:Class".
    where: str
    # One refit of the estimator to a small table.
    refit_cost: float = 1.0
    # Loading numba costs about 300, but only once a process, and calls tend to come in loops.
    start_cost: float = 75
    # Leaving out more rows than this, it does as much arithmetic as the refits.
    largest_fold: float = inf
    # Whether it beats a refit even on a large table with one split, which shares nothing.
    gains_alone: bool = False
    # Whether it answers only at the one row that each split leaves out.
    single_rows: bool = False


_RIDGE = Listing("ridge.shortcut:Ridge")
_RESIDUALS = Listing("ridge.without_numba:RidgeLeaveOneOut", start_cost=50, single_rows=True)
_NEIGHBOURS = Listing("neighbours.shortcut:Neighbours", largest_fold=30)

# By the estimator's exact class. The first that serves is taken; the last is the most general.
SHORTCUTS: dict[str, list[Listing]] = {
    "DummyClassifier": [Listing("dummy:Dummy")],
    "DummyRegressor": [Listing("dummy:Dummy")],
    "LinearRegression": [_RESIDUALS, _RIDGE],
    "Ridge": [_RESIDUALS, _RIDGE],
    "RidgeClassifier": [_RIDGE],
    "RidgeCV": [Listing("searches.ridge_cv:RidgeCV")],
    "RidgeClassifierCV": [Listing("searches.ridge_cv:RidgeCV")],
    "GridSearchCV": [Listing("searches.grid_search:GridSearch")],
    "BestSubset": [Listing("subsets:Subsets")],
    "ForwardStepwise": [Listing("subsets:Subsets")],
    "ElasticNet": [Listing("lasso.shortcut:ElasticNet")],
    "Lasso": [Listing("lasso.shortcut:ElasticNet")],
    "GaussianNB": [Listing("naive_bayes:NaiveBayes")],
    "KNeighborsClassifier": [_NEIGHBOURS._replace(refit_cost=1.5)],
    "KNeighborsRegressor": [_NEIGHBOURS],
    "LinearDiscriminantAnalysis": [Listing("discriminant.shortcut:Discriminant", gains_alone=True)],
    "LogisticRegression": [Listing("logistic.shortcut:Logistic", 2, gains_alone=True)],
    "SVC": [Listing("svm.shortcut:SupportVectors", 1.2, gains_alone=True)],
    "SVR": [Listing("svm.shortcut:SupportVectors", 1.2, gains_alone=True)],
    "DecisionTreeClassifier": [Listing("trees.shortcut:Tree", 1.5, gains_alone=True)],
    "DecisionTreeRegressor": [Listing("trees.shortcut:Tree", 1.3, gains_alone=True)],
    "RandomForestClassifier": [Listing("trees.shortcut:Forest", 50, gains_alone=True)],
    "RandomForestRegressor": [Listing("trees.shortcut:Forest", 50, gains_alone=True)],
    "GradientBoostingClassifier": [Listing("trees.shortcut:Boosting", 35, gains_alone=True)],
    "GradientBoostingRegressor": [Listing("trees.shortcut:Boosting", 25, gains_alone=True)],
}
