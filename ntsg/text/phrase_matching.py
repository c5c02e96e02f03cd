"""Finding known phrases among tokens and joining each into one, in training and queries alike."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from ntsg.arrays import Ids, Marks, Mask, Offsets, ragged_indices
from ntsg.text.constants import OVERLAP_ROUNDS
from ntsg.text.punctuation import (
    END_OF_DOCUMENT,
    PLAIN_GAP,
    code_before,
    gap_codes,
    mark_after,
    pack_marks,
)


class PhraseMatches(NamedTuple):
    """The phrases that were found among some tokens, in the text's order. No two overlap."""

    firsts: Offsets  # the place of each one's first token
    lengths: Offsets  # in tokens
    ids: Ids  # each phrase's own id in the vocabulary

    def joined(self, ids: Ids, marks: Marks, starts: Offsets) -> tuple[Ids, Marks, Offsets]:
        """The same tokens, marks and documents' starts, with each phrase as a single token."""
        ids, marks = ids.copy(), marks.copy()
        ids[self.firsts] = self.ids
        # A phrase has its first word's capital and punctuation before, and its last word's after.
        before, after = code_before(marks[self.firsts]), mark_after(marks[self._lasts()])
        marks[self.firsts] = pack_marks(before, after)
        removed = self._later_tokens()
        starts = starts - np.searchsorted(removed, starts)
        return np.delete(ids, removed), np.delete(marks, removed), starts

    def spans(self, spans: Offsets) -> Offsets:
        """The tokens' spans in the text, with a single span for each phrase."""
        spans = spans.copy()
        spans[self.firsts, 1] = spans[self._lasts(), 1]
        return np.delete(spans, self._later_tokens(), axis=0)

    def take(self, chosen: np.ndarray) -> "PhraseMatches":
        return PhraseMatches(self.firsts[chosen], self.lengths[chosen], self.ids[chosen])

    def _lasts(self) -> Offsets:
        return self.firsts + self.lengths - 1

    def _later_tokens(self) -> Offsets:
        """The places of all the phrases' tokens but their first."""
        match, offset = ragged_indices(self.lengths - 1)
        return self.firsts[match] + 1 + offset


class _TrieLevel(NamedTuple):
    """The nodes of the trie at one depth. A node's number is its place in these arrays."""

    edges: Offsets  # for each node, its parent and its word as one number from `_edge`; sorted
    phrase_rows: Offsets  # the phrase that ends at each node, or -1


