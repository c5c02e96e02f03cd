"""The vector vocabulary: a cache line of floats as one value, and the only file that knows LLVM.

LLVM's own vectoriser spends most of a short row on overlap checks and remainders. It splits these
explicit vectors into whatever registers the CPU has. A `Row` is the address of a row's first float.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

from ntsg.arrays import LANES

Row = int
Vec = Any
Emit = Callable[..., ir.Value | None]

_INT = ir.IntType(32)
_FLOATS, _INTS = ir.VectorType(ir.FloatType(), LANES), ir.VectorType(_INT, LANES)


class VecType(types.Type):
    pass


@register_model(VecType)
class _VecModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: VecType) -> None:
        super().__init__(manager, kind, _FLOATS)


vec, index, real = VecType("vec"), types.intp, types.float32


def _instruction(signature: Any) -> Callable[[Emit], Callable[..., Any]]:
    """Make `emit(builder, *values)` callable from compiled code."""

    def define(emit: Emit) -> Callable[..., Any]:
        def generate(context: Any, builder: ir.IRBuilder, _: Any, values: tuple) -> Any:
            return emit(builder, *values) or context.get_dummy_value()

        typers: dict[int, Callable] = {  # Numba counts a function's parameters
            1: lambda context, a: (signature, generate),
            2: lambda context, a, b: (signature, generate),
            3: lambda context, a, b, c: (signature, generate),
        }
        return intrinsic(typers[len(signature.args)])

    return define


def _pointer(builder: ir.IRBuilder, row: ir.Value, place: ir.Value, kind: ir.Type) -> ir.Value:
    element = builder.gep(builder.inttoptr(row, _INT.as_pointer()), [place])
    return builder.bitcast(element, kind.as_pointer())


def _shuffled(builder: ir.IRBuilder, a: ir.Value, lanes: list[int]) -> ir.Value:
    """The given lanes of `a`. Lane LANES is a zero."""
    return builder.shuffle_vector(a, _FLOATS(None), _INTS(lanes))


def _call(builder: ir.IRBuilder, name: str, result: ir.Type, *values: ir.Value) -> ir.Value:
    kind = ir.FunctionType(result, [value.type for value in values])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), values)


@_instruction(vec(index, index))
def load(builder: ir.IRBuilder, row: ir.Value, place: ir.Value) -> ir.Value:
    return builder.load(_pointer(builder, row, place, _FLOATS), align=4)


@_instruction(vec(index, index))
def load_ints(builder: ir.IRBuilder, row: ir.Value, place: ir.Value) -> ir.Value:
    return builder.sitofp(builder.load(_pointer(builder, row, place, _INTS), align=4), _FLOATS)


@_instruction(vec(index))
def load_bytes(builder: ir.IRBuilder, address: ir.Value) -> ir.Value:
    pointer = builder.inttoptr(address, ir.VectorType(ir.IntType(8), LANES).as_pointer())
    return builder.sitofp(builder.load(pointer, align=1), _FLOATS)


@_instruction(types.void(index, index, vec))
def store(builder: ir.IRBuilder, row: ir.Value, place: ir.Value, a: ir.Value) -> None:
    builder.store(a, _pointer(builder, row, place, _FLOATS), align=4)


@_instruction(types.void(index, index))
def prefetch(builder: ir.IRBuilder, row: ir.Value, place: ir.Value) -> None:
    address = _pointer(builder, row, place, ir.IntType(8))
    write, keep, data = _INT(1), _INT(3), _INT(1)
    _call(builder, "llvm.prefetch.p0", ir.VoidType(), address, write, keep, data)


@_instruction(vec(real))
def splat(builder: ir.IRBuilder, x: ir.Value) -> ir.Value:
    return _shuffled(builder, builder.insert_element(_FLOATS(None), x, _INT(0)), [0] * LANES)


@_instruction(real(vec, index))
def lane(builder: ir.IRBuilder, a: ir.Value, place: ir.Value) -> ir.Value:
    return builder.extract_element(a, place)


@_instruction(real(vec))
def total(builder: ir.IRBuilder, a: ir.Value) -> ir.Value:
    for bit in reversed(range(LANES.bit_length() - 1)):
        a = builder.fadd(a, _shuffled(builder, a, [i ^ 1 << bit for i in range(LANES)]))
    return builder.extract_element(a, _INT(0))


@_instruction(vec(vec))
def running_sums(builder: ir.IRBuilder, a: ir.Value) -> ir.Value:
    for bit in range(LANES.bit_length() - 1):
        shifted = [LANES] * (1 << bit) + list(range(LANES - (1 << bit)))
        a = builder.fadd(a, _shuffled(builder, a, shifted))
    return a


@_instruction(index(vec, vec))
def count_below(builder: ir.IRBuilder, a: ir.Value, limit: ir.Value) -> ir.Value:
    mask = builder.bitcast(builder.fcmp_ordered("<", a, limit), ir.IntType(LANES))
    return builder.zext(builder.ctpop(mask), cgutils.intp_t)


@_instruction(vec(vec, vec, vec))
def clamp(builder: ir.IRBuilder, a: ir.Value, low: ir.Value, high: ir.Value) -> ir.Value:
    """NaN stays NaN, so that divergence shows."""
    a = builder.select(builder.fcmp_ordered("<", a, low), low, a)
    return builder.select(builder.fcmp_ordered(">", a, high), high, a)


def _define_operator(symbol: Callable, operation: Callable) -> None:
    @_instruction(vec(vec, vec))
    def apply(builder: ir.IRBuilder, a: ir.Value, b: ir.Value) -> ir.Value:
        return operation(builder, a, b, flags=["contract"])  # lets a * b + c be one instruction

    @overload(symbol)
    def on_vectors(a, b):  # type: ignore[no-untyped-def]  # Numba compares the two signatures
        return (lambda a, b: apply(a, b)) if a == b == vec else None


_define_operator(operator.add, ir.IRBuilder.fadd)
_define_operator(operator.sub, ir.IRBuilder.fsub)
_define_operator(operator.mul, ir.IRBuilder.fmul)
_define_operator(operator.truediv, ir.IRBuilder.fdiv)
