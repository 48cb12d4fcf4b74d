"""How the tree kernels are compiled, and the pointers through which they read their arrays.

A node of a few rows costs less than passing it thirty arrays, or checking each index for a minus
sign. A pointer is one word, and is indexed like a flat array, with no check of any kind.
"""

from collections.abc import Callable
from typing import Any, TypeAlias, cast

from numba import njit, types
from numba.extending import intrinsic, register_jitable

from cvstudy.fitting.kernels.compiled import Function, inner_kernel

# An array in Python, and the address of its first element after `pointers`.
Pointer: TypeAlias = Any


def entry(function: Function) -> Function:
    """A kernel that Python calls. The order of each sum is part of the answer, so it is kept."""
    return inner_kernel(function, fastmath=False)


def step(function: Function, inlined: bool = True) -> Function:
    """A part of a kernel, which is compiled and cached with it."""
    return cast(Function, register_jitable(error_model="numpy", forceinline=inlined)(function))


def phase(function: Function) -> Function:
    """A step that has one caller and calls many, and is pasted into that caller.

    numba optimises a step again at each level above it, so fewer levels compile sooner.
    """
    return cast(Function, njit(inline="always")(function))


def large_step(function: Function) -> Function:
    return step(function, inlined=False)


def _pointers(_: Any, fields: Any) -> Any:
    """Return a named tuple with the address of each C-ordered array of numbers in its place."""

    def is_numbers(kind: Any) -> bool:
        return isinstance(kind, types.Array) and not isinstance(kind.dtype, types.Record)

    assert all(kind.layout == "C" for kind in fields if is_numbers(kind))
    kinds = [types.CPointer(kind.dtype) if is_numbers(kind) else kind for kind in fields]
    result = types.BaseTuple.from_types(kinds, fields.instance_class)

    def build(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        values = [builder.extract_value(arguments[0], at) for at in range(len(fields))]
        for at, kind in enumerate(fields):
            if is_numbers(kind):
                values[at] = context.make_array(kind)(context, builder, values[at]).data
        return context.make_tuple(builder, result, values)

    return result(fields), build


def _shifted(_: Any, pointer: Any, by: Any) -> Any:
    """Return the pointer that starts so many elements later."""
    return pointer(pointer, types.int64), lambda _, builder, __, to: builder.gep(to[0], [to[1]])


def _bits_set(_: Any, word: Any) -> Any:
    return types.int64(types.uint64), lambda _, builder, __, given: builder.ctpop(given[0])


pointers: Callable[[Any], Any] = intrinsic(_pointers)
shifted: Callable[[Pointer, int], Pointer] = intrinsic(_shifted)
bits_set: Callable[[Any], int] = intrinsic(_bits_set)
