"""The exact shortcuts. A module, and numba with it, is imported only when its learner is met."""

# The estimator's exact class, and its shortcut as "module:Class".
SHORTCUTS: dict[str, str] = {
    "DummyClassifier": "dummy:Dummy",
    "DummyRegressor": "dummy:Dummy",
    "LinearRegression": "ridge.shortcut:Ridge",
    "Ridge": "ridge.shortcut:Ridge",
    "RidgeClassifier": "ridge.shortcut:Ridge",
    "RidgeCV": "searches.ridge_cv:RidgeCV",
    "RidgeClassifierCV": "searches.ridge_cv:RidgeCV",
    "GridSearchCV": "searches.grid_search:GridSearch",
    "BestSubset": "sparse.subsets:Subsets",
    "ForwardStepwise": "sparse.subsets:Subsets",
    "ElasticNet": "sparse.lasso:ElasticNet",
    "Lasso": "sparse.lasso:ElasticNet",
    "GaussianNB": "naive_bayes:NaiveBayes",
    "KNeighborsClassifier": "neighbours.shortcut:Neighbours",
    "KNeighborsRegressor": "neighbours.shortcut:Neighbours",
    "LinearDiscriminantAnalysis": "discriminant:Discriminant",
    "LogisticRegression": "logistic.shortcut:Logistic",
}
