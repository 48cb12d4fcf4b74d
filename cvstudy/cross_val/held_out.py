"""A call's models, fitted through a shortcut, and their answers in scikit-learn's form."""

import warnings
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np
from sklearn import clone
from sklearn.model_selection import GridSearchCV

from cvstudy.core.arrays import Array, FloatArray, IntArray, Output, segment_sums
from cvstudy.core.samples import Samples
from cvstudy.core.splits import RowSets, Splits
from cvstudy.cross_val.call import LOG, Call, Declined
from cvstudy.cross_val.data import indexable, samples_of
from cvstudy.cross_val.drawing import Drawing
from cvstudy.cross_val.rehearsal import Rehearsal, rehearse
from cvstudy.fitting.choice import recognise, routed
from cvstudy.fitting.costs import listings
from cvstudy.fitting.fitter import Fitter, Models
from cvstudy.fitting.refit import candidates_of, steps_of

OUTPUTS: dict[str, Output] = {
    "predict": "labels",
    "decision_function": "scores",
    "predict_proba": "probabilities",
    "predict_log_proba": "probabilities",
}
# Where each split needs every row, splits are fitted about this many values at a time.
VALUES_AT_ONCE = 2**21


@dataclass(frozen=True, eq=False)
class HeldOut:
    fitter: Fitter
    splits: Splits
    drawing: Drawing
    rehearsal: Rehearsal
    # Whether each model also answers at its training rows.
    with_training: bool

    def batches(self) -> Iterator[tuple[IntArray, Models]]:
        """Yield runs of the splits with their models, whose warnings are given after their use."""
        samples, count, refitted = self.fitter.samples, len(self.splits), 0
        values = samples.n * self.with_training * max(1, samples.n_classes)
        values += samples.n * samples.p * self.drawing.keeps_streams
        size = max(1, VALUES_AT_ONCE // values) if values else count
        for start in range(0, count, size):
            run = np.arange(start, min(start + size, count))
            yield run, (models := self._models(run))
            require_no_failure(models)
            for split in range(len(run)):
                is_real = split in models.refitted
                for one in models.warnings.get(split, []) if is_real else self.rehearsal.warnings:
                    warnings.warn(one, stacklevel=4)
            refitted += len(models.refitted)
        if refitted:
            LOG.info("The shortcut left %d of %d fits to scikit-learn.", refitted, count)

    def as_given(self, method: str, values: FloatArray) -> Array:
        """Return a method's answers as the estimator itself would."""
        dtype, classes = self.rehearsal.dtypes[method], self.fitter.samples.classes
        if method == "predict" and classes is not None:
            values = classes[values.astype(np.int64)]
            if dtype.kind == "U":
                dtype = np.promote_types(dtype, np.array(classes.tolist()).dtype)
        return values.astype(dtype)

    def _models(self, run: IntArray) -> Models:
        if not (self.with_training or self.drawing.keeps_streams):
            return self.fitter.fit(self.splits)
        splits = self.splits.apart(run)
        if self.with_training:
            used = [np.union1d(splits.train(at), splits.test[at]) for at in range(len(run))]
            splits = replace(splits, test=RowSets.of(used))
        if not self.drawing.keeps_streams:
            return self.fitter.fit(replace(splits, first=np.array([0, len(run)])))
        # Seeds go by sample, so each split becomes a sample of its own.
        fitter, streams = self.fitter, self.drawing.streams
        seeding = cache(lambda at: _seeded(fitter.learner, streams[run[at]]))
        copies = _repeated(fitter.samples, len(run))
        return replace(fitter, samples=copies, seeding=seeding).fit(splits)


def held_out(
    call: Call,
    methods: Collection[str],
    numbered: bool = False,
    with_training: bool = False,
    keeps_pairs: bool = False,
) -> HeldOut:
    """Draw the splits, and find the shortcut that gives these methods' answers."""
    samples, learner = samples_of(call, numbered), call.estimator
    outputs = frozenset(OUTPUTS[method] for method in methods)
    if type(last := steps_of(learner)[-1]) is GridSearchCV:
        _require_covered_search(learner, samples, outputs)
    rehearsal = rehearse(learner, samples, samples.y[0] if numbered else indexable(call.y), methods)
    keeps_streams = _has_unseeded_trees(last)
    drawing = Drawing(call, rehearsal.seeds, keeps_streams, keeps_pairs)
    splits = drawing.splits(samples.n)
    if not splits.test.sizes.all():
        raise Declined("a test set is empty")
    if set(methods) != {"predict"} and _lacks_a_class(samples, splits):
        raise Declined("a training set lacks a class")
    learner = _seeded(learner, 0) if keeps_streams else learner
    fitter = Fitter(learner, samples, outputs, exact=True, n_jobs=call.n_jobs)
    # With training rows to answer at, no shortcut for the left-out rows alone will do.
    asked = replace(splits, test=replace(splits.test)) if with_training else splits
    fitter = routed(fitter, asked, call.also_saved)
    if isinstance(fitter.route, str):
        raise Declined(fitter.route)
    return HeldOut(fitter, splits, drawing, rehearsal, with_training)


def require_no_failure(models: Models) -> None:
    if models.failures:
        raise Declined(f"a fit failed ({next(iter(models.failures.values()))})")


def _require_covered_search(learner: Any, samples: Samples, outputs: frozenset[Output]) -> None:
    """Rehearsing a search is slow, so whatever would rule out its shortcut is looked at first."""
    if any(_has_unseeded_trees(steps_of(one)[-1]) for one in candidates_of(steps_of(learner)[-1])):
        raise Declined("trees inside a parameter search need a random_state")
    if isinstance(route := recognise(learner, samples, outputs), str):
        raise Declined(route)


def _has_unseeded_trees(last: Any) -> bool:
    return any(listing.is_random for listing in listings(last)) and last.random_state is None


def _seeded(learner: Any, random_state: Any) -> Any:
    steps_of(own := clone(learner))[-1].random_state = random_state
    return own


def _repeated(samples: Samples, times: int) -> Samples:
    X = samples.X * times if isinstance(samples.X, list) else samples.X.repeat(times, axis=0)
    return Samples(X, samples.y.repeat(times, axis=0), samples.classes)


def _lacks_a_class(samples: Samples, splits: Splits) -> bool:
    y, removed = samples.y[0], splits.removed
    return any(
        (segment_sums(splits.removals * (y[removed.rows] == label), removed.starts) == size).any()
        for label, size in enumerate(np.bincount(y))
    )
