"""The paper's read-out: a word under a topic is w (+) t."""

import numpy as np

from ntsg.arrays import Floats, Ids, offsets_of, ragged_indices
from ntsg.backends import Backend
from ntsg.backends.jobs import MAX_SEGMENT
from ntsg.corpus.targets import Targets
from ntsg.errors import InputError
from ntsg.parts import Parts
from ntsg.topics.coherence import Coherence

REACH = MAX_SEGMENT // 2 - 1


class TopicalWords:
    def __init__(self, parts: Parts) -> None:
        if parts.topics is None:
            raise InputError(f"the model {parts.settings.model!r} has no topics; train 'ntsg'")
        self.parts, self.topics, self.dim = parts, parts.topics, parts.settings.dim

    def checked(self, topic: int) -> int:
        if not isinstance(topic, int | np.integer) or not 0 <= topic <= self.topics.count:
            last = self.topics.count
            raise InputError(f"topic must be from 0 to {last} (the stop words'), not {topic!r}")
        return int(topic)

    def top_words(self, topic: int, topn: int) -> list[tuple[int, float]]:
        if self.checked(topic) < self.topics.count:
            weights = self.topics.word_given_topic[:, topic]
        else:
            counts = self.parts.vocabulary.counts * (self.topics.topical == 0)
            weights = counts / max(counts.sum(), 1)
        return [(word, weight) for word, weight in _best(weights, topn) if weight > 0]

    def coherence(self, topn: int) -> Coherence:
        words = np.flatnonzero(self.topics.topical)
        if min(topn, len(words)) < 2:
            raise InputError("coherence needs at least two words for each topic")
        columns = self.topics.word_given_topic.T[: self.topics.count]
        best = [[place for place, _ in _best(column[words], topn)] for column in columns]
        return Coherence(words[best], len(self.topics.topical))

    def posteriors(self, backend: Backend, targets: Targets) -> Floats:
        """Pr(t | w, context) ~ Pr(w | t) Pr(t | context), with the context as a document."""
        begin, end = np.array(targets.windows(REACH)).T
        text, offset = ragged_indices(end - begin)
        at = begin[text] + offset
        ids = np.where(at == targets.at[text], np.int32(-1), targets.ids[at])
        mixtures = self.topics.mixtures(backend, ids, offsets_of(end - begin))
        return self.topics.posteriors(targets.words, mixtures)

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

    def nearest(
        self, static: Floats, topic: int, topn: int, own: int, chosen: Ids | None
    ) -> list[tuple[int, float]]:
        """The words whose w (+) t is nearest to this word's: the `chosen`, or the topic's."""
        counts, words = self.parts.vocabulary.counts, self.parts.words
        is_background = self.checked(topic) == self.topics.count
        if chosen is not None:
            used = chosen.astype(np.int64)
        elif not is_background:
            constants = self.parts.constants
            least = constants.min_topic_share * counts / max(self.topics.sizes[topic], 1)
            probabilities = self.topics.word_given_topic[:, topic]
            used = np.flatnonzero(
                probabilities >= np.maximum(least, constants.min_word_probability)
            )
        else:
            used = np.flatnonzero(self.topics.topical == 0)
        used = used[used != own]
        vector = self.parts.topic_vectors[topic]
        shared = vector @ vector
        lengths = np.sqrt((words.lengths[used] ** 2 + shared) * (static @ static + shared))
        cosines = (words.rows(used) @ static + shared) / lengths
        return [(int(used[place]), cosine) for place, cosine in _best(cosines, topn)]


def _best(values: np.ndarray, topn: int) -> list[tuple[int, float]]:
    least = np.partition(values, -topn)[-topn] if 0 < topn < len(values) else -np.inf
    best = np.flatnonzero(values >= least)
    best = best[np.argsort(-values[best], kind="stable")[:topn]]
    return list(zip(best.tolist(), values[best].tolist(), strict=True))
