"""Generators, metrics, schemes, intervals and settings.

Processor time a replicate once a study has started, with n=100, p=10 and 10-fold cross-validation
unless the row says otherwise. The learner is ridge, or LDA for classes. The last column is the
larger of a row's two slowdowns against that plain study at the same n.
"""

from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
from sklearn import model_selection as ms
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.feature_selection import SelectKBest, f_regression
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.metrics import matthews_corrcoef
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from cvstudy import FoldMean, k_sweep
from cvstudy import generators as g
from cvstudy.engine.simulate import simulate
from cvstudy.intervals import INTERVALS
from cvstudy.schemes import BiasCorrected, Bootstrap, Leaky, NotNested, Resubstitution
from cvstudy.schemes.bootstrap import RULES
from tests.benchmarks.harness import Case, duration, figure, seconds

# Replicates are added until they take this long.
ENOUGH_SECONDS = 0.06
USUAL_REPLICATES = 1000
TEN_FOLD, LOO = ms.KFold(10, shuffle=True), ms.LeaveOneOut()
NUMBERS = Case(Ridge(), g.Linear(10), 100, {"scheme": TEN_FOLD})
CLASSES = replace(NUMBERS, learner=LinearDiscriminantAnalysis(), generator=g.GaussianClasses(10, 2))
LEVELS = np.eye(4)[np.arange(10_000) % 4]


def draw(n, rng):
    X = rng.standard_normal((n, 10))
    return X, X[:, 0] + rng.standard_normal(n)


def pinball(y, predicted):
    return np.maximum(0.9 * (y - predicted), 0.1 * (predicted - y))


def median_error(y, predicted):
    return np.median(np.abs(y - predicted))


def own_matthews(y, predicted):
    return matthews_corrcoef(y, predicted)


def case(generator=None, scheme=TEN_FOLD, learner=None, **settings):
    base = CLASSES if generator and generator.task == "classification" else NUMBERS
    return Case(
        learner or base.learner,
        generator or base.generator,
        base.n,
        {"scheme": scheme},
        settings=settings,
    )


def generators():
    X, y = draw(10_000, np.random.default_rng(0))
    for generator in (
        g.Linear(10, correlation=0.5, noise_df=5, outliers=0.05),
        *(g.Logistic(10), g.NoSignal(10), g.Curve(), g.Friedman(), g.Clustered(10)),
        *(g.Clustered(10, task="classification"), g.Autoregressive(lags=10), g.RandomWalk()),
        *(g.Drift(10), g.Shifted(g.Linear(10), g.Linear(10, mean=1.0))),
        *(g.GaussianClasses(10, 2, n_classes=k) for k in (3, 10)),
    ):
        yield repr(generator), case(generator)
    yield "Custom", case(g.Custom(draw, "regression"))
    yield "Table, 10,000 rows", case(g.Table(X, y))
    yield "Table, as a DataFrame", case(g.Table(pd.DataFrame(X), y))
    yield "sampled truth, naive Bayes", case(CLASSES.generator, learner=GaussianNB())
    yield "sampled truth, neighbours", case(learner=KNeighborsRegressor())
    yield "least squares, one-hot", case(g.Table(np.c_[X, LEVELS], y), learner=LinearRegression())
    yield "RandomWalk, 1 neighbour", case(g.RandomWalk(), learner=KNeighborsRegressor(1))


def metrics():
    for metric in ("mae", "r2", FoldMean("r2"), pinball, median_error):
        yield getattr(metric, "__name__", str(metric)), case(metrics=[metric])
    for classes in (2, 3):
        generator = g.GaussianClasses(10, 2, n_classes=classes)
        for metric in ("f1_macro", "auc", FoldMean("auc"), "log_loss", "brier"):
            yield f"{metric}, {classes} classes", case(generator, metrics=[metric])
    yield "scikit-learn's matthews_corrcoef", case(CLASSES.generator, metrics=[matthews_corrcoef])
    yield "the same in a function of your own", case(CLASSES.generator, metrics=[own_matthews])
    yield "scikit-learn's average_precision", case(CLASSES.generator, metrics=["average_precision"])
    yield "median_error, leave-one-out", case(scheme=LOO, metrics=[median_error])
    yield "auc, Logistic", case(g.Logistic(10), metrics=["auc"])


