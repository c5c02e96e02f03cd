"""Arithmetic on rows, as loops: NumPy's expressions would allocate."""

import numpy as np

from ntsg.arrays import Floats, Offsets
from ntsg.backends.numba_kernels.jit import inline
from ntsg.backends.numba_kernels.memory import floats_at

ZERO, ONE = np.float32(0), np.float32(1)  # a plain number would widen the arithmetic to 64 bits


@inline
def dot(x: np.ndarray, y: Floats) -> np.float32:
    total = ZERO
    for d in range(len(x)):
        total += np.float32(x[d]) * y[d]
    return total


@inline
def set_scaled(x: Floats, factor: float, y: Floats) -> None:
    """x = factor * y"""
    for d in range(len(x)):
        x[d] = np.float32(factor) * y[d]


@inline
def length_of(x: Floats) -> float:
    """The result is always above zero, so that it is safe to divide by."""
    return np.sqrt(dot(x, x) + 1e-24)


@inline
def scale(x: Floats, factor: float) -> None:
    for d in range(len(x)):
        x[d] *= np.float32(factor)


@inline
def add_scaled(x: Floats, factor: float, y: np.ndarray) -> None:
    """x += factor * y"""
    for d in range(len(x)):
        x[d] += np.float32(factor) * y[d]


@inline
def add_rows(x: Floats, rate: float, weights: Floats, rows: Offsets, offset: int) -> None:
    """x += rate * sum_i weights[i] * rows[i], reading each row from `offset` bytes on."""

    def row(i: int) -> Floats:
        return floats_at(rows[i] + offset, len(x))

    whole = len(rows) - len(rows) % 3
    for i in range(0, whole, 3):  # three at a time, since storing x is the slow part
        a, b, c = weights[i], weights[i + 1], weights[i + 2]
        p, q, r = row(i), row(i + 1), row(i + 2)
        for d in range(len(x)):
            x[d] += np.float32(rate) * (a * p[d] + b * q[d] + c * r[d])
    for i in range(whole, len(rows)):
        add_scaled(x, rate * weights[i], row(i))
