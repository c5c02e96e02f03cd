"""The words' static vectors, stored in two bytes for each entry."""

from dataclasses import dataclass

import numpy as np

from ntsg.arrays import Codes, Floats, Ids, Offsets, in_two_bytes
from ntsg.backends import Backend
from ntsg.backends.checked import ALL_ONES
from ntsg.backends.jobs import WordTables
from ntsg.errors import InputError
from ntsg.lazy import cached_property

EVERY = slice(None)


@dataclass(frozen=True)
class WordVectors:
    """An entry is (high + low / 256) * its row's step. A search scans the high bytes alone."""

    high: Codes  # (words, stride)
    low: Codes  # the same, or no rows
    steps: Floats  # (words,): what one unit of a row's high bytes is worth
    lengths: Floats  # (words,): each row's length, which is above zero
    unrounded: Floats  # in place of the low bytes, if a user's own vectors must stay as they were
    ngrams: Floats  # (buckets, stride), or no rows
    # The two sides of the trained score. Both have no rows unless the user asked to keep them, and
    # so have the inputs if the static vectors are the same.
    inputs: Floats
    outputs: Floats

    @classmethod
    def of(cls, table: Floats, ngrams: Floats, rounded: bool = True) -> "WordVectors":
        high, low, steps, lengths = in_two_bytes(table)
        no_rows = table[:0].copy()
        low, unrounded = (low, no_rows) if rounded else (low[:0].copy(), table)
        return cls(high, low, steps, lengths, unrounded, ngrams, no_rows, no_rows)

    @property
    def stride(self) -> int:
        return self.ngrams.shape[1]

    def rows(self, words: np.ndarray | slice = EVERY) -> Floats:
        if len(self.unrounded):
            return self.unrounded[words].copy()
        entries: Floats = np.divide(self.low[words], 256, dtype=np.float32)
        entries += self.high[words]
        entries *= self.steps[words][..., None]
        return entries

    def trained_inputs(self, words: np.ndarray | slice = EVERY) -> Floats:
        """The input vectors that go with `outputs`."""
        return self.inputs[words].copy() if len(self.inputs) else self.rows(words)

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
            raise InputError("the model's vectors are damaged; restore or remake it")
        return WordTables(self.high, self.low, scales, self.unrounded)


def centre(vectors: Floats, counts: np.ndarray) -> Floats:
    """The mean vector, with each word weighted by the square root of its count."""
    weights = np.sqrt(counts, dtype=np.float32)
    return weights @ vectors / weights.sum()