def schemes():
    groups, classes = g.Clustered(10), CLASSES.generator
    grouped_classes = g.Clustered(10, task="classification")
    yield "leave-one-out", case(scheme=LOO)
    yield "seeded KFold", case(scheme=ms.KFold(10, shuffle=True, random_state=0))
    seeded = ms.StratifiedKFold(10, shuffle=True, random_state=0)
    yield "seeded StratifiedKFold", case(classes, seeded)
    yield "unshuffled StratifiedKFold", case(classes, ms.StratifiedKFold(10))
    yield "StratifiedGroupKFold", case(grouped_classes, ms.StratifiedGroupKFold(10, shuffle=True))
    yield "seeded GroupKFold", case(groups, ms.GroupKFold(10, shuffle=True, random_state=0))
    yield "GroupShuffleSplit, 10 splits", case(groups, ms.GroupShuffleSplit(10))
    yield "LeavePOut(2), n=20 and 200", replace(case(scheme=ms.LeavePOut(2)), n=20)
    yield "Resubstitution", case(scheme=Resubstitution())
    for rule in RULES:
        yield f"bootstrap {rule}, 50 draws", case(scheme=Bootstrap(50, rule))
    yield "bootstrap .632+, auc", case(classes, Bootstrap(50), metrics=["auc"])
    yield "BiasCorrected", case(scheme=BiasCorrected(TEN_FOLD))
    yield "BiasCorrected, leave-one-out", case(scheme=BiasCorrected(LOO))
    for step in (StandardScaler(), SelectKBest(f_regression, k=5)):
        pipeline = make_pipeline(step, Ridge())
        yield f"Leaky, {type(step).__name__}", case(scheme=Leaky(TEN_FOLD), learner=pipeline)
    search = ms.GridSearchCV(Ridge(), {"alpha": [0.1, 1, 10]})
    yield "NotNested", case(scheme=NotNested(), learner=search)


def settings():
    for name in INTERVALS:
        yield f"{name} interval", case(intervals=[name])
    yield "partitions=10", case(partitions=10)
    yield "fold_truth", case(fold_truth=True)
    yield "fold_truth, leave-one-out", case(scheme=LOO, fold_truth=True)
    large = replace(case(scheme=LOO, fold_truth=True), n=10_000)
    yield "fold_truth, leave-one-out, n=10,000 and 100,000", large
    yield "the same with BiasCorrected", replace(large, schemes={"scheme": BiasCorrected(LOO)})
    for metric in ("error", "auc", "log_loss"):
        yield f"fold_truth, {metric}", case(CLASSES.generator, metrics=[metric], fold_truth=True)
    neighbours = case(CLASSES.generator, learner=KNeighborsClassifier(), fold_truth=True)
    yield "fold_truth, neighbours", neighbours
    yield (
        "fold_truth, neighbours, K=2 to n",
        replace(neighbours, schemes=k_sweep([2, 5, 10, 20, "loo"])),
    )


@cache
def cases():
    listed = [("ridge", NUMBERS), ("LDA", CLASSES)]
    return dict([*listed, *generators(), *metrics(), *schemes(), *settings()])


@cache
def replicate_seconds(name, n):
    one = replace(cases()[name], n=n)
    scenario = one.study(2).scenarios[0].prepared(shortcuts=True)
    simulate(scenario, scenario.span(range(1)))
    # A slow metric does more in the first replicates, so it is timed on a study of the usual size.
    replicates = USUAL_REPLICATES if any(one.is_slow for one in scenario.scorers) else 1
    taken = seconds(simulate, scenario, scenario.span(range(replicates)))
    while taken < ENOUGH_SECONDS:
        replicates *= min(64, 2 ** int(np.log2(4 * ENOUGH_SECONDS / max(taken, 1e-4))))
        taken = seconds(simulate, scenario, scenario.span(range(replicates)))
    return taken / replicates


def rows(wanted):
    for name in filter(wanted, cases()):
        base = "LDA" if cases()[name].generator.task == "classification" else "ridge"
        sizes = [cases()[name].n * scale for scale in (1, 10)]
        ours, plain = (np.array([replicate_seconds(x, n) for n in sizes]) for x in (name, base))
        times = {"usual size": duration(ours[0]), "ten times the rows": duration(ours[1])}
        yield {"case": name, **times, "slowdown": f"{figure((ours / plain).max())}×"}
