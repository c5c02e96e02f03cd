"""The tensor M, kept out of the inner loop.

The kernel sees only the projections, M t for each topic, and trains them like any other rows. Now
and then `absorb` turns the change into gradient steps for M's factors and for the topics.
"""

from functools import reduce

import numpy as np

from ntsg.arrays import Floats
from ntsg.embedding.constants import INITIAL_FACTOR_SCALE, MAX_FACTOR_STEP, MAX_PROJECTION_LENGTH


class Tensor:
    """M[s] as a product of `factors`: none for the identity, one if full, P and Q if factorized."""

    def __init__(
        self, dim: int, slices: int, rank: int | None, random: "np.random.Generator"
    ) -> None:
        """A `rank` of None gives the identity, and 0 a full matrix."""
        if rank is None:
            shapes = []
        elif rank == 0:
            shapes = [(dim, dim)]
        else:
            shapes = [(dim, rank), (rank, dim)]
        self.dim, self.slices = dim, slices
        self.factors: list[Floats] = [
            random.standard_normal((slices, *shape), np.float32)
            * np.float32(INITIAL_FACTOR_SCALE / dim**0.5)
            for shape in shapes
        ]

    def projections(self, topics: Floats) -> Floats:
        """M[s] t for (topics, dim) vectors, as (slices, dim, topics)."""
        return self._product_from(0, topics)

    def absorb(self, change: Floats, topics: Floats, topic_step: float) -> Floats:
        """Move the factors and `topics` so that M t moves by about `change`. Returns the new M t.

        Each in turn takes one gradient step on the squared error, no longer than an exact line
        search allows. A step at a fixed rate would grow with the other factors' norms, and diverge.
        """
        projections = self.projections(topics)
        change = _length_clipped(projections + change) - projections
        for index, factor in enumerate([*self.factors, topics.T[None]]):
            before, is_topics = self.factors[:index], index == len(self.factors)
            # `effect` is what a step of length one along `gradient` would add to M t.
            gradient = reduce(lambda product, matrix: matrix.mT @ product, before, change)
            if is_topics:
                gradient = effect = gradient.sum(axis=0, keepdims=True)
            else:
                after = self._product_from(index + 1, topics)
                gradient = gradient @ after.mT
                effect = gradient @ after
            effect = reduce(lambda product, matrix: matrix @ product, reversed(before), effect)
            best_step = float(np.vdot(change, effect)) / (float(np.vdot(effect, effect)) + 1e-30)
            step = min(best_step, topic_step if is_topics else MAX_FACTOR_STEP)
            factor += step * gradient
            change = change - step * effect
        return _length_clipped(self.projections(topics))

    def _product_from(self, index: int, topics: Floats) -> Floats:
        """The product of the factors from `index` on, applied to the topics."""
        factors = reversed(self.factors[index:])
        return reduce(lambda product, matrix: matrix @ product, factors, topics.T[None])


def _length_clipped(projections: Floats) -> Floats:
    lengths = np.linalg.norm(projections, axis=1, keepdims=True)
    return projections * (MAX_PROJECTION_LENGTH / np.maximum(lengths, MAX_PROJECTION_LENGTH))
