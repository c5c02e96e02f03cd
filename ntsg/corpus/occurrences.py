"""A sample of where each word occurs, from one pass over the tokens."""

from typing import NamedTuple, Self

import numpy as np

from ntsg.arrays import Floats, Ids, Offsets
from ntsg.runtime import Runtime

BLOCK = 1 << 19  # tokens
PLACE_BITS = 36  # the rest of a sort key holds the word


class Occurrences(NamedTuple):
    places: Offsets  # by word, then in corpus order
    starts: Offsets  # (words + 1,)

    @classmethod
    def sample(cls, tokens: Ids, chances: Floats, purpose: str, runtime: Runtime) -> Self:
        """Take each token with the chance that its word has."""

        def draw(begin: int) -> Offsets:
            block = tokens[begin : begin + BLOCK]
            chosen = drawn(chances.take(block), runtime.random(purpose, begin))
            return block[chosen].astype(np.int64) << PLACE_BITS | chosen + begin

        keys = np.concatenate(list(runtime.map(draw, range(0, len(tokens), BLOCK))))
        keys.sort()
        starts = np.searchsorted(keys, np.arange(len(chances) + 1) << PLACE_BITS)
        keys &= (1 << PLACE_BITS) - 1
        return cls(keys, starts)

    @property
    def found(self) -> Offsets:
        return np.diff(self.starts)

    def evenly(self, words: np.ndarray, count: int) -> Offsets:
        """`count` places for each word, spread over the corpus: (words, count)."""
        first, found = self.starts[words, None], (self.starts[words + 1] - self.starts[words])
        return self.places[first + np.arange(count) * found[:, None] // count]


def drawn(chances: Floats, random: "np.random.Generator") -> Offsets:
    """The places that come up, each with its chance."""
    return np.flatnonzero(random.random(len(chances), np.float32) < chances)
