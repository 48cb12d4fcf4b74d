"""Text that identifies an object by its class and parameters, the same in every process."""

import hashlib
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np

MAX_DEPTH = 30


def describe(
    value: Any, stand_in: Callable[[Any], Any] | None = None, within: tuple[int, ...] = ()
) -> str:
    """Return the value's class and public parameters, with no address and no abbreviation.

    `stand_in` may replace any part, at any depth, by another value to describe.
    """
    if len(within) > MAX_DEPTH or id(value) in within:
        return "..."
    inner = partial(describe, stand_in=stand_in, within=(*within, id(value)))
    return _text(value if stand_in is None else stand_in(value), inner)


def _text(value: Any, inner: Callable[[Any], str]) -> str:
    if isinstance(value, np.generic):
        return repr(value.item())
    if value is None or isinstance(value, str | bytes | int | float | range):
        return repr(value)
    if isinstance(value, np.ndarray):
        content = describe(value.tolist()).encode() if value.dtype == object else value.tobytes()
        return f"array({value.shape}, {hashlib.blake2b(content, digest_size=8).hexdigest()})"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(inner, value))}]"
    if isinstance(value, set | frozenset):
        return f"{{{', '.join(sorted(map(inner, value)))}}}"
    if isinstance(value, Mapping):
        return f"{{{', '.join(sorted(f'{inner(k)}: {inner(v)}' for k, v in value.items()))}}}"
    if isinstance(value, partial):
        return f"partial{inner([value.func, value.args, value.keywords])}"
    if isinstance(value, np.random.RandomState):
        return f"RandomState{inner(value.get_state())}"
    if hasattr(value, "__name__"):
        return str(value.__name__)
    public = {k: v for k, v in getattr(value, "__dict__", {}).items() if not k.startswith("_")}
    return f"{type(value).__name__}({', '.join(f'{k}={inner(public[k])}' for k in sorted(public))})"
