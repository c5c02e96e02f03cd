"""The kind of a change: a spelling, a name, a set phrase or, failing those, the meaning.

Each of the first three is marked by some of the word's uses. If those are far commoner on one side,
and the word has hardly changed in its other uses, they are the change. Words are processed in
batches for speed, and each word's kind depends only on its own uses.
"""

from collections.abc import Callable, Iterator
from itertools import count
from string import ascii_letters

import numpy as np

from ntsg.analysis.change import constants
from ntsg.analysis.change.constants import PHRASE_REACH
from ntsg.analysis.change.usage import Uses, share_of_capitals
from ntsg.arrays import Codes, Ids, Mask, Offsets, run_argmax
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

    def is_name(self, word: int, cases: Codes) -> bool:
        """Numerals and lone letters count as names, since they too follow events."""
        spelling = self._vocabulary.words[word]
        if self._vocabulary.numerals[word] or (len(spelling) == 1 and spelling in ascii_letters):
            return True
        return self._capitals_mark_names and share_of_capitals(cases) > constants.NAME_SHARE

    def kinds_of(
        self, word_count: int, uses: Uses, is_second: Mask, remaining: Callable[[Mask], np.ndarray]
    ) -> list[str]:
        """The kind of each word's change. `remaining` takes a mask of the uses, and returns the
        fraction of each word's score that is left if only those uses are counted."""
        sides = 2 * uses.words + is_second
        # Summed over some of a word's uses, these give how far their share differs between sides.
        shifts = np.where(is_second, 1, -1) * uses.weights / np.bincount(sides, uses.weights)[sides]
        kinds = np.full(word_count, MEANING, object)
        for kind, is_marked in self._marked_uses(uses, shifts):
            shift = np.abs(np.bincount(uses.words, shifts * is_marked, word_count))
            is_candidate = (kinds == MEANING) & (shift >= constants.MIN_SHARE_SHIFT)
            rest = remaining(is_candidate[uses.words] & ~is_marked)
            kinds[is_candidate & (rest < constants.MAX_REMAINING_SCORE)] = kind
        return list(kinds)

    def _marked_uses(self, uses: Uses, shifts: np.ndarray) -> Iterator[tuple[str, Mask]]:
        before, own, after = uses.neighbors[:, PHRASE_REACH - 1 : PHRASE_REACH + 2].T
        yield SPELLING, self._are_one_word(before, own) | self._are_one_word(own, after)
        if self._capitals_mark_names:
            yield NAME, uses.cases > 0
        yield SET_PHRASE, self._have_partner(uses, shifts)

    def _have_partner(self, uses: Uses, shifts: np.ndarray) -> Mask:
        """Whether each use has its word's partner nearby. The partner is the content word for which
        the share of such uses differs most between the sides."""
        near = np.delete(uses.neighbors, PHRASE_REACH, axis=1)
        rows, columns = np.nonzero((near >= 0) & self._is_content_word.take(near, mode="clip"))
        pairs, pair = np.unique(_paired(uses.words[rows], near[rows, columns]), return_inverse=True)
        partners = run_argmax(np.abs(np.bincount(pair, shifts[rows])), pairs >> 32)
        is_partner, has_partner = np.zeros(len(pairs), bool), np.zeros(len(near), bool)
        is_partner[partners] = True
        has_partner[rows[is_partner[pair]]] = True
        return has_partner

    def _are_one_word(self, firsts: Ids, lasts: Ids) -> Mask:
        """Whether each pair of words, such as "co operation", is elsewhere written as one."""
        pairs, known = _paired(firsts, lasts), self._pairs_that_are_words
        if not len(known):
            return np.zeros(len(pairs), bool)
        return known.take(known.searchsorted(pairs), mode="clip") == pairs

    @cached_property
    def _pairs_that_are_words(self) -> Offsets:
        ids = dict(zip(self._vocabulary.words, count()))
        pairs = [
            (ids[whole[:cut]], ids[whole[cut:]])
            for whole in ids
            for cut in range(1, len(whole))
            if whole[:cut] in ids and whole[cut:] in ids
        ]
        return np.sort(_paired(*np.array(pairs, np.int32).reshape(-1, 2).T))


def _paired(firsts: np.ndarray, lasts: np.ndarray) -> Offsets:
    """One number for each pair of ids. It is negative if either of them is."""
    return firsts.astype(np.int64) << 32 | lasts
