"""The words that typically stand to the left and to the right of some uses of a word."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from ntsg.analysis.constants import COLLOCATE_WINDOW, LISTED_COLLOCATES, MIN_COLLOCATE_DOCUMENTS
from ntsg.arrays import Ids, Offsets, blocks
from ntsg.backends.runs import Mark
from ntsg.corpus.index import Index

_PLACES_AT_ONCE = 1 << 16


class Collocate(NamedTuple):
    word: str
    count: int  # type: ignore[assignment]  # of the uses that have it on this side
    log_dice: float  # at most 14; one less means that the two words meet half as often
    phrase: str  # the commonest run of words between the two, as in "bridge the gap"


class Collocates(NamedTuple):
    """Each side's, by falling logDice."""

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
            windows[block] = _windows(index, places[block], direction)
        sides.append(_best(index, headword, windows, documents, direction, topn))
    return Collocates(*sides)


def _windows(index: Index, places: Offsets, direction: int) -> Ids:
    """The words on one side of each use, going outward, and -1 beyond the end of its sentence."""
    targets = index.targets(places, COLLOCATE_WINDOW)
    offsets = direction * np.arange(1, COLLOCATE_WINDOW + 1)
    marks = targets.around(targets.marks, offsets, 0)
    toward_use = marks & 15 if direction > 0 else marks >> 4
    away_from_use = targets.around(targets.marks, offsets - direction, 0)
    away_from_use = away_from_use >> 4 if direction > 0 else away_from_use & 15
    ends = (toward_use == Mark.SENTENCE_END.value) | (away_from_use == Mark.SENTENCE_END.value)
    return np.where(ends.cumsum(axis=1) > 0, -1, targets.around(targets.ids, offsets, -1))


def _best(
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
    min_documents = min(MIN_COLLOCATE_DOCUMENTS, int(np.count_nonzero(index.sizes)))
    best: list[Collocate] = []
    for rank in np.lexsort((words, -scores)).tolist():
        if len(best) == topn:
            break
        own = slice(firsts[rank], firsts[rank] + counts[rank])
        if counts[rank] < MIN_COLLOCATE_DOCUMENTS or spellings[words[rank]] == headword:
            continue
        if len(np.unique(documents[uses[own]])) >= min_documents:
            pairs = zip(windows[uses[own]].tolist(), columns[own].tolist(), strict=True)
            ((run, _),) = Counter(tuple(row[: column + 1]) for row, column in pairs).most_common(1)
            phrase = [headword, *(spellings[word] if word >= 0 else "…" for word in run)]
            figures = int(counts[rank]), float(scores[rank])
            best.append(Collocate(spellings[words[rank]], *figures, " ".join(phrase[::direction])))
    return best
