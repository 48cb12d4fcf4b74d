"""The learners, schemes and metrics that each problem gets. All see the same samples."""

from dataclasses import dataclass
from functools import cache
from itertools import islice
from typing import Any

from sklearn import ensemble, linear_model, neighbors, svm, tree
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.feature_selection import SelectKBest, f_regression
from sklearn.model_selection import KFold, StratifiedKFold
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline

import cvstudy
from cvstudy.learners import ForwardStepwise
from studies.atlas.problems import SEED, Problem, simulated
from studies.atlas.real_tables import real

KS = (2, 3, 5, 10, 20)
PARTITIONS = 5
# Conclusions are means over problems, so more problems buy more than more replicates would.
REPLICATES = 100
# Unpenalised fits are for tall data. With fewer rows a feature, 2-fold's error has no variance.
ROWS_A_FEATURE = 4
# Forests and boosting run on this many problems: the first that are no larger than this.
WITH_ENSEMBLES, MOST_ROWS, MOST_FEATURES = 60, 140, 25
ENSEMBLES = ("forest", "boosting")
FOLD_AUC = "fold_auc"


@dataclass(frozen=True)
class Learner:
    family: str
    estimator: Any


def learners(problem: Problem) -> dict[str, Learner]:
    """Features have unit variance, so no learner needs a scaler."""
    kept = min(5, (problem.p + 1) // 2)
    every = _classifiers(kept) if problem.classes else _regressors(kept)
    is_tall = problem.n >= ROWS_A_FEATURE * problem.p
    return {name: one for name, one in every.items() if is_tall or one.family != "linear"}


def families(problem: Problem) -> set[str]:
    return {one.family for one in learners(problem).values()}


def _regressors(kept: int) -> dict[str, Learner]:
    screened = make_pipeline(SelectKBest(f_regression, k=kept), linear_model.LinearRegression())
    return {
        "least squares": Learner("linear", linear_model.LinearRegression()),
        "ridge": Learner("penalised", linear_model.Ridge(10)),
        "lasso": Learner("penalised", linear_model.Lasso(0.15)),
        "tuned ridge": Learner("tuned", linear_model.RidgeCV([1, 10, 100, 1000])),
        "screened least squares": Learner("selection", screened),
        "stepwise": Learner("selection", ForwardStepwise(max_size=kept)),
        "5 neighbours": Learner("neighbours", neighbors.KNeighborsRegressor(5)),
        "SVM": Learner("SVM", svm.SVR()),
        "tree": Learner("tree", tree.DecisionTreeRegressor()),
        "forest": Learner("forest", ensemble.RandomForestRegressor()),
        "boosting": Learner("boosting", ensemble.GradientBoostingRegressor()),
    }


def _classifiers(kept: int) -> dict[str, Learner]:
    screened = make_pipeline(SelectKBest(k=kept), LinearDiscriminantAnalysis())
    return {
        "LDA": Learner("linear", LinearDiscriminantAnalysis()),
        "logistic": Learner("penalised", linear_model.LogisticRegression()),
        "tuned ridge": Learner("tuned", linear_model.RidgeClassifierCV([1, 10, 100, 1000])),
        "screened LDA": Learner("selection", screened),
        "naive Bayes": Learner("naive Bayes", GaussianNB()),
        "5 neighbours": Learner("neighbours", neighbors.KNeighborsClassifier(5)),
        "SVM": Learner("SVM", svm.SVC()),
        "tree": Learner("tree", tree.DecisionTreeClassifier()),
        "forest": Learner("forest", ensemble.RandomForestClassifier()),
        "boosting": Learner("boosting", ensemble.GradientBoostingClassifier()),
    }


def schemes(problem: Problem) -> dict[str, Any]:
    """Stratifying needs a class with K rows; where a sample may have none, folds are plain."""
    folds = {
        f"{k}-fold": (StratifiedKFold if can_stratify(problem, k) else KFold)(k, shuffle=True)
        for k in KS
    }
    return folds | cvstudy.k_sweep(["loo"])


def can_stratify(problem: Problem, k: int) -> bool:
    return problem.classes > 0 and problem.n > (k - 1) * problem.classes


def metrics(problem: Problem, gives_probabilities: bool) -> dict[str, Any]:
    if not problem.classes:
        return {"mse": "mse"}
    ranks = {"auc": "auc", FOLD_AUC: cvstudy.FoldMean("auc")}
    if gives_probabilities:
        return {"error": "error", **ranks, "brier": "brier"}
    return {"error": "error"} | (ranks if problem.classes == 2 else {})


@cache
def problems() -> dict[str, Problem]:
    return simulated() | real()


def is_moderate(problem: Problem) -> bool:
    return problem.n <= MOST_ROWS and problem.p <= MOST_FEATURES


@cache
def with_ensembles() -> set[str]:
    """Return the first simulated problems of moderate size, half of each task, and real ones."""
    moderate = {name: one for name, one in problems().items() if is_moderate(one)}
    chosen = {name for name, one in moderate.items() if one.generator.is_table}
    for task in "regression", "classification":
        own = (k for k, v in moderate.items() if v.task == task and not v.generator.is_table)
        chosen |= set(islice(own, WITH_ENSEMBLES // 2))
    return chosen


def studies_of(name: str) -> dict[str, cvstudy.Study]:
    """Learners share a study if they share their metrics and their number of replicates."""
    problem, groups = problems()[name], {}
    for label, one in learners(problem).items():
        is_plain = not problem.classes or hasattr(one.estimator, "predict_proba")
        group = "ensembles" if one.family in ENSEMBLES else "main" if is_plain else "margins"
        if name in with_ensembles() or group != "ensembles":
            groups.setdefault(group, {})[label] = one.estimator
    return {
        group: cvstudy.Study(
            {name: problem.generator},
            members,
            schemes(problem),
            problem.n,
            metrics(problem, gives_probabilities=group != "margins"),
            REPLICATES,
            SEED,
            partitions=PARTITIONS,
        )
        for group, members in groups.items()
    }
