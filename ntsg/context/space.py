"""A context as a vector: what the text around a place is about, and what would fit in the gap.

    context = norm(norm(sum of the nearby words' bag rows) + sum of four neighbours' slot rows)

where norm(v) = v / sqrt(v . v + faint^2). The rest is linear, so it needs only table look-ups.
fitting.py makes the tables, and the kernel `encode` does the sums.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from ntsg.arrays import Codes, Floats, Ids
from ntsg.backends import Backend
from ntsg.backends.jobs import ContextTables
from ntsg.corpus.targets import Targets
from ntsg.lazy import cached_property
from ntsg.settings import Constants

Encode = Callable[..., tuple[Floats, Ids]]


@dataclass(frozen=True)
class ContextSpace:
    """Bag rows fill a context's first entries and slot rows its last. The two may overlap."""

    bag_codes: Codes  # (words, bag width)
    bag_scales: Floats  # (words,): common words weigh little, and the commonest nothing
    slot_codes: Codes  # (tokens * SLOTS, slot width), for the marks and the commoner words
    slot_scales: Floats
    readout: Floats  # (size, stride): from a word's mean context to its unit vector
    whitening: Floats  # (size, size): evens out the directions in which contexts vary
    output_codes: Codes  # (words, stride): these point at the words that each goes with
    output_scales: Floats
    constants: Constants

    @property
    def size(self) -> int:
        return len(self.readout)

    @property
    def word_count(self) -> int:
        return len(self.bag_scales)

    def encode(self, backend: Backend, places: Targets) -> Floats:
        """A vector for each place, nearly of length one. It is zero if the text says nothing.

        An unknown word leaves its slot empty. The corpus has none: there they were dropped.
        """
        return self._encoder(backend)(*places)[0]

    def collocates(self, backend: Backend, places: Targets) -> Floats:
        """The direction of the word vectors that training has drawn toward each place's bag."""
        encode = bag_encoder(backend, self.output_codes, self.output_scales, self.constants)
        return encode(*places)[0]

    @cached_property
    def _encoder(self) -> Callable[[Backend], Encode]:
        rows = self.bag_codes, self.bag_scales, self.slot_codes, self.slot_scales
        tables = _tables(*rows, size=self.size, constants=self.constants)
        return cache(lambda backend: backend.encoder(tables))


@cache
def _profile(reach: int, falloff: float) -> Floats:
    distances = np.abs(np.arange(-reach, reach + 1))
    return np.where(distances, np.maximum(distances, 1) ** -float(falloff), 0).astype(np.float32)


def bag_encoder(backend: Backend, codes: Codes, scales: Floats, constants: Constants) -> Encode:
    """From places to the bags of these rows, and to the tokens in their slots."""
    rows = codes, scales, codes[:0], scales[:0]
    return backend.encoder(_tables(*rows, size=codes.shape[1], constants=constants))


def _tables(*rows: Any, size: int, constants: Constants) -> ContextTables:
    lengths = constants.cue_weight, constants.bag_softening, constants.context_softening
    profile = _profile(constants.bag_reach, constants.bag_falloff)
    return ContextTables._make([*rows, profile, *lengths, constants.punctuation, size])
