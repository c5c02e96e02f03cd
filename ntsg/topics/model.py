"""Fitted topics, and what they say about new text."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from ntsg.arrays import Floats, Ids, Offsets, Tags, cut_evenly, offsets_of, ragged_places
from ntsg.backends import Backend
from ntsg.lazy import cached_property
from ntsg.settings.constants import CURRENT, Constants

SCORED_AT_ONCE = 1 << 16  # entries of Pr(word | topic), which stay in cache


@dataclass(frozen=True)
class TopicModel:
    word_given_topic: Floats  # (words, padded topics)
    topical: NDArray[np.uint8]  # (words,): 0 for the words that stayed out of LDA
    word_scales: Floats  # (words,): what makes a word's row sum to one, or 0 if it is not topical
    sizes: Offsets  # (topics,): tokens in each
    alpha: NDArray[np.float64]  # (1,)
    constants: Constants = CURRENT

    @classmethod
    def from_counts(cls, word_topic: Ids, topics: int, alpha: float, beta: float) -> "TopicModel":
        topical = np.asarray(word_topic.any(axis=1))
        sizes = word_topic.sum(axis=0, dtype=np.int64)[:topics]
        scale = np.zeros(word_topic.shape[1], np.float32)
        scale[:topics] = 1 / (sizes + max(topical.sum(), 1) * beta)
        word_given_topic = np.add(word_topic, beta, dtype=np.float32)
        word_given_topic *= scale
        word_given_topic[~topical] = 0
        word_scales = topical / np.maximum(word_given_topic.sum(axis=1), np.float32(1e-30))
        return cls(word_given_topic, topical.view(np.uint8), word_scales, sizes, np.array([alpha]))

    def with_words(self, words: np.ndarray, counts: np.ndarray) -> "TopicModel":
        """These topics with more words, whose `counts` by topic come from another text.

        Each is made as likely as a word that was seen once, so the topics stay what they were.
        """
        shares = (counts[:, : self.count] + 0.01) / (self.sizes + 1)
        rows = np.zeros((len(words), self.word_given_topic.shape[1]), np.float32)
        rows[:, : self.count] = shares / (shares @ (self.sizes + 1))[:, None]
        table, topical = self.word_given_topic.copy(), self.topical.copy()
        scales = self.word_scales.copy()
        table[words], topical[words], scales[words] = rows, 1, 1 / rows.sum(axis=1)
        return replace(self, word_given_topic=table, topical=topical, word_scales=scales)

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
        counts = np.maximum(-(-np.diff(starts) // self.constants.topic_segment), 1)
        sums = np.add.reduceat(mixtures, offsets_of(counts)[:-1])
        return sums / np.maximum(sums.sum(axis=1, keepdims=True), np.float32(1e-30))

    def completion(self, backend: Backend, ids: Ids, starts: Offsets) -> tuple[float, int]:
        """The log-probability of every second topical word given the others of its segment, and
        how many those are. Words that had helped to choose the topics would flatter many topics."""
        topical = np.flatnonzero(self._is_topical(ids))
        segments = np.searchsorted(topical, cut_evenly(starts, self.constants.topic_segment))
        words, (segment, place) = ids[topical], ragged_places(np.diff(segments))
        mixtures = self.mixtures(backend, np.where(place % 2, np.int32(-1), words), segments)
        hidden, total = np.flatnonzero(place % 2), 0.0
        step = max(SCORED_AT_ONCE // self.count, 1)
        for begin in range(0, len(hidden), step):
            some = hidden[begin : begin + step]
            rows = self.word_given_topic[words[some], : self.count]
            total += float(np.log(np.vecdot(rows, mixtures[segment[some]])).sum())
        return total, len(hidden)

    def tags(self, backend: Backend, ids: Ids, starts: Offsets) -> Tags:
        """Each token's likeliest topic. A long text is cut as the corpus was."""
        tags = np.empty(len(ids), np.uint16)
        segments = cut_evenly(starts, self.constants.topic_segment)
        for first in range(0, len(segments) - 1, 4096):  # bounds the mixtures' memory
            self._infer(backend, ids, segments[first : first + 4097], tags)
        return tags

    def posteriors(self, words: Ids, mixtures: Floats) -> Floats:
        """Pr(topic | word, text), with a last column for the background topic."""
        weights = np.zeros((len(words), self.count + 1), np.float32)
        weights[:, :-1] = mixtures
        known = words >= 0  # a word made of subwords takes the text's topics
        weights[known, :-1] *= self.word_given_topic[words[known], : self.count]
        weights[:, -1] = weights.sum(axis=1) == 0
        return weights / weights.sum(axis=1, keepdims=True)

    def _is_topical(self, ids: Ids) -> np.ndarray:
        return (ids >= 0) & (self.topical[ids] > 0)

    def _infer(self, backend: Backend, ids: Ids, starts: Offsets, tags: Tags | None) -> Floats:
        table, topical = self.word_given_topic, self.topical
        alpha, iterations = float(self.alpha[0]), self.constants.topic_iterations
        return backend.infer(ids, starts, table, topical, self.count, alpha, iterations, tags)
