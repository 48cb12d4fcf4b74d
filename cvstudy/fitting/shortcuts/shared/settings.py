"""Saying which of an estimator's settings a shortcut does not cover."""

import sys
from numbers import Real
from typing import Any


def uncovered(estimator: Any, /, **is_covered: bool) -> str | None:
    """Name the first of these parameters whose value is not covered."""
    for name, covered in is_covered.items():
        if not covered:
            return f"the shortcut does not cover {name}={getattr(estimator, name)!r}"
    return None


def is_between(value: object, least: float, most: float = float("inf")) -> bool:
    return isinstance(value, Real) and least <= float(value) <= most


def is_penalty(value: object) -> bool:
    return is_between(value, 0, sys.float_info.max)
