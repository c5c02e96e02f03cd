"""Prototypes: the typical contexts of words. A sense consists of one or more of them.

A prototype is the mean context of a cluster of a word's uses, kept as a direction and a length.
"""

from collections.abc import Iterable
from dataclasses import dataclass, fields, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from ntsg.arrays import Codes, Floats, Ids, Tags, quantized, unit

GRANULARITIES = ("coarse", "normal", "fine")
TOPICS_PER_SENSE = 5


@dataclass(frozen=True)
class Prototypes:
    """A table of prototypes, as columns. Each column has a row for each prototype."""

    words: Ids  # the word that it belongs to
    codes: Codes  # (n, context size): its direction, quantized to bytes
    scales: Floats  # the factor that brings its codes to length one
    lengths: Floats  # the length of the mean context, which is greater for a tighter cluster
    shares: Floats  # the share of the word's uses that are in its cluster
    non_duplicate_share: Floats  # the share of the word's uses that are not copies of another
    capital_shares: Floats  # the share of its uses that have a capital; a half if that is unknown
    topics: Tags  # (n, TOPICS_PER_SENSE): the commonest topics of its uses
    topic_shares: Floats  # (n, TOPICS_PER_SENSE): their shares of its uses
    cuts: NDArray[np.int8]  # (n, granularities): the number of its sense at each granularity
    # A correction that is added to its meaning among the word vectors. The table has no columns
    # where the meanings follow from the contexts alone, as they do after training.
    corrections: Floats  # (n, stride or 0)

    @classmethod
    def from_means(cls, word: int | Ids, means: Floats, shares: Floats) -> Self:
        """Prototypes with these mean contexts, which have no topics and belong to no tree."""
        count = len(means)
        codes, scales = quantized(unit(means))
        return cls(
            words=np.full(count, word, np.int32),
            codes=codes,
            scales=scales,
            lengths=np.sqrt(np.vecdot(means, means)),
            shares=shares,
            non_duplicate_share=np.zeros(count, np.float32),
            capital_shares=np.full(count, 0.5, np.float32),
            topics=np.zeros((count, TOPICS_PER_SENSE), np.uint16),
            topic_shares=np.zeros((count, TOPICS_PER_SENSE), np.float32),
            cuts=np.zeros((count, len(GRANULARITIES)), np.int8),
            corrections=np.empty((count, 0), np.float32),
        )

    @classmethod
    def empty(cls, context_size: int) -> Self:
        return cls.from_means(0, np.empty((0, context_size), np.float32), np.empty(0, np.float32))

    @classmethod
    def concatenate(cls, tables: Iterable[Self]) -> Self:
        tables = list(tables)
        width = max(table.corrections.shape[1] for table in tables)
        columns = zip(*(table._widened(width).arrays().values() for table in tables), strict=True)
        return cls(*map(np.concatenate, columns))

    def arrays(self) -> dict[str, np.ndarray]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def directions(self) -> Floats:
        """A unit vector for each prototype."""
        return self.codes * self.scales[:, None]

    def take(self, rows: np.ndarray | slice) -> "Prototypes":
        return Prototypes(*(column[rows] for column in self.arrays().values()))

    def _widened(self, width: int) -> Self:
        """With corrections of this width, which are zero if there were none."""
        if self.corrections.shape[1] == width:
            return self
        return replace(self, corrections=np.zeros((len(self.words), width), np.float32))
