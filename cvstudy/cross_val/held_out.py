"""Each split's predictions at its test rows: the shortcut's, and real fits' where it has none."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn import clone
from sklearn.base import is_classifier
from sklearn.utils.parallel import Parallel, delayed

from cvstudy.core.arrays import Array, FloatArray, IntArray, Output, segment_sums
from cvstudy.core.samples import Samples, class_positions, is_plain, take_rows
from cvstudy.core.splits import Splits
from cvstudy.cross_val.call import Call, Declined
from cvstudy.cross_val.route import may_have_shortcut, shortcut_and_splits
from cvstudy.fitting.fitter import Fitter

OUTPUTS: dict[str, Output] = {
    "predict": "labels",
    "decision_function": "scores",
    "predict_proba": "probabilities",
    "predict_log_proba": "probabilities",
}
# The logarithm of a smaller probability depends on how each estimator rounds it.
LEAST_PROBABILITY = 1e-6


@dataclass(frozen=True, eq=False)
class HeldOut:
    """`values` follow `splits.test.rows`; labels among them are positions in the classes."""

    samples: Samples
    splits: Splits
    values: FloatArray
    # That of the estimator's own answers.
    dtype: np.dtype[Any]
    are_labels: bool

    def as_given(self, part: slice | IntArray) -> Array:
        """Return some of the values as the estimator itself would."""
        values, classes = self.values[part], self.samples.classes
        if self.are_labels and classes is not None:
            values = classes[values.astype(np.int64)]
        return values.astype(self.dtype)


def row_predictions(call: Call, method: Any) -> Array:
    if not (isinstance(method, str) and method in OUTPUTS):
        raise Declined
    # For these methods scikit-learn numbers the classes before it fits, which class weights see.
    found = held_out(call, method, numbered=method != "predict")
    rows = found.splits.test.rows
    order = np.argsort(rows)
    if not np.array_equal(rows[order], np.arange(found.samples.n)):
        raise Declined
    return found.as_given(order)


def held_out(call: Call, method: str, numbered: bool = False, also_saved: float = 0) -> HeldOut:
    if not (may_have_shortcut(call) and hasattr(call.estimator, method)):
        raise Declined
    samples, output = _samples(call, numbered), OUTPUTS[method]
    fitter = Fitter(call.estimator, samples, frozenset([output]), exact_labels=True)
    shortcut, splits = shortcut_and_splits(call, fitter, also_saved)
    if not splits.test.sizes.all() or (method != "predict" and _lacks_a_class(samples, splits)):
        raise Declined
    values = shortcut.fit(splits).held_out()[output]
    if method == "predict_log_proba":
        values = np.log(np.where(values > LEAST_PROBABILITY, values, np.nan))
    y = samples.y[0] if numbered else indexable(call.y)
    dtype = _refit_gaps(call, method, samples, y, splits, values)
    if dtype.kind == "U" and samples.classes is not None:
        # The first fold may have lacked the longest label.
        dtype = np.promote_types(dtype, np.array(samples.classes.tolist()).dtype)
    return HeldOut(samples, splits, values, dtype, are_labels=method == "predict")


def indexable(data: Any) -> Any:
    """Return a pandas object as it is, and a list or a plain array as an array."""
    if type(data) in (pd.DataFrame, pd.Series):
        return data
    if type(data) not in (np.ndarray, np.memmap, list, tuple):
        raise Declined
    return np.asarray(data)


def _samples(call: Call, numbered: bool) -> Samples:
    try:
        X, y = indexable(call.X), np.asarray(indexable(call.y))
        if not (X.ndim == 2 and X.size and is_plain(X) and y.shape == (len(X),)):
            raise Declined
        tables = X[None] if isinstance(X, np.ndarray) else [X]
        if is_classifier(call.estimator):
            classes, positions = np.unique(y, return_inverse=True)
            if 1 < len(classes) <= len(y) / 2 and not pd.isna(classes).any():
                classes = np.arange(len(classes)) if numbered else classes
                return Samples(tables, positions[None], classes)
        elif is_plain(y) and np.isfinite(y).all():
            return Samples(tables, y[None].astype(np.float64))
    except (TypeError, ValueError) as error:
        # Ragged rows, or labels that cannot be sorted.
        raise Declined from error
    raise Declined


def _lacks_a_class(samples: Samples, splits: Splits) -> bool:
    y, removed = samples.y[0], splits.removed
    return any(
        (segment_sums(splits.removals * (y[removed.rows] == label), removed.starts) == size).any()
        for label, size in enumerate(np.bincount(y))
    )


def _refit_gaps(
    call: Call, method: str, samples: Samples, y: Any, splits: Splits, values: FloatArray
) -> np.dtype[Any]:
    """Refit the splits with a NaN, and the first one, which shows the dtype. Return that."""
    gaps = np.isnan(values).reshape(len(values), -1).sum(axis=1)
    gaps[0] = 1
    chosen = np.flatnonzero(segment_sums(gaps, splits.test.starts)).tolist()
    tasks = (
        delayed(_refit)(call.estimator, samples.X[0], y, splits.train(i), splits.test[i], method)
        for i in chosen
    )
    try:
        # Workers take longer to start than a few fits do.
        answers = Parallel(n_jobs=call.n_jobs if len(chosen) > len(splits) / 20 else 1)(tasks)
    except Exception as error:
        raise Declined from error
    for split, answer in zip(chosen, answers, strict=True):
        if method == "predict" and samples.classes is not None:
            answer = class_positions(answer, samples.classes)
        values[splits.test.span(split)] = answer
    return np.asarray(answers[0]).dtype


def _refit(estimator: Any, X: Any, y: Any, train: IntArray, test: IntArray, method: str) -> Any:
    fitted = clone(estimator).fit(take_rows(X, train), take_rows(y, train))
    return getattr(fitted, method)(take_rows(X, test))
