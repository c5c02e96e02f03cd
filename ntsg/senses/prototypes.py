"""Typical contexts of words. A sense is one or more of them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields
from typing import Self

import numpy as np
from numpy.typing import NDArray

from ntsg.arrays import Codes, Floats, Ids, Tags, quantized, unit

GRANULARITIES = ("coarse", "normal", "fine")
MOST_TOPICS = 5


@dataclass(frozen=True)
class Prototypes:
    """One a row."""

    words: Ids
    codes: Codes  # (n, context size): the direction of its uses' mean context
    scales: Floats  # which bring `codes` to length one
    lengths: Floats  # of that mean, which is its own uses' mean dot with the direction
    shares: Floats  # of the word's uses
    originality: Floats  # how far the word's vector owes to uses like these, and not to copies
    topics: Tags  # (n, MOST_TOPICS): those of its uses, commonest first
    topic_shares: Floats
    cuts: NDArray[np.int8]  # (n, granularities): its sense in each cut of the word's tree

    @classmethod
    def plain(cls, word: int | Ids, means: Floats, shares: Floats) -> Self:
        """A word's prototypes with these mean contexts, which have no topics and are in no tree."""
        count, zeros = len(means), np.zeros(len(means), np.float32)
        return cls(
            np.full(count, word, np.int32),
            *quantized(unit(means)),
            np.linalg.norm(means, axis=1),
            shares,
            zeros,
            *main_topics(zeros[:, None]),
            np.zeros((count, len(GRANULARITIES)), np.int8),
        )

    @classmethod
    def none(cls, size: int) -> Self:
        return cls.plain(0, np.empty((0, size), np.float32), np.empty(0, np.float32))

    @classmethod
    def joined(cls, parts: Iterable[Self]) -> Self:
        columns = zip(*(part.arrays().values() for part in parts), strict=True)
        return cls(*map(np.concatenate, columns))

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> Self:
        return cls(**arrays)

    def arrays(self) -> dict[str, np.ndarray]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def directions(self) -> Floats:
        return self.codes * self.scales[:, None]

    def take(self, rows: np.ndarray | slice) -> "Prototypes":
        return Prototypes(*(column[rows] for column in self.arrays().values()))


def main_topics(counts: Floats) -> tuple[Tags, Floats]:
    """The commonest topics of each row and their shares. The last column is the background's."""
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1e-9)
    shares = np.pad(shares[:, :-1], ((0, 0), (0, MOST_TOPICS)))
    best = np.argsort(-shares, axis=1, kind="stable")[:, :MOST_TOPICS]
    return best.astype(np.uint16), np.take_along_axis(shares, best, axis=1)
