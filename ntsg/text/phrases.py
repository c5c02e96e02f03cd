"""Joining the words of known phrases into single tokens, in training and in queries alike."""

from typing import NamedTuple

import numpy as np

from ntsg.arrays import Ids, Marks, Offsets, ragged_places
from ntsg.backends.runs import Mark

MAX_WORDS = 8
# In each round, a match is taken if no better one overlaps it. Only "ha ha ha ..." needs more.
ROUNDS = 3


def linked(marks: Marks, starts: Offsets) -> np.ndarray:
    """Whether each token has only space or a hyphen between it and the next of its text."""
    after, before = marks[:-1] >> 4, marks[1:] & 15
    links = np.zeros(len(marks), bool)
    links[:-1] = (after == before) & ((after == Mark.NONE.value) | (after == Mark.DASH.value))
    links[starts[starts > 0] - 1] = False
    return links


class Matches(NamedTuple):
    """Phrases in a text, in its order. No two overlap."""

    at: Offsets
    lengths: Offsets
    ids: Ids

    def joined(self, ids: Ids, marks: Marks, starts: Offsets) -> tuple[Ids, Marks, Offsets]:
        """A phrase takes the punctuation before its first word and after its last."""
        ids, marks, swallowed = ids.copy(), marks.copy(), self._swallowed()
        ids[self.at] = self.ids
        marks[self.at] = marks[self.at] & 0x0F | marks[self.at + self.lengths - 1] & 0xF0
        starts = starts - np.searchsorted(swallowed, starts)
        return np.delete(ids, swallowed), np.delete(marks, swallowed), starts

    def spans(self, spans: Offsets) -> Offsets:
        spans = spans.copy()
        spans[self.at, 1] = spans[self.at + self.lengths - 1, 1]
        return np.delete(spans, self._swallowed(), axis=0)

    def take(self, chosen: np.ndarray) -> "Matches":
        return Matches(self.at[chosen], self.lengths[chosen], self.ids[chosen])

    def _swallowed(self) -> Offsets:
        owner, place = ragged_places(self.lengths - 1)
        return self.at[owner] + place + 1


class PhraseMatcher:
    """A trie with a sorted array for each depth, so that all places descend it together."""

    def __init__(self, phrases: Ids, words: int) -> None:
        """Each row is a phrase's id and then its words', padded with -1. Earlier rows win."""
        self.ids, parts, self.base = phrases[:, 0], phrases[:, 1:], words + 1
        self.lengths = (parts >= 0).sum(axis=1)
        self.begins, self.continues = np.zeros((2, self.base), bool)  # the last is for -1
        self.begins[parts[:, 0]] = self.continues[parts[:, 1]] = True
        self.levels: list[tuple[Offsets, Offsets]] = []  # edges, and the row that ends at each
        rows, nodes = np.arange(len(parts)), parts[:, 0].astype(np.int64)
        for depth in range(1, self.lengths.max(initial=0)):
            longer = self.lengths[rows] > depth
            rows, nodes = rows[longer], nodes[longer]
            edges, nodes = np.unique(nodes * self.base + parts[rows, depth], return_inverse=True)
            endings, is_whole = np.full(len(edges), -1), self.lengths[rows] == depth + 1
            endings[nodes[is_whole]] = rows[is_whole]
            self.levels.append((edges, endings))

    def join(self, ids: Ids, marks: Marks, starts: Offsets) -> tuple[Ids, Marks, Offsets]:
        return self.find(ids, marks, starts).joined(ids, marks, starts)

    def find(self, ids: Ids, marks: Marks, starts: Offsets) -> Matches:
        """A token of -1 is in no phrase."""
        links = linked(marks, starts)
        at = np.flatnonzero(self.begins.take(ids[:-1]) & self.continues.take(ids[1:]) & links[:-1])
        nodes, found = ids[at].astype(np.int64), [(at[:0], at[:0])]
        for depth, (edges, endings) in enumerate(self.levels, 1):
            goes_on = links[at + depth - 1]
            at, nodes = at[goes_on], nodes[goes_on]
            wanted = nodes * self.base + ids[at + depth] % self.base
            nodes = np.searchsorted(edges, wanted).clip(max=len(edges) - 1)
            exists = edges[nodes] == wanted
            at, nodes = at[exists], nodes[exists]
            rows = endings[nodes]
            found.append((at[rows >= 0], rows[rows >= 0]))
        at, rows = map(np.concatenate, zip(*found, strict=True))
        chosen = _without_overlaps(at, self.lengths[rows], rows * len(ids) + at, len(ids))
        chosen = chosen[np.argsort(at[chosen])]
        return Matches(at[chosen], self.lengths[rows[chosen]], self.ids[rows[chosen]])


def _without_overlaps(at: Offsets, lengths: Offsets, ranks: Offsets, size: int) -> Offsets:
    """The matches to take, given that the lower rank is the better."""
    owner, place = ragged_places(lengths)
    tokens, best = at[owner] + place, np.empty(size, np.int64)
    is_taken, is_covered = np.zeros(len(at), bool), np.zeros(size, bool)

    def fails(flags: np.ndarray) -> np.ndarray:
        """For each token of a match, whether any token of that match is flagged."""
        return np.bincount(owner[flags], minlength=len(at))[owner] > 0

    for _ in range(ROUNDS):
        best[tokens] = np.iinfo(np.int64).max
        np.minimum.at(best, tokens, ranks[owner])
        wins = ~fails(best[tokens] != ranks[owner])
        is_taken[owner[wins]] = is_covered[tokens[wins]] = True
        is_open = ~fails(is_covered[tokens])
        owner, tokens = owner[is_open], tokens[is_open]
        if not len(owner):
            break
    return np.flatnonzero(is_taken)
