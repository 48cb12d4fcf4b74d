"""One learner on a batch of samples, and the models that it gives."""

import warnings
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from cvstudy.core.arrays import Array, IntArray, Output, Predictions
from cvstudy.core.linear import LinearForm
from cvstudy.core.samples import Samples, as_matrix, take_rows
from cvstudy.core.splits import Splits
from cvstudy.errors import cause_of
from cvstudy.fitting.linearity import is_linear, linear_form, steps_of
from cvstudy.fitting.recognise import Recipe
from cvstudy.fitting.refit import Refit
from cvstudy.fitting.shortcut import Shortcut

T = TypeVar("T")

# Refitted estimators are kept while they hold at most this many training rows in all. Past
# that, one is fitted again when it is needed again: a thousand forests do not fit in memory.
KEPT_ROWS = 50_000
# Many models predict about this many numbers at a time, which their scoring keeps in the cache.
PREDICTIONS_AT_ONCE = 2**17


@dataclass(frozen=True, eq=False)
class Fitter:
    """Fits a learner to any training sets of these samples, by its recipe if it has one."""

    learner: Any
    samples: Samples
    outputs: frozenset[Output]
    # Gives a sample's own seeded copy of the learner; without it the learner is used as it is.
    seeding: Callable[[int], Any] | None = None
    recipe: Recipe | None = None
    exact_labels: bool = False

    def fit(self, splits: Splits) -> "Models":
        return Models(self, splits)

    @cached_property
    def full(self) -> "Models":
        """The models fitted to each whole sample."""
        return self.fit(Splits.whole(len(self.samples), self.samples.n))

    @cached_property
    def shortcut(self) -> Shortcut | None:
        if self.recipe is None or self.samples.matrix is None:
            return None
        problem = self.recipe.problem(self.samples, self.outputs)
        if seeding := self.seeding:
            problem = replace(problem, seeding=lambda sample: steps_of(seeding(sample))[-1])
        return self.recipe.shortcut(
            self.recipe.estimator, replace(problem, exact_labels=self.exact_labels)
        )

    def learner_for(self, sample: int) -> Any:
        return self.learner if self.seeding is None else self.seeding(sample)

    def refit(self, sample: int) -> Refit:
        if sample not in self._refits:
            own = self.samples[sample : sample + 1]
            self._refits[sample] = Refit(self.learner_for(sample), own, self.outputs)
        return self._refits[sample]

    @cached_property
    def _refits(self) -> dict[int, Refit]:
        return {}


