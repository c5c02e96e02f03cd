"""The words, and the shorter phrases, that stand within each phrase of a vocabulary."""

from itertools import combinations
from typing import NamedTuple

import numpy as np

from ntsg.arrays import Ids, Offsets, offsets_of
from ntsg.corpus.vocabulary import Vocabulary


class PhraseMembers(NamedTuple):
    """A row for each member of each phrase, sorted by phrase and then by where it begins."""

    starts: Offsets  # (words + 1,): where each phrase's rows begin; a single word has none
    phrases: Offsets  # the phrase's id
    ids: Offsets  # the member's id
    firsts: Offsets  # how many of the phrase's words come before the member
    lengths: Offsets  # how many of them the member covers
    phrase_words: Ids  # (rows, most words): the phrase's words, padded with -1

    @classmethod
    def of(cls, vocabulary: Vocabulary) -> "PhraseMembers":
        phrase_ids, words = vocabulary.phrases[:, 0], vocabulary.phrases[:, 1:]
        rows, firsts = np.nonzero(words >= 0)
        single_words = np.column_stack([rows, words[rows, firsts], firsts, np.ones_like(rows)])
        table = np.concatenate([single_words, _nested_phrases(vocabulary)])
        rows, ids, firsts, lengths = table[np.lexsort((table[:, 2], phrase_ids[table[:, 0]]))].T
        starts = offsets_of(np.bincount(phrase_ids[rows], minlength=len(vocabulary)))
        return cls(
            starts, phrase_ids[rows].astype(np.int64), ids.copy(), firsts, lengths, words[rows]
        )

    def rows_of(self, member: int) -> Offsets:
        return np.flatnonzero(self.ids == member)


def _nested_phrases(vocabulary: Vocabulary) -> Offsets:
    """Such as "united nations" in "united nations charter": (phrase's row, id, first, length)."""
    rows = vocabulary.phrases.tolist()
    spelt = [tuple(word for word in words if word >= 0) for _, *words in rows]
    ids = {words: row[0] for words, row in zip(spelt, rows, strict=True)}
    found = [
        (row, ids[words[first:end]], first, end - first)
        for row, words in enumerate(spelt)
        if len(words) > 2
        for first, end in combinations(range(len(words) + 1), 2)
        if end - first < len(words) and words[first:end] in ids
    ]
    return np.array(found, np.int64).reshape(-1, 4)
