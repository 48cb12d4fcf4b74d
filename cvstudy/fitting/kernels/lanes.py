"""Eight numbers that a kernel handles as one, with the processor's vector instructions.

numba vectorises only long loops, and a fold's loops are short. Lanes take + - * /, `abs` and
`np.sqrt`, and a plain number stands for eight copies of itself. No lane affects another.
"""

import math
import operator
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typeconv import Conversion
from numba.extending import (
    intrinsic,
    lower_builtin,
    lower_cast,
    models,
    register_model,
    type_callable,
)

from cvstudy.core.arrays import FloatArray

LANES = 8
# These exist only inside kernels.
Lanes: TypeAlias = Any
LanesArray: TypeAlias = Any

_VECTOR = ir.VectorType(ir.DoubleType(), LANES)
_BYTES = 8 * LANES


def aligned_zeros(*shape: int) -> FloatArray:
    """Return zeros that start on a cache line, so that no eight of them straddle two."""
    spare = np.zeros(math.prod(shape) + LANES)
    return np.ndarray(shape, buffer=spare, offset=-spare.ctypes.data % _BYTES)


class _LanesType(types.Type):  # type: ignore[misc]
    def can_convert_from(self, _: Any, other: Any) -> Any:
        return Conversion.safe if isinstance(other, types.Float) else None


_LANES = _LanesType("lanes")
register_model(_LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


@lower_cast(types.Float, _LanesType)  # type: ignore[untyped-decorator]
def _copies(context: Any, builder: Any, kind: Any, _: Any, value: Any) -> Any:
    first = builder.insert_element(
        _VECTOR(None), context.cast(builder, value, kind, types.float64), ir.IntType(32)(0)
    )
    return _shuffled(builder, first, [0] * LANES)


def _shuffled(builder: Any, lanes: Any, order: list[int]) -> Any:
    return builder.shuffle_vector(lanes, lanes, ir.VectorType(ir.IntType(32), LANES)(order))


def _define_arithmetic(function: Any, instruction: str) -> None:
    def result(left: Any, right: Any) -> Any:
        return _LANES if _LANES in (left, right) else None

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        given = zip(values, signature.args, strict=True)
        return getattr(builder, instruction)(
            *(context.cast(builder, *one, _LANES) for one in given)
        )

    type_callable(function)(lambda _: result)
    for kinds in ((_LanesType, _LanesType), (_LanesType, types.Float), (types.Float, _LanesType)):
        lower_builtin(function, *kinds)(build)


def _define_function(function: Any, name: str) -> None:
    def build(_: Any, builder: Any, __: Any, values: Any) -> Any:
        kind, full_name = ir.FunctionType(_VECTOR, [_VECTOR]), f"llvm.{name}.v{LANES}f64"
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, full_name), values)

    type_callable(function)(lambda _: lambda value: _LANES if value == _LANES else None)
    lower_builtin(function, _LanesType)(build)


for _name, _instruction in {"add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv"}.items():
    _define_arithmetic(getattr(operator, _name), _instruction)
    _define_arithmetic(getattr(operator, f"i{_name}"), _instruction)
_define_function(abs, "fabs")
_define_function(np.sqrt, "sqrt")


def _is_contiguous(kind: Any) -> bool:
    return bool(kind.dtype == types.float64 and kind.layout == "C")


def _as_lanes(_: Any, array: Any) -> Any:
    """View a C-ordered (..., LANES) array as a (...) array of lanes."""
    return _without_last_axis(array, types.Array(_LANES, array.ndim - 1, "C", aligned=False))


def _only_lane(_: Any, array: Any) -> Any:
    """View a C-ordered (..., 1) array as a (...) array of plain numbers."""
    return _without_last_axis(array, array.copy(ndim=array.ndim - 1))


