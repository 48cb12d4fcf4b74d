"""Ridge against the fastest peers.

Processor time a replicate. The peers only cross-validate a sample that they are given: `cvmatrix`
over the sweep of K, with a solve a fold, and `RidgeCV` by its closed form for leave-one-out.
"""

import numpy as np
from cvmatrix import CVMatrix
from sklearn.linear_model import Ridge, RidgeCV

from cvstudy import k_sweep
from cvstudy.generators import Linear
from tests.benchmarks.harness import LOOP_SECONDS, Case, seconds, speed_up


def by_cvmatrix(X, y, partitions):
    matrices, penalty = CVMatrix(scale_X=False, scale_Y=False), np.eye(X.shape[1])
    matrices.fit(X, y[:, None])
    errors = []
    for folds in partitions:
        predicted = np.empty(len(y))
        for test in folds:
            (gram, cross), (x_mean, _, y_mean, _) = matrices.training_XTX_XTY(test)
            coef = np.linalg.solve(gram + penalty, cross)
            predicted[test] = ((X[test] - x_mean) @ coef + y_mean)[:, 0]
        errors.append(np.mean((y - predicted) ** 2))
    return errors


def by_ridge_cv(X, y, partitions):
    return [-RidgeCV([1.0]).fit(X, y).best_score_]


PEERS = [
    ("cvmatrix", by_cvmatrix, Case(Ridge(), Linear(10), 100), 20),
    ("cvmatrix", by_cvmatrix, Case(Ridge(), Linear(50), 1000), 20),
    ("RidgeCV", by_ridge_cv, Case(Ridge(), Linear(10), 100, k_sweep(["loo"])), 5),
]


def peer_seconds(peer, case):
    sample, records = case.sample(), case.run(2)
    partitions = [[test for _, test in sample.splits(name)] for name in case.schemes]
    arguments = (sample.X, sample.y, partitions)
    np.testing.assert_allclose(peer(*arguments), records.query("replicate == 0")["estimate"])
    times = []
    while sum(times) < 2 * LOOP_SECONDS:
        times.append(seconds(peer, *arguments))
    return np.mean(times)


def rows(wanted):
    for name, peer, case, target in PEERS:
        shape = f"n={case.n}, p={case.generator.p}"
        if wanted(f"{name} {shape}"):
            cells = speed_up("its time", peer_seconds(peer, case), case.study_seconds(), target)
            yield {"peer": name, "shape": shape, **cells}