class Models:
    """One model for each split. Whatever a shortcut leaves as NaN is refitted.

    Work is done on demand, so `failures`, `warnings` and `refitted`, all keyed by split, cover
    what has been asked so far. A failed model predicts NaN.
    """

    def __init__(self, fitter: Fitter, splits: Splits) -> None:
        self.fitter, self.splits = fitter, splits
        self.failures: dict[int, str] = {}
        self.warnings: dict[int, str] = {}
        self.refitted: set[int] = set()
        # Whether a model was fitted but then failed to answer, as it may for one output alone.
        self.failed_after_fitting = False
        self._fast = None if fitter.shortcut is None else fitter.shortcut.fit(splits)
        self._kept: dict[int, Any] = {}

    def __len__(self) -> int:
        return len(self.splits)

    @cached_property
    def held_out(self) -> Predictions:
        """Each model's predictions at its own test rows, in the order of `splits.test.rows`."""
        test = self.splits.test
        predictions = self._fast.held_out() if self._fast else self._blank(len(test.rows))
        open_rows = _unanswered(predictions.values())
        for split in np.unique(np.searchsorted(test.starts, open_rows, side="right") - 1).tolist():
            X = take_rows(self.fitter.samples.X[self.splits.sample[split]], test[split])
            self._refit_into(predictions, test.span(split), split, X)
        return predictions

    def predict(self, sample: int, X: Any) -> Predictions:
        """Return the (models, len(X), ...) predictions of one sample's models."""
        parts = [predictions for _, predictions in self.predict_in_parts(sample, X)]
        return {out: np.concatenate([part[out] for part in parts]) for out in parts[0]}

    def predict_in_parts(self, sample: int, X: Any) -> Iterator[tuple[slice, Predictions]]:
        """Yield runs of one sample's splits with their predictions, in bounded memory."""
        own, recipe, count = self.splits.of_sample(sample), self.fitter.recipe, X.shape[0]
        matrix = as_matrix(X) if self._fast else None
        features = None if recipe is None or matrix is None else recipe.expand(matrix)
        step = max(1, PREDICTIONS_AT_ONCE // max(1, count * max(1, self.fitter.samples.n_classes)))
        for start in own[::step]:
            part = slice(start, min(start + step, own.stop))
            if self._fast and features is not None:
                predictions = self._fast.predict(part, features)
            else:
                predictions = self._blank(part.stop - start, count)
            for model in _unanswered(predictions.values()).tolist():
                self._refit_into(predictions, model, start + model, X)
            yield part, predictions

    @cached_property
    def linear(self) -> LinearForm | None:
        """The models' coefficients, if the learner is linear in the features."""
        samples = self.fitter.samples
        if not is_linear(self.fitter.learner):
            return None
        if self._fast:
            form = self._fast.linear()
        else:
            shape = (len(self), samples.n_classes if samples.n_classes > 2 else 1)
            form = LinearForm(np.full((*shape, samples.p), np.nan), np.full(shape, np.nan))
        for split in _unanswered([form.coef, form.intercept]).tolist():
            own = self.ask(split, lambda fitted: linear_form(fitted, samples.classes, samples.p))
            if own is not None:
                form.coef[split], form.intercept[split] = own
        return form

    def ask(self, split: int, question: Callable[[Any], T]) -> T | None:
        """Put a question to one split's refitted estimator; None if either step fails."""
        sample = int(self.splits.sample[split])
        if split in self.failures or sample in self.splits.failures:
            return None
        fitted = None
        with warnings.catch_warnings(record=True) as caught:
            # An ensemble copies every filter for each of its members.
            warnings.resetwarnings()
            warnings.simplefilter("always")
            try:
                fitted = self._fitted(sample, split)
                answer = question(fitted)
            except MemoryError:
                raise
            except Exception as error:
                self.failures[split], answer = cause_of(error), None
                self.failed_after_fitting |= fitted is not None
        if caught and isinstance(caught[0].message, Warning):
            self.warnings.setdefault(split, cause_of(caught[0].message))
        return answer

    def _fitted(self, sample: int, split: int) -> Any:
        if split in self._kept:
            return self._kept[split]
        self.refitted.add(split)
        fitted = self.fitter.refit(sample).fit(self.splits.train(split))
        if len(self._kept) * self.splits.n < KEPT_ROWS:
            self._kept[split] = fitted
        return fitted

    def _refit_into(self, predictions: Predictions, at: int | slice, split: int, X: Any) -> None:
        refit = self.fitter.refit(int(self.splits.sample[split]))

        def write(fitted: Any) -> None:
            for output, values in refit.predict(fitted, X).items():
                predictions[output][at] = values

        for values in predictions.values():
            values[at] = np.nan
        self.ask(split, write)

    def _blank(self, *shape: int) -> Predictions:
        n_classes = self.fitter.samples.n_classes
        columns = {
            "labels": (),
            "scores": (n_classes,) if n_classes > 2 else (),
            "probabilities": (n_classes,),
        }
        return {out: np.full((*shape, *columns[out]), np.nan) for out in self.fitter.outputs}


def _unanswered(arrays: Iterable[Array]) -> IntArray:
    """Return the positions along the first axis at which any of the arrays holds a NaN."""
    found = [np.nonzero(gaps)[0] for gaps in map(np.isnan, arrays) if gaps.any()]
    return np.unique(np.concatenate(found)) if found else np.empty(0, dtype=np.int64)
