"""The tensor M, kept out of the inner loop.

The kernel sees only the projections, M t for each topic, and trains them like any other rows. Now
and then `absorb` turns the change into gradient steps for M's factors and for the topics.
"""

from functools import reduce

import numpy as np

from ntsg.arrays import Floats

FACTOR_STEP = 0.02  # a factor serves every topic, so it moves more slowly than one topic's M t
# A word's step along M t grows with its length, and overshoots once that is large.
LONGEST_PROJECTION = 2.5


class Tensor:
    """M[s] as a product of `factors`: none for the identity, one if full, P and Q if factorized."""

    def __init__(
        self, dim: int, slices: int, rank: int | None, random: "np.random.Generator"
    ) -> None:
        shapes = [] if rank is None else [(dim, rank), (rank, dim)] if rank else [(dim, dim)]
        self.dim, self.slices = dim, slices
        self.factors: list[Floats] = [
            random.standard_normal((slices, *shape), np.float32) * np.float32(0.5 / dim**0.5)
            for shape in shapes
        ]

    def projections(self, topics: Floats) -> Floats:
        """M[s] t for (topics, dim) vectors, as (slices, dim, topics)."""
        return self._after(0, topics)

    def absorb(self, change: Floats, topics: Floats, topic_step: float) -> Floats:
        """Move the factors and `topics` so that M t moves by about `change`, and return it.

        Each takes one step along its gradient, cut to the length at which the remaining change is
        least. A step of fixed rate would grow with the other factors' norms, and diverge.
        """
        projections = self.projections(topics)
        change = _shortened(projections + change) - projections
        for place, factor in enumerate([*self.factors, topics.T[None]]):
            before, is_topics = self.factors[:place], place == len(self.factors)
            gradient = reduce(lambda product, matrix: matrix.mT @ product, before, change)
            if is_topics:
                gradient = effect = gradient.sum(axis=0, keepdims=True)
            else:
                after = self._after(place + 1, topics)
                gradient = gradient @ after.mT
                effect = gradient @ after
            effect = reduce(lambda product, matrix: matrix @ product, reversed(before), effect)
            best = float(np.vdot(change, effect)) / (float(np.vdot(effect, effect)) + 1e-30)
            step = min(best, topic_step if is_topics else FACTOR_STEP)
            factor += step * gradient
            change = change - step * effect
        return _shortened(self.projections(topics))

    def _after(self, place: int, topics: Floats) -> Floats:
        """The product of the factors from `place` on, applied to the topics."""
        factors = reversed(self.factors[place:])
        return reduce(lambda product, matrix: matrix @ product, factors, topics.T[None])


def _shortened(projections: Floats) -> Floats:
    lengths = np.linalg.norm(projections, axis=1, keepdims=True)
    return projections * (LONGEST_PROJECTION / np.maximum(lengths, LONGEST_PROJECTION))
