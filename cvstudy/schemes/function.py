"""A user's method as a plain function of one sample, one learner and one metric."""

import inspect
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from cvstudy.core.arrays import Array, FloatArray, IntArray, starts_of
from cvstudy.core.black_box import Attempt, attempt
from cvstudy.core.limits import MAX_SPLIT_ROWS, MAX_SPLITS, most_split_rows
from cvstudy.core.randomness import Stream
from cvstudy.core.samples import Block, class_positions, copied
from cvstudy.core.splits import IndexPair, Splits
from cvstudy.errors import InputError, cause_of
from cvstudy.fitting.fitter import Fitter, Models
from cvstudy.metrics import Scorer
from cvstudy.metrics.scoring import function_name
from cvstudy.schemes.base import Outcome, Scheme, Trial
from cvstudy.schemes.scores import Scores

EXAMPLES = {
    "scheme": """def training_error(data):
    (predicted,) = data.predict([range(data.n)])
    return data.score(data.y, predicted)""",
    "interval": """def spread(data, level):
    return np.quantile(data.fold_scores, [(1 - level) / 2, (1 + level) / 2])""",
    "test": """def signed_ranks(a, b):
    return scipy.stats.wilcoxon(a.fold_scores, b.fold_scores).pvalue""",
}


class Unavailable(Exception):
    """This scheme or metric does not give what the function asked for, so it is passed over."""


class _Misuse(Exception):
    """Completes the sentence "The function ..."."""


@dataclass(eq=False)
class Fits:
    """The fits that functions ask of one sample. Metrics that ask for the same ones share them."""

    trial: Trial
    sample: int
    made: dict[tuple[bytes, ...], Models] = field(default_factory=dict)

    def of(self, sets: Sequence[IntArray]) -> Models:
        if (key := tuple(rows.tobytes() for rows in sets)) not in self.made:
            pairs = [(rows, rows[:0]) for rows in sets]
            self.made[key] = self._fitter.fit(Splits.from_pairs(self._fitter.samples.n, [pairs]))
        return self.made[key]

    def __len__(self) -> int:
        return sum(map(len, self.made.values()))

    @property
    def have_failed(self) -> bool:
        return any(models.failures for models in self.made.values())

    @cached_property
    def _fitter(self) -> Fitter:
        return self.trial.fitter.only(self.sample)


