"""One vector a word."""

from dataclasses import dataclass

import numpy as np

from ntsg.arrays import Codes, Floats, Ids, Offsets, in_two_bytes
from ntsg.backends import Backend
from ntsg.backends.checked import ALL_ONES
from ntsg.backends.jobs import WordTables
from ntsg.lazy import cached_property

EVERY = slice(None)


@dataclass(frozen=True)
class WordVectors:
    """An entry is (high + low / 256) * its row's step. A search scans the high bytes alone."""

    high: Codes  # (words, stride)
    low: Codes
    steps: Floats  # (words,)
    lengths: Floats  # above zero
    unrounded: Floats  # the vectors of a model that was saved as floats; else no rows
    ngrams: Floats  # (buckets, stride), or no rows

    @classmethod
    def of(cls, table: Floats, ngrams: Floats) -> "WordVectors":
        return cls(*in_two_bytes(table), table[:0].copy(), ngrams)

    @property
    def stride(self) -> int:
        return self.ngrams.shape[1]

    def rows(self, words: np.ndarray | slice = EVERY) -> Floats:
        if len(self.unrounded):
            return self.unrounded[words].copy()
        entries = self.low[words].astype(np.float32)
        entries /= 256
        entries += self.high[words]
        entries *= self.steps[words][..., None]
        return entries

    def pool(self, backend: Backend, ids: Ids, bags: Offsets, weights: Floats = ALL_ONES) -> Floats:
        """`Backend.pool` of the rows."""
        if len(self.unrounded):
            return backend.pool(self.unrounded, ids, bags, weights)
        return backend.pool(self.high, ids, bags, weights, self.steps, self.low)

    @cached_property
    def units(self) -> WordTables:
        """The rows at length one."""
        scales = self.steps / self.lengths
        if not np.isfinite(scales).all():
            raise ValueError("the model's vectors are damaged; restore or remake it")
        return WordTables(self.high, self.low, scales, self.unrounded)


def centre(vectors: Floats, counts: np.ndarray) -> Floats:
    """The offset that all vectors share, and that makes every two of them look alike."""
    weights = np.sqrt(counts, dtype=np.float32)
    return weights @ vectors / weights.sum()
