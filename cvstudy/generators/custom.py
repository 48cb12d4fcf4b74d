"""A generator from the user's own function."""

from collections.abc import Callable, Sequence
from typing import Any, get_args

import numpy as np

from cvstudy.core.arrays import Task
from cvstudy.errors import InputError, require_choice
from cvstudy.generators.base import Generator

# Without `classes`, they are read from one draw of this many rows.
ROWS_TO_FIND_CLASSES = 2000


class Custom(Generator):
    """`draw(n, rng)` returns `X, y` or `X, y, groups`; the truth comes from fresh draws of it.

    The distribution must be the same in every call: fix coefficients outside the function.
    """

    def __init__(
        self,
        draw: Callable[[int, np.random.Generator], tuple[Any, ...]],
        task: Task,
        classes: Sequence[Any] | None = None,
    ) -> None:
        if not callable(draw):
            raise InputError(f"draw={draw!r} is not a function; pass one that takes (n, rng).")
        require_choice("task", task, get_args(Task))
        if task == "classification" and classes is None:
            labels = draw(ROWS_TO_FIND_CLASSES, np.random.default_rng(0))[1]
            classes = np.unique(np.asarray(labels)).tolist()
        self.function, self.task, self.classes = draw, task, classes

    def draw(self, n: int, rng: np.random.Generator) -> tuple[Any, ...]:
        return self.function(n, rng)
