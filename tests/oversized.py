"""Studies that are too large or nearly so. Run as a program, it tries each under caps."""

import itertools
import json
import resource
import time
from pathlib import Path

import numpy as np
from sklearn import model_selection as ms
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import Ridge

import cvstudy
from cvstudy import generators as g
from cvstudy import intervals, k_sweep, schemes
from tests.by_hand import small_study

HUGE = 10**12
# On top of what the imports take, and for each case.
MEMORY_CAP, SECONDS_CAP = 3 * 2**30, 10


def run(generator=None, scheme=None, learner=None, **settings):
    parts = {"generators": generator, "schemes": scheme, "learners": learner}
    named = {argument: {"g": one} for argument, one in parts.items() if one is not None}
    return small_study(**named | {"replicates": 2} | settings).run(n_jobs=1, progress=False)


def classify(n_classes, scheme, n):
    return run(g.NoSignal(2, n_classes=n_classes), scheme, DummyClassifier(), n=n)


def columns(width):
    def draw(n, rng):
        return np.broadcast_to(rng.random((n, 1)), (n, width)), rng.random(n)

    return g.Custom(draw, "regression")


def too_long(n, rng):
    return np.broadcast_to(0.0, (HUGE, 1)), np.broadcast_to(0.0, HUGE)


class Endless:
    def __init__(self, train):
        self.train = train

    def get_n_splits(self, *data):
        return 5

    def split(self, X, y, groups):
        return itertools.repeat((np.arange(self.train), np.array([len(X) - 1])))


def many(count, thing):
    return {str(at): thing for at in range(count)}


