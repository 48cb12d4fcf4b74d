"""The shortcuts and their costs, which can be weighed without importing them or numba."""

from math import inf
from typing import NamedTuple

# The feature values that double the cost of a typical refit.
VALUES_A_REFIT = 50_000


class Listing(NamedTuple):
    """Costs are counted in small refits, so that they hold on a fast machine as on a slow one."""

    # As "module:Class".
    where: str
    # One refit of the estimator to a small table.
    refit_cost: float = 1.0
    # The number of feature values that doubles it.
    doubled_by: int = VALUES_A_REFIT
    # Loading numba costs about 300, but only once a process, and calls tend to come in loops.
    start_cost: float = 75
    # Leaving out more rows than this, it does as much arithmetic as the refits.
    largest_fold: float = inf
    # Whether it beats a refit even on a large table with one split, which shares nothing.
    gains_alone: bool = False
    # Whether it answers only at the one row that each split leaves out.
    single_rows: bool = False
    # Whether the answers depend on the estimator's seed.
    is_random: bool = False


_RIDGE = Listing("ridge.shortcut:Ridge", doubled_by=200_000)
_RESIDUALS = Listing("ridge.without_numba:RidgeLeaveOneOut", start_cost=50, single_rows=True)
_NEIGHBOURS = Listing("neighbours.shortcut:Neighbours", largest_fold=400)
_LASSO = Listing("lasso.shortcut:ElasticNet", doubled_by=200_000)
_SVM = Listing("svm.shortcut:SupportVectors", 1.2, 10_000, gains_alone=True)


def _trees(kind: str, refit_cost: float, doubled_by: int) -> Listing:
    where = f"trees.shortcut:{kind}"
    return Listing(where, refit_cost, doubled_by, gains_alone=True, is_random=True)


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
    "ElasticNet": [_LASSO],
    "Lasso": [_LASSO],
    "GaussianNB": [Listing("naive_bayes:NaiveBayes")],
    "KNeighborsClassifier": [_NEIGHBOURS._replace(refit_cost=1.5)],
    "KNeighborsRegressor": [_NEIGHBOURS],
    "LinearDiscriminantAnalysis": [Listing("discriminant.shortcut:Discriminant", gains_alone=True)],
    "LogisticRegression": [Listing("logistic.shortcut:Logistic", 2, gains_alone=True)],
    "SVC": [_SVM],
    "SVR": [_SVM],
    "DecisionTreeClassifier": [_trees("Tree", 1.5, 6_000)],
    "DecisionTreeRegressor": [_trees("Tree", 1.3, 4_000)],
    "RandomForestClassifier": [_trees("Forest", 50, 20_000)],
    "RandomForestRegressor": [_trees("Forest", 50, 4_000)],
    "GradientBoostingClassifier": [_trees("Boosting", 35, 4_000)],
    "GradientBoostingRegressor": [_trees("Boosting", 25, 4_000)],
}
