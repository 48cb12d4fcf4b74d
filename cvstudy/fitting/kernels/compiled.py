"""The one way in which kernels are compiled.

Some of numba's private names make that safer and faster. Without them, its public ones serve.
"""

import hashlib
import re
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from filelock import FileLock

Function = TypeVar("Function", bound=Callable[..., Any])

# Sums may be reordered, so they vectorise; NaN and infinity keep their meaning.
_OPTIONS = {"fastmath": {"reassoc", "contract", "nsz"}, "error_model": "numpy", "nogil": True}
_IMPORT = re.compile(r"^from cvstudy\.fitting\.((?:kernels|shortcuts)\.[\w.]+) import", re.M)

try:
    from numba.core.caching import FunctionCache
    from numba.core.cpu import CPUTargetOptions

    class _SharedCache(FunctionCache):  # type: ignore[misc]
        """Lets one process at a time in: two that save at once could swap each other's code."""

        def load_overload(self, sig: Any, target_context: Any) -> Any:
            with FileLock(Path(self.cache_path, "kernels.lock")):
                return super().load_overload(sig, target_context)

        def save_overload(self, sig: Any, data: Any) -> None:
            with FileLock(Path(self.cache_path, "kernels.lock")):
                super().save_overload(sig, data)

    _PRIVATE_OPTIONS = set(dir(CPUTargetOptions))
except ImportError:
    _PRIVATE_OPTIONS = set()


def kernel(function: Function, counts_references: bool = True, **options: Any) -> Function:
    """Compile on first use, and keep the machine code on disk if any cache folder is writable."""
    # The cache's files are named after the function.
    function.__qualname__ += f"_{_stamp(Path(function.__code__.co_filename))}"
    # No kernel is passed as a function pointer, and a wrapper for that takes time to compile.
    private = {"no_cfunc_wrapper": True} | ({} if counts_references else {"_nrt": False})
    options = _OPTIONS | {k: v for k, v in private.items() if k in _PRIVATE_OPTIONS} | options
    compiled = numba.njit(**options)(function)
    with suppress(RuntimeError):
        if _PRIVATE_OPTIONS and hasattr(compiled, "_cache"):
            compiled._cache = _SharedCache(function)
        else:
            compiled = numba.njit(cache=True, **options)(function)
    return cast(Function, compiled)


def inner_kernel(function: Function, **options: Any) -> Function:
    """A kernel that creates and returns no array, and so need not count references to any.

    Counting costs more than a small step's arithmetic when its arrays come in named tuples.
    """
    return kernel(function, counts_references=False, **options)


def inlined_kernel(function: Function, **options: Any) -> Function:
    """An inner kernel so short that passing its arrays would cost as much as its arithmetic."""
    return inner_kernel(function, forceinline=True, **options)


@cache
def _stamp(file: Path) -> str:
    """Digest a file and the kernels that it imports: numba notices a change in the first only."""
    source, fitting = file.read_text(encoding="utf-8"), Path(__file__).parents[1]
    imported = [fitting / f"{name.replace('.', '/')}.py" for name in _IMPORT.findall(source)]
    text = source + "".join(map(_stamp, imported))
    return hashlib.blake2b(text.encode(), digest_size=4).hexdigest()