class Data:
    """What a function is given; its arrays are copies. docs/extending.md lists the members."""

    def __init__(self, fits: Fits, scorer: Scorer, kind: str, outcome: Outcome | None = None):
        self._fits, self._scorer, self._kind, self._outcome = fits, scorer, kind, outcome
        self._block, self._at = fits.trial.block, fits.sample
        self.n = self._block.samples.n
        self.metric, self.greater_is_better = scorer.kind, scorer.greater_is_better

    @cached_property
    def X(self) -> Any:
        return copied(self._block.samples.X[self._at])

    @cached_property
    def y(self) -> Array:
        return self._block.samples.targets(self._at)

    @cached_property
    def groups(self) -> Any:
        return copied(self._block.samples.groups_of(self._at))

    @cached_property
    def rng(self) -> np.random.Generator:
        """The same for every learner and metric, so that their estimates are paired."""
        return self._stream.rng()

    def predict(self, training_sets: Iterable[Any]) -> Array:
        """Fit each list of rows, and return each model's predictions at all n rows."""
        models, samples = self._fits.of(self._checked(training_sets)), self._block.samples
        parts = models.predict_for([self._scorer], 0, samples.X[self._at], samples.y[self._at])
        predicted = np.concatenate([one for _, _, one in parts])
        if models.failures:
            raise FloatingPointError(next(iter(models.failures.values())))
        if samples.classes is None or self._scorer.needs != "labels":
            return predicted
        return np.asarray(samples.classes[predicted.astype(np.int64)])

    def score(self, y: Any, predicted: Any) -> float:
        """Return the metric; NaN where it is undefined."""
        y, predicted, classes = np.asarray(y), np.asarray(predicted), self._block.samples.classes
        needs, n_classes = self._scorer.needs, self._block.samples.n_classes
        has_columns = needs == "probabilities" or (needs == "scores" and n_classes > 2)
        if y.ndim != 1 or predicted.shape != (len(y), *[n_classes] * has_columns):
            raise _Misuse(
                f"scored true values of shape {y.shape} against predictions of shape "
                f"{predicted.shape}; give one model's predictions for the same rows"
            )
        if classes is not None:
            y = class_positions(y, classes)
            predicted = class_positions(predicted, classes) if needs == "labels" else predicted
        with np.errstate(all="ignore"):
            (score,) = self._scorer.score(y, predicted.astype(np.float64), np.array([0, len(y)]))
        return float(score)

    @property
    def estimate(self) -> float:
        return float(self._scheme.estimates[self._scorer.name][self._at])

    @cached_property
    def splits(self) -> list[IndexPair]:
        if (rows := self.train_sizes.sum()) > MAX_SPLIT_ROWS:
            raise _Misuse(
                f"asked for `splits`, which hold {rows:,.0f} training rows, and the limit is "
                f"{MAX_SPLIT_ROWS:,}; read `test_rows` instead, or use a scheme with fewer splits"
            )
        trains = [self._folds.splits.train(at).copy() for at in self._own]
        return list(zip(trains, self.test_rows, strict=True))

    @cached_property
    def test_rows(self) -> list[IntArray]:
        return [self._folds.splits.test[at].copy() for at in self._own]

    @cached_property
    def fold_scores(self) -> FloatArray:
        return self._folds.by_fold[self._own]

    @cached_property
    def losses(self) -> list[FloatArray]:
        folds = self._folds
        if not self._scorer.per_row:
            raise Unavailable
        return [folds.losses[folds.splits.test.span(at)].copy() for at in self._own]

    @cached_property
    def train_sizes(self) -> FloatArray:
        return self._folds.splits.train_sizes[self._own]

    @cached_property
    def test_sizes(self) -> IntArray:
        return self._folds.splits.test.sizes[self._own]

    @property
    def _stream(self) -> Stream:
        return self._block.stream.child(self._kind, self._block.replicates[self._at])

    @property
    def _scheme(self) -> Outcome:
        if self._outcome is None:
            raise _Misuse("asked for another scheme's results, which only intervals and tests have")
        return self._outcome

    @property
    def _folds(self) -> Scores:
        if not self._scheme.folds:
            raise Unavailable
        return self._scheme.folds[self._scorer.name]

    @cached_property
    def _own(self) -> IntArray:
        return np.array(self._folds.splits.of_sample(self._at))

    def _checked(self, training_sets: Iterable[Any]) -> list[IntArray]:
        sets: list[IntArray] = []
        most = min(MAX_SPLITS, most_split_rows(self._block.samples.n_classes) // self.n)
        for given in training_sets if isinstance(training_sets, Iterable) else [training_sets]:
            rows = np.asarray(given)
            if rows.dtype.kind == "b" and rows.shape == (self.n,):
                rows = np.flatnonzero(rows)
            if rows.size == 0:
                raise FloatingPointError("a training set is empty")
            if rows.ndim != 1 or rows.dtype.kind not in "iu":
                raise _Misuse(
                    f"gave predict a training set of shape {rows.shape} and type {rows.dtype}; "
                    "give a list of training sets, each a list of row numbers"
                )
            if not 0 <= rows.min() <= rows.max() < self.n:
                stray = rows.min() if rows.min() < 0 else rows.max()
                raise _Misuse(f"asked for row {stray}; rows go from 0 to {self.n - 1}")
            if len(sets) + len(self._fits) >= most:
                raise _Misuse(f"asked for over {most:,} fits of {self.n:,} rows; ask for fewer")
            sets.append(rows.astype(np.int64))
        if not sets:
            raise _Misuse("gave predict no training set; give at least one")
        return sets


@dataclass(frozen=True)
class Method:
    """A function of one `kind`: a "scheme", an "interval" or a "test"."""

    function: Callable[..., Any]
    kind: str

    def __post_init__(self) -> None:
        try:
            inspect.signature(self.function).bind(*range(1 if self.kind == "scheme" else 2))
        except (TypeError, ValueError) as error:
            raise self._refusal(f"takes the wrong arguments ({error})") from None

    def __repr__(self) -> str:
        return function_name(self.function)

    def __call__(self, data: Data, *more: Any, excused: bool = False) -> Attempt[FloatArray]:
        """Return its numbers, or the error by which it said that this sample has none.

        Any other error is refused, unless the function is `excused` by a failure before it.
        """

        def call() -> FloatArray:
            return self._numbers(self.function(data, *more))

        # An unseeded splitter draws from the global state, which must vary just as `rng` does.
        made = attempt(call, int(data._stream.child("global").seeds(range(1))[0]))
        error, is_first = made.error, data._block.replicates[data._at] == 0
        fits = [one._fits for one in (data, *more) if isinstance(one, Data)]
        if isinstance(error, Unavailable | InputError):
            raise error
        if isinstance(error, _Misuse):
            raise self._refusal(str(error)) from None
        is_undefined = isinstance(error, ValueError | ArithmeticError) and not is_first
        if error and not (is_undefined or excused or any(one.have_failed for one in fits)):
            problem = f"failed ({cause_of(error)}); fix it, or return NaN where it has no answer"
            raise self._refusal(problem) from error
        return made

    def _numbers(self, answer: Any) -> FloatArray:
        wanted = {
            "scheme": "one number",
            "interval": "two ends, the lower first",
            "test": "a p-value",
        }
        count = 2 if self.kind == "interval" else 1
        try:
            found = np.array(answer, dtype=np.float64).reshape(count)
            is_right = answer is not None and not isinstance(answer, str | bool | np.bool_)
        except (TypeError, ValueError):
            is_right = False
        if is_right and self.kind == "test":
            is_right = not (found[0] < 0 or found[0] > 1)
        if not is_right or found[0] > found[-1]:
            raise _Misuse(
                f"returned {' '.join(repr(answer).split())[:80]}; return {wanted[self.kind]}"
            )
        return found

    def _refusal(self, problem: str) -> InputError:
        return InputError(
            f"The {self.kind} function {self!r} {problem}. Here is one that "
            f"works:\n\n{EXAMPLES[self.kind]}"
        )


class FunctionScheme(Scheme):
    def __init__(self, function: Callable[[Data], Any]) -> None:
        self.method = Method(function, "scheme")

    def __repr__(self) -> str:
        return repr(self.method)

    @property
    def family(self) -> str:
        return repr(self.method)

    def splits(self, block: Block) -> Splits:
        raise InputError(f"The function {self!r} makes its own splits; ask for another scheme's.")

    def evaluate(self, trial: Trial) -> Outcome:
        every = [Fits(trial, sample) for sample in range(len(trial.block))]
        estimates = {scorer.name: np.full(len(every), np.nan) for scorer in trial.scorers}
        warned: dict[int, str] = {}
        for fits in every:
            for scorer in trial.scorers:
                made = self.method(Data(fits, scorer, "scheme"))
                if made.answer is not None:
                    (estimates[scorer.name][fits.sample],) = made.answer
                if note := cause_of(made.error) if made.error else made.warning:
                    warned.setdefault(fits.sample, note)
        return Outcome(estimates, [_together(trial, every, warned)])


def _together(trial: Trial, every: Sequence[Fits], warned: dict[int, str]) -> Models:
    """Return one account of all the samples' fits, with what befell each. Nothing is fitted."""
    made = [models for fits in every for models in fits.made.values()]
    parts = [models.splits for models in made] or [Splits.whole(1, trial.block.samples.n)]
    joined = Splits.joined(parts) if made else parts[0].apart(np.arange(0))
    first = starts_of(np.array([len(fits) for fits in every]))
    together = trial.fitter.fit(replace(joined, first=first, warnings=warned))
    for start, models in zip(
        starts_of(np.array(list(map(len, made)))).tolist(), made, strict=False
    ):
        together.failures |= {start + at: cause for at, cause in models.failures.items()}
        together.warnings |= {start + at: caught for at, caught in models.warnings.items()}
        together.refitted |= {start + at for at in models.refitted}
        together.failed_after_fitting |= models.failed_after_fitting
    return together
