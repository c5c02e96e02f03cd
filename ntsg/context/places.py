"""Words at their places in texts: what the corpus and every query have in common."""

from typing import NamedTuple

import numpy as np

from ntsg.arrays import Ids, Marks, Offsets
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
    def of_all(cls, ids: Ids, marks: Marks, starts: Offsets) -> "Places":
        lengths = starts[1:] - starts[:-1]
        bounds = starts[:-1].repeat(lengths), starts[1:].repeat(lengths)
        return cls(ids, ids, marks, np.arange(len(ids)), *bounds)

    @classmethod
    def in_corpus(cls, corpus: Corpus, at: Offsets) -> "Places":
        tokens, starts = corpus.tokens, corpus.starts
        text = np.searchsorted(starts, at, "right")
        return cls(tokens[at], tokens, corpus.marks, at, starts[text - 1], starts[text])

    def take(self, which: np.ndarray | slice) -> "Places":
        bounds = self.begin[which], self.end[which]
        return Places(self.words[which], self.ids, self.marks, self.at[which], *bounds)

    def around(self, values: np.ndarray, offsets: np.ndarray, outside: int) -> np.ndarray:
        """`ids` or `marks` at each offset from each place, or `outside` beyond its text."""
        at = self.at[:, None] + offsets
        inside = (self.begin[:, None] <= at) & (at < self.end[:, None]) & (self.at[:, None] >= 0)
        return np.where(inside, values.take(at, mode="clip"), outside)

    def reach(self, words: int) -> tuple[Offsets, Offsets]:
        """The range of `ids` within so many words of each place, or the start of its text."""
        unplaced = self.at < 0
        end = np.where(unplaced, self.begin + MAX_SEGMENT, self.at + (words + 1))
        return np.maximum(self.at - words, self.begin), np.minimum(end, self.end)
