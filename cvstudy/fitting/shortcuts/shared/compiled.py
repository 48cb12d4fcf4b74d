"""The one way in which kernels are compiled."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])

# Sums may be reordered, so they vectorise; NaN and infinity keep their meaning.
_OPTIONS = {"fastmath": {"reassoc", "contract", "nsz"}, "error_model": "numpy", "nogil": True}
# No kernel is passed as a function pointer, and a wrapper for that takes time to compile.
_OPTIONS["no_cfunc_wrapper"] = True


def kernel(function: Function, **options: Any) -> Function:
    """Compile on first use, and keep the machine code on disk if any cache folder is writable."""
    try:
        return cast(Function, numba.njit(cache=True, **_OPTIONS, **options)(function))
    except RuntimeError:
        return cast(Function, numba.njit(**_OPTIONS, **options)(function))


def inner_kernel(function: Function) -> Function:
    """A kernel that creates and returns no array, and so need not count references to any.

    Counting costs more than a small step's arithmetic when its arrays come in named tuples.
    """
    return kernel(function, _nrt=False)
