"""Train on one population, and be judged on another."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from cvstudy.core.black_box import isolated
from cvstudy.core.samples import Samples
from cvstudy.errors import InputError
from cvstudy.generators.base import BatchGenerator, Derived, Generator
from cvstudy.generators.collect import collect, draw_about

ROWS_TO_COMPARE = 100


@dataclass(eq=False, repr=False)
class Shifted(Derived):
    """Samples come from `train`; the truth is the error on `test`."""

    train: Generator
    test: Generator
    iid = False

    def __post_init__(self) -> None:
        train, test = _layout("train", self.train), _layout("test", self.test)
        for part in train:
            if train[part] != test[part]:
                raise InputError(
                    f"train and test differ in their {part} ({train[part]!r} and {test[part]!r}), "
                    "so one model cannot serve both; make them agree."
                )
        self.population, self.p = self.test, train["number of features"]
        self.task, self.classes = self.train.task, self.train.classes
        self.tests_every_point = self.test.tests_every_point

    @property
    def is_black_box(self) -> bool:
        return super().is_black_box or self.train.is_black_box or self.test.is_black_box

    def check_size(self, n: int) -> None:
        self.train.check_size(n)

    def draw_batch(self, size: int, n: int, rng: np.random.Generator) -> Samples:
        if isinstance(self.train, BatchGenerator):
            return self.train.draw_batch(size, n, rng)
        return collect(self.train, (self.train.draw(n, rng) for _ in range(size)), n)

    def truth_method(self, exact: bool, test_points: int) -> str:
        return f"shifted population: {super().truth_method(exact, test_points)}"


def _layout(name: str, generator: Generator) -> dict[str, Any]:
    if not isinstance(generator, Generator):
        raise InputError(f"{name}={generator!r} is not a generator; use one such as Linear(p=10).")
    if generator.is_table or generator.finite_population or generator.continues_sample:
        raise InputError(
            f"{name}={generator!r} has a true error that depends on the rows drawn, so it cannot "
            "be shifted; "
            "use a generator of fresh rows, such as Linear or Custom."
        )
    with isolated(0):
        sample = draw_about(generator, ROWS_TO_COMPARE, np.random.default_rng(0))
    classes = None if sample.classes is None else sample.classes.tolist()
    return {"task": generator.task, "number of features": sample.p, "classes": classes}
