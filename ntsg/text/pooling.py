"""Adding up the counts of words that several ranks have numbered, each in its own table."""

from itertools import chain

import numpy as np

from ntsg.arrays import Offsets
from ntsg.backends.interner import Interner
from ntsg.runtime.ranks import Ranks


def pooled_counts(words: Interner, ids: np.ndarray, counts: Offsets, ranks: Ranks) -> Offsets:
    """This rank's `counts`, but with the sum over all ranks for each word that any lists in `ids`.

    The other ranks' words are added to the table.
    """
    if ranks.size == 1:
        return counts
    listed = dict.fromkeys(chain.from_iterable(ranks.gather(words.keys(np.unique(ids)))))
    pooled = words.add(list(listed))
    counts = np.pad(counts, (0, len(words) - len(counts)))
    counts[pooled] = ranks.add(counts[pooled])
    return counts
