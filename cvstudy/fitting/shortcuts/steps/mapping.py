"""Map a sample's rows once for each split: by the known steps, or else by scikit-learn."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, lru_cache, partial
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn import feature_selection as fs
from sklearn import preprocessing as sk
from sklearn.base import BaseEstimator, clone
from sklearn.pipeline import Pipeline

from cvstudy.core.arrays import BoolArray, FloatArray, IntArray
from cvstudy.core.samples import as_matrix, copied, is_plain, take_rows
from cvstudy.core.splits import RowSets, Splits
from cvstudy.fitting.fitter import Fitter, Models
from cvstudy.fitting.linear import before
from cvstudy.fitting.refit import steps_of
from cvstudy.fitting.shortcut import Shortcut
from cvstudy.fitting.shortcuts.steps import columns, encoders, imputer, pca, scalers, selection
from cvstudy.fitting.shortcuts.steps.features import Folds, PullBack, through
from cvstudy.fitting.shortcuts.steps.tables import has_short_integers, read_sample, with_points

# Importing these is what makes their steps known.
_KNOWN = (columns, encoders, imputer, pca, scalers, selection)
# Splits are mapped about this many numbers at a time, which stay in the processor's cache.
VALUES_AT_ONCE = 2**17
# A sparse matrix with more columns than this is not made dense.
WIDEST_SPARSE = 500


@dataclass(frozen=True, eq=False)
class Mapped:
    """F splits of one sample, each with its own (F, rows, w) features for the last step."""

    at: IntArray
    X: FloatArray
    # The sample's row behind each of those rows, and the splits in terms of the rows.
    rows: IntArray
    splits: Splits
    # (F, points, w): the points that were asked for, if any.
    points: FloatArray
    is_sparse: bool
    is_rounded: bool
    back: PullBack
    # About how many further numbers `back` keeps alive.
    held: int


class KnownSteps:
    """Fits many training sets at once. `width` is about the most columns that a step makes."""

    def __init__(self, fitter: Fitter, last: type[Shortcut], width: int) -> None:
        self._samples, self.width, self.widest = fitter.samples, width, 0
        self._steps, self._is_cut = taken_apart(fitter.learner, last)[0], last.may_cut
        self._read = cache(lambda sample: read_sample(self._samples.X[sample], self._steps))

    def mapped(self, splits: Splits, at: range, points: Any, tests: bool) -> Iterator[Mapped]:
        """Yield those of one sample's splits that can be mapped, at their `tests` or at points."""
        sample, n = int(splits.sample[at.start]), splits.n
        features, codes = self._read(sample)
        if points is not None:
            features = with_points(features, points, codes)
        _, rows, p = features.values.shape
        size = max(1, VALUES_AT_ONCE // (rows * self.width + p))
        for start in at[::size]:
            own = np.arange(start, min(start + size, at.stop))
            apart = splits.apart(own)
            doubtful = np.zeros((len(own), rows), dtype=bool)
            counts = apart.all_counts()
            folds = Folds(counts, self._samples.y[sample], self._samples.n_classes, codes, doubtful)
            folds.has_short_integers = has_short_integers(self._samples.X[sample])
            folds.is_cut = self._is_cut
            with np.errstate(all="ignore"):
                made = through(self._steps, features, folds).complete(folds)
            self.widest = folds.widest
            X = np.broadcast_to(made.values, (len(own), *made.values.shape[1:]))
            present = np.broadcast_to(made.present, (len(own), X.shape[2]))
            is_used = np.ones(doubtful.shape, dtype=bool)
            is_used[:, :n] = counts > 0
            is_used[apart.sample.repeat(apart.test.sizes), apart.test.rows] |= tests
            widths = present.sum(axis=1) * ~(doubtful & is_used).any(axis=1)
            widths *= np.isfinite(X.reshape(len(own), -1).sum(axis=1))
            # A sparse matrix is told by a negative width.
            widths *= np.where(made.is_sparse, -1, 1)
            for signed in set(widths.tolist()) - {0}:
                alike, width = np.flatnonzero(widths == signed), abs(signed)
                is_all = len(alike) == len(own)
                kept = X if is_all else X[alike]
                if width < X.shape[2]:
                    kept = kept.mT[present[alike]].reshape(len(alike), width, rows).mT
                yield Mapped(
                    own[alike],
                    kept[:, :n],
                    np.arange(n),
                    apart if is_all else apart.apart(alike),
                    kept[:, n:],
                    signed < 0,
                    folds.is_rounded,
                    partial(_back, made.pull_backs, present, alike),
                    len(own) * p * len(made.pull_backs),
                )


def taken_apart(
    learner: Any, last: type[Shortcut], by_library: bool = False
) -> tuple[list[Any], list[Any]]:
    """Return the steps that are to be mapped, and those that the last one's shortcut takes."""
    steps = steps_of(learner)
    for at in range(len(steps) - 2):
        first, second = steps[at : at + 2]
        is_selection = type(second) in (fs.SelectKBest, fs.SelectPercentile)
        is_f_test = is_selection and second.score_func in (fs.f_classif, fs.f_regression)
        # An F test is blind to a column's units, so only the columns that it keeps need scaling.
        if is_f_test and type(first) in (sk.StandardScaler, sk.MinMaxScaler, sk.RobustScaler):
            # Its rounding is not blind to them, and only the known steps guard against that.
            if by_library:
                test = partial(_after_scaling, first, second.score_func)
                second = clone(second).set_params(score_func=test)
            steps[at : at + 2] = second, first
    taken = 2 if last.feels_rounding and type(steps[-2]) is sk.StandardScaler else 1
    return steps[:-taken], steps[-taken:]


def _after_scaling(scaler: Any, test: Callable[[Any, Any], Any], X: Any, y: Any) -> Any:
    return test(np.asarray(clone(scaler).fit_transform(copied(X))), y)


def _back(
    steps: Sequence[PullBack],
    present: BoolArray,
    alike: IntArray,
    coef: FloatArray,
    intercept: FloatArray,
) -> tuple[FloatArray, FloatArray]:
    """Express some sets' coefficients, which skip the absent columns, on the sample's columns."""
    padded = np.zeros((len(present), coef.shape[1], present.shape[1]))
    offsets = np.zeros(padded.shape[:2])
    sets, kept = present[alike].nonzero()
    padded.mT[alike[sets], kept] = coef.mT.reshape(len(sets), -1)
    offsets[alike] = intercept
    for step in reversed(steps):
        padded, offsets = step(padded, offsets)
    return padded[alike], offsets[alike]


class LibrarySteps:
    """Has scikit-learn fit the steps to one training set at a time, with a refit's safeguards."""

    def __init__(self, fitter: Fitter, last: type[Shortcut]) -> None:
        seeding: Callable[[int], Any] = lru_cache(1)(
            lambda at: _front(fitter.learner_for(at), last)
        )
        self._fitter = replace(
            fitter, learner=_front(fitter.learner, last), seeding=seeding, route=""
        )

    def mapped(self, splits: Splits, at: range, points: Any, tests: bool) -> Iterator[Mapped]:
        models = Models(self._fitter, splits)
        table = self._fitter.samples.X[splits.sample[at.start]]
        for split in at:
            train, test = splits.train(split), splits.test[split][: None if tests else 0]
            others = take_rows(table, test) if tests else points
            found = models.ask(split, partial(_transformed, others))
            if found is None or split in models.warnings:
                continue
            steps, X, is_sparse = found
            rows = np.concatenate([train, test])
            tested = RowSets.of([np.arange(len(train), len(rows))])
            yield Mapped(
                np.array([split]),
                X[None, : len(rows)],
                rows,
                Splits.holding_out(len(rows), tested, 1),
                X[None, len(rows) :],
                is_sparse,
                False,
                partial(_back_through, steps),
                np.prod(table.shape),
            )


class _Receiver(BaseEstimator):  # type: ignore[misc]
    """Stands in for the last step, and keeps what that would be given."""

    def fit(self, X: Any, y: Any) -> Self:
        self.X_ = X
        return self

    def predict(self, X: Any) -> Any:
        return X


def _front(learner: Any, last: type[Shortcut]) -> Any:
    steps = [*taken_apart(learner, last, by_library=True)[0], _Receiver()]
    return Pipeline([(f"step {at}", step) for at, step in enumerate(steps)])


def _transformed(others: Any, fitted: Any) -> tuple[list[Any], FloatArray, bool] | None:
    """Return the fitted steps, the training rows above the others, and whether they were sparse."""
    *steps, receiver = steps_of(fitted)
    tables = [receiver.X_]
    if others is not None and others.shape[0]:
        tables.append(fitted.predict(copied(others)))
    if is_sparse := sparse.issparse(tables[0]):
        if tables[0].shape[1] > WIDEST_SPARSE:
            return None
        tables = [table.toarray() for table in tables]
    X = as_matrix(np.concatenate(tables)) if all(map(is_plain, tables)) else None
    return None if X is None else (steps, X, is_sparse)


def _back_through(
    steps: Sequence[Any], coef: FloatArray, intercept: FloatArray
) -> tuple[FloatArray, FloatArray]:
    form = coef[0], intercept[0]
    for step in reversed(steps):
        form = before(step, *form)
    return form[0][None], form[1][None]
