"""What plain Numba cannot say: an array at an address, a prefetch, and an atomic increment."""

from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic

from ntsg.arrays import CACHE_LINE, Floats
from ntsg.backends.numba_kernels.jit import inline

# A window's rows lie in several tables, so it lists their addresses.
Address = int


@inline
def address(table: np.ndarray, row: int) -> Address:
    return int(np.intp(table.ctypes.data)) + row * table.strides[0]


@numba.njit(numba.types.voidptr(numba.uintp), forceinline=True)
def _pointer(start: Address) -> Any:
    return start


@inline
def floats_at(start: Address, shape: Any) -> Floats:
    """It has no owner, so passing it around costs no atomic count of references."""
    return numba.carray(_pointer(start), shape, np.float32)


@inline
def prefetch(start: Address, size: int) -> None:
    """Begin to fetch `size` bytes that will soon be written."""
    for line in range(0, size, CACHE_LINE):
        _prefetch_line(start + line)  # type: ignore[call-arg]  # Numba supplies the first


@intrinsic
def _prefetch_line(_: Any, start: Any) -> Any:
    def generate(_: Any, builder: ir.IRBuilder, __: Any, values: tuple) -> None:
        write, keep, data = map(cgutils.int32_t, (1, 3, 1))
        arguments = [builder.inttoptr(values[0], cgutils.voidptr_t), write, keep, data]
        kind = ir.FunctionType(ir.VoidType(), [argument.type for argument in arguments])
        name = "llvm.prefetch.p0"
        builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)

    return numba.void(numba.intp), generate


@inline
def atomic_increment(count: Address) -> int:
    """Add one to a 16-bit count that threads share, and return the new count."""
    return int(_atomic_increment(count))  # type: ignore[call-arg]  # Numba supplies the first


@intrinsic
def _atomic_increment(_: Any, count: Any) -> Any:
    def generate(_: Any, builder: ir.IRBuilder, __: Any, values: tuple) -> Any:
        one = ir.IntType(16)(1)
        pointer = builder.inttoptr(values[0], one.type.as_pointer())
        return builder.add(builder.atomic_rmw("add", pointer, one, "monotonic"), one)

    return numba.uint16(numba.intp), generate
