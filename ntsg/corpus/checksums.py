"""Checksums by block, so that a query on a large mapped array checks only the parts it reads."""

import numpy as np
from zlib_ng import zlib_ng

from ntsg.arrays import Ids, Offsets, ragged_indices
from ntsg.io.container import damaged

BLOCK_BYTES = 1 << 13  # part of the index's format


def block_count(array: np.ndarray) -> int:
    return -(-array.nbytes // BLOCK_BYTES)


def block_checksums(array: np.ndarray, blocks: Offsets | None = None) -> Ids:
    """The CRC-32 of each of these blocks of an array's bytes, or of all of them."""
    data = array.reshape(-1).view(np.uint8).data
    begins = BLOCK_BYTES * (np.arange(block_count(array)) if blocks is None else blocks)
    sums = [zlib_ng.crc32(data[begin : begin + BLOCK_BYTES]) for begin in begins.tolist()]
    return np.array(sums, np.uint32).view(np.int32)


class CheckedArray:
    """A vector whose blocks are each compared with their checksum before their first use."""

    def __init__(self, array: np.ndarray, checksums: Ids | None, path: str, name: str) -> None:
        """Without `checksums`, the array was made by this process and needs no check."""
        self._array, self._checksums, self._path, self._name = array, checksums, path, name
        self._is_checked = np.zeros(block_count(array), bool)

    def __len__(self) -> int:
        return len(self._array)

    def within(self, begins: Offsets | int, ends: Offsets | int) -> np.ndarray:
        """The whole array, of which the caller may read only these ranges."""
        if self._checksums is None or self._is_checked.all():
            return self._array
        items = BLOCK_BYTES // self._array.itemsize
        firsts = np.atleast_1d(begins).clip(0) // items
        counts = -(-np.atleast_1d(ends).clip(max=len(self)) // items) - firsts
        owners, steps = ragged_indices(counts.clip(0))
        is_wanted = np.zeros_like(self._is_checked)
        is_wanted[firsts[owners] + steps] = True
        blocks = np.flatnonzero(is_wanted & ~self._is_checked)
        if not np.array_equal(block_checksums(self._array, blocks), self._checksums[blocks]):
            raise damaged(self._path, f"the checksum of {self._name!r} is wrong")
        self._is_checked[blocks] = True
        return self._array

    def between(self, begin: int, end: int) -> np.ndarray:
        items = BLOCK_BYTES // self._array.itemsize
        if (
            self._checksums is not None
            and not self._is_checked[begin // items : -(-end // items)].all()
        ):
            self.within(begin, end)
        return self._array[begin:end]

    def take(self, places: Offsets) -> np.ndarray:
        return self.within(places, places + 1)[places]
