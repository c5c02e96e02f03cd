"""Adding up the ranks' counts of words in topics. Only cells that are not zero are sent."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple, Self

import numpy as np

from ntsg.arrays import Offsets, blocks
from ntsg.runtime import Runtime
from ntsg.runtime.schedule import MergeSchedule
from ntsg.topics.constants import (
    MAX_ROUNDS_BETWEEN_MERGES,
    MERGED_SHARE,
    PRIORITY_POWER,
    ROUNDS_PER_SWEEP,
)

CELLS_AT_ONCE = 1 << 18
# The first blocks have the commonest words, and so the most to send. Small blocks even that out.
BLOCKS_PER_RANK = 4


class PackedRows(NamedTuple):
    """Rows of whole numbers, as a bit for each cell and the numbers that are not zero."""

    bits: np.ndarray  # (rows, columns / 8)
    numbers: np.ndarray

    @classmethod
    def of(cls, rows: np.ndarray) -> Self:
        is_filled = rows != 0
        numbers = rows.take(np.flatnonzero(is_filled))
        largest = max(int(numbers.max(initial=0)), -int(numbers.min(initial=0)))
        bits = np.packbits(is_filled).reshape(len(rows), -1)
        return cls(bits, numbers.astype(np.min_scalar_type(-largest - 1)))

    @classmethod
    def sum(cls, parts: list[Self]) -> Self:
        rows, columns = parts[0].bits.shape
        is_wide = max(part.numbers.itemsize for part in parts) > 2
        total = np.zeros(rows * columns * 8, np.int64 if is_wide else np.int32)
        for part in parts:
            total[part.cells()] += part.numbers
        return cls.of(total.reshape(rows, -1))

    def cells(self) -> Offsets:
        """The flat index of each of the numbers."""
        return np.flatnonzero(np.unpackbits(self.bits).view(bool))


def summed_rows(
    rows_of: Callable[[slice], np.ndarray], shape: tuple[int, int], runtime: Runtime
) -> list[tuple[slice, PackedRows]]:
    """The sum over the ranks of a table of this shape, in blocks."""
    rows, columns = shape
    size = min(CELLS_AT_ONCE // columns, rows // (BLOCKS_PER_RANK * runtime.ranks.size))
    parts = blocks(rows, max(size, 1))
    packed = list(runtime.map(lambda block: PackedRows.of(rows_of(block)), parts))
    return list(zip(parts, runtime.combine(packed, PackedRows.sum), strict=True))


class SharedCounts:
    """Brings the other ranks' tokens into a sampler's table and its totals, in place.

    Until a word's row is first merged, it has only this rank's tokens. That is a noisier estimate
    of the same proportions, and better than the random topics that the others began with.
    """

    def __init__(
        self, table: np.ndarray, totals: Offsets, frequencies: Offsets, runtime: Runtime
    ) -> None:
        self._table, self._totals, self._runtime = table, totals, runtime
        # The counts as of the last merge. A row's difference from these has yet to be sent.
        self._merged, self._merged_totals = np.zeros_like(table), np.zeros_like(totals)
        share = MERGED_SHARE * (1 - 1 / runtime.ranks.size)  # a rank lacks only the others' tokens
        priorities = frequencies**PRIORITY_POWER
        self._schedule = MergeSchedule(priorities, share, MAX_ROUNDS_BETWEEN_MERGES)
        self._has_begun = False

    @contextmanager
    def on_every_rank(self) -> Iterator[None]:
        """For a change that all the ranks make alike, and that must count only once."""
        self._merged -= self._table
        self._merged_totals -= self._totals
        yield
        self._merged += self._table
        self._merged_totals += self._totals

    def rounds(self, sweep: int, tasks: list[tuple[int, int]]) -> Iterator[list[tuple[int, int]]]:
        """A sweep's tasks in a few parts, each after a merge. A part must end before the next."""
        if sweep and not self._has_begun:  # a resumed run has lost the other ranks' counts
            self._merge(np.arange(len(self._table)))
        self._has_begun = True
        for part in range(ROUNDS_PER_SWEEP):
            self._merge(self._schedule.due(sweep * ROUNDS_PER_SWEEP + part))
            yield tasks[part::ROUNDS_PER_SWEEP]

    def _merge(self, words: Offsets) -> None:
        table, merged = self._table, self._merged

        def changes(block: slice) -> np.ndarray:
            return np.subtract(table[words[block]], merged[words[block]], dtype=np.int32)

        def apply(summed: tuple[slice, PackedRows]) -> None:
            block, change = summed
            rows, cells = merged[words[block]], change.cells()
            counts = np.add(rows.take(cells), change.numbers, dtype=np.int32)
            # The threads' lost updates could leave a count negative.
            rows.ravel()[cells] = counts.clip(0, np.iinfo(rows.dtype).max)
            table[words[block]] = merged[words[block]] = rows

        self._runtime.each(apply, summed_rows(changes, (len(words), table.shape[1]), self._runtime))
        self._merged_totals += self._runtime.ranks.add(self._totals - self._merged_totals)
        self._totals[:] = self._merged_totals
