"""A context as a vector: what the text around a word is about, and what could stand in its place.

The word itself is hidden. Its bag is the words within `bag_reach` of it, in any order. Its four
slots hold the two tokens on each side of it, where a punctuation mark is a token too. Then

    context = norm(norm(sum of the bag's rows) + sum of the slots' rows)

where norm(v) = v / sqrt(|v|^2 + softening^2) brings a long vector nearly to length one, and leaves
a short one short. fitting.py makes the tables of rows, and the kernel `encode` adds them up.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np

from ntsg.arrays import Codes, Floats, Ids
from ntsg.backends import Backend
from ntsg.backends.jobs import ContextTables
from ntsg.corpus.targets import Targets
from ntsg.lazy import cached_property
from ntsg.settings import Constants

# From the fields of `Targets` to each target's context, and to the tokens in its slots.
Encode = Callable[..., tuple[np.ndarray, Ids]]


@dataclass(frozen=True)
class ContextSpace:
    """The tables that turn contexts into vectors. A row is its bytes, the codes, times its scale.

    A bag row adds to both parts of a context, and a slot row only to the last part, which is the
    prediction. A `stride` is the length of a word vector, with its padding.
    """

    bag_codes: Codes  # (words, bag width)
    bag_scales: Floats  # (words,): small for common words, and zero for the commonest
    slot_codes: Codes  # (tokens * SLOTS, slot width), for the marks and the commoner words
    slot_scales: Floats
    readout: Floats  # (size, stride): predicts a word's unit vector from its mean context
    whitening: Floats  # (size, size): gives contexts about the same variance in every direction
    output_codes: Codes  # (words, stride): output vectors, centred and then weighted as in a bag
    output_scales: Floats
    constants: Constants

    @property
    def size(self) -> int:
        """The number of entries in a context's vector."""
        return len(self.readout)

    @property
    def word_count(self) -> int:
        return len(self.bag_scales)

    def encode(self, backend: Backend, targets: Targets) -> Floats:
        """Each target's context. Its length is near one, or less if the text tells little.

        In a query, an unknown word leaves its slot empty. In training there are no unknown words,
        since reading has dropped them.
        """
        return self._encoder(backend)(*targets)[0]

    def encode_as_bytes(self, backend: Backend, targets: Targets) -> Codes:
        """The same, times CONTEXT_STEPS and rounded."""
        return self._encoder(backend)(*targets, as_bytes=True)[0]

    def collocates(self, backend: Backend, targets: Targets) -> Floats:
        """Each target's bag of output vectors. It points toward the vectors of the words that
        usually occur with those in the bag."""
        encode = bag_encoder(backend, self.output_codes, self.output_scales, self.constants)
        return encode(*targets)[0]

    def kernel_tables(self) -> ContextTables:
        """The space as the kernels take it."""
        bag, slots = (self.bag_codes, self.bag_scales), (self.slot_codes, self.slot_scales)
        return _kernel_tables(bag, slots, self.size, self.constants)

    @cached_property
    def _encoder(self) -> Callable[[Backend], Encode]:
        """The kernels check the tables once for each back end, and not on every query."""
        tables = self.kernel_tables()
        return cache(lambda backend: backend.encoder(tables))


def bag_encoder(backend: Backend, codes: Codes, scales: Floats, constants: Constants) -> Encode:
    """An encoder whose contexts are only the bags of these rows, with nothing from the slots."""
    no_slots = codes[:0], scales[:0]
    return backend.encoder(_kernel_tables((codes, scales), no_slots, codes.shape[1], constants))


def _kernel_tables(
    bag: tuple[Codes, Floats], slots: tuple[Codes, Floats], size: int, constants: Constants
) -> ContextTables:
    return ContextTables(
        *bag,
        *slots,
        _weights_by_offset(constants.bag_reach, constants.bag_falloff),
        constants.cue_weight,
        constants.bag_softening,
        constants.context_softening,
        constants.punctuation,
        size,
    )


@cache
def _weights_by_offset(reach: int, falloff: float) -> Floats:
    """A word's weight in the bag, for each offset from -reach to reach. The target has none."""
    distances = np.abs(np.arange(-reach, reach + 1))
    return np.where(distances, np.maximum(distances, 1) ** -float(falloff), 0).astype(np.float32)
