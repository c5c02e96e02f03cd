"""Words at their places in texts: what the corpus and every query have in common."""

from typing import NamedTuple

import numpy as np

from ntsg.arrays import Ids, Marks, Offsets
from ntsg.backends.jobs import MAX_SEGMENT
from ntsg.corpus import Corpus


class Targets(NamedTuple):
    words: Ids  # (n,): -1 for a word that is made of subwords
    ids: Ids  # the texts, end to end
    marks: Marks  # the punctuation around each of `ids`
    at: Offsets  # (n,): where the word stands in `ids`, or -1 if its text only surrounds it
    begin: Offsets  # (n,): the bounds of its text
    end: Offsets

    @classmethod
    def in_texts(cls, ids: Ids, marks: Marks, starts: Offsets, at: Offsets) -> "Targets":
        text = starts.searchsorted(at, "right")
        return cls(ids[at], ids, marks, at, starts[text - 1], starts[text])

    @classmethod
    def in_corpus(cls, corpus: Corpus, at: Offsets) -> "Targets":
        return cls.in_texts(corpus.tokens, corpus.marks, corpus.starts, at)

    def take(self, which: np.ndarray | slice) -> "Targets":
        bounds = self.begin[which], self.end[which]
        return Targets(self.words[which], self.ids, self.marks, self.at[which], *bounds)

    def around(self, values: np.ndarray, offsets: np.ndarray, outside: int) -> np.ndarray:
        """`ids` or `marks` at each offset from each place, or `outside` beyond its text."""
        at = self.at[:, None] + offsets
        inside = (self.begin[:, None] <= at) & (at < self.end[:, None]) & (self.at[:, None] >= 0)
        return np.where(inside, values.take(at, mode="clip"), outside)

    def reach(self, words: int) -> list[tuple[int, int]]:
        """The range of `ids` within so many words of each place, or the start of its text."""
        bounds = zip(self.at.tolist(), self.begin.tolist(), self.end.tolist(), strict=True)
        return [
            (max(at - words, begin), min(at + words + 1 if at >= 0 else begin + MAX_SEGMENT, end))
            for at, begin, end in bounds
        ]

    def context_ids(self, words: int) -> Ids:
        """A row for each place: the ids within `reach`, filled up with its word."""
        ranges = self.reach(words)
        said = self.words[:, None].repeat(1 + max(end - begin for begin, end in ranges), axis=1)
        for row, (begin, end) in enumerate(ranges):
            said[row, : end - begin] = self.ids[begin:end]
        return said
