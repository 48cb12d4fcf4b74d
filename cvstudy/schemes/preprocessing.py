"""Take a pipeline apart, for the schemes that treat its last step on its own."""

from typing import Any

import numpy as np
from sklearn import clone
from sklearn.pipeline import Pipeline

from cvstudy.core.black_box import attempt
from cvstudy.core.randomness import seeded
from cvstudy.core.samples import Samples, class_positions, copied
from cvstudy.fitting.refit import Refit, steps_of


def parts_of(learner: Any) -> list[Any]:
    """Return the steps of any kind of pipeline, such as imbalanced-learn's; else the learner."""
    return steps_of(learner, subclasses=True)


def is_sampler(step: Any) -> bool:
    return hasattr(step, "fit_resample")


def preprocessed(steps: list[Any], sample: Samples) -> Samples:
    """Fit these steps in turn to one whole sample, and return what they make of it."""
    X, y, groups = copied(sample.X[0]), sample.targets(0), sample.groups_of(0)
    for step in steps:
        if is_sampler(step):
            X, y = step.fit_resample(X, y.copy())
            # A sampler that invents rows cannot say which group they are in.
            kept = getattr(step, "sample_indices_", None)
            groups = None if groups is None or kept is None else groups[kept]
        elif hasattr(step, "fit_transform"):
            X = step.fit_transform(X, y.copy())
        else:
            X = step.fit(copied(X), y.copy()).transform(X)
    y = np.asarray(y) if sample.classes is None else class_positions(np.asarray(y), sample.classes)
    return Samples([copied(X)], y[None], sample.classes, None if groups is None else groups[None])


def more_than_its_steps(learner: Any, sample: Samples) -> str | None:
    """Say so if a subclass of `Pipeline` does something that its steps, run in turn, do not."""
    if not any(isinstance(step, Pipeline) for step in steps_of(learner)):
        return None
    learner = seeded(learner, 0)
    X, y = sample.X[0], sample.targets(0)

    def whole() -> Any:
        refit = Refit(learner, sample, frozenset())
        return refit.fit(np.arange(sample.n)).predict(copied(X))

    def in_turn() -> Any:
        *steps, last = map(clone, parts_of(learner))
        made, points = preprocessed(steps, sample), copied(X)
        fitted = Refit(last, made, frozenset()).fit(np.arange(made.n))
        for step in steps:
            points = points if is_sampler(step) else step.transform(points)
        return fitted.predict(points)

    expected, found = attempt(whole, 0).answer, attempt(in_turn, 0).answer
    same = np.allclose if y.dtype.kind == "f" else np.array_equal
    if expected is None or (found is not None and same(found, expected)):
        return None
    return (
        f"cannot take {type(learner).__name__} apart, since it does more than run its steps in "
        "turn; make the rest a step of a plain Pipeline"
    )