class PhraseMatcher:
    """A trie of the phrases' words.

    Each level is a sorted array, so that one binary search in NumPy moves all of a text's
    candidates down by a word. The top level is not stored, as its nodes are the first words' ids.
    """

    def __init__(
        self, phrases: Ids, vocabulary_size: int, gaps: Mapping[int, list[int]] | None = None
    ) -> None:
        """Each row is a phrase's id and then its words' ids, padded with -1.

        Where two phrases overlap in a text, the one in the earlier row is joined. `gaps` has the
        codes of the gaps within each phrase that has punctuation, by the phrase's id.
        """
        self._ids, words = phrases[:, 0], phrases[:, 1:]
        self._lengths = (words >= 0).sum(axis=1)
        gaps = gaps or {}
        self._gaps = np.full(words.shape, PLAIN_GAP, np.uint8)
        for row, id_ in enumerate(self._ids.tolist() if gaps else ()):
            own_gaps = gaps.get(id_, [])
            self._gaps[row, : len(own_gaps)] = own_gaps
        self._has_punctuation = bool(gaps)
        self._base = vocabulary_size + 1  # an unknown word's id, -1, wraps around to the last value
        self._is_first_word = np.zeros(self._base, bool)
        self._is_first_word[words[:, 0]] = True
        self._is_second_word = np.zeros(self._base, bool)
        self._is_second_word[words[:, 1]] = True

        self._levels: list[_TrieLevel] = []
        rows, nodes = np.arange(len(words)), words[:, 0].astype(np.int64)
        for depth in range(1, self._lengths.max(initial=0)):
            goes_on = self._lengths[rows] > depth
            rows, nodes = rows[goes_on], nodes[goes_on]
            edges, nodes = np.unique(self._edge(nodes, words[rows, depth]), return_inverse=True)
            ends_here = self._lengths[rows] == depth + 1
            phrase_rows = np.full(len(edges), -1)
            last_nodes, earliest = np.unique(nodes[ends_here], return_index=True)
            phrase_rows[last_nodes] = rows[ends_here][earliest]
            self._levels.append(_TrieLevel(edges, phrase_rows))

    def join(self, ids: Ids, marks: Marks, starts: Offsets) -> tuple[Ids, Marks, Offsets]:
        return self.find(ids, marks, starts).joined(ids, marks, starts)

    def find(self, ids: Ids, marks: Marks, starts: Offsets) -> PhraseMatches:
        """The phrases to join. None has an unknown word, or crosses documents or any punctuation
        but its own, which a text may also leave out."""
        gaps = gap_codes(marks, starts)
        if self._has_punctuation:
            firsts, rows = self._all_matches(ids, gaps != END_OF_DOCUMENT)
            match, offset = ragged_indices(self._lengths[rows] - 1)
            found = gaps[firsts[match] + offset]
            unfit = match[(found != PLAIN_GAP) & (found != self._gaps[rows[match], offset])]
            firsts, rows = np.delete(firsts, unfit), np.delete(rows, unfit)
        else:
            firsts, rows = self._all_matches(ids, gaps == PLAIN_GAP)
        priorities = rows * len(ids) + firsts  # by row, and then from the left
        chosen = _without_overlaps(firsts, self._lengths[rows], priorities, len(ids))
        chosen = chosen[np.argsort(firsts[chosen])]
        return PhraseMatches(firsts[chosen], self._lengths[rows[chosen]], self._ids[rows[chosen]])

    def _all_matches(self, ids: Ids, adjoins: Mask) -> tuple[Offsets, Offsets]:
        """The first token and the phrase's row of every match, overlapping ones included."""
        # A quick test of the first two words leaves few candidates to search for.
        may_begin = self._is_first_word.take(ids[:-1]) & self._is_second_word.take(ids[1:])
        firsts = np.flatnonzero(may_begin & adjoins[:-1])
        nodes = ids[firsts].astype(np.int64)
        nothing = np.empty(0, np.int64)
        matched_firsts, matched_rows = [nothing], [nothing]
        for depth, level in enumerate(self._levels, 1):
            has_next_word = adjoins[firsts + depth - 1]
            firsts, nodes = firsts[has_next_word], nodes[has_next_word]
            edges = self._edge(nodes, ids[firsts + depth])
            nodes = np.searchsorted(level.edges, edges).clip(max=len(level.edges) - 1)
            is_in_trie = level.edges[nodes] == edges
            firsts, nodes = firsts[is_in_trie], nodes[is_in_trie]
            rows = level.phrase_rows[nodes]
            matched_firsts.append(firsts[rows >= 0])
            matched_rows.append(rows[rows >= 0])
        return np.concatenate(matched_firsts), np.concatenate(matched_rows)

    def _edge(self, nodes: Offsets, next_words: Ids) -> Offsets:
        """One number for each pair of a node and the word that follows it."""
        return nodes * self._base + next_words % self._base


def _without_overlaps(
    firsts: Offsets, lengths: Offsets, priorities: Offsets, token_count: int
) -> Offsets:
    """Which matches to take, so that no two share a token. The lower priority value wins.

    Each round takes every match that is the best at all of its tokens, and discards the matches
    that overlap those. The rest compete again, and any left after OVERLAP_ROUNDS are dropped.
    """
    # These two have an entry for each token of each match that still competes.
    match, offset = ragged_indices(lengths)
    token = firsts[match] + offset

    def any_in_match(flags: Mask) -> Mask:
        """For each entry, whether any entry of the same match is flagged."""
        return np.bincount(match[flags], minlength=len(firsts))[match] > 0

    best_priority = np.empty(token_count, np.int64)
    is_taken, is_covered = np.zeros(len(firsts), bool), np.zeros(token_count, bool)
    for _ in range(OVERLAP_ROUNDS):
        best_priority[token] = np.iinfo(np.int64).max
        np.minimum.at(best_priority, token, priorities[match])
        is_beaten = any_in_match(best_priority[token] != priorities[match])
        wins = ~is_beaten
        is_taken[match[wins]] = True
        is_covered[token[wins]] = True
        still_competes = ~any_in_match(is_covered[token])
        match, token = match[still_competes], token[still_competes]
        if not len(match):
            break
    return np.flatnonzero(is_taken)
