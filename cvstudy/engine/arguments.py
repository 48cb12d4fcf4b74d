"""Check the arguments of a `Study`, and bring them into one form."""

import copy
import textwrap
from collections.abc import Iterable, Mapping
from numbers import Real
from typing import Any

from sklearn import clone

from cvstudy.errors import InputError, require_choice, require_count
from cvstudy.generators import Generator
from cvstudy.intervals import INTERVALS, Interval
from cvstudy.metrics import MetricSpec, metric_name
from cvstudy.schemes.base import Scheme
from cvstudy.schemes.cross_validation import as_scheme


def generators(given: Any) -> dict[str, Generator]:
    named = by_name("generators", given, '{"dense": Linear(p=10)}')
    for name, generator in named.items():
        if not isinstance(generator, Generator):
            raise InputError(
                f"Generator {name!r} is {_brief(generator)}, which is not a generator; pass an "
                "instance from cvstudy.generators, such as Linear(p=10), Custom(draw, task) for "
                "your own function, or Table(X, y) for a data set."
            )
        require_choice(
            f"task of generator {name!r}:",
            getattr(generator, "task", None),
            ["regression", "classification"],
        )
    return named


def learners(given: Any) -> dict[str, Any]:
    named = by_name("learners", given, '{"ridge": Ridge()}')
    for name, learner in named.items():
        if isinstance(learner, type) or not all(
            _has(learner, method) for method in ("fit", "predict", "get_params")
        ):
            raise InputError(
                f"Learner {name!r} is {_brief(learner)}, which is not an estimator with fit, "
                "predict and get_params; pass an instance, such as Ridge()."
            )
    return {name: clone(learner) for name, learner in named.items()}


def schemes(given: Any) -> dict[str, Scheme]:
    named = by_name("schemes", given, 'cvstudy.k_sweep([5, 10, "loo"])')
    return {name: as_scheme(copy.deepcopy(scheme)) for name, scheme in named.items()}


def sizes(given: Any) -> tuple[int, ...]:
    found = [require_count("n", n, 2) for n in _listed(given)]
    return tuple(_distinct("n", found, "n=[50, 200]"))


def metrics(given: Any, generators: Mapping[str, Generator]) -> dict[str, MetricSpec]:
    if given is None:
        given = "mse" if next(iter(generators.values())).task == "regression" else "error"
    if isinstance(given, Mapping):
        named = by_name("metrics", given, '["mse"]')
        for spec in named.values():
            metric_name(spec)
        return named
    specs = _listed(given)
    names = _distinct("metrics", [metric_name(spec) for spec in specs], 'metrics=["mse"]')
    return dict(zip(names, specs, strict=True))


def intervals(given: Any) -> tuple[Interval, ...]:
    found = []
    for interval in _listed(given or ()):
        if not isinstance(interval, Interval):
            require_choice("interval", interval, INTERVALS)
        found.append(interval if isinstance(interval, Interval) else INTERVALS[interval])
    if found:
        _distinct("intervals", [interval.name for interval in found], "")
    return tuple(found)


def level(given: Any) -> float:
    if not isinstance(given, Real) or not 0 < float(given) < 1:
        raise InputError(f"level={given!r} is not allowed; use a share between 0 and 1, like 0.95.")
    return float(given)


def _has(learner: Any, method: str) -> bool:
    """A stack of learners shows its methods only once it is fitted, so its class counts too."""
    return hasattr(learner, method) or hasattr(type(learner), method)


def _brief(given: Any) -> str:
    """Keep a message readable when a whole data set was passed by mistake."""
    if isinstance(given, type):
        return f"the class {given.__name__} itself"
    return textwrap.shorten(repr(given), 80, placeholder=" ...")


def _listed(given: Any) -> list[Any]:
    return list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]


def _distinct(argument: str, values: list[Any], example: str) -> list[Any]:
    if not values:
        raise InputError(f"{argument} is empty; give at least one, as in {example}.")
    for value in values:
        if values.count(value) > 1:
            raise InputError(f"{argument} lists {value!r} twice; give each once, by its own name.")
    return values


def by_name(argument: str, given: Any, example: str) -> dict[str, Any]:
    if not isinstance(given, Mapping) or not given:
        raise InputError(
            f"{argument}={_brief(given)} is not allowed; pass a dict with at least one name, "
            f"such as {argument}={example}."
        )
    for name in given:
        if not isinstance(name, str) or not name.strip():
            raise InputError(f"{argument} has the name {name!r}; use text that is not blank.")
    return {str(name): value for name, value in given.items()}
