"""A word in context: its senses' probabilities, its meaning and its vector."""

import numpy as np

from ntsg.arrays import Floats, unit
from ntsg.backends import Backend
from ntsg.backends.jobs import Meanings, Posteriors
from ntsg.corpus.targets import Targets
from ntsg.parts import Parts
from ntsg.queries.neighbors import search


class InContext:
    """A batch of places."""

    def __init__(self, parts: Parts, backend: Backend, places: Targets) -> None:
        self.parts, self.backend, self.places = parts, backend, places
        self.contexts = parts.space.encode(backend, places)

    def probabilities(self) -> list[Floats]:
        counts = self.parts.inventory.sense_counts[self.places.words].tolist()
        return [row[:count] for row, count in zip(self._weighed().senses, counts, strict=True)]

    def search_vectors(self, static: Floats) -> Floats:
        """A search goes all the way to the likeliest sense, to leave the others' words behind."""
        meanings, predictions = self._meanings(static, sharpened=True)
        return unit(meanings) + self.parts.constants.search_length * predictions

    def vectors(self, static: Floats) -> Floats:
        """The meaning, then the context as a block of its own, at length one."""
        parts, words, own = self.parts, self.places.words, unit(static)
        constants, counts = parts.constants, parts.vocabulary.counts[words] * (words >= 0)
        rareness = constants.rare_count / (
            constants.rare_count + counts[:, None].astype(np.float32)
        )
        influence = 1 - constants.rare_discount * rareness
        collocates = influence * parts.space.collocates(self.backend, self.places)
        contexts = influence * unit(self.contexts @ parts.space.whitening)

        meanings = own + constants.sense_length * (self._meanings(static).meanings - own)
        meanings = unit(meanings) + constants.collocates_length * collocates
        meanings = unit(meanings + constants.substitutes_length * self._substitutes(meanings))
        blocks = meanings[:, : parts.settings.dim], constants.context_length * contexts
        return unit(np.hstack(blocks))

    def _weighed(self, sharpened: bool = False) -> Posteriors:
        return self.parts.posteriors(self.backend, self.places.words, self.contexts, sharpened)

    def _meanings(self, static: Floats, sharpened: bool = False) -> Meanings:
        weighed = self.places.words, static, self._weighed(sharpened).prototypes
        return self.parts.inventory.meanings(
            self.backend, self.parts.space, *weighed, self.contexts
        )

    def _substitutes(self, meanings: Floats) -> Floats:
        """The mean of the few common words that could stand in the word's place. Their weights
        fade to nothing at the last, so that a small change of context has a small effect."""
        vectors, constants = self.parts.words, self.parts.constants
        scope = np.empty((len(meanings), 0), np.int32), constants.searched_words
        found = search(vectors.units, self.backend, meanings, constants.substitutes, *scope)
        words, cosines = found["word"], found["cosine"]
        weights = (cosines - cosines[:, -1:]) * (words != self.places.words[:, None])
        weights /= (weights.sum(axis=1, keepdims=True) + 1e-3) * vectors.lengths[words]
        return np.vecmat(weights, vectors.rows(words))
