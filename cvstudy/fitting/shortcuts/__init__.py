"""The exact shortcuts. A module, and numba with it, is imported only when its learner is met."""

# The estimator's exact class, and its shortcut as "module:Class".
SHORTCUTS: dict[str, str] = {
    "DummyClassifier": "dummy:Dummy",
    "DummyRegressor": "dummy:Dummy",
    "LinearRegression": "ridge:Ridge",
    "Ridge": "ridge:Ridge",
    "RidgeClassifier": "ridge:Ridge",
    "RidgeCV": "ridge_cv:RidgeCV",
    "RidgeClassifierCV": "ridge_cv:RidgeCV",
    "GridSearchCV": "grid_search:GridSearch",
    "BestSubset": "subsets:Subsets",
    "ForwardStepwise": "subsets:Subsets",
    "ElasticNet": "lasso:ElasticNet",
    "Lasso": "lasso:ElasticNet",
    "GaussianNB": "naive_bayes:NaiveBayes",
    "KNeighborsClassifier": "neighbours:Neighbours",
    "KNeighborsRegressor": "neighbours:Neighbours",
    "LinearDiscriminantAnalysis": "discriminant:Discriminant",
    "LogisticRegression": "logistic:Logistic",
}
