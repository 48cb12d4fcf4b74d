"""A generator from the user's own function."""

import inspect
from collections.abc import Callable, Sequence
from typing import Any, get_args

import numpy as np

from cvstudy.core.arrays import Array, Task
from cvstudy.core.black_box import isolated
from cvstudy.core.limits import MAX_SAMPLE_VALUES
from cvstudy.errors import InputError, require_choice
from cvstudy.generators.base import Generator
from cvstudy.generators.collect import FEW_ROWS, checked_draw, values_a_row
from cvstudy.generators.parameters import brief

# One trial draw shows whether rows come in groups; finding the labels takes a larger one.
TRIAL_ROWS, ROWS_TO_FIND_CLASSES = 300, 2000


class Custom(Generator):
    """`draw(n, rng)` returns `X, y` or `X, y, groups`; the truth comes from fresh draws of it.

    The distribution must be the same in every call: fix coefficients outside the function.
    Rows count as independent unless they come with groups. Without `classes`, the labels are
    those of one trial draw.
    """

    is_black_box = True

    def __init__(
        self,
        draw: Callable[[int, np.random.Generator], tuple[Any, ...]],
        task: Task,
        classes: Sequence[Any] | None = None,
    ) -> None:
        if not callable(draw):
            raise InputError(f"draw={draw!r} is not a function; pass one that takes (n, rng).")
        require_choice("task", task, get_args(Task))
        if classes is not None and (task == "regression" or np.ndim(classes) != 1):
            raise InputError(
                f"classes={classes!r} is not allowed; list the labels of a classification task, "
                "as in classes=[0, 1, 2], or leave it out."
            )
        _require_two_arguments(draw)
        find_classes = task == "classification" and classes is None
        rows = ROWS_TO_FIND_CLASSES if find_classes else TRIAL_ROWS
        rows = min(rows, max(FEW_ROWS, int(MAX_SAMPLE_VALUES / values_a_row(draw))))
        self.function, self.task, self.classes = draw, task, classes
        try:
            with isolated(0):
                drawn = draw(rows, np.random.default_rng(0))
            _, y, *groups = checked_draw(drawn, rows, roughly=True)
        except InputError:
            # A study refuses it, and can give the generator's name and the size asked for.
            return
        self.iid = not groups
        if find_classes:
            self.classes = _classes_in(y)

    def __repr__(self) -> str:
        return f"Custom({brief(self.function)}, {self.task!r})"

    def draw(self, n: int, rng: np.random.Generator) -> tuple[Any, ...]:
        return self.function(n, rng)


def _require_two_arguments(draw: Callable[..., Any]) -> None:
    try:
        inspect.signature(draw).bind("n", "rng")
    except TypeError as error:
        raise InputError(
            f"{brief(draw)} cannot be called as draw(n, rng) ({error}); give it those two "
            "arguments, and defaults for any others."
        ) from None


def _classes_in(y: Array) -> list[Any]:
    classes: list[Any] = np.unique(y).tolist()
    if len(classes) > len(y) / 2:
        raise InputError(
            f"draw returned {len(classes):,} distinct labels in {len(y):,} rows, too many to be "
            "classes; return labels, or use task='regression'."
        )
    return classes
