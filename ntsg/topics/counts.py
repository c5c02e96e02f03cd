"""How often each word has each topic: exactly, and as the table that the Gibbs sampler works on."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ntsg.arrays import LANES, Ids, Offsets, Tags, aligned_zeros, blocks, padded
from ntsg.runtime import Runtime
from ntsg.topics.constants import MAX_COUNTED_TOKENS
from ntsg.topics.model import WordTopicEntries
from ntsg.topics.shared_counts import PackedRows, SharedCounts, summed_rows

Counts = NDArray[np.uint16]
MAX_COUNT = 2**16 - 1
KEEP_ALL = np.array([2**32 - 1], np.uint32)
TOKENS_AT_ONCE = CELLS_AT_ONCE = 1 << 20
# A task copies the first rows, those of the commonest words. Two cores are less likely to write to
# the same cache line of a wide row, so fewer of those need a copy.
MAX_OWN_ROWS, MAX_OWN_CELLS = 384, 1 << 17
# csrc/gibbs.h is faster if rows of more than WIDE_ROW topics are a multiple of WIDE_PADDING.
WIDE_ROW, WIDE_PADDING = 368, 4 * LANES


class ExactCounts(NamedTuple):
    """A table of words by topics that wraps around at 16 bits, and the cells where it did."""

    table: Counts
    carries: Offsets  # a cell's flat index, once for each time that it wrapped around

    @classmethod
    def of(
        cls,
        tokens: Ids,
        tags: Tags,
        words: int,
        topics: int,
        runtime: Runtime,
        keep: NDArray[np.uint32] = KEEP_ALL,
    ) -> "ExactCounts":
        """Count the share of each word's tokens that `keep` gives, as `count_topics` takes it."""
        table = aligned_zeros(words, row_width(topics), dtype=np.uint16)

        def count(span: slice) -> Offsets:
            return runtime.backend.count_topics(tokens, tags, span, keep, topics, table)

        carries = runtime.map(count, blocks(len(tokens), TOKENS_AT_ONCE))
        return cls(table, np.concatenate([np.empty(0, np.int64), *carries]))

    def entries(self, runtime: Runtime) -> WordTopicEntries:
        """The counts that are not zero, summed over the ranks, in the order of the rows."""

        def list_entries(rows: slice) -> WordTopicEntries:
            words, topics, counts = WordTopicEntries.of(self._rows(rows))
            return WordTopicEntries(words + rows.start, topics, counts.astype(np.int64))

        def list_summed(block: tuple[slice, PackedRows]) -> WordTopicEntries:
            rows, counts = block
            words, topics = np.divmod(counts.cells(), self.table.shape[1])
            return WordTopicEntries(words + rows.start, topics, counts.numbers.astype(np.int64))

        if runtime.ranks.size == 1:
            listed = runtime.map(list_entries, self._blocks())
        else:
            listed = runtime.map(list_summed, summed_rows(self._rows, self.table.shape, runtime))
        return WordTopicEntries(*runtime.map(np.concatenate, zip(*listed, strict=True)))

    def margins(self, runtime: Runtime) -> tuple[Offsets, Offsets]:
        """The sum of each row, and of each column."""

        def add_up(rows: slice) -> tuple[Offsets, Offsets]:
            block = self._rows(rows)
            return block.sum(axis=1, dtype=np.int64), block.sum(axis=0, dtype=np.int64)

        by_word, by_topic = zip(*runtime.map(add_up, self._blocks()), strict=True)
        return np.concatenate(by_word), np.sum(by_topic, axis=0)

    def _blocks(self) -> list[slice]:
        return blocks(len(self.table), CELLS_AT_ONCE // self.table.shape[1])

    def _rows(self, rows: slice) -> np.ndarray:
        block = self.table[rows]
        cells = self.carries - rows.start * block.shape[1]
        cells = cells[(cells >= 0) & (cells < block.size)]
        if len(cells):
            block = block.astype(np.int64)
            np.add.at(block.reshape(-1), cells, MAX_COUNT + 1)
        return block


def count_tags(
    tokens: Ids, tags: Tags, words: int, topics: int, runtime: Runtime
) -> WordTopicEntries:
    """How often each word has each topic, other than the background topic."""
    return ExactCounts.of(tokens, tags, words, topics, runtime).entries(runtime)


class SamplerCounts:
    """The counts that a sampler's threads share.

    Sampling is limited by the time to fetch a word's row, so the table has only 16 bits for a
    count. A word with more than MAX_COUNTED_TOKENS is therefore counted on a fixed, even sample of
    that many. Its row is then too small by the same factor for every topic, which a draw ignores.

    Threads write to the table without locks, and so lose a rare update. The commonest words' rows
    and the totals would pass from core to core at every draw, so each task has its own copy.
    """

    def __init__(
        self,
        tokens: Ids,
        tags: Tags,
        words: int,
        topics: int,
        runtime: Runtime,
        earlier: WordTopicEntries | None = None,
    ) -> None:
        """Count this rank's tags and the `earlier` entries, and leave room for the other ranks'."""
        counts = ExactCounts.of(tokens, tags, words, topics, runtime)
        frequencies, totals = counts.margins(runtime)
        frequencies = runtime.ranks.add(frequencies)
        if earlier is not None:
            frequencies += np.bincount(earlier.words, earlier.values, words).astype(np.int64)
        self._shares = MAX_COUNTED_TOKENS / np.maximum(frequencies, MAX_COUNTED_TOKENS)
        self.keep = KEEP_ALL
        if len(sampled := np.flatnonzero(self._shares < 1)):
            self.keep = (self._shares[: sampled[-1] + 2] * KEEP_ALL).astype(np.uint32)
            del counts  # so that the two tables are never in memory together
            counts = ExactCounts.of(tokens, tags, words, topics, runtime, self.keep)
        self.table, self._totals = counts.table, totals[:topics].copy()
        self._hot_rows = self.table[: min(MAX_OWN_ROWS, MAX_OWN_CELLS // self.table.shape[1])]
        self._lock, self._random = threading.Lock(), runtime.random("rounding")
        self.shared = None
        if runtime.ranks.size > 1:
            self.shared = SharedCounts(self.table, self._totals, frequencies, runtime)
        if earlier is not None:
            with self.shared.on_every_rank() if self.shared else nullcontext():
                self.add(earlier)

    def add(self, entries: WordTopicEntries) -> None:
        """Add counts of other tokens, which may be negative. No task may be running."""
        cells, counts = (entries.words, entries.topics), entries.values
        # Rounding at random keeps many small changes to a sampled word from adding up to nothing.
        scaled = np.floor(counts * self._shares[entries.words] + self._random.random(len(counts)))
        self.table[cells] = (self.table[cells] + scaled).clip(0, MAX_COUNT)
        self._totals += np.bincount(entries.topics, counts, len(self._totals)).astype(np.int64)

    @contextmanager
    def own_copies(self) -> Iterator[tuple[Counts, Offsets]]:
        """A task's own hot rows and totals. What it changes in them is merged when it ends."""
        rows_before, totals_before = self._hot_rows.copy(), self._totals.copy()
        rows, totals = aligned_zeros(*rows_before.shape, dtype=np.uint16), totals_before.copy()
        rows[:] = rows_before
        yield rows, totals
        change = np.subtract(rows, rows_before, dtype=np.int32)
        with self._lock:
            change += self._hot_rows
            # This is `clip`, without the steps in Python during which that holds the GIL.
            np.maximum(change, 0, out=change)
            np.minimum(change, MAX_COUNT, out=self._hot_rows, casting="unsafe")
            self._totals += totals - totals_before


def row_width(topics: int) -> int:
    """The columns of a table of counts."""
    return padded(topics) if topics <= WIDE_ROW else padded(topics, WIDE_PADDING)
