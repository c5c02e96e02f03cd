"""How often each word has each context, a band of rows at a time.

The words' places are sorted by word, so a task sees all of its rows' contexts at once. No partial
counts are ever merged, and memory does not grow with the corpus.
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
from ntsg.embedding.sampling import keep_probabilities
from ntsg.runtime import Runtime
from ntsg.settings import Resolved

BLOCK = 1 << 19  # tokens
PLACES_PER_PASS = 1 << 24  # sorted at once, at 8 bytes each
PAIRS_PER_BAND = 1 << 19
MAX_PAIRS_A_WORD = 1 << 22  # a commoner word is counted at a sample of its places


class Band(NamedTuple):
    """Consecutive words' places in the text."""

    first: int
    starts: Offsets  # (words + 1,)
    places: Offsets


class Cooccurrences:
    def __init__(self, corpus: Corpus, contexts: int, settings: Resolved, runtime: Runtime) -> None:
        """Only the commonest words, `contexts` of them, count as contexts."""
        self.runtime, self.contexts, self.window = runtime, contexts, settings.window
        counts = corpus.vocabulary.free_counts
        keep = keep_probabilities(counts, settings.sample)
        self.frequencies = counts * keep  # expected, after subsampling
        self.text = self._subsampled(corpus, keep.astype(np.float32))

    def bands(self) -> Iterator[Band]:
        """Every word in order, from as few passes over the text as memory allows."""
        chances = np.minimum(MAX_PAIRS_A_WORD / (2 * self.window) / self.frequencies, 1)
        for first, last in pairwise(
            group_bounds(offsets_of(self.frequencies * chances), PLACES_PER_PASS)
        ):
            wanted = np.zeros(len(chances) + 1, np.float32)
            wanted[first:last] = chances[first:last]
            places, starts = PositionSample.sample(self.text, wanted, "places", self.runtime)
            starts = starts[first : last + 1]
            for low, high in pairwise(group_bounds(starts, PAIRS_PER_BAND // (2 * self.window))):
                bounds = starts[low : high + 1]
                yield Band(first + low, bounds - bounds[0], places[bounds[0] : bounds[-1]])

    def count(self, band: Band) -> tuple[Offsets, Ids, Offsets]:
        """The band's rows in CSR form: their starts, their contexts and the counts."""
        columns = self.contexts + 1  # the last takes all that is not a context
        cell_type = np.int32 if len(band.starts) * columns < 2**31 else np.int64  # sorts faster
        origins = np.arange(len(band.starts), dtype=cell_type) * columns
        windows = sliding_window_view(self.text, 2 * self.window + 1)[band.places - self.window]
        windows[:, self.window] = self.contexts
        cells = np.minimum(windows, self.contexts, dtype=cell_type)
        cells += np.repeat(origins[:-1], np.diff(band.starts))[:, None]
        cells, counts = np.unique(cells[windows < self.contexts], return_counts=True)
        starts = np.searchsorted(cells, origins)
        cells -= np.repeat(origins[:-1], np.diff(starts))
        return starts, cells.astype(np.int32, copy=False), counts

    def _subsampled(self, corpus: Corpus, keep: np.ndarray) -> Ids:
        """The kept tokens, with a window's width of the id after the last around each document."""
        tokens, ends, gap = corpus.tokens, corpus.starts[1:], len(keep)
        step = BLOCK // self.window

        def thin(begin: int) -> Ids:
            block = tokens[begin : begin + step]
            kept = drawn(keep.take(block), self.runtime.random("subsample", begin))
            first, last = np.searchsorted(ends, [begin, begin + step], "right")
            gaps = np.searchsorted(kept, ends[first:last] - begin)
            return np.insert(block[kept], np.repeat(gaps, self.window), gap)

        with ScratchFile(np.int32) as text:
            text.append(np.full(self.window, gap))
            for block in self.runtime.map(thin, range(0, len(tokens), step)):
                text.append(block)
            return text.mapped()