# Each with words that its refusal must hold.
REFUSED = {
    "n=1,000,000,000,000": lambda: run(n=HUGE),
    "n has over 10,000": lambda: run(n=itertools.count(10)),
    "n=40,000,000 rows holds 120,000,000": lambda: run(n=40_000_000),
    "n=1,000,000 rows holds 500,000,000": lambda: run(columns(500), n=1_000_000),
    "n=30,000,000 rows holds 60,000,000": lambda: run(
        g.Table(np.eye(2), [0.5, 1.5], replace=True), n=30_000_000
    ),
    "draw(23, rng) holds 23,000,000,000": lambda: run(columns(10**9)),
    "returned X of shape (1000000000000, 1)": lambda: run(g.Custom(too_long, "regression")),
    "1,001 classes": lambda: run(g.Custom(g.NoSignal(2).draw, "classification", list(range(1001)))),
    "replicates=1,000,000,000,000": lambda: run(replicates=HUGE**2),
    "limit is 100,000,000": lambda: run(replicates=10**9),
    "replicate=1,000,000,000,000": lambda: small_study().sample("g", 23, HUGE),
    "test_points=1,000,000,000,000": lambda: run(test_points=HUGE),
    "test_points=10,000,000 holds 5,000,000,000": lambda: run(columns(500), test_points=10**7),
    "test_points=9,000,000 holds 450,000,000": lambda: run(
        g.Nonlinear(50, task="regression"), test_points=9_000_000
    ),
    "partitions=1,000,000,000,000": lambda: run(partitions=HUGE),
    "n_jobs=1000000000000": lambda: small_study().run(n_jobs=HUGE),
    "metrics has over 10,000": lambda: run(metrics=itertools.repeat("mse")),
    "intervals has over 10,000": lambda: run(intervals=itertools.repeat("fold_t")),
    "learners has over 10,000": lambda: run(learners=many(10_001, Ridge())),
    "1,000,000 scenarios": lambda: run(generators=many(1000, g.Linear(2)), n=range(10, 1010)),
    "limit is 100 learners": lambda: run(learners=many(101, Ridge()), tests=["paired_t"]),
    "ks has over 10,000": lambda: k_sweep(itertools.count(2)),
    "repeats=1,000,000,000,000": lambda: k_sweep([2], repeats=HUGE),
    "1,000,000,000,000 entries": lambda: cvstudy.random_grid(Ridge, {"alpha": [1]}, count=HUGE),
    "limit of 10,000": lambda: cvstudy.grid(Ridge, {"alpha": itertools.count()}),
    "fits=1,000,000,000,000": lambda: run(partitions=2).budget(HUGE),
    "draws=1,000,000,000,000": lambda: schemes.Bootstrap(HUGE),
    "limit at n=10000 is 5,000": lambda: run(scheme=schemes.Bootstrap(100_000), n=10_000),
    "limit at n=10000 is 200": lambda: classify(100, schemes.Bootstrap(1000), 10_000),
    "pairs=1,000,000,000,000": lambda: schemes.LeavePairOut(HUGE),
    "halvings=1,000,000,000,000": lambda: intervals.ConservativeZ(HUGE),
    "partitions=10,001": lambda: intervals.Nested(10_001),
    "every pair of 5,000 folds": lambda: run(scheme=ms.KFold(5000), n=10_000, intervals=["nested"]),
    "needs 1,000,000,000,000 fits": lambda: run(scheme=ms.ShuffleSplit(HUGE)),
    "100,000 sets of 10,000 rows": lambda: run(
        g.Clustered(2), ms.GroupShuffleSplit(100_000), n=10_000
    ),
    "20,000 sets of 19,999 rows": lambda: run(scheme=ms.LeavePOut(19_999), n=20_000),
    "20,000 sets of 20,000 rows": lambda: classify(2, schemes.Rebalanced(ms.LeaveOneOut()), 20_000),
    "first 200,001 splits": lambda: run(scheme=Endless(22)),
    "first 501 splits": lambda: run(scheme=Endless(2), n=100_000),
    "asked for over 500 fits": lambda: run(
        scheme=lambda data: data.predict(itertools.repeat([0, 1])), n=100_000
    ),
    "asked for `splits`": lambda: run(
        None, ms.LeaveOneOut(), Ridge(), n=20_000, intervals=[lambda data, level: data.splits]
    ),
    "p=1,000,000,000,000": lambda: g.Linear(HUGE),
    "n_classes=1,000,000,000,000": lambda: g.NoSignal(2, n_classes=HUGE),
    "class means holds 100,000,000": lambda: g.GaussianClasses(10**6, 1, n_classes=100),
    "informative=51": lambda: g.Nonlinear(100, informative=51),
    "horizon=1,000,000,000,000": lambda: g.RandomWalk(horizon=HUGE),
    "lags=1,000,000,000,000": lambda: g.Autoregressive(lags=HUGE),
    "a single group": lambda: run(g.Clustered(2, group_size=HUGE)),
}
FITTING = {
    "one step ahead": lambda: run(
        g.Autoregressive(), ms.TimeSeriesSplit(19_990, test_size=1), Ridge(), n=20_000
    ),
    ".632+ with 100 classes": lambda: run(
        g.NoSignal(2, n_classes=100),
        schemes.Bootstrap(),
        LinearDiscriminantAnalysis(),
        n=2000,
        metrics=["brier"],
        replicates=4,
    ),
}


def memory(field):
    lines = Path("/proc/self/status").read_text(encoding="utf-8").splitlines()
    return 1024 * next(int(line.split()[1]) for line in lines if line.startswith(field))


def allow(kind, amount):
    resource.setrlimit(kind, (int(amount), resource.getrlimit(kind)[1]))


def main():
    """Print a line for each case, so that one that kills the process shows as the first missing."""
    allow(resource.RLIMIT_AS, memory("VmSize") + MEMORY_CAP)
    for name, case in FITTING.items():
        # This allows for compiling.
        allow(resource.RLIMIT_CPU, time.process_time() + 20 * SECONDS_CAP)
        statuses = sorted(set(case().records.status))
        print(json.dumps([name, [statuses, memory("VmHWM")]]), flush=True)
    for words, case in REFUSED.items():
        allow(resource.RLIMIT_CPU, time.process_time() + SECONDS_CAP)
        try:
            answer = f"accepted: {type(case())}"
        except cvstudy.InputError as error:
            answer = str(error)
        print(json.dumps([words, answer]), flush=True)


if __name__ == "__main__":
    main()
