"""Counting a corpus of integer ids. A string is made for each distinct id, and none for a token."""

from collections import defaultdict
from itertools import chain, count

import numpy as np

from ntsg.arrays import Ids, Offsets, offsets_of
from ntsg.backends.interner import Interner
from ntsg.corpus.store import TokenBlock
from ntsg.sources.id_sequences import PADDING, IdBlock
from ntsg.text.refusals import check_distinct_words


class IdCounter:
    """Gives each id a provisional id, in the order in which they are met. The padding's is 0."""

    def __init__(self) -> None:
        self._provisional = defaultdict(count(1).__next__, {PADDING: 0})
        self._counts = np.zeros(1, np.int64)

    def count(self, block: IdBlock) -> TokenBlock:
        if isinstance(block, list):
            ends = offsets_of([len(sequence) for sequence in block])[1:]
            tokens = self._numbered(list(chain.from_iterable(block)))
        else:
            ends = block.shape[1] * np.arange(1, len(block) + 1)
            distinct, places = _distinct(np.ma.getdata(block).ravel())
            tokens = self._numbered(distinct.tolist())[places]
            if np.ma.isMaskedArray(block):
                tokens[np.ma.getmaskarray(block).ravel()] = 0
        check_distinct_words(len(self._provisional))
        earlier, self._counts = self._counts, np.bincount(tokens, minlength=len(self._provisional))
        self._counts[: len(earlier)] += earlier
        return tokens, np.zeros(len(tokens), np.uint8), ends

    def finish(self) -> tuple[Interner, Offsets]:
        """The ids in decimal and their counts, both by provisional id. The padding counts as 0."""
        words = Interner()
        words.add(list(map(str, self._provisional)))
        return words, np.append(0, self._counts[1:])

    def _numbered(self, ids: list[int]) -> Ids:
        return np.fromiter(map(self._provisional.__getitem__, ids), np.int32, len(ids))


def _distinct(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct values, and each value's place among them. Dense ids need no sorting."""
    if not len(values) or int(values.max()) - int(values.min()) > len(values):
        return np.unique(values, return_inverse=True)
    values = values.astype(np.uint64 if values.dtype.kind == "u" else np.int64, copy=False)
    lowest = values.min()
    offsets = (values - lowest).view(np.int64)
    occurs = np.bincount(offsets) > 0
    places = np.cumsum(occurs, dtype=np.int32) - 1
    return np.flatnonzero(occurs).astype(values.dtype) + lowest, places[offsets]
