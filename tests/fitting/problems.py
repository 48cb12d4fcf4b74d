"""Inputs for shortcuts: ordinary ones, and traps on which a textbook shortcut and a refit differ.

`regression(name)` and `classification(name)` give a batch of samples for any name in `ORDINARY`,
`WIDE` or `TRAPS`; `classification` also takes those in `CLASS_TRAPS`.
"""

import zlib

import numpy as np
from hypothesis import strategies as st
from sklearn import datasets
from sklearn.preprocessing import PolynomialFeatures

from cvstudy.core.samples import Samples

N = 40


def _normal(rng, n=N, p=4):
    return rng.standard_normal((n, p))


def _beside(rng, *columns):
    return np.column_stack([_normal(rng), *columns])


def _correlated(rng, correlation, p=6):
    return np.sqrt(correlation) * _normal(rng, p=1) + np.sqrt(1 - correlation) * _normal(rng, p=p)


def _first_row_only(value):
    return np.where(np.arange(N) == 0, value, 0.0)


def _with_copy(rng, difference):
    X = _normal(rng)
    return np.column_stack([X, X[:, 0] + difference])


def _with_sentinel(rng):
    X = _normal(rng)
    X[0, 1] = 999999
    return X


def _years(rng):
    year = rng.integers(1990, 2025, N).astype(float)
    return _beside(rng, year, year**2)


def _rare_level(rng):
    level = np.r_[3, rng.permutation(np.arange(N - 1) % 3)]
    return _beside(rng, np.eye(4)[level][:, 1:])


