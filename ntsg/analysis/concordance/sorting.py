"""Sorting a word's uses by the words beside them."""

import numpy as np

from ntsg.arrays import Offsets, blocks
from ntsg.backends.interner import Interner
from ntsg.corpus.index import Index
from ntsg.text.tokenizer import as_line

_SORTED_WORDS = 5  # only the nearest words are compared
_USES_AT_ONCE = 1 << 11


def alphabetical_order(corpus: Index, places: Offsets, direction: int) -> Offsets:
    """The order of these uses by the words on one side of each, as they are spelt in the text."""
    spellings, outward = Interner(), np.arange(_SORTED_WORDS)
    words = np.empty((len(places), _SORTED_WORDS), np.int32)
    for block in blocks(len(places), _USES_AT_ONCE):
        lines = b"".join(map(as_line, corpus.text_beside(places[block], _SORTED_WORDS, direction)))
        ids, _, starts, _ = corpus.encoder.tokenizer.split(spellings, lines, False)
        nearest = starts[:-1] if direction > 0 else starts[1:] - 1
        found = np.append(ids, -1).take(nearest[:, None] + direction * outward, mode="clip")
        words[block] = np.where(outward < np.diff(starts)[:, None], found, -1)
    # The empty word comes last in the list, where -1 finds it, and first in the alphabet.
    folded = [*map(str.casefold, spellings.keys(np.arange(len(spellings)))), ""]
    ranks = np.unique(np.array(folded, object), return_inverse=True)[1]
    return np.lexsort(ranks[words].T[::-1])
