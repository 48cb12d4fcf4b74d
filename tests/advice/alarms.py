"""How often the checks of the data fire, rightly and wrongly: `python -m tests.advice.alarms`."""

import numpy as np
import pandas as pd

from cvstudy.advice.features import Features
from cvstudy.advice.screening import screen
from cvstudy.core.samples import Samples


def normal(n, rng, p=3):
    return rng.normal(size=(n, p))


def dummies(n, rng):
    return np.hstack([np.eye(k)[rng.integers(0, k, n)] for k in (12, 3, 2)])


def answers(n, rng):
    """Twelve yes-or-no questions that all measure one trait."""
    return 1.0 * (2 * normal(n, rng, 1) + normal(n, rng, 12) > 0)


def passengers(n, rng):
    rank = rng.integers(1, 4, n)
    fare = (80 / rank**2 + 1.25 * rng.geometric(0.2, n)).round(2)
    age = np.where(rng.random(n) < 0.2, np.nan, rng.normal(30, 12, n).round())
    return np.column_stack([fare, age, rank, rng.integers(0, 2, n), rng.poisson(0.4, n)])


# Every row is drawn independently, so any repeat is chance.
INDEPENDENT = {
    "3 binary": lambda n, rng: rng.integers(0, 2, (n, 3)),
    "8 binary": lambda n, rng: rng.integers(0, 2, (n, 8)),
    "3 ratings": lambda n, rng: rng.integers(1, 6, (n, 3)),
    "an age": lambda n, rng: rng.integers(18, 80, (n, 1)),
    "dummies": dummies,
    "correlated answers": answers,
    "rare counts": lambda n, rng: rng.poisson(rng.exponential(0.1, (n, 1)), (n, 20)),
    "2 rounded": lambda n, rng: normal(n, rng, 2).round(1),
    "rounded and correlated": lambda n, rng: (normal(n, rng, 1) + normal(n, rng) / 4).round(1),
    "rows of zeros": lambda n, rng: normal(n, rng) * (rng.random((n, 1)) < 0.7),
    "passengers": passengers,
    "continuous": normal,
}
COPIED = {
    "continuous": normal,
    "one measurement": lambda n, rng: normal(n, rng, 1),
    "4 rounded": lambda n, rng: normal(n, rng, 4).round(1),
    "30 binary": lambda n, rng: rng.integers(0, 2, (n, 30)),
    "passengers": passengers,
}
TARGETS = {
    "noise": lambda signal, rng: rng.integers(0, 2, len(signal)),
    "strong classes": lambda signal, rng: 1 * (signal + rng.normal(size=len(signal)) / 2 > 0),
    "strong regression": lambda signal, rng: signal + rng.normal(size=len(signal)) / 10,
}


def drawn(features, target, n, rng):
    X = features(n, rng)
    signal = X[:, 0] - X[:, 0].mean()
    return X, target(signal / (signal.std() or 1), rng)


def screened(X, y):
    classes = None if y.dtype.kind == "f" else np.arange(y.max() + 1)
    with np.errstate(all="ignore"):
        return screen(Features(X), Samples([X], y[None], classes), None)


def alarms(designs, replicates, copies=0, sizes=(40, 200, 1000)):
    """Screen each design, after adding `copies` times as many rows, copied at random."""
    rng, found = np.random.default_rng(0), []
    for name, features in designs.items():
        for target in TARGETS:
            for n in np.repeat(sizes, replicates):
                X, y = drawn(features, TARGETS[target], n, rng)
                rows = np.append(np.arange(n), rng.integers(0, n, int(copies * n)))
                screening = screened(X[rows], y[rows])
                text = " ".join(screening.cautions)
                signs = [sign in text for sign in ("not always", "be read from", "counter")]
                found.append([name, target, n, screening.groups_code is not None, *signs])
    signs = ["copies", "same_features", "giveaway", "counter"]
    return pd.DataFrame(found, columns=["design", "target", "n", *signs])


if __name__ == "__main__":
    for title, table in {
        "independent rows": alarms(INDEPENDENT, 50),
        "half as many copies added": alarms(COPIED, 20, copies=0.5),
    }.items():
        counts = table.drop(columns=["target", "n"]).groupby("design").sum()
        print(f"{title}, {len(table) // len(counts)} tables of each design\n{counts}")
        print(f"in all, of {len(table)}: {counts.sum().to_dict()}\n")
