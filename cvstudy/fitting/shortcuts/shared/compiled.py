"""The one way in which kernels are compiled."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from filelock import FileLock
from numba.core.caching import FunctionCache
from numba.extending import is_jitted

Function = TypeVar("Function", bound=Callable[..., Any])

# Sums may be reordered, so they vectorise; NaN and infinity keep their meaning.
_OPTIONS = {"fastmath": {"reassoc", "contract", "nsz"}, "error_model": "numpy", "nogil": True}
# No kernel is passed as a function pointer, and a wrapper for that takes time to compile.
_OPTIONS["no_cfunc_wrapper"] = True


# A kernel holds the code of those it calls, but numba notices a change in its own file only.
_SOURCES = b"".join(path.read_bytes() for path in sorted(Path(__file__).parents[1].rglob("*.py")))
_STAMP = hashlib.blake2b(_SOURCES, digest_size=4).hexdigest()


class _SharedCache(FunctionCache):  # type: ignore[misc]
    """Lets one process at a time in: two that save at once could swap each other's code."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        with self._lock():
            return super().load_overload(sig, target_context)

    def save_overload(self, sig: Any, data: Any) -> None:
        with self._lock():
            super().save_overload(sig, data)

    def _lock(self) -> FileLock:
        return FileLock(Path(self.cache_path, "kernels.lock"))


def kernel(function: Function, **options: Any) -> Function:
    """Compile on first use, and keep the machine code on disk if any cache folder is writable."""
    # The cache's files are named after the function.
    function.__qualname__ += f"_{_STAMP}"
    compiled = numba.njit(**_OPTIONS, **options)(function)
    if is_jitted(compiled):
        with suppress(RuntimeError):
            compiled._cache = _SharedCache(function)
    return cast(Function, compiled)


def inner_kernel(function: Function) -> Function:
    """A kernel that creates and returns no array, and so need not count references to any.

    Counting costs more than a small step's arithmetic when its arrays come in named tuples.
    """
    return kernel(function, _nrt=False)
