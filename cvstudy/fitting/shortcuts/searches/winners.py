"""Models that each use the candidate which won on their own training set."""

from collections.abc import Callable
from typing import TypeVar

import numpy as np

from cvstudy.core.arrays import FloatArray, IntArray, Predictions
from cvstudy.core.splits import Splits
from cvstudy.fitting.linear import LinearForm
from cvstudy.fitting.shortcut import Predictor, Shortcut

Key = TypeVar("Key")

# The choice of a split that is left to a refit.
UNDECIDED = -1


def clear_winners(losses: FloatArray, errors: FloatArray) -> IntArray:
    """Pick from (sets, candidates) the least loss, if no errors of this size could unseat it."""
    winners = losses.argmin(axis=1)
    at_worst = np.take_along_axis(losses + errors, winners[:, None], axis=1)
    beaten = losses - errors > at_worst
    return np.where(beaten.sum(axis=1) == losses.shape[1] - 1, winners, UNDECIDED)


class Chosen(Predictor):
    def __init__(self, splits: Splits, choices: IntArray, make: Callable[[int], Shortcut]) -> None:
        self._splits, self._choices = splits, choices
        # Even if no split is decided, some candidate must give the answers their shape.
        used = np.unique(choices[choices != UNDECIDED]).tolist() or [0]
        shortcuts = {choice: make(choice) for choice in used}
        self._expand = {choice: one.points for choice, one in shortcuts.items()}
        self._fits = {choice: one.fit(splits) for choice, one in shortcuts.items()}

    def held_out(self) -> Predictions:
        choices = self._choices.repeat(self._splits.test.sizes)
        return self._merged(choices, lambda c: self._fits[c].held_out())

    def predict(self, models: slice, X: FloatArray) -> Predictions:
        return self._merged(
            self._choices[models],
            lambda c: self._fits[c].predict(models, self._expand[c](X)),
        )

    def linear(self) -> LinearForm:
        return LinearForm(**self._merged(self._choices, lambda c: vars(self._fits[c].linear())))

    def _merged(
        self, choices: IntArray, answer: Callable[[int], dict[Key, FloatArray]]
    ) -> dict[Key, FloatArray]:
        """Take each position along the first axis from the answer of its own choice."""
        merged: dict[Key, FloatArray] = {}
        for choice in np.unique(choices[choices != UNDECIDED]).tolist() or [min(self._fits)]:
            own = choices == choice
            for name, values in answer(choice).items():
                if name not in merged:
                    merged[name] = np.full(values.shape, np.nan)
                merged[name][own] = values[own]
        return merged
