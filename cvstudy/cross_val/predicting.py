"""Each row's held-out prediction."""

from operator import methodcaller
from typing import Any

import numpy as np

from cvstudy.core.arrays import Array, FloatArray, segment_sums
from cvstudy.core.samples import take_rows
from cvstudy.cross_val.call import Call, Declined
from cvstudy.cross_val.held_out import OUTPUTS, held_out
from cvstudy.fitting.fitter import Models

# The logarithm of a smaller probability depends on how each estimator rounds it.
LEAST_PROBABILITY = 1e-6


def row_predictions(call: Call, method: Any) -> Array:
    if not (isinstance(method, str) and method in OUTPUTS):
        raise Declined(f"no shortcut covers method={method!r}")
    # For these methods scikit-learn numbers the classes before it fits, which class weights see.
    found = held_out(call, [method], numbered=method != "predict")
    rows = found.splits.test.rows
    order = np.argsort(rows)
    if not np.array_equal(rows[order], np.arange(found.splits.n)):
        raise Declined("the splits do not test each row once")
    parts = [
        _logarithms(models) if method == "predict_log_proba" else models.held_out[OUTPUTS[method]]
        for _, models in found.batches()
    ]
    return found.as_given(method, np.concatenate(parts)[order])


def _logarithms(models: Models) -> FloatArray:
    test, probabilities = models.splits.test, models.held_out["probabilities"]
    values = np.log(np.where(probabilities > LEAST_PROBABILITY, probabilities, np.nan))
    gaps = segment_sums(np.isnan(values.sum(axis=1)), test.starts)
    for split in np.flatnonzero(gaps).tolist():
        X = take_rows(models.fitter.samples.X[0], test[split])
        values[test.span(split)] = models.ask(split, methodcaller("predict_log_proba", X))
    return values
