"""Fitted topics, and what they say about new text."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ntsg.arrays import (
    Floats,
    Ids,
    Offsets,
    Tags,
    cut_evenly,
    indices_in_ranges,
    offsets_of,
    padded,
    part_counts,
    ragged_indices,
)
from ntsg.backends import Backend
from ntsg.backends.jobs import MAX_TOPICS
from ntsg.lazy import cached_property
from ntsg.settings.constants import CURRENT, Constants
from ntsg.topics.constants import NEW_WORD_SMOOTHING

SCORED_AT_ONCE = 1 << 16  # entries of Pr(word | topic), which stay in cache
SEGMENTS_AT_ONCE = 4096  # bounds the memory that their topic mixtures take


class WordTopicEntries(NamedTuple):
    """Some entries of a table of words by topics."""

    words: np.ndarray
    topics: np.ndarray
    values: np.ndarray

    @classmethod
    def of(cls, table: np.ndarray) -> "WordTopicEntries":
        filled = np.flatnonzero(table != 0)
        return cls(*np.divmod(filled, table.shape[1]), table.ravel()[filled])

    def rows(self, words: np.ndarray, topics: int) -> np.ndarray:
        """The table's rows for these words, which must be sorted."""
        rows, wanted = np.zeros((len(words), topics)), np.isin(self.words, words)
        rows[np.searchsorted(words, self.words[wanted]), self.topics[wanted]] = self.values[wanted]
        return rows

    def plus(self, other: "WordTopicEntries") -> "WordTopicEntries":
        """The sum of the two tables, in the order of its rows."""
        words, topics, values = map(np.concatenate, zip(self, other, strict=True))
        keys, cell = np.unique(words.astype(np.int64) * MAX_TOPICS + topics, return_inverse=True)
        return WordTopicEntries(*np.divmod(keys, MAX_TOPICS), np.bincount(cell, values))


