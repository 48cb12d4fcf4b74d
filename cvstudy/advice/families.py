"""Which of the atlas's families a learner belongs to, and which of its metrics a metric is like."""

from typing import Any

from sklearn.feature_selection import SelectorMixin

from cvstudy.fitting.refit import steps_of
from cvstudy.metrics import Scorer

UNKNOWN = "unknown"
# By the start of the name of a class, or of one that it inherits from. The first match counts.
_STARTS = {
    "forest": ("RandomForest", "ExtraTrees", "Bagging"),
    "boosting": ("GradientBoosting", "HistGradientBoosting", "LGBM", "XGB", "CatBoost"),
    "tree": ("DecisionTree",),
    "neighbours": ("KNeighbors",),
    "SVM": ("SVC", "SVR", "NuSV"),
    "naive Bayes": ("GaussianNB",),
    "selection": ("BestSubset", "ForwardStepwise"),
    "tuned": ("RidgeCV", "RidgeClassifierCV", "LassoCV", "ElasticNetCV", "LogisticRegressionCV"),
    "penalised": ("Ridge", "Lasso", "ElasticNet", "LogisticRegression", "LinearSV"),
    "linear": ("LinearRegression", "LinearDiscriminantAnalysis"),
}
_LINEAR = ("linear", "penalised")


def family_of(learner: Any) -> str:
    """The last step decides. A search or a selection of features counts only for a linear one."""
    *steps, last = steps_of(learner, subclasses=True) or [None]
    if hasattr(last, "param_grid") or hasattr(last, "param_distributions"):
        inner = family_of(getattr(last, "estimator", None))
        family = "tuned" if inner in _LINEAR else inner
    else:
        names = [kind.__name__ for kind in type(last).__mro__]
        found = (f for name in names for f, starts in _STARTS.items() if name.startswith(starts))
        family = next(found, UNKNOWN)
    selects = any(_selects_by_target(step) for step in steps)
    return "selection" if selects and family in _LINEAR else family


def _selects_by_target(step: Any) -> bool:
    return isinstance(step, SelectorMixin) and type(step).__name__ != "VarianceThreshold"


def atlas_metric(scorer: Scorer, has_classes: bool) -> str:
    if not has_classes:
        return "mse"
    if scorer.needs == "labels":
        return "error"
    return "brier" if scorer.per_row else "auc"
