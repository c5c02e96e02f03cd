"""The classifiers that a user's examples have trained, and their blending with the prototypes.

definitions/learning.py trains them.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from ntsg.arrays import Floats, Offsets, offsets_of


class Classifier(NamedTuple):
    """A multinomial logistic regression over one word's senses."""

    weights: Floats  # (senses, features)
    trust: float  # its weight in the blend, from 0 to 1; the prototypes have the rest

    def blended(self, by_prototypes: Floats, features: Floats) -> Floats:
        """The senses' probabilities, as a weighted geometric mean of two sets of them.

        The classifier has seen no use that is "none of these", so that keeps the probability that
        the prototypes leave it.
        """
        logits = (1 - self.trust) * np.log(by_prototypes + _TINY)
        logits += self.trust * (features @ self.weights.T)
        return softmax(logits) * by_prototypes.sum(axis=1, keepdims=True)


_TINY = np.finfo(np.float32).tiny
NO_CLASSIFIER = Classifier(np.empty((0, 0), np.float32), 0.0)


@dataclass(frozen=True)
class Classifiers:
    """One for each defined word, end to end. A word that has none has no weights and no trust."""

    starts: Offsets  # (defined words + 1,): where each one's weights begin
    weights: Floats
    trust: Floats  # (defined words,)

    @classmethod
    def of(cls, classifiers: Sequence[Classifier]) -> Self:
        weights = [classifier.weights.ravel() for classifier in classifiers]
        return cls(
            offsets_of(list(map(len, weights))),
            np.concatenate([np.empty(0, np.float32), *weights]),
            np.array([classifier.trust for classifier in classifiers], np.float32),
        )

    def at(self, place: int, senses: int) -> Classifier:
        weights = self.weights[self.starts[place] : self.starts[place + 1]]
        return Classifier(weights.reshape(senses, -1), float(self.trust[place]))


def features_of(contexts: Floats, cases: np.ndarray, found_probabilities: Floats) -> Floats:
    """What a classifier sees of each use: its context, the word's case, the square roots of the
    probabilities of the prototypes that training found for the word, and a constant.

    The prototypes bring in what many unlabelled uses have shown. With the square roots, that part
    has about length one, as the context does.
    """
    columns = contexts, cases, np.sqrt(found_probabilities), np.ones(len(contexts))
    return np.column_stack(columns).astype(np.float32)


def softmax(logits: np.ndarray) -> Floats:
    odds = np.exp(logits - logits.max(axis=1, keepdims=True, initial=-np.inf))
    return odds / odds.sum(axis=1, keepdims=True)
