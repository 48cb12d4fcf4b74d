"""One learner on a batch of samples, and the models that it gives."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, TypeVar, cast

import numpy as np
from sklearn.utils.parallel import Parallel, delayed

from cvstudy.core.arrays import Array, FloatArray, IntArray, Output, Predictions, joined
from cvstudy.core.black_box import Attempt, attempt
from cvstudy.core.samples import Samples, take_rows
from cvstudy.core.splits import Splits
from cvstudy.errors import cause_of
from cvstudy.fitting.in_parts import InParts
from cvstudy.fitting.linear import LinearForm, is_linear, linear_form
from cvstudy.fitting.refit import Refit, steps_of
from cvstudy.fitting.shortcut import Predictor, Problem, Route, Shortcut, Stage, blank
from cvstudy.fitting.ties import near_ties
from cvstudy.metrics import Scorer

T = TypeVar("T")

# Refitted estimators are kept while they hold at most this many training rows in all. Past
# that, one is fitted again when it is needed again: a thousand forests do not fit in memory.
KEPT_ROWS = 50_000
# Many models predict about this many numbers at a time, which their scoring keeps in the cache.
PREDICTIONS_AT_ONCE = 2**17


@dataclass(frozen=True, eq=False)
class Fitter:
    """Fits a learner to any training sets of these samples, by its shortcut if it has one."""

    learner: Any
    samples: Samples
    outputs: frozenset[Output]
    # Each sample's seed, for whatever draws from the global random state.
    seeds: Sequence[int] | None = None
    # Gives a sample's own seeded copy of the learner; without it the learner is used as it is.
    seeding: Callable[[int], Any] | None = None
    route: Route = "no shortcut was asked for"
    # See `Problem.exact`.
    exact: bool = False
    # Workers for the refits of held-out rows.
    n_jobs: int | None = 1
    # See `Problem.least_share`.
    least_share: float = 1.0

    def fit(self, splits: Splits) -> "Models":
        return Models(self, splits)

    @cached_property
    def full(self) -> "Models":
        """The models fitted to each whole sample."""
        return self.fit(Splits.whole(len(self.samples), self.samples.n))

    @cached_property
    def shortcut(self) -> Shortcut | None:
        if isinstance(self.route, Stage):
            return self.route.on(self)
        if isinstance(self.route, str) or self.samples.matrix is None:
            return None
        seeding = self.seeding and (lambda sample: steps_of(self.learner_for(sample))[-1])
        problem = Problem.of(self.samples, self.outputs, exact=self.exact, seeding=seeding)
        return self.route.of(self.learner, replace(problem, least_share=self.least_share))

    @property
    def values_a_fit(self) -> int:
        n, p = self.samples.n, self.samples.p
        # With more than two classes, a prediction has a number for each.
        by_class = n * max(0, self.samples.n_classes - 2)
        return by_class + (self.shortcut.values_a_fit if self.shortcut else n + p)

    def only(self, sample: int) -> "Fitter":
        """Return the fitter of one of the samples."""
        seeding = self.seeding and (lambda _: self.learner_for(sample))
        own, seeds = self.samples[sample : sample + 1], [self.seed_for(sample)]
        return replace(self, samples=own, seeds=seeds, seeding=seeding)

    def learner_for(self, sample: int) -> Any:
        return self.learner if self.seeding is None else self.seeding(sample)

    def seed_for(self, sample: int) -> int:
        return 0 if self.seeds is None else self.seeds[sample]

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
        self.warnings: dict[int, list[Warning]] = {}
        self.refitted: set[int] = set()
        # Whether a model was fitted but then failed to answer, as it may for one output alone.
        self.failed_after_fitting = False
        self._kept: dict[int, Any] = {}
        self._from_workers: dict[int, Attempt[Any]] = {}

    def __len__(self) -> int:
        return len(self.splits)

    @cached_property
    def _fast(self) -> Predictor | None:
        fitter = self.fitter
        if fitter.shortcut is None:
            return None
        if self.splits.windows is None:
            return fitter.shortcut.fit(self.splits)
        return InParts(lambda sample: cast(Shortcut, fitter.only(sample).shortcut), self.splits)

    def warned(self) -> Iterator[tuple[int, str]]:
        """Yield the sample and the first message of each splitting, then each fit, that warned."""
        yield from self.splits.warnings.items()
        for split in sorted(self.warnings):
            yield int(self.splits.sample[split]), cause_of(self.warnings[split][0])

    @cached_property
    def held_out(self) -> Predictions:
        """Each model's predictions at its own test rows, in the order of `splits.test.rows`."""
        test = self.splits.test
        predictions = self._fast.held_out() if self._fast else self._blank(len(test.rows))
        self._refit_tests(predictions, _unanswered(predictions.values()))
        return predictions

    def held_out_for(self, scorer: Scorer) -> FloatArray:
        """Return what a metric needs of `held_out`; for one that ranks, in a refit's order."""
        predicted, shortcut, splits = self.held_out[scorer.needs], self.fitter.shortcut, self.splits
        if shortcut is None or not scorer.ranks:
            return predicted
        y = self.fitter.samples.y.take(splits.test_positions)
        compared = splits.test.starts if scorer.fold_mean else splits.test.starts[splits.first]
        tied = near_ties(shortcut, scorer, predicted, y, compared)
        # Other metrics keep the shortcut's numbers, so that adding this one changes none of theirs.
        own = {scorer.needs: predicted.copy()}
        self._refit_tests(own, np.flatnonzero(tied))
        return own[scorer.needs]

    def predict_for(
        self, scorers: Sequence[Scorer], sample: int, X: Any, y: Array
    ) -> Iterator[tuple[slice, Scorer, FloatArray]]:
        """Yield runs of one sample's splits with what each metric needs at the points X, y."""
        for part, predictions in self.predict_in_parts(sample, X):
            for scorer in scorers:
                own = {scorer.needs: predictions[scorer.needs]}
                if scorer.ranks and (shortcut := self.fitter.shortcut):
                    own[scorer.needs] = own[scorer.needs].copy()
                    for model, scores in enumerate(own[scorer.needs]):
                        if near_ties(shortcut, scorer, scores, y, np.array([0, len(y)])).any():
                            self._refit_into(own, model, part.start + model, X)
                yield part, scorer, own[scorer.needs]

    def predict(self, sample: int, X: Any) -> Predictions:
        """Return the (models, len(X), ...) predictions of one sample's models."""
        return joined([predictions for _, predictions in self.predict_in_parts(sample, X)])

    def predict_in_parts(self, sample: int, X: Any) -> Iterator[tuple[slice, Predictions]]:
        """Yield runs of one sample's splits with their predictions, in bounded memory."""
        own, shortcut, count = self.splits.of_sample(sample), self.fitter.shortcut, X.shape[0]
        features = shortcut.points(X) if shortcut else None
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

    @property
    def linear(self) -> LinearForm | None:
        """A copy of the models' coefficients, if the learner is linear in the features."""
        return self._linear and LinearForm(self._linear.coef.copy(), self._linear.intercept.copy())

    @cached_property
    def _linear(self) -> LinearForm | None:
        samples = self.fitter.samples
        if not is_linear(self.fitter.learner):
            return None
        form = self._fast.linear() if self._fast else LinearForm.blank(len(self), samples)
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
        if (fitted := self._kept.get(split)) is None:
            self.refitted.add(split)
            made = self._from_workers.pop(split, None) or attempt(*self._fitting(split))
            if (fitted := self._noted(split, made)) is None:
                return None
            if len(self._kept) * self.splits.n < KEPT_ROWS:
                self._kept[split] = fitted
        answer = self._noted(split, attempt(lambda: question(fitted), self.fitter.seed_for(sample)))
        self.failed_after_fitting |= split in self.failures
        return answer

    def _fitting(self, split: int) -> tuple[Callable[[], Any], int]:
        """Return the call that fits one split, and its seed."""
        sample = int(self.splits.sample[split])
        fit = partial(self.fitter.refit(sample).fit, self.splits.train(split))
        return fit, self.fitter.seed_for(sample)

    def _noted(self, split: int, made: Attempt[T]) -> T | None:
        if made.error:
            self.failures[split] = cause_of(made.error)
        if made.warnings:
            self.warnings.setdefault(split, made.warnings)
        return made.answer

    def _refit_tests(self, predictions: Predictions, places: IntArray) -> None:
        """Refit the splits that hold these places among the test rows."""
        if not len(places):
            return
        test = self.splits.test
        splits = np.unique(np.searchsorted(test.starts, places, side="right") - 1).tolist()
        for split in self._shared_out(splits):
            # In the sample's order, as scikit-learn gives them: a product's last bit depends on it.
            order = np.argsort(test[split])
            X = take_rows(self.fitter.samples.X[self.splits.sample[split]], test[split][order])
            self._refit_into(predictions, test.starts[split] + order, split, X)

    def _shared_out(self, splits: list[int]) -> Iterator[int]:
        """Yield each split once a worker has fitted it. A few fits do not repay starting any."""
        if self.fitter.n_jobs == 1 or len(splits) <= len(self) / 20:
            yield from splits
            return
        calls = (delayed(attempt)(*self._fitting(split)) for split in splits)
        for at, made in enumerate(Parallel(self.fitter.n_jobs, return_as="generator")(calls)):
            self._from_workers = {splits[at]: made}
            yield splits[at]

    def _refit_into(self, predictions: Predictions, at: int | IntArray, split: int, X: Any) -> None:
        refit = self.fitter.refit(int(self.splits.sample[split]))
        answer = self.ask(split, lambda fitted: refit.predict(fitted, X))
        for output, values in predictions.items():
            values[at] = np.nan if answer is None else answer[output]

    def _blank(self, *shape: int) -> Predictions:
        return blank(self.fitter.outputs, self.fitter.samples.n_classes, *shape)


def _unanswered(arrays: Iterable[Array]) -> IntArray:
    """Return the positions along the first axis at which any of the arrays holds a NaN."""
    found = [np.nonzero(gaps)[0] for gaps in map(np.isnan, arrays) if gaps.any()]
    return np.unique(np.concatenate(found)) if found else np.empty(0, dtype=np.int64)
