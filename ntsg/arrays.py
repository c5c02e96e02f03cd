"""Array types, and allocation in the layout that the kernels expect."""

from collections.abc import Callable
from ctypes import addressof, c_char
from math import prod

import numpy as np
from numpy.typing import DTypeLike, NDArray

Codes = NDArray[np.int8]
Flags = NDArray[np.uint8]
Floats = NDArray[np.float32]
Ids = NDArray[np.int32]
Mask = NDArray[np.bool_]
Offsets = NDArray[np.int64]
Marks = NDArray[np.uint8]  # a token's punctuation: see `Mark` in backends/runs.py
Tags = NDArray[np.uint16]

CACHE_LINE = 64  # bytes
LANES = 16  # floats in a cache line, and in the widest vector register


def padded(length: int, lanes: int = LANES) -> int:
    """The length of a row in memory, which is rounded up to a multiple of `lanes`."""
    return -(-length // lanes) * lanes


def aligned_zeros(*shape: int, dtype: DTypeLike = np.float32) -> np.ndarray:
    """Zeros that begin on a cache line. NumPy itself asks for huge pages under large arrays."""
    return _aligned(np.zeros, shape, np.dtype(dtype))


def aligned_empty(*shape: int) -> Floats:
    return _aligned(np.empty, shape, np.dtype(np.float32))


def _aligned(allocate: Callable, shape: tuple[int, ...], dtype: np.dtype) -> np.ndarray:
    raw = allocate(prod(map(int, shape)) * dtype.itemsize + CACHE_LINE, np.uint8)
    address = addressof(c_char.from_buffer(raw))  # much faster than raw.ctypes.data
    return np.ndarray(shape, dtype, raw, -address % CACHE_LINE)


def read_only(array: np.ndarray) -> np.ndarray:
    """A view that cannot be written to. Unlike with `setflags`, a caller cannot undo that."""
    return np.lib.stride_tricks.as_strided(array, writeable=False)


def offsets_of(lengths: np.ndarray | list[int]) -> Offsets:
    """Where each of several consecutive ranges begins, followed by where the last one ends."""
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.add.accumulate(lengths, dtype=np.int64, out=offsets[1:])
    return offsets


def unit(vectors: np.ndarray) -> np.ndarray:
    """Scale along the last axis to length one. A zero vector stays zero."""
    return vectors / np.sqrt(np.vecdot(vectors, vectors) + 1e-24)[..., None]


def cut_evenly(starts: Offsets, longest: int) -> Offsets:
    """`starts`, with each range of more than `longest` cut into equal parts."""
    lengths = starts[1:] - starts[:-1]
    if lengths.max(initial=0) <= longest:
        return starts
    counts = part_counts(lengths, longest)
    owner, part = ragged_indices(counts)
    # The first parts take a spare element each. `part * length // count` could overflow.
    size, spare = np.divmod(lengths, counts)
    return np.append(
        starts[owner] + part * size[owner] + np.minimum(part, spare[owner]), starts[-1]
    )


def part_counts(lengths: Offsets, longest: int) -> Offsets:
    """Into how many parts `cut_evenly` cuts ranges of these lengths."""
    return np.maximum(-(-lengths // longest), 1)


def run_starts(*columns: np.ndarray) -> Offsets:
    """Where each run of equal rows begins."""
    is_first = np.zeros(len(columns[0]), bool)
    is_first[:1] = True
    for column in columns:
        is_first[1:] |= column[1:] != column[:-1]
    return np.flatnonzero(is_first)


def run_argmax(values: np.ndarray, runs: np.ndarray) -> Offsets:
    """For each run of equal numbers in the rising `runs`, the index of its first largest value."""
    return np.lexsort((-values, runs))[run_starts(runs)]


def group_bounds(starts: Offsets, size: int) -> list[int]:
    """Group consecutive ranges into about `size` elements each, and return the groups' bounds.

    The bounds are indices into `starts`. Every range is in a group, even an empty one.
    """
    inner = np.searchsorted(starts, np.arange(size, starts[-1], size))
    return sorted({0, *inner.tolist(), len(starts) - 1})


def ragged_indices(lengths: np.ndarray) -> tuple[Offsets, Offsets]:
    """For each element of consecutive ranges, the number of its range and its index within it.

    The lengths [2, 0, 1] give [0, 0, 2] and [0, 1, 0].
    """
    owner = np.arange(len(lengths)).repeat(lengths)
    return owner, np.arange(len(owner)) - offsets_of(lengths)[owner]


def indices_in_ranges(begins: np.ndarray, lengths: np.ndarray) -> tuple[Offsets, Offsets]:
    """For each element of ranges that may lie anywhere, the number of its range and its own index.

    The beginnings [7, 3] and the lengths [2, 1] give [0, 0, 1] and [7, 8, 3].
    """
    owner, indices = ragged_indices(lengths)
    indices += begins[owner]
    return owner, indices


def evenly_spaced(starts: Offsets, lengths: Offsets, wanted: Offsets) -> Offsets:
    """`wanted` evenly spaced indices out of each range. They repeat if it is shorter than that."""
    # Within each range, an index is a linear function of its place among all the wanted ones.
    places = offsets_of(wanted)
    steps = lengths / wanted
    indices = np.arange(places[-1], dtype=np.float64)
    indices *= steps.repeat(wanted)
    indices += (starts + steps * (0.5 - places[:-1])).repeat(wanted)
    return indices.astype(np.int64)


def blocks(length: int, size: int) -> list[slice]:
    return [slice(begin, min(begin + size, length)) for begin in range(0, length, size)]


def quantized(rows: Floats) -> tuple[Codes, Floats]:
    """Round the rows to padded rows of bytes. A row is about its bytes times its scale."""
    codes = np.zeros((len(rows), padded(rows.shape[1])), np.int8)
    scales = np.empty(len(rows), np.float32)
    for block in blocks(len(rows), 256):  # few enough rows to stay in cache
        scales[block] = np.abs(rows[block]).max(axis=1, initial=1e-12) / 127
        codes[block, : rows.shape[1]] = np.rint(rows[block] / scales[block, None])
    return codes, scales


def in_two_bytes(rows: Floats) -> tuple[Codes, Codes, Floats, Floats]:
    """Round each entry to (high + low / 256) * step, where each row has its own step.

    Returns the high bytes, the low bytes, the steps and the rounded rows' lengths. A step is a
    power of two, so rounding a second time changes nothing.
    """
    high, low = np.empty(rows.shape, np.int8), np.empty(rows.shape, np.int8)
    steps, lengths = np.empty((2, len(rows)), np.float32)
    for block in blocks(len(rows), 1024):
        largest = np.abs(rows[block]).max(axis=1, initial=1e-20)
        steps[block] = np.ldexp(np.float32(1), np.frexp(largest / np.float32(127))[1])
        entries = np.rint(rows[block] * (256 / steps[block, None]))
        lengths[block] = np.sqrt(np.vecdot(entries, entries)) * steps[block] / 256
        whole = entries.astype(np.int16)
        # The low byte is signed, so the high byte is rounded to the nearest and not down.
        high[block], low[block] = (whole + 128) >> 8, whole
    return high, low, steps, np.maximum(lengths, np.float32(1e-12))
