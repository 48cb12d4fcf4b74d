"""Each split's predictions at its test rows: through `Models`, in scikit-learn's form."""

import warnings
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd
from sklearn import clone
from sklearn.base import is_classifier

from cvstudy.core.arrays import Array, FloatArray, IntArray, Output, segment_sums
from cvstudy.core.black_box import attempt, global_random_state
from cvstudy.core.samples import Samples, copied, is_plain, take_rows
from cvstudy.core.splits import Splits
from cvstudy.cross_val.call import Call, Declined
from cvstudy.fitting.choice import listings, routed
from cvstudy.fitting.fitter import Fitter, Models
from cvstudy.fitting.refit import steps_of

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
    # Fits that draw from numpy's global state must really happen, if any splits depend on it.
    if _is_unseeded(call.cv) and _may_draw(call.estimator, samples):
        raise Declined
    splits = call.draw_splits(samples.n)
    if not splits.test.sizes.all() or (method != "predict" and _lacks_a_class(samples, splits)):
        raise Declined
    fitter = Fitter(call.estimator, samples, frozenset([output]), exact=True, n_jobs=call.n_jobs)
    fitter = routed(fitter, splits, also_saved)
    if isinstance(fitter.route, str):
        raise Declined
    models = fitter.fit(splits)
    values = models.held_out[output]
    if method == "predict_log_proba":
        values = np.log(np.where(values > LEAST_PROBABILITY, values, np.nan))
        gaps = segment_sums(np.isnan(values.sum(axis=1)), splits.test.starts)
        for split in np.flatnonzero(gaps).tolist():
            values[splits.test.span(split)] = _own_logarithms(models, split)
    if models.failures:
        raise Declined
    for warning in chain.from_iterable(models.warnings.values()):
        warnings.warn(warning, stacklevel=4)
    dtype = _dtype(call, method, samples, samples.y[0] if numbered else indexable(call.y), splits)
    return HeldOut(samples, splits, values, dtype, are_labels=method == "predict")


def may_have_shortcut(call: Call) -> bool:
    if not listings(call.estimator):
        return False
    return not _is_unseeded(getattr(steps_of(call.estimator)[-1], "cv", None))


def _may_draw(estimator: Any, samples: Samples) -> bool:
    """Say whether one real fit fails, or moves the global random state, which is then put back."""

    def leaves_it_alone() -> bool:
        before = global_random_state()
        clone(estimator).fit(copied(samples.X[0]), samples.targets(0))
        return global_random_state() == before

    return not attempt(leaves_it_alone, 0).answer


def _is_unseeded(cv: Any) -> bool:
    return getattr(cv, "random_state", 0) is None and bool(getattr(cv, "shuffle", True))


def _own_logarithms(models: Models, split: int) -> Array | None:
    X = take_rows(models.fitter.samples.X[0], models.splits.test[split])
    return models.ask(split, lambda fitted: np.asarray(fitted.predict_log_proba(X)))


def _dtype(call: Call, method: str, samples: Samples, y: Any, splits: Splits) -> np.dtype[Any]:
    """Only a real fit to the labels as they were given shows the type of its answers."""
    X, train = samples.X[0], splits.train(0)
    try:
        fitted = clone(call.estimator).fit(take_rows(X, train), take_rows(y, train))
        dtype = np.asarray(getattr(fitted, method)(take_rows(X, splits.test[0]))).dtype
    except Exception as error:
        raise Declined from error
    if dtype.kind == "U" and samples.classes is not None:
        # The first fold may have lacked the longest label.
        return np.promote_types(dtype, np.array(samples.classes.tolist()).dtype)
    return dtype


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
        if not (X.ndim == 2 and X.size and y.shape == (len(X),)):
            raise Declined
        # Only steps in front can make numbers of anything else.
        if not is_plain(X) and len(steps_of(call.estimator)) == 1:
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
