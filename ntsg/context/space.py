"""A word's context as a vector: what the nearby words are about, and what stands on each side."""

from dataclasses import dataclass

import numpy as np

from ntsg.arrays import Floats, aligned_zeros, padded, unit
from ntsg.backends import Backend
from ntsg.context.places import Places, Window
from ntsg.embedding.vectors import WordVectors, centred_units

RARITY = 5e-4  # a context word weighs RARITY / (RARITY + its frequency)
NEGLIGIBLE = 0.15  # beside the rarest word's weight; leaving these out saves a third of the work
NEARBY = Window(20, 20, falloff=0.5, unplaced=0.5)
LEFT, RIGHT = Window(4, 0, falloff=1.5), Window(0, 4, falloff=1.5)
SIDE_DIM = 48
SIDE_LENGTH = 0.35  # beside the bag, which is nearly one
FAINT = 0.3  # a bag shorter than this, such as one of stop words, stays short
BASIS_WORDS = 20_000


@dataclass(frozen=True)
class ContextSpace:
    rarity: Floats  # (words,)
    bag_scales: Floats  # (words,): rarity over the length of the word's vector
    common: Floats  # (stride,): the direction that all bags share
    predictors: Floats  # (words, stride): output vectors, which point at the words they go with
    sides: Floats  # (words, side stride): their main components, in which grammar shows most

    @classmethod
    def build(
        cls, words: WordVectors, outputs: Floats, counts: np.ndarray, dim: int
    ) -> "ContextSpace":
        frequency = (counts / counts.sum()).astype(np.float32)
        rarity = RARITY / (RARITY + frequency)
        rarity[rarity < NEGLIGIBLE * rarity[-1]] = 0
        bag_scales = rarity / words.lengths
        common = unit((frequency * bag_scales) @ words.table)
        predictors = centred_units(outputs, counts)

        centre = frequency @ predictors
        frequent = predictors[:BASIS_WORDS] - centre
        scatter = (frequent.T * frequency[:BASIS_WORDS] ** 0.75) @ frequent
        basis = np.linalg.eigh(scatter).eigenvectors[:, ::-1][:, : side_dim(dim)]
        sides = aligned_zeros(len(counts), padded(side_dim(dim)))
        sides[:, : side_dim(dim)] = SIDE_LENGTH * unit(predictors @ basis - centre @ basis)
        return cls(rarity, bag_scales, common, predictors, sides)

    def describe(self, backend: Backend, words: WordVectors, places: Places) -> Floats:
        """Each place's bag, left side and right side, end to end. No context gives zeros."""
        bag = backend.pool(
            words.table, places.ids, NEARBY.bags(places), NEARBY.weights, self.bag_scales
        )
        bag -= np.outer(bag @ self.common, self.common)
        sides = [
            backend.pool(self.sides, places.ids, s.bags(places), s.weights) for s in (LEFT, RIGHT)
        ]
        return np.concatenate([_levelled(bag), *sides], axis=1)

    def expected_word(self, backend: Backend, places: Places) -> Floats:
        """The direction of the words that each context predicts."""
        bags = NEARBY.bags(places)
        return _levelled(
            backend.pool(self.predictors, places.ids, bags, NEARBY.weights, self.rarity)
        )


def side_dim(dim: int) -> int:
    return min(SIDE_DIM, dim)


def _levelled(bags: Floats) -> Floats:
    bags *= ((np.vecdot(bags, bags) + FAINT**2) ** -0.5)[:, None]
    return bags
