"""The paper's queries, in which a word under a topic is its vector joined to the topic's."""

from functools import partial

import numpy as np

from ntsg.arrays import Floats, Ids, indices_in_ranges, offsets_of
from ntsg.backends.jobs import MAX_SEGMENT
from ntsg.errors import InputError
from ntsg.parts import Parts
from ntsg.queries.arguments import is_whole_number, word_in_context
from ntsg.queries.contextual import InContext
from ntsg.queries.neighbors import Neighbors, top_indices
from ntsg.queries.runner import Runner, stacked
from ntsg.queries.wordlist import words_of
from ntsg.topics.coherence import Coherence

REACH = MAX_SEGMENT // 2 - 1  # tokens on each side of a word, so that they fit in one segment


class TopicalWords:
    def __init__(self, parts: Parts) -> None:
        if parts.topics is None:
            raise InputError(
                f"the model {parts.settings.model!r} has no topics; "
                "train one with model='ntsg' (--model ntsg)"
            )
        self.parts, self.topics, self.dim = parts, parts.topics, parts.settings.dim

    def top_words(self, topic: int, topn: int) -> Neighbors:
        if self._checked(topic) < self.topics.count:
            weights = self.topics.word_given_topic[:, topic]
        else:
            counts = self.parts.vocabulary.counts * (self.topics.topical == 0)
            weights = counts / max(counts.sum(), 1)
        best = top_indices(weights, topn)
        best = best[weights[best] > 0]
        return self._named(best, weights[best])

    def coherence(self, topn: int) -> Coherence:
        words = np.flatnonzero(self.topics.topical)
        if min(topn, len(words)) < 2:
            raise InputError("coherence needs at least two words for each topic")
        columns = self.topics.word_given_topic.T[: self.topics.count]
        best = np.array([top_indices(column[words], topn) for column in columns])
        return Coherence(words[best], len(self.topics.topical))

    def posteriors(self, batch: InContext) -> Floats:
        """Pr(t | w, context) ~ Pr(w | t) Pr(t | context), with the context as a document."""
        targets = batch.targets
        begin, end = np.array(targets.windows(REACH)).T
        text, at = indices_in_ranges(begin, end - begin)
        ids = np.where(at == targets.at[text], np.int32(-1), targets.ids[at])
        mixtures = self.topics.mixtures(batch.backend, ids, offsets_of(end - begin))
        return self.topics.posteriors(targets.words, mixtures)

    def expected_units(self, method: str, batch: InContext) -> Floats:
        """For each word, the mean of its unit vectors under all topics, weighted by `posteriors`.

        The dot product of two rows is then their mean cosine, which is AvgSimC. With the method
        "max", only the likeliest topic has any weight, which gives MaxSimC.
        """
        static, topics, posteriors = batch.static, self.parts.topic_vectors, self.posteriors(batch)
        if method == "max":
            posteriors = np.eye(len(topics), dtype=np.float32)[posteriors.argmax(axis=1)]
        squares = np.vecdot(static, static)[:, None] + np.vecdot(topics, topics)
        weights = posteriors / np.sqrt(squares)
        return np.hstack([weights.sum(axis=1, keepdims=True) * static, weights @ topics])

    def concatenated(self, static: Floats, topic: int) -> Floats:
        topic_vector = self.parts.topic_vectors[self._checked(topic)]
        return np.append(static[: self.dim], topic_vector[: self.dim])

    def nearest(
        self, static: Floats, topic: int, topn: int, own: int, among: Ids | None
    ) -> Neighbors:
        """The nearest words to the word `own`, when all of them are taken under this topic.

        Without `among`, the topic's own words are searched.
        """
        words, topic = self.parts.words, self._checked(topic)
        searched = self._words_in(topic) if among is None else among
        searched = searched[searched != own]
        vector = self.parts.topic_vectors[topic]
        shared = vector @ vector
        lengths = np.sqrt((words.lengths[searched] ** 2 + shared) * (static @ static + shared))
        cosines = (words.rows(searched) @ static + shared) / lengths
        best = top_indices(cosines, topn)
        return self._named(searched[best], cosines[best])

    def _words_in(self, topic: int) -> np.ndarray:
        """The ids of the words for which both Pr(word | topic) and Pr(topic | word) are high."""
        topics, constants = self.topics, self.parts.constants
        if topic == topics.count:
            return np.flatnonzero(topics.topical == 0)
        counts = self.parts.vocabulary.counts
        least = constants.min_topic_share * counts / max(topics.sizes[topic], 1)
        least = np.maximum(least, constants.min_word_probability)
        return np.flatnonzero(topics.word_given_topic[:, topic] >= least)

    def _checked(self, topic: int) -> int:
        if not is_whole_number(topic) or not 0 <= topic <= self.topics.count:
            last = self.topics.count
            raise InputError(f"topic must be from 0 to {last} (the stop words'), not {topic!r}")
        return int(topic)

    def _named(self, ids: np.ndarray, values: np.ndarray) -> Neighbors:
        words = words_of(self.parts)
        return list(zip([words[id_] for id_ in ids.tolist()], values.tolist(), strict=True))


def topic_similarities(
    runner: Runner, first: tuple, second: tuple, method: str, skip_unknown: bool
) -> Floats:
    """The arguments are those of `Model.topic_similarity_batch`."""
    if method not in ("avg", "max"):
        raise InputError(f"method must be 'avg' or 'max', not {method!r}")
    units = partial(TopicalWords(runner.parts).expected_units, method)
    width = 2 * runner.parts.words.stride
    sides = [
        stacked(runner.over_words(units, *word_in_context(side), skip_unknown), width)
        for side in (first, second)
    ]
    if len(sides[0]) != len(sides[1]):
        raise InputError(f"the two sides must have one length, not {list(map(len, sides))}")
    return np.vecdot(*sides)
