"""Text that identifies an object by its class and parameters, the same in every process."""

import hashlib
from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np

MAX_DEPTH = 12


def describe(value: Any, depth: int = 0) -> str:
    """Return the value's class and public parameters, with no address and no abbreviation."""

    def inner(part: Any) -> str:
        return describe(part, depth + 1)

    if depth > MAX_DEPTH:
        return "..."
    if isinstance(value, np.generic):
        return repr(value.item())
    if value is None or isinstance(value, str | bytes | int | float | range):
        return repr(value)
    if isinstance(value, np.ndarray):
        content = inner(value.tolist()).encode() if value.dtype == object else value.tobytes()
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
