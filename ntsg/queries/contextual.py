"""A word in context: its senses' probabilities, its meaning and its vector."""

import numpy as np

from ntsg.arrays import Floats, unit
from ntsg.backends import Backend
from ntsg.context.places import Places, Window
from ntsg.context.space import SIDE_LENGTH, side_dim
from ntsg.lazy import cached_property
from ntsg.parts import Parts
from ntsg.queries.neighbors import search

TEXT = Window(64, 64, falloff=0, unplaced=1)  # whose topics count
EVEN_TOPICS = 1.0  # words' worth of prior in them

# The lengths of a contextual vector's parts, beside the word at length one.
SENSE = 0.3
EXPECTED = 0.36
TOPIC = 0.12
SUBSTITUTES = 0.42
BAG = 0.37
SIDES = 0.19
# A rare word means much the same wherever it stands, so its context counts for less.
RARE_COUNT, RARE_DISCOUNT = 150, 1 / 3
SUBSTITUTE_COUNT, SUBSTITUTES_AMONG = 10, 20_000
# A search for neighbours goes all the way to the likeliest sense, to leave the others' behind.
SEARCH_SHARPNESS = 3.0
SEARCH_BAG = 0.45


class InContext:
    """A batch of places. Each quantity is computed when it is first needed."""

    def __init__(self, parts: Parts, backend: Backend, places: Places) -> None:
        self.parts, self.backend, self.places = parts, backend, places

    @cached_property
    def contexts(self) -> Floats:
        return self.parts.space.describe(self.backend, self.parts.words, self.places)

    @cached_property
    def text_topics(self) -> Floats:
        """The topics of the surrounding words, each judged alone so that the word has no say."""
        if not (topics := self.parts.topics):
            return np.empty((len(self.places.words), 0), np.float32)
        bags, table = TEXT.bags(self.places), topics.word_given_topic
        sums = self.backend.pool(table, self.places.ids, bags, TEXT.weights, topics.word_scales)
        sums += EVEN_TOPICS / topics.count
        return sums

    @cached_property
    def probabilities(self) -> Floats:
        words = self.places.words
        return self.parts.inventory.probabilities(words, self.contexts, self.text_topics)

    def _shifts(self, sharpness: float = 1.0) -> Floats:
        weights = self.probabilities**sharpness
        weights /= weights.sum(axis=1, keepdims=True)
        return self.parts.inventory.expected_shifts(self.places.words, weights)

    def search_vectors(self, static: Floats) -> Floats:
        bag = self.contexts[:, : static.shape[1]]
        return unit(unit(static) + self._shifts(SEARCH_SHARPNESS)) + SEARCH_BAG * bag

    def vectors(self, static: Floats) -> Floats:
        """The meaning, then the bag and the two sides as blocks of their own, at length one."""
        parts, words, dim = self.parts, self.places.words, self.parts.settings.dim
        meaning = unit(static) + SENSE * self._shifts()
        if topics := parts.topics:  # toward the words that fit these topics more than its usual
            here = topics.posteriors(words, self.text_topics[:, : topics.count])
            meaning += TOPIC * (
                (here - topics.posteriors(words, topics.shares)) @ parts.topic_vectors.projections
            )
        sides = self.contexts[:, static.shape[1] :].reshape(len(words), 2, -1)[..., : side_dim(dim)]
        counts = np.where(words >= 0, parts.vocabulary.counts[words], 0)
        say = (1 - RARE_DISCOUNT * RARE_COUNT / (RARE_COUNT + counts[:, None])).astype(np.float32)
        expected = parts.space.expected_word(self.backend, self.places)
        meaning = unit(meaning) + EXPECTED * say * expected
        blocks = [
            unit(meaning + SUBSTITUTES * self._substitutes(meaning))[:, :dim],
            BAG * say * self.contexts[:, :dim],
            SIDES / SIDE_LENGTH * say * sides.reshape(len(words), -1),
        ]
        return unit(np.hstack(blocks))

    def _substitutes(self, meanings: Floats) -> Floats:
        """The mean of the few common words that could stand in the word's place. Their weights
        fade to nothing at the last, so that a small change of context has a small effect."""
        vectors = self.parts.words
        found, cosines = search(
            vectors, self.backend, meanings, SUBSTITUTE_COUNT, SUBSTITUTES_AMONG
        )
        weights = (cosines - cosines[:, -1:]) * (found != self.places.words[:, None])
        weights /= (weights.sum(axis=1, keepdims=True) + 1e-3) * vectors.lengths[found]
        return np.vecmat(weights, vectors.table[found])


def vector_size(dim: int) -> int:
    return 2 * dim + 2 * side_dim(dim)