# Row 0 is the odd one wherever a trap has one, and the contract always holds it out.
ORDINARY = {
    "tall": lambda rng: _normal(rng, 60, 5),
    "97 rows": lambda rng: _normal(rng, 97, 10),
    "one feature": lambda rng: _normal(rng, p=1),
    "correlated": lambda rng: _correlated(rng, 0.5),
    "shifted and scaled": lambda rng: _normal(rng, 60) * [0.5, 1, 2, 3] + [1, -2, 0, 3],
}
WIDE = {
    "wide": lambda rng: _normal(rng, 24, 60),
    "as wide as a training set": lambda rng: _normal(rng, 24, 21),
}
TRAPS = {
    "timestamp": lambda rng: _beside(rng, 1.7e9 + rng.uniform(0, 3e7, N)),
    "mixed scales": lambda rng: _normal(rng, p=5) * np.logspace(-4, 4, 5),
    "raw polynomial": lambda rng: rng.uniform(0, 10, (N, 1)) ** np.arange(1, 10),
    "year and its square": _years,
    "level in one row": _rare_level,
    "indicator of one row": lambda rng: _beside(rng, _first_row_only(1.0)),
    "full one-hot": lambda rng: _beside(rng, np.eye(3)[rng.permutation(np.arange(N) % 3)]),
    "column of ones": lambda rng: PolynomialFeatures(2).fit_transform(_normal(rng, p=2)),
    "constant column": lambda rng: _beside(rng, np.full(N, 0.1)),
    "nearly constant column": lambda rng: _beside(rng, 1 + 1e-9 * rng.standard_normal(N)),
    "offset of 1e6": lambda rng: _normal(rng) + 1e6,
    "offset of 1e7": lambda rng: _normal(rng) + np.array([1e7, 0, 0, 0]),
    "sentinel": _with_sentinel,
    "float32": lambda rng: _normal(rng).astype(np.float32),
    "copied column": lambda rng: _with_copy(rng, 0.0),
    "nearly copied column": lambda rng: _with_copy(rng, 1e-6 * rng.standard_normal(N)),
    "columns equal but for one row": lambda rng: _with_copy(rng, _first_row_only(3.0)),
    "correlation 0.99": lambda rng: _correlated(rng, 0.99),
    "integer features": lambda rng: rng.integers(0, 3, (N, 3)),
    "duplicated rows": lambda rng: _normal(rng, N // 2)[rng.permutation(N) // 2],
    "tiny units": lambda rng: 1e-7 * _normal(rng),
    **WIDE,
}
ODD_ROW = {
    *("level in one row", "indicator of one row", "columns equal but for one row"),
    *("sentinel", "class in one row"),
}
# No shortcut has the digits for these.
TOO_FEW_DIGITS = {"float32", "offset of 1e6", "offset of 1e7", "nearly constant column"}


def _rows_of(load):
    def draw(rng, n_classes):
        X, y = load(return_X_y=True)
        rows = rng.choice(len(y), 80, replace=False)
        return X[rows], np.minimum(y[rows], n_classes - 1)

    return draw


def _class_in_one_row(rng, n_classes):
    return _normal(rng), np.r_[n_classes - 1, rng.permutation(N - 1) % (n_classes - 1)]


def _separable(rng, n_classes):
    X, y = _normal(rng), rng.permutation(N) % n_classes
    X[:, 0] += 12 * y
    return X, y


def _imbalanced(rng, n_classes):
    X = _normal(rng, 60)
    return X, _labels(rng, X, 1 - 0.15 * np.arange(n_classes - 1, 0, -1))


def _few_rows_a_feature(rng, n_classes):
    X = _normal(rng, 40, 20)
    return X, _labels(rng, X, np.arange(1, n_classes) / n_classes)


CLASS_TRAPS = {
    "class in one row": _class_in_one_row,
    "separable": _separable,
    "imbalanced": _imbalanced,
    "40 rows of 20 features": _few_rows_a_feature,
    "breast cancer": _rows_of(datasets.load_breast_cancer),
    "wine": _rows_of(datasets.load_wine),
}


def regression(name, size=1, seed=0):
    rng = _rng(name, seed)
    return with_responses(rng, [(ORDINARY | TRAPS)[name](rng) for _ in range(size)])


def classification(name, n_classes=2, size=1, seed=0):
    rng = _rng(name, seed)
    if name not in CLASS_TRAPS:
        return with_labels(rng, [(ORDINARY | TRAPS)[name](rng) for _ in range(size)], n_classes)
    drawn = [CLASS_TRAPS[name](rng, n_classes) for _ in range(size)]
    X, y = map(np.stack, zip(*drawn, strict=True))
    return Samples(X, y, np.arange(y.max() + 1))


def with_responses(rng, tables):
    return Samples(np.stack(tables), np.stack([_response(rng, X) for X in tables]))


def with_labels(rng, tables, n_classes):
    cuts = np.arange(1, n_classes) / n_classes
    y = np.stack([_labels(rng, X, cuts) for X in tables])
    return Samples(np.stack(tables), y, np.arange(n_classes))


@st.composite
def messy(draw, n_classes=0):
    """A hypothesis strategy: one sample of any shape, with the faults of up to three traps."""
    rng = np.random.default_rng(draw(st.integers(0, 2**32 - 1)))
    X = _normal(rng, draw(st.integers(12, 45)), draw(st.sampled_from([1, 2, 3, 5, 8, 14, 50])))
    for fault in draw(st.lists(st.sampled_from(sorted(_FAULTS)), max_size=3)):
        X[:, rng.integers(X.shape[1])] = _FAULTS[fault](rng, X, 10 ** rng.uniform(0, 8))
    return with_labels(rng, [X], n_classes) if n_classes else with_responses(rng, [X])


_FAULTS = {
    "offset": lambda rng, X, size: X[:, -1] + size,
    "large": lambda rng, X, size: rng.standard_normal(len(X)) * size,
    "small": lambda rng, X, size: rng.standard_normal(len(X)) / size,
    "near copy": lambda rng, X, size: X[:, 0] + rng.standard_normal(len(X)) / size,
    "outlier": lambda rng, X, size: X[:, -1] + size * (np.arange(len(X)) == 0),
    "rare": lambda rng, X, size: np.arange(len(X)) < rng.integers(1, 3),
    "rounded": lambda rng, X, size: X[:, -1].round(),
    "constant": lambda rng, X, size: np.full(len(X), size),
}


def _rng(name, seed):
    return np.random.default_rng([zlib.crc32(name.encode()), seed])


def _response(rng, X):
    """Give every column a like share of a unit signal, whatever its units, and add unit noise."""
    X = X.astype(np.float64) - X[-1]
    spread = X.std(axis=0)
    standard = (X - X.mean(axis=0)) / np.where(spread > 0, spread, 1)
    signal = standard @ rng.choice([-1.0, 1.0], X.shape[1]) / np.sqrt(X.shape[1])
    return 2 + signal + rng.standard_normal(len(X))


def _labels(rng, X, cuts):
    response = _response(rng, X)
    return np.searchsorted(np.quantile(response, cuts), response)
