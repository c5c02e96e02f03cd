"""A context as a vector: what the text around a place is about, and what would fit in the gap.

    context = norm(norm(sum of the nearby words' bag rows) + sum of four neighbours' slot rows)

where norm is `soft_normalize`. The rest is linear, so it needs only table look-ups. fitting.py
makes the tables.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np

from ntsg.arrays import Codes, Floats, Ids
from ntsg.backends import Backend, consecutive_bags
from ntsg.context.places import Places, Window
from ntsg.settings import Constants

SLOTS = 4  # the first token on the left and on the right, then the second on each side
MARKS = 16  # a slot's tokens are the classes of punctuation, and after them the words
_OFFSETS, _MARK_SHIFTS = np.array([-1, 1, -2, 2]), np.array([0, 4], np.uint8)


@dataclass(frozen=True)
class ContextSpace:
    """Bag rows fill a context's first entries and slot rows its last. The two may overlap."""

    bag_codes: Codes  # (words, bag width)
    bag_scales: Floats  # (words,): common words weigh little, and the commonest nothing
    slot_codes: Codes  # (tokens * SLOTS, slot width), for the marks and the commoner words
    slot_scales: Floats
    readout: Floats  # (size, stride): from a word's mean context to its unit vector
    whitening: Floats  # (size, size): evens out the directions in which contexts vary
    output_codes: Codes | Floats  # (words, stride): these point at the words that each goes with
    output_scales: Floats
    constants: Constants

    @property
    def size(self) -> int:
        return len(self.readout)

    def encode(self, backend: Backend, places: Places) -> Floats:
        """A vector for each place, nearly of length one. It is zero if the text says nothing.

        An unknown word leaves its slot empty. The corpus has none: there they were dropped.
        """
        tokens = slot_tokens(places, self.constants.punctuation)
        rows = np.add(tokens * SLOTS, np.arange(SLOTS), dtype=np.int32).ravel()
        each = consecutive_bags(np.arange(0, len(rows) + 1, SLOTS))
        slots = backend.pool(self.slot_codes, rows, each, scales=self.slot_scales)
        contexts = self.bags(backend, places)
        if contexts.shape[1] < self.size:
            contexts = np.pad(contexts, ((0, 0), (0, self.size - contexts.shape[1])))
        contexts[:, -slots.shape[1] :] += slots
        return soft_normalize(contexts, self.constants.faint_context)

    def bags(self, backend: Backend, places: Places) -> Floats:
        return pool_bags(backend, self.bag_codes, self.bag_scales, places, self.constants)

    def collocates(self, backend: Backend, places: Places) -> Floats:
        """The direction of the word vectors that training has drawn toward each place's bag."""
        return pool_bags(backend, self.output_codes, self.output_scales, places, self.constants)


@cache
def bag_window(constants: Constants) -> Window:
    return Window(
        constants.bag_reach, constants.bag_reach, constants.bag_falloff, constants.cue_weight
    )


def pool_bags(
    backend: Backend, rows: Codes | Floats, scales: Floats, places: Places, constants: Constants
) -> Floats:
    """The word's own repeats are left out: they would be the same under every sense."""
    window = bag_window(constants)
    sums = backend.pool(rows, places.ids, window.bags(places), window.weights, scales, places.words)
    return soft_normalize(sums, constants.faint_bag)


def slot_tokens(places: Places, punctuation: bool) -> Ids:
    """The token in each slot of each place: a mark, MARKS plus a word, or -1. (places, SLOTS)"""
    words = places.around(places.ids, _OFFSETS, -1)
    words[words >= 0] += MARKS
    if not punctuation:
        return words
    # The marks next to the place, and those beyond the first word on each side. A token's byte has
    # the mark before it in its low four bits, and the mark after it in its high four.
    marks = places.around(places.marks, np.array([0, 0, -1, 1]), 0).reshape(-1, 2, 2)
    near, far = (marks >> _MARK_SHIFTS & 15).transpose(1, 0, 2)
    first, second = words[:, :2], words[:, 2:]
    return np.hstack(
        [np.where(near, near, first), np.where(near, first, np.where(far, far, second))]
    )


def soft_normalize(vectors: Floats, faint: float) -> Floats:
    """In place, bring long vectors to length one, and leave `faint` ones shorter."""
    vectors *= ((np.vecdot(vectors, vectors) + faint**2) ** -0.5)[:, None]
    return vectors
