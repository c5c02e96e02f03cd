"""Co-occurrence counts of words and their contexts, for a band of consecutive words at a time.

The positions in the text are sorted by word, so a task sees all the contexts of its words at once.
Partial counts never have to be merged, and memory does not grow with the corpus.
"""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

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

    def bands(self) -> Iterator[Band]:
        """Every word in order, from as few passes over the text as memory allows."""
        probabilities = np.minimum(MAX_PAIRS_PER_WORD / (2 * self.window) / self.frequencies, 1)
        for first, last in pairwise(
            group_bounds(offsets_of(self.frequencies * probabilities), POSITIONS_PER_PASS)
        ):
            wanted = np.zeros(len(probabilities) + 1, np.float32)
            wanted[first:last] = probabilities[first:last]
            positions, starts = PositionSample.sample(self.text, wanted, "places", self.runtime)
            starts = starts[first : last + 1]
            for low, high in pairwise(group_bounds(starts, PAIRS_PER_BAND // (2 * self.window))):
                bounds = starts[low : high + 1]
                yield Band(first + low, bounds - bounds[0], positions[bounds[0] : bounds[-1]])

    def count(self, band: Band) -> tuple[Offsets, Ids, Offsets]:
        """The band's rows in CSR form: their starts, their contexts and the counts."""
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
