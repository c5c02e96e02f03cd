"""A word in context: its senses' probabilities, its meaning and its vector."""

import numpy as np

from ntsg.arrays import Floats, unit
from ntsg.backends import Backend
from ntsg.context.places import Places
from ntsg.lazy import cached_property
from ntsg.parts import Parts
from ntsg.queries.neighbors import search
from ntsg.senses.inventory import Mixture, with_none


class InContext:
    """A batch of places. Each quantity is computed when it is first needed."""

    def __init__(self, parts: Parts, backend: Backend, places: Places) -> None:
        self.parts, self.backend, self.places = parts, backend, places

    @cached_property
    def contexts(self) -> Floats:
        return self.parts.space.encode(self.backend, self.places)

    @cached_property
    def mixture(self) -> Mixture:
        return self.parts.inventory.weigh(self.backend, self.places.words, self.contexts)

    @cached_property
    def predictions(self) -> Floats:
        """The direction of the words that would fit each place, as long as its context."""
        lengths = np.sqrt(np.vecdot(self.contexts, self.contexts))[:, None]
        return unit(self.contexts @ self.parts.space.readout) * lengths

    def probabilities(self) -> list[Floats]:
        rows, counts = self.parts.inventory.by_sense(self.mixture)
        return [row[:count] for row, count in zip(rows, counts.tolist(), strict=True)]

    def search_vectors(self, static: Floats) -> Floats:
        """A search goes all the way to the likeliest sense, to leave the others' words behind."""
        inventory, mixture = self.parts.inventory, self.mixture
        probabilities = with_none(inventory.by_sense(mixture)[0])
        boosts = probabilities**2 / (probabilities**3).sum(axis=1, keepdims=True)
        weights = mixture.weights * boosts[mixture.owners, inventory.senses[mixture.rows]]
        meanings = self._meanings(static, mixture._replace(weights=weights))
        return unit(meanings) + self.parts.constants.search_length * self.predictions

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

        meanings = own + constants.sense_length * (self._meanings(static, self.mixture) - own)
        meanings = unit(meanings) + constants.collocates_length * collocates
        meanings = unit(meanings + constants.substitutes_length * self._substitutes(meanings))
        blocks = meanings[:, : parts.settings.dim], constants.context_length * contexts
        return unit(np.hstack(blocks))

    def _meanings(self, static: Floats, mixture: Mixture) -> Floats:
        """Where no sense fits, a word means what its context predicts."""
        inventory, words = self.parts.inventory, self.places.words
        known = inventory.meanings(self.backend, self.parts.space, words, unit(static), mixture)
        unmatched = (1 - mixture.total()) * (mixture.starts[1:] > mixture.starts[:-1])
        return known + unmatched[:, None] * self.predictions

    def _substitutes(self, meanings: Floats) -> Floats:
        """The mean of the few common words that could stand in the word's place. Their weights
        fade to nothing at the last, so that a small change of context has a small effect."""
        vectors, constants = self.parts.words, self.parts.constants
        found, cosines = search(
            vectors, self.backend, meanings, constants.substitutes, constants.searched_words
        )
        weights = (cosines - cosines[:, -1:]) * (found != self.places.words[:, None])
        weights /= (weights.sum(axis=1, keepdims=True) + 1e-3) * vectors.lengths[found]
        return np.vecmat(weights, vectors.table[found])
