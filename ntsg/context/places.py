"""Words at their places in texts: what the corpus and every query have in common."""

from typing import NamedTuple

import numpy as np

from ntsg.arrays import Floats, Ids, Marks, Offsets
from ntsg.backends.jobs import MAX_SEGMENT
from ntsg.corpus import Corpus


class Places(NamedTuple):
    words: Ids  # (n,): -1 for a word that is made of subwords
    ids: Ids  # the texts, end to end
    marks: Marks  # the punctuation around each of `ids`
    at: Offsets  # (n,): where the word stands in `ids`, or -1 if its text only surrounds it
    begin: Offsets  # (n,): the bounds of its text
    end: Offsets

    @classmethod
    def within(cls, ids: Ids, marks: Marks, starts: Offsets, at: Offsets) -> "Places":
        text = np.searchsorted(starts, at, "right")
        return cls(ids[at], ids, marks, at, starts[text - 1], starts[text])

    @classmethod
    def in_corpus(cls, corpus: Corpus, at: Offsets) -> "Places":
        return cls.within(corpus.tokens, corpus.marks, corpus.starts, at)

    def take(self, which: np.ndarray | slice) -> "Places":
        bounds = self.begin[which], self.end[which]
        return Places(self.words[which], self.ids, self.marks, self.at[which], *bounds)

    def around(self, values: np.ndarray, offsets: np.ndarray, outside: int) -> np.ndarray:
        """`ids` or `marks` at each offset from each place, or `outside` beyond its text."""
        at = self.at[:, None] + offsets
        inside = (self.begin[:, None] <= at) & (at < self.end[:, None]) & (self.at[:, None] >= 0)
        return np.where(inside, values.take(at, mode="clip"), outside)


class Window:
    """Weights for the words around a place, by their distance from it."""

    def __init__(self, before: int, after: int, falloff: float, unplaced: float = 0.0) -> None:
        """`unplaced` is the weight of every word in a text that lacks the word itself."""
        self.before, self.after = before, after
        distances = np.abs(np.arange(-before, after + 1))
        profile = np.where(distances, np.maximum(distances, 1) ** -float(falloff), 0)
        self.weights: Floats = np.append(profile, np.full(MAX_SEGMENT, unplaced)).astype(np.float32)

    def bags(self, places: Places) -> Offsets:
        """Ranges of `places.ids` and of `weights`, for `Backend.pool`."""
        bags = np.empty((len(places.at), 3), np.int64)
        begin, end, first = bags.T
        np.maximum(places.at - self.before, places.begin, out=begin)
        np.minimum(places.at + (self.after + 1), places.end, out=end)
        np.subtract(begin + self.before, places.at, out=first)
        if (unplaced := places.at < 0).any():
            end[unplaced] = np.minimum(places.end, begin + MAX_SEGMENT)[unplaced]
            first[unplaced] = self.before + self.after + 1
        return bags
