"""Check a generator's parameters, and show them briefly."""

import inspect
import math
from numbers import Real
from typing import Any

import numpy as np

from cvstudy.core.arrays import FloatArray
from cvstudy.errors import InputError, require_count
from cvstudy.metrics.scoring import function_name

# Squares and fourth powers of anything larger would overflow in the analyses.
LARGEST = 1e30
MAX_FEATURES = 1_000_000
SHOWN_VALUES = 6


def require_number(name: str, value: object, low: float = -LARGEST, high: float = LARGEST) -> None:
    """Refuse anything but a number from `low` to `high`, both included."""
    if isinstance(value, bool) or not isinstance(value, Real) or not low <= float(value) <= high:
        raise InputError(f"{name}={value!r} is not allowed; use a number from {low:g} to {high:g}.")


def feature_count(p: object, least: int = 1) -> int:
    return require_count("p", p, least, MAX_FEATURES)


def numbers_in(name: str, values: Any) -> FloatArray:
    """Return a copy of a flat, non-empty list of finite numbers."""
    try:
        are_numbers = np.asarray(values).dtype.kind not in "bSU"
        found = np.array(values if are_numbers else math.nan, dtype=np.float64, ndmin=1)
    except (TypeError, ValueError):
        found = np.array([math.nan])
    if found.ndim != 1 or len(found) == 0 or not (np.abs(found) <= LARGEST).all():
        raise InputError(f"{name}={brief(values)} is not allowed; use a list of finite numbers.")
    return found


def short_repr(generator: object) -> str:
    """Return the call that makes this generator, less the parameters left at their defaults."""
    shown = []
    for name, parameter in inspect.signature(type(generator)).parameters.items():
        text = brief(getattr(generator, name, parameter.default))
        if text != brief(parameter.default):
            shown.append(f"{name}={text}")
    return f"{type(generator).__name__}({', '.join(shown)})"


def brief(value: Any) -> str:
    """Return a parameter as short text, with no memory address."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, list | tuple):
        rest = [f"... {len(value):,} in all"] if len(value) > SHOWN_VALUES else []
        return f"[{', '.join([*map(brief, value[:SHOWN_VALUES]), *rest])}]"
    if isinstance(value, float):
        return f"{value:.6g}"
    return function_name(value) if callable(value) else repr(value)