@dataclass(frozen=True)
class TopicModel:
    """LDA's topics. A word occurs in few of them, so Pr(word | topic) is stored only for those."""

    starts: Offsets  # (words + 1,): where each word's entries begin in the next two arrays
    word_topics: Tags
    probabilities: Floats
    floors: Floats  # (padded topics,): Pr(word | topic) where the word has not occurred
    topical: NDArray[np.uint8]  # (words,): 0 for the words that stayed out of LDA
    sizes: Offsets  # (topics,): tokens in each
    alpha: NDArray[np.float64]  # (1,)
    constants: Constants = CURRENT

    @classmethod
    def from_counts(
        cls, counts: WordTopicEntries, words: int, topics: int, alpha: float, beta: float
    ) -> "TopicModel":
        lengths = np.bincount(counts.words, minlength=words)
        sizes = np.bincount(counts.topics, counts.values, topics).round().astype(np.int64)
        scales = 1 / (sizes + max(int(np.count_nonzero(lengths)), 1) * beta)
        return cls(
            offsets_of(lengths),
            counts.topics.astype(np.uint16),
            ((counts.values + beta) * scales[counts.topics]).astype(np.float32),
            np.pad(beta * scales, (0, padded(topics) - topics)).astype(np.float32),
            (lengths > 0).view(np.uint8),
            sizes,
            np.array([alpha]),
        )

    def counts(self, beta: float) -> WordTopicEntries:
        """The counts of words in topics, recovered from the probabilities."""
        words, topics, probabilities = self.entries()
        return WordTopicEntries(
            words, topics, np.rint(beta * (probabilities / self.floors[topics] - 1)).clip(0)
        )

    def entries(self, words: np.ndarray | None = None) -> WordTopicEntries:
        """The stored probabilities of all words, or of the given ones.

        Given words are numbered by their index in `words`, and the word -1 has no entries.
        """
        if words is None:
            owners = np.repeat(np.arange(len(self.topical)), np.diff(self.starts))
            return WordTopicEntries(owners, self.word_topics, self.probabilities)
        lengths = (self.starts[words + 1] - self.starts[words]) * (words >= 0)
        owners, indices = indices_in_ranges(self.starts[words], lengths)
        return WordTopicEntries(owners, self.word_topics[indices], self.probabilities[indices])

    def rows(self, words: np.ndarray | None = None) -> Floats:
        """Pr(word | topic) for all words or for these, in padded rows."""
        topical = self.topical if words is None else self.topical[words] | (words < 0)
        rows, entries = np.outer(topical, self.floors), self.entries(words)
        rows[entries.words, entries.topics] = entries.values
        return rows

    @cached_property
    def word_given_topic(self) -> Floats:
        return self.rows()

    def for_words(self, words: Ids) -> "TopicModel":
        """The same topics over another vocabulary. A word of -1 has not occurred in any."""
        return self._with_entries(self.entries(words), self.topical[words] | (words < 0))

    def with_words(self, words: np.ndarray, counts: np.ndarray) -> "TopicModel":
        """These topics with more words, whose `counts` by topic come from another text.

        Each is made as likely as a word that was seen once, so the topics stay what they were.
        """
        shares = (counts[:, : self.count] + NEW_WORD_SMOOTHING) / (self.sizes + 1)
        added = WordTopicEntries.of(shares / (shares @ (self.sizes + 1))[:, None])
        topical = self.topical.copy()
        topical[words] = 1
        entries = self.entries().plus(added._replace(words=words[added.words]))
        return self._with_entries(entries, topical)

    @property
    def count(self) -> int:
        """The number of topics, which is also the tag of the background topic."""
        return len(self.sizes)

    @cached_property
    def shares(self) -> Floats:
        """Pr(topic)."""
        return ((self.sizes + 1) / (self.sizes + 1).sum()).astype(np.float32)

    def mixtures(self, backend: Backend, ids: Ids, starts: Offsets) -> Floats:
        """Pr(topic | text) for texts of at most MAX_SEGMENT tokens."""
        return self._infer(backend, ids, starts, None)

    def document_shares(self, backend: Backend, ids: Ids, starts: Offsets) -> Floats:
        """Pr(topic | text): the mean over a text's segments, by their topical words, or zeros."""
        segments = cut_evenly(starts, self.constants.topic_segment)
        weights = np.diff(np.searchsorted(np.flatnonzero(self._is_topical(ids)), segments))
        mixtures = self.mixtures(backend, ids, segments) * weights[:, None].astype(np.float32)
        # Empty texts share their start, so segments are counted rather than searched for.
        counts = part_counts(np.diff(starts), self.constants.topic_segment)
        sums = np.add.reduceat(mixtures, offsets_of(counts)[:-1])
        return sums / np.maximum(sums.sum(axis=1, keepdims=True), np.float32(1e-30))

    def completion(self, backend: Backend, ids: Ids, starts: Offsets) -> tuple[float, int]:
        """The log-probability of the held-out words, and their number, for perplexity.

        Every second topical word is held out, and its segment's topics are inferred from the rest.
        Scoring the words that the topics were inferred from would favour models with many topics.
        """
        topical = np.flatnonzero(self._is_topical(ids))
        segments = np.searchsorted(topical, cut_evenly(starts, self.constants.topic_segment))
        words = ids[topical]
        segment, index_in_segment = ragged_indices(np.diff(segments))
        is_held_out = index_in_segment % 2 == 1
        mixtures = self.mixtures(backend, np.where(is_held_out, np.int32(-1), words), segments)
        held_out, total = np.flatnonzero(is_held_out), 0.0
        step = max(SCORED_AT_ONCE // self.count, 1)
        for begin in range(0, len(held_out), step):
            block = held_out[begin : begin + step]
            rows = self.word_given_topic[words[block], : self.count]
            total += float(np.log(np.vecdot(rows, mixtures[segment[block]])).sum())
        return total, len(held_out)

    def tags(self, backend: Backend, ids: Ids, starts: Offsets) -> Tags:
        """Each token's likeliest topic. A long text is cut as the corpus was."""
        tags = np.empty(len(ids), np.uint16)
        segments = cut_evenly(starts, self.constants.topic_segment)
        for first in range(0, len(segments) - 1, SEGMENTS_AT_ONCE):
            self._infer(backend, ids, segments[first : first + SEGMENTS_AT_ONCE + 1], tags)
        return tags

    def posteriors(self, words: Ids, mixtures: Floats) -> Floats:
        """Pr(topic | word, text), with a last column for the background topic."""
        weights = np.zeros((len(words), self.count + 1), np.float32)
        weights[:, :-1] = self.rows(words)[:, : self.count]
        weights[words < 0, :-1] = 1  # a word made of subwords takes the text's topics
        weights[:, :-1] *= mixtures
        weights[:, -1] = weights.sum(axis=1) == 0
        return weights / weights.sum(axis=1, keepdims=True)

    def _with_entries(self, entries: WordTopicEntries, topical: NDArray[np.uint8]) -> "TopicModel":
        return replace(
            self,
            starts=offsets_of(np.bincount(entries.words, minlength=len(topical))),
            word_topics=entries.topics.astype(np.uint16),
            probabilities=entries.values.astype(np.float32),
            topical=topical,
        )

    def _is_topical(self, ids: Ids) -> np.ndarray:
        return (ids >= 0) & (self.topical[ids] > 0)

    def _infer(self, backend: Backend, ids: Ids, starts: Offsets, tags: Tags | None) -> Floats:
        table, topical = self.word_given_topic, self.topical
        alpha, iterations = float(self.alpha[0]), self.constants.topic_iterations
        return backend.infer(ids, starts, table, topical, self.count, alpha, iterations, tags)
