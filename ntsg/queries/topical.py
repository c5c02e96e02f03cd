"""The paper's read-out: a word under a topic is w (+) t."""

from functools import cached_property

import numpy as np

from ntsg.arrays import Floats, Offsets, offsets_of, ragged_places
from ntsg.backends import Backend
from ntsg.backends.jobs import MAX_PIECE
from ntsg.parts import Parts
from ntsg.senses.places import Places, Window

CONTEXT = Window(MAX_PIECE // 2 - 1, MAX_PIECE // 2 - 1, falloff=0)
# A word is a neighbour under the topics that hold this much of it.
LEAST_SHARE, LEAST_COUNT = 0.05, 5


class TopicalWords:
    def __init__(self, parts: Parts) -> None:
        if parts.topics is None:
            raise ValueError(f"the model {parts.settings.model!r} has no topics; train 'ntsg'")
        self.parts, self.topics, self.dim = parts, parts.topics, parts.settings.dim

    def checked(self, topic: int) -> int:
        if not isinstance(topic, int | np.integer) or not 0 <= topic <= self.topics.count:
            last = self.topics.count
            raise ValueError(f"topic must be from 0 to {last} (the stop words'), not {topic!r}")
        return int(topic)

    def top_words(self, topic: int, topn: int) -> list[tuple[int, float]]:
        if self.checked(topic) < self.topics.count:
            weights = self.topics.word_given_topic[:, topic]
        else:
            counts = self.parts.vocabulary.counts * (self.topics.topical == 0)
            weights = counts / max(counts.sum(), 1)
        return [(word, weight) for word, weight in _best(weights, topn) if weight > 0]

    def posteriors(self, backend: Backend, places: Places) -> Floats:
        """Pr(t | w, context) ~ Pr(w | t) Pr(t | context), with the context as a document."""
        begin, end, _ = CONTEXT.bags(places).T
        text, offset = ragged_places(end - begin)
        at = begin[text] + offset
        ids = np.where(at == places.at[text], np.int32(-1), places.ids[at])
        mixtures = self.topics.mixtures(backend, ids, offsets_of(end - begin))
        return self.topics.posteriors(places.words, mixtures)

    def expected_units(self, static: Floats, posteriors: Floats) -> Floats:
        """The mean of w (+) t at length one. The dot of two is their mean cosine: AvgSimC."""
        topics = self.parts.topic_vectors
        squares = np.vecdot(static, static)[:, None] + np.vecdot(topics, topics)
        weights = posteriors / np.sqrt(squares)
        return np.hstack([weights.sum(axis=1, keepdims=True) * static, weights @ topics])

    def concatenated(self, static: Floats, topic: int) -> Floats:
        return np.append(
            static[: self.dim], self.parts.topic_vectors[self.checked(topic), : self.dim]
        )

    def nearest(self, static: Floats, topic: int, topn: int, own: int) -> list[tuple[int, float]]:
        """The words that come nearest to w (+) t under any of their own topics."""
        words, topics, lengths = self._pairs
        vectors, query = self.parts.topic_vectors, self.parts.topic_vectors[self.checked(topic)]
        dots = (self.parts.words.table @ static)[words] + (vectors @ query)[topics]
        cosines = np.full(len(self.parts.vocabulary), -np.inf, np.float32)
        np.maximum.at(cosines, words, dots / (lengths * np.sqrt(static @ static + query @ query)))
        cosines[own : own + 1] = -np.inf
        return [(word, cosine) for word, cosine in _best(cosines, topn) if cosine > -np.inf]

    @cached_property
    def _pairs(self) -> tuple[Offsets, Offsets, Floats]:
        least = np.maximum(LEAST_SHARE * self.parts.vocabulary.counts, LEAST_COUNT)
        counts = self.topics.word_given_topic[:, : self.topics.count] * self.topics.sizes.astype(
            "f4"
        )
        words, topics = np.nonzero(counts >= least[:, None].astype(np.float32))
        topic_lengths = np.linalg.norm(self.parts.topic_vectors, axis=1)
        return words, topics, np.hypot(self.parts.words.lengths[words], topic_lengths[topics])


def _best(values: np.ndarray, topn: int) -> list[tuple[int, float]]:
    best = np.sort(np.argpartition(-values, min(topn, len(values) - 1))[:topn])
    best = best[np.argsort(-values[best], kind="stable")]
    return list(zip(best.tolist(), values[best].tolist(), strict=True))
