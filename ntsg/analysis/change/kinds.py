"""The kind of a change: a spelling, a name, a set phrase or, failing those, the meaning.

Each of the first three is marked by some of the word's uses. If those are far commoner on one side,
and the word has hardly changed in its other uses, they are the change.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import count
from string import ascii_letters

import numpy as np

from ntsg.analysis.change import constants
from ntsg.analysis.change.constants import PHRASE_REACH
from ntsg.analysis.change.usage import Uses, share_of_capitals
from ntsg.arrays import Mask
from ntsg.lazy import cached_property
from ntsg.model import Model

MEANING, SET_PHRASE, NAME, SPELLING = "meaning", "set phrase", "name", "spelling"


class Kinds:
    def __init__(self, model: Model, capital_share: float) -> None:
        """`capital_share` is that of all the corpus's words within sentences."""
        self._vocabulary = model.parts.vocabulary
        self._is_content_word = (model.parts.space.bag_scales > 0) & (model.parts.content_words > 0)
        # Capitals do not mark names in German, where every noun has one.
        self._capitals_mark_names = capital_share < constants.CAPITALISED_NOUNS

    def is_name(self, word: int, uses: Uses) -> bool:
        """Numerals and lone letters count as names, since they too follow events."""
        spelling = self._vocabulary.words[word]
        if self._vocabulary.numerals[word] or (len(spelling) == 1 and spelling in ascii_letters):
            return True
        return self._capitals_mark_names and share_of_capitals(uses.cases) > constants.NAME_SHARE

    def kind_of(
        self, word: int, uses: Uses, is_second: Mask, remaining: Callable[[Mask], float]
    ) -> str:
        """`remaining` gives the part of the word's score that some of its uses have alone."""
        # Summed over any of the uses, these give how far their share differs between the sides.
        shifts = uses.weights / np.bincount(is_second, uses.weights)[1 * is_second]
        shifts[~is_second] *= -1
        for kind, is_marked in self._marked_uses(word, uses, shifts):
            is_shifted = abs(shifts @ is_marked) >= constants.MIN_SHARE_SHIFT
            if is_shifted and remaining(~is_marked) < constants.MAX_REMAINING_SCORE:
                return kind
        return MEANING

    def _marked_uses(self, word: int, uses: Uses, shifts: np.ndarray) -> Iterator[tuple[str, Mask]]:
        yield SPELLING, self._are_pieces(word, uses)
        if self._capitals_mark_names:
            yield NAME, uses.cases > 0
        near = np.delete(uses.neighbors, PHRASE_REACH, axis=1)
        rows, columns = np.nonzero((near >= 0) & self._is_content_word.take(near, mode="clip"))
        if len(rows):
            partners, numbers = np.unique(near[rows, columns], return_inverse=True)
            partner = partners[np.abs(np.bincount(numbers, shifts[rows])).argmax()]
            yield SET_PHRASE, (near == partner).any(axis=1)

    def _are_pieces(self, word: int, uses: Uses) -> Mask:
        """Whether a use and its neighbour, as in "co operation", are elsewhere one word."""
        is_piece = np.zeros(len(uses.places), bool)
        for step in (-1, 1):
            if others := self._other_pieces.get((word, step)):
                neighbors = uses.neighbors[:, PHRASE_REACH + step].tolist()
                is_piece |= np.fromiter(map(others.__contains__, neighbors), bool, len(neighbors))
        return is_piece

    @cached_property
    def _other_pieces(self) -> dict[tuple[int, int], set[int]]:
        """For a word and a step of -1 or 1, the words before or after it that make one with it."""
        known, pieces = dict(zip(self._vocabulary.words, count())), defaultdict(set)
        for whole in known:
            for cut in range(1, len(whole)):
                if whole[:cut] in known and whole[cut:] in known:
                    first, last = known[whole[:cut]], known[whole[cut:]]
                    pieces[last, -1].add(first)
                    pieces[first, 1].add(last)
        return pieces
