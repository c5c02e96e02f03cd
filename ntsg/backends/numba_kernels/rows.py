"""Arithmetic on rows that lie anywhere in memory. Rows have `stride` floats."""

import numpy as np

from ntsg.arrays import LANES, Floats, Offsets
from ntsg.backends.numba_kernels.jit import inner
from ntsg.backends.numba_kernels.simd import Row, load, prefetch, splat, store, total

FLOAT = 4  # bytes


@inner
def address(array: np.ndarray) -> np.intp:
    return np.intp(array.ctypes.data)


@inner
def row(table: np.ndarray, number: int) -> Row:
    return address(table) + number * table.strides[0]


@inner
def prefetch_row(x: Row, stride: int) -> None:
    for d in range(0, stride, LANES):
        prefetch(x, d)


@inner
def dot(x: Row, y: Row, stride: int) -> np.float32:
    sums = splat(0)
    for d in range(0, stride, LANES):
        sums = sums + load(x, d) * load(y, d)
    return total(sums)


@inner
def clear(x: Row, stride: int) -> None:
    for d in range(0, stride, LANES):
        store(x, d, splat(0))


@inner
def set_scaled(x: Row, factor: float, y: Row, stride: int) -> None:
    """x = factor * y"""
    for d in range(0, stride, LANES):
        store(x, d, splat(factor) * load(y, d))


@inner
def add_scaled(x: Row, factor: float, y: Row, stride: int) -> None:
    """x += factor * y"""
    for d in range(0, stride, LANES):
        store(x, d, load(x, d) + splat(factor) * load(y, d))


@inner
def add_mix(x: Row, rate: float, weights: Floats, rows: Offsets, offset: int, stride: int) -> None:
    """x += rate * sum_i weights[i] * rows[i], reading each row from `offset` on."""
    for d in range(0, stride, LANES):
        mix = splat(0)
        for i in range(len(rows)):
            mix = mix + splat(weights[i]) * load(rows[i], offset + d)
        store(x, d, load(x, d) + splat(rate) * mix)


@inner
def dots(results: Floats, x: Row, rows: Offsets, offset: int, stride: int) -> None:
    """results[i] = x . rows[i], reading each row from `offset` on."""
    for i, y in enumerate(rows):
        results[i] = dot(x, y + FLOAT * offset, stride)
