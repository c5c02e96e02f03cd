"""The words that typically stand to the left and to the right of some uses of a word."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from ntsg.analysis import constants
from ntsg.analysis.constants import COLLOCATE_WINDOW, LISTED_COLLOCATES
from ntsg.arrays import Ids, Offsets, blocks
from ntsg.backends.runs import Mark
from ntsg.corpus.index import Index
from ntsg.text.punctuation import mark_before

_PLACES_AT_ONCE = 1 << 16


class Collocate(NamedTuple):
    """A word that typically stands near the headword, on one side of it.

    Attributes:
        word: The collocate.
        count: How many of the headword's uses have it on this side.
        log_dice: The strength of the association, at most 14. One point less means that the two
            words occur together half as often.
        phrase: The two words as most of those uses have them, "bridge the gap", or else "bridge …
            gap".
    """

    word: str
    count: int  # type: ignore[assignment]
    log_dice: float
    phrase: str


class Collocates(NamedTuple):
    """The collocates of some uses.

    Attributes:
        left, right: Those on each side, with the highest logDice first.
    """

    left: list[Collocate]
    right: list[Collocate]


def find_collocates(
    index: Index, headword: str, places: Offsets, topn: int = LISTED_COLLOCATES
) -> Collocates:
    """The collocates of these uses within their sentences, ranked by logDice (Rychlý, 2008):

    14 + log2(2 * uses that have the collocate / (all these uses + the collocate's frequency))
    """
    documents = index.documents_at(places)
    sides = []
    for direction in (-1, 1):
        windows = np.empty((len(places), COLLOCATE_WINDOW), np.int32)
        for block in blocks(len(places), _PLACES_AT_ONCE):
            windows[block] = words_beside(index, places[block], direction)
        sides.append(_top_collocates(index, headword, windows, documents, direction, topn))
    return Collocates(*sides)


def words_beside(index: Index, places: Offsets, direction: int) -> Ids:
    """The words on one side of each use, going outward, and -1 beyond the end of its sentence."""
    targets = index.targets(places, COLLOCATE_WINDOW)
    offsets = direction * np.arange(1, COLLOCATE_WINDOW + 1)
    ids = targets.around(targets.ids, offsets, -1)
    # A gap can hold several signs, and each of the two tokens beside it knows only its nearest.
    earlier, later = (
        np.minimum(offsets, offsets - direction),
        np.maximum(offsets, offsets - direction),
    )
    is_end = targets.around(targets.marks, earlier, 0) >> 4 == Mark.SENTENCE_END.value
    is_end |= mark_before(targets.around(targets.marks, later, 0)) == Mark.SENTENCE_END.value
    return np.where(is_end.cumsum(axis=1) > 0, -1, ids)


def _top_collocates(
    index: Index, headword: str, windows: Ids, documents: Offsets, direction: int, topn: int
) -> list[Collocate]:
    spellings = index.encoder.vocabulary.words
    is_counted = windows >= 0
    for column in range(1, COLLOCATE_WINDOW):  # a use counts once for each word in its window
        is_counted[:, column] &= (windows[:, :column] != windows[:, [column]]).all(axis=1)
    uses, columns = np.nonzero(is_counted)
    order = np.argsort(windows[uses, columns], kind="stable")
    uses, columns = uses[order], columns[order]
    words, firsts, counts = np.unique(windows[uses, columns], return_index=True, return_counts=True)
    scores = 14 + np.log2(2 * counts / (len(windows) + index.counts[words]))

    # A corpus that is one long document, such as a book, has collocates too.
    min_documents = min(constants.MIN_COLLOCATE_DOCUMENTS, int(np.count_nonzero(index.sizes)))
    best: list[Collocate] = []
    frequent = np.flatnonzero(counts >= constants.MIN_COLLOCATE_COUNT)
    for rank in frequent[np.argsort(-scores[frequent], kind="stable")].tolist():
        if len(best) == topn:
            break
        own, word = slice(firsts[rank], firsts[rank] + counts[rank]), spellings[words[rank]]
        if word != headword and len(np.unique(documents[uses[own]])) >= min_documents:
            between = _usual_words_between(windows[uses[own]], columns[own])
            shown = ["…"] if between is None else [spellings[each] for each in between]
            phrase = " ".join([headword, *shown, word][::direction])
            best.append(Collocate(word, int(counts[rank]), float(scores[rank]), phrase))
    return best


def _usual_words_between(windows: Ids, columns: Offsets) -> tuple[int, ...] | None:
    """The known words that stand before these columns in most of the windows, if any do."""
    pairs = zip(windows.tolist(), columns.tolist(), strict=True)
    ((words, count),) = Counter(tuple(row[:column]) for row, column in pairs).most_common(1)
    return words if 2 * count > len(windows) and -1 not in words else None
