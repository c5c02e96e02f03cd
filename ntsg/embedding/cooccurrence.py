"""Co-occurrence counts of words and their contexts, for a band of consecutive words at a time.

The positions in the text are sorted by word, so a task sees all the contexts of its words at once.
One process never has to merge partial counts, and its memory does not grow with the corpus. Several
ranks own the bands in turn, and send their counts of each band to its owner.
"""

from collections.abc import Callable, Iterator
from itertools import islice, pairwise
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ntsg.arrays import Ids, Offsets, group_bounds, offsets_of
from ntsg.corpus import Corpus
from ntsg.corpus.sampling import PositionSample, drawn
from ntsg.corpus.scratch import ScratchFile
from ntsg.embedding.constants import MAX_PAIRS_PER_WORD
from ntsg.embedding.sampling import keep_probabilities
from ntsg.runtime import Runtime
from ntsg.settings import Resolved

Result = TypeVar("Result")
# Some rows in CSR form: their starts, their contexts and the counts.
Counts = tuple[Offsets, Ids, np.ndarray]

BLOCK = 1 << 19  # tokens
POSITIONS_PER_PASS = 1 << 24  # positions that are sorted at once, at 8 bytes each
PAIRS_PER_BAND = 1 << 19


class Band(NamedTuple):
    """The positions in the text of some consecutive words."""

    first: int  # the id of the first of the words
    starts: Offsets  # (words + 1,): where each word's positions begin
    positions: Offsets


class Cooccurrences:
    def __init__(self, corpus: Corpus, contexts: int, settings: Resolved, runtime: Runtime) -> None:
        """Only the `contexts` commonest words count as contexts."""
        self.runtime, self.contexts, self.window = runtime, contexts, settings.window
        counts = corpus.vocabulary.free_counts
        keep = keep_probabilities(counts, settings.sample)
        self.frequencies = counts * keep  # the expected counts after subsampling
        self.text = self._subsampled(corpus, keep.astype(np.float32))

    def map(self, work: Callable[[int, Counts], Result]) -> Iterator[Result]:
        """`work(first word, all the ranks' counts)` for each band that this rank owns."""
        runtime, ranks, bands = self.runtime, self.runtime.ranks, self.bands()
        if ranks.size == 1:
            yield from runtime.map(lambda band: work(band.first, self.count(band)), bands)
            return

        def count_compactly(band: Band) -> Counts:
            starts, contexts, counts = self.count(band)
            return starts, contexts, counts.astype(np.min_scalar_type(counts.max(initial=0)))

        def work_on_sum(task: tuple[Band, tuple[Counts, ...]]) -> Result:
            band, parts = task
            total = self._summed(parts)
            return work(band.first, (total.indptr, total.indices, total.data))

        while batch := list(islice(bands, ranks.size * runtime.threads)):
            counted = list(runtime.map(count_compactly, batch))
            received = ranks.send([counted[rank :: ranks.size] for rank in range(ranks.size)])
            own = zip(batch[ranks.rank :: ranks.size], zip(*received, strict=True), strict=True)
            yield from runtime.map(work_on_sum, own)

    def bands(self) -> Iterator[Band]:
        """Every word in order, from as few passes over the text as memory allows.

        The bounds follow the expected numbers of positions, which all the ranks agree on.
        """
        probabilities = np.minimum(MAX_PAIRS_PER_WORD / (2 * self.window) / self.frequencies, 1)
        expected = offsets_of(self.frequencies * probabilities)
        passes = group_bounds(expected, POSITIONS_PER_PASS * self.runtime.ranks.size)
        for first, last in pairwise(passes):
            wanted = np.zeros(len(probabilities) + 1, np.float32)
            wanted[first:last] = probabilities[first:last]
            positions, starts = PositionSample.sample(self.text, wanted, "places", self.runtime)
            starts = starts[first : last + 1]
            in_pass = expected[first : last + 1] - expected[first]
            for low, high in pairwise(group_bounds(in_pass, PAIRS_PER_BAND // (2 * self.window))):
                bounds = starts[low : high + 1]
                yield Band(first + low, bounds - bounds[0], positions[bounds[0] : bounds[-1]])

    def count(self, band: Band) -> Counts:
        """The band's rows, in this rank's share of the text."""
        # Each pair of a word and a context is numbered as a cell of a dense matrix, and sorting
        # those numbers counts them. An extra column takes every token that is not a context.
        columns = self.contexts + 1
        cell_type = np.int32 if len(band.starts) * columns < 2**31 else np.int64  # sorts faster
        first_cells = np.arange(len(band.starts), dtype=cell_type) * columns
        windows = sliding_window_view(self.text, 2 * self.window + 1)[band.positions - self.window]
        windows[:, self.window] = self.contexts  # a token is not its own context
        cells = np.minimum(windows, self.contexts, dtype=cell_type)
        cells += np.repeat(first_cells[:-1], np.diff(band.starts))[:, None]
        cells, counts = np.unique(cells[windows < self.contexts], return_counts=True)
        starts = np.searchsorted(cells, first_cells)
        cells -= np.repeat(first_cells[:-1], np.diff(starts))
        return starts, cells.astype(np.int32, copy=False), counts

    def _summed(self, parts: tuple[Counts, ...]) -> Any:
        """By halves, since a running total would be copied once for every rank."""
        from scipy.sparse import csr_array

        if half := len(parts) // 2:
            return self._summed(parts[:half]) + self._summed(parts[half:])
        starts, contexts, counts = parts[0]
        rows = counts.astype(np.int32), contexts, starts.astype(np.int32)
        return csr_array(rows, shape=(len(starts) - 1, self.contexts))

    def _subsampled(self, corpus: Corpus, keep: np.ndarray) -> Ids:
        """The tokens that subsampling keeps. Each document is surrounded by a window's width of a
        padding id, so that no window reaches into another document."""
        tokens, ends, padding = corpus.tokens, corpus.starts[1:], len(keep)
        step = BLOCK // self.window

        def subsample_block(begin: int) -> Ids:
            block = tokens[begin : begin + step]
            kept = drawn(keep.take(block), self.runtime.random("subsample", begin))
            first, last = np.searchsorted(ends, [begin, begin + step], "right")
            document_ends = np.searchsorted(kept, ends[first:last] - begin)
            return np.insert(block[kept], np.repeat(document_ends, self.window), padding)

        with ScratchFile(np.int32) as text:
            text.append(np.full(self.window, padding))
            for block in self.runtime.map(subsample_block, range(0, len(tokens), step)):
                text.append(block)
            return text.mapped()
