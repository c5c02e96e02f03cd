"""Target words in their texts. Training and every query describe a word in context this way."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ntsg.arrays import Ids, Marks, Offsets
from ntsg.backends.interner import find_cases, locate
from ntsg.backends.jobs import MAX_SEGMENT
from ntsg.corpus.constants import CASE_REACH
from ntsg.corpus.store import Corpus


class Targets(NamedTuple):
    """A batch of target words. Several may stand in one text."""

    words: Ids  # (targets,): -1 for a word that only subwords know
    ids: Ids  # the tokens of all the texts, end to end
    marks: Marks  # the punctuation around each of `ids`
    at: Offsets  # (targets,): each one's position in `ids`, or -1 if its text does not contain it
    begin: Offsets  # (targets,): the bounds of each one's text in `ids`
    end: Offsets

    @classmethod
    def in_texts(cls, ids: Ids, marks: Marks, starts: Offsets, at: Offsets) -> "Targets":
        """The words at these positions, in texts that begin at `starts`."""
        texts = locate(starts, at)
        return cls(ids.take(at), ids, marks, at, starts.take(texts), starts[1:].take(texts))

    @classmethod
    def in_corpus(cls, corpus: Corpus, at: Offsets) -> "Targets":
        return cls.in_texts(corpus.tokens, corpus.marks, corpus.starts, at)

    def take(self, which: np.ndarray | slice) -> "Targets":
        bounds = self.begin[which], self.end[which]
        return Targets(self.words[which], self.ids, self.marks, self.at[which], *bounds)

    def around(self, values: np.ndarray, offsets: np.ndarray, outside: int) -> np.ndarray:
        """`ids` or `marks` at each offset from each target, or `outside` beyond its text."""
        at = self.at[:, None] + offsets
        inside = (self.begin[:, None] <= at) & (at < self.end[:, None]) & (self.at[:, None] >= 0)
        return np.where(inside, values.take(at, mode="clip"), outside)

    def cases(self) -> NDArray[np.int8]:
        """What each target's first letter says about whether it is a name.

        1 is a capital that its position does not explain, and -1 is lower case in such a position,
        in a text that has capitals elsewhere. 0 says nothing: the target begins its text or
        follows any punctuation but a comma, or the words around it are all in lower case, or
        mostly have capitals, as in a headline.
        """
        return find_cases(self.marks, self.at, self.begin, self.end, CASE_REACH)

    def windows(self, reach: int) -> list[tuple[int, int]]:
        """The range of `ids` within `reach` words of each target.

        For a text that does not contain its target, the range is the beginning of the text.
        """
        bounds = zip(self.at.tolist(), self.begin.tolist(), self.end.tolist(), strict=True)
        return [
            (max(at - reach, begin), min(at + reach + 1 if at >= 0 else begin + MAX_SEGMENT, end))
            for at, begin, end in bounds
        ]

    def context_ids(self, reach: int) -> Ids:
        """A row for each target, with the ids in its window, padded with the target's own id."""
        windows = self.windows(reach)
        rows = self.words[:, None].repeat(1 + max(end - begin for begin, end in windows), axis=1)
        for row, (begin, end) in enumerate(windows):
            rows[row, : end - begin] = self.ids[begin:end]
        return rows
