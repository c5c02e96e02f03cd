"""A word in context: its senses' probabilities, its meaning and its vector."""

from dataclasses import dataclass

import numpy as np

from ntsg.arrays import Floats, unit
from ntsg.backends import Backend
from ntsg.backends.jobs import Meanings, Posteriors
from ntsg.corpus.targets import Targets
from ntsg.lazy import cached_property
from ntsg.parts import Parts
from ntsg.queries.neighbors import search


@dataclass
class InContext:
    """A batch of target words with their contexts."""

    parts: Parts
    backend: Backend
    targets: Targets
    static: Floats  # the targets' static vectors
    has_context: list[bool]  # False where the context was None, and not merely empty

    @cached_property
    def contexts(self) -> Floats:
        return self.parts.space.encode(self.backend, self.targets)

    def probabilities(self) -> list[Floats]:
        """For each target, the probability of each of its senses."""
        counts = self.parts.inventory.sense_counts[self.targets.words].tolist()
        return [row[:count] for row, count in zip(self._posteriors().senses, counts, strict=True)]

    def search_vectors(self) -> Floats:
        """The vectors whose neighbours `most_similar` gives.

        They move nearly all the way to the likeliest sense, or the other senses' neighbours would
        still be among the results.
        """
        meanings, predictions = self._meanings(sharpened=True)
        return unit(meanings) + self.parts.constants.search_length * predictions

    def vectors(self) -> Floats:
        """Unit vectors of two blocks: the word's meaning here, and then the context itself.

        The meaning is the word's own vector, moved a little toward its likely senses, toward the
        words that go with its context, and toward the words that could replace it.
        """
        parts, words, own = self.parts, self.targets.words, unit(self.static)
        constants, counts = parts.constants, parts.vocabulary.counts[words] * (words >= 0)
        rarity = constants.rare_count / (constants.rare_count + counts[:, None].astype(np.float32))
        context_weight = 1 - constants.rare_discount * rarity
        collocates = context_weight * parts.space.collocates(self.backend, self.targets)
        contexts = context_weight * unit(self.contexts @ parts.space.whitening)

        meanings = own + constants.sense_length * (self._meanings().meanings - own)
        meanings = unit(meanings) + constants.collocates_length * collocates
        meanings = unit(meanings + constants.substitutes_length * self._substitutes(meanings))
        blocks = meanings[:, : parts.settings.dim], constants.context_length * contexts
        return unit(np.hstack(blocks))

    def _posteriors(self, sharpened: bool = False) -> Posteriors:
        return self.parts.posteriors(self.backend, self.targets, self.contexts, sharpened)

    def _meanings(self, sharpened: bool = False) -> Meanings:
        weights = self._posteriors(sharpened).prototypes
        return self.parts.inventory.meanings(
            self.backend, self.parts.space, self.targets.words, self.static, weights, self.contexts
        )

    def _substitutes(self, meanings: Floats) -> Floats:
        """A weighted mean of the unit vectors of the few common words nearest to each meaning.

        The weights fall to zero at the last of them, so that the mean does not jump when a small
        change of context exchanges that word for another.
        """
        vectors, constants = self.parts.words, self.parts.constants
        nothing_excluded = np.empty((len(meanings), 0), np.int32)
        count, limit = constants.substitutes, constants.searched_words
        found = search(vectors.units, self.backend, meanings, count, nothing_excluded, limit)
        words, cosines = found["word"], found["cosine"]
        weights = (cosines - cosines[:, -1:]) * (words != self.targets.words[:, None])
        weights /= (weights.sum(axis=1, keepdims=True) + 1e-3) * vectors.lengths[words]
        return np.vecmat(weights, vectors.rows(words))