def _without_last_axis(array: Any, result: Any) -> Any:
    assert _is_contiguous(array)

    def build(context: Any, builder: Any, _: Any, values: Any) -> Any:
        given = context.make_array(array)(context, builder, values[0])
        view = context.make_array(result)(context, builder)
        shape, strides = (
            cgutils.unpack_tuple(builder, one)[:-1] for one in (given.shape, given.strides)
        )
        data = builder.bitcast(given.data, view.data.type)
        layout = {"shape": shape, "strides": strides, "itemsize": strides[-1]}
        context.populate_array(view, data=data, meminfo=None, **layout)
        return view._getvalue()

    return result(array), build


def _address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    assert _is_contiguous(signature.args[0])
    start = context.make_array(signature.args[0])(context, builder, values[0]).data
    return builder.bitcast(builder.gep(start, [values[1]]), _VECTOR.as_pointer())


def _load(_: Any, vector: Any, at: Any) -> Any:
    """Return vector[at : at + LANES], all of which must exist."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, signature, values), align=8)

    return _LANES(vector, types.int64), build


def _store(_: Any, vector: Any, at: Any, lanes: Any) -> Any:
    """Overwrite vector[at : at + LANES], all of which must exist."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        builder.store(values[2], _address(context, builder, signature, values), align=8)

    return types.void(vector, types.int64, _LANES), build


def _prefetch(_: Any, array: Any, at: Any) -> Any:
    """Ask for the cache line of a C-ordered array's number `at`, which need not exist."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        address = builder.bitcast(_address(context, builder, signature, values), cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [address.type, *[ir.IntType(32)] * 3])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch")
        # To be read, to be kept in every cache, and as data.
        builder.call(function, [address, *map(ir.IntType(32), (0, 3, 1))])

    return types.void(array, types.int64), build


def _last(_: Any, lanes: Any, count: Any) -> Any:
    """Return the lanes with all but the last `count` set to 0."""

    def build(_: Any, builder: Any, __: Any, values: Any) -> Any:
        kind = ir.VectorType(ir.IntType(64), LANES)
        first = builder.insert_element(kind(None), values[1], ir.IntType(32)(0))
        counts, from_end = _shuffled(builder, first, [0] * LANES), kind([*range(LANES)][::-1])
        return builder.select(builder.icmp_signed("<", from_end, counts), values[0], _VECTOR(None))

    return _LANES(_LANES, types.int64), build


def _total(_: Any, lanes: Any) -> Any:
    """Add up the lanes, half onto half."""

    def build(_: Any, builder: Any, __: Any, values: Any) -> Any:
        sums = values[0]
        for half in (4, 2, 1):
            sums = builder.fadd(sums, _shuffled(builder, sums, [k ^ half for k in range(LANES)]))
        return builder.extract_element(sums, ir.IntType(32)(0))

    return types.float64(_LANES), build


def _all_below(_: Any, values: Any, limits: Any) -> Any:
    """Say whether every lane, or a plain number, is below its limit. NaN is not."""

    def build(_: Any, builder: Any, __: Any, given: Any) -> Any:
        mask = ir.IntType(LANES if values == _LANES else 1)
        below = builder.bitcast(builder.fcmp_ordered("<", *given), mask)
        return builder.icmp_unsigned("==", below, mask(-1))

    return types.boolean(values, values), build


as_lanes: Callable[[FloatArray], LanesArray] = intrinsic(_as_lanes)
only_lane: Callable[[FloatArray], FloatArray] = intrinsic(_only_lane)
load: Callable[[FloatArray, int], Lanes] = intrinsic(_load)
store: Callable[[FloatArray, int, Lanes], None] = intrinsic(_store)
prefetch: Callable[[FloatArray, int], None] = intrinsic(_prefetch)
last: Callable[[Lanes, int], Lanes] = intrinsic(_last)
total: Callable[[Lanes], float] = intrinsic(_total)
all_below: Callable[[Lanes, Lanes], bool] = intrinsic(_all_below)
