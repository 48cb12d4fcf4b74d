"""Check the arguments of a `Study`, and bring them into one form."""

import copy
import textwrap
from collections import Counter
from collections.abc import Mapping, Sized
from itertools import islice
from numbers import Real
from typing import Any

import numpy as np
from sklearn import clone

from cvstudy.core.limits import MAX_ENTRIES, MAX_SAMPLE_VALUES, MAX_TESTED_LEARNERS
from cvstudy.errors import InputError, require_choice, require_count
from cvstudy.generators import Generator
from cvstudy.intervals import INTERVALS, Interval
from cvstudy.intervals.between_learners import TESTS
from cvstudy.intervals.function import FunctionInterval
from cvstudy.metrics import MetricSpec, metric_name
from cvstudy.metrics.scoring import function_name
from cvstudy.schemes.base import Scheme
from cvstudy.schemes.cross_validation import as_scheme
from cvstudy.schemes.function import Method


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
    found = [require_count("n", n, 2, MAX_SAMPLE_VALUES) for n in _listed("n", given)]
    return tuple(_distinct("n", found, "n=[50, 200]"))


def metrics(given: Any, generators: Mapping[str, Generator]) -> dict[str, MetricSpec]:
    if given is None:
        given = "mse" if next(iter(generators.values())).task == "regression" else "error"
    if isinstance(given, Mapping):
        named = by_name("metrics", given, '["mse"]')
        for spec in named.values():
            metric_name(spec)
        return named
    specs = _listed("metrics", given)
    names = _distinct("metrics", [metric_name(spec) for spec in specs], 'metrics=["mse"]')
    return dict(zip(names, specs, strict=True))


def intervals(given: Any) -> dict[str, Interval]:
    named = _methods("interval", given, INTERVALS)
    return {k: v if isinstance(v, Interval) else FunctionInterval(v) for k, v in named.items()}


def tests(given: Any, learners: Mapping[str, Any]) -> dict[str, Method]:
    named = _methods("test", given, TESTS)
    if named and len(learners) < 2:
        raise InputError(
            f"Test {next(iter(named))!r} compares two learners, and the study has only "
            f"{next(iter(learners))!r}; add another."
        )
    if named and len(learners) > MAX_TESTED_LEARNERS:
        raise InputError(
            f"tests compare every pair of the {len(learners):,} learners, and the limit is "
            f"{MAX_TESTED_LEARNERS} learners; use fewer, or leave tests out."
        )
    return {name: Method(function, "test") for name, function in named.items()}


def _methods(kind: str, given: Any, built_in: Mapping[str, Any]) -> dict[str, Any]:
    """Take a list or a dict of names, functions and, for intervals, objects."""

    def resolved(one: Any) -> Any:
        is_object = kind == "interval" and isinstance(one, Interval)
        if isinstance(one, type) or not (is_object or callable(one)):
            require_choice(kind, one, built_in)
        return built_in[one] if isinstance(one, str) else one

    if not isinstance(given, Mapping):
        listed = [
            (one, resolved(one)) for one in _listed(f"{kind}s", () if given is None else given)
        ]
        names = [
            k if isinstance(k, str) else getattr(v, "name", function_name(v)) for k, v in listed
        ]
        if repeated := [name for name in names if names.count(name) > 1]:
            raise InputError(
                f"{kind}s lists {repeated[0]!r} twice; give each its own name in a dict, as in "
                f'{kind}s={{"first": ..., "second": ...}}.'
            )
        given = dict(zip(names, (method for _, method in listed), strict=True))
    named = by_name(f"{kind}s", given, '["corrected_t"]') if given else {}
    return {name: resolved(one) for name, one in named.items()}


def share(name: str, given: Any, example: float) -> float:
    if not isinstance(given, Real) or not 0 < float(given) < 1:
        raise InputError(
            f"{name}={given!r} is not allowed; use a share between 0 and 1, like {example}."
        )
    return float(given)


def _has(learner: Any, method: str) -> bool:
    """A stack of learners shows its methods only once it is fitted, so its class counts too."""
    return hasattr(learner, method) or hasattr(type(learner), method)


def _brief(given: Any) -> str:
    """Keep a message readable when a whole data set was passed by mistake."""
    if isinstance(given, type):
        return f"the class {given.__name__} itself"
    return textwrap.shorten(repr(given), 80, placeholder=" ...")


def _listed(argument: str, given: Any) -> list[Any]:
    if not np.iterable(given) or isinstance(given, str | bytes):
        return [given]
    _check_length(argument, listed := list(islice(given, MAX_ENTRIES + 1)))
    return listed


def _check_length(argument: str, given: Sized) -> None:
    if len(given) > MAX_ENTRIES:
        raise InputError(
            f"{argument} has over {MAX_ENTRIES:,} entries, which is the limit; use fewer."
        )


def _distinct(argument: str, values: list[Any], example: str) -> list[Any]:
    if not values:
        raise InputError(f"{argument} is empty; give at least one, as in {example}.")
    for value, count in Counter(values).items():
        if count > 1:
            raise InputError(f"{argument} lists {value!r} twice; give each once, by its own name.")
    return values


def by_name(argument: str, given: Any, example: str) -> dict[str, Any]:
    if not isinstance(given, Mapping) or not given:
        raise InputError(
            f"{argument}={_brief(given)} is not allowed; pass a dict with at least one name, "
            f"such as {argument}={example}."
        )
    _check_length(argument, given)
    for name in given:
        if not isinstance(name, str) or not name.strip():
            raise InputError(f"{argument} has the name {name!r}; use text that is not blank.")
    return {str(name): value for name, value in given.items()}
