"""The exact search for the words nearest to a vector, by cosine."""

import numpy as np

from ntsg.arrays import Floats, Ids, Mask, Offsets
from ntsg.backends import Backend
from ntsg.backends.jobs import Searches, WordTables

NONE_BARRED = np.empty(0, bool)

Pairs = list[tuple[int, float]]  # words and their cosines


def search(
    words: WordTables,
    backend: Backend,
    queries: Floats,
    topn: int,
    excluded: Ids,
    among: Offsets | int | None = None,
    barred: Mask = NONE_BARRED,
    barring: Mask | bool = True,
) -> np.ndarray:
    """Each query's nearest words `among` so many of the commonest, as `Backend.nearest` has them.

    A query leaves out its own row of `excluded` and, if it is `barring`, the `barred`.
    """
    count, size = len(queries), len(words.scales)
    limits = np.minimum(size if among is None else among, size, out=np.empty(count, np.int64))
    bars = np.empty(count, bool)
    bars[:] = barring if len(barred) else False
    searches = Searches(queries, limits, excluded, bars, barred)
    return backend.nearest(words, searches, min(topn, size))


def as_pairs(found: np.ndarray) -> list[Pairs]:
    return [[pair for pair in row if pair[0] >= 0] for row in found.tolist()]


def search_chosen(
    words: WordTables, backend: Backend, queries: Floats, topn: int, excluded: Ids, chosen: Ids
) -> np.ndarray:
    """The same among the `chosen` words alone, which are sorted."""
    places = np.where(np.isin(excluded, chosen), np.searchsorted(chosen, excluded), -1)
    own = WordTables._make(table[chosen] if len(table) else table for table in words)
    found = search(own, backend, queries, topn, places.astype(np.int32))
    found["word"] = np.append(chosen, -1)[found["word"]]
    return found


def search_limits(words: Ids, least: int) -> Offsets:
    """How many of the commonest words to search, for neighbours that a reader knows as well as
    each of these. Among all words, the nearest to a sense are mostly obscure names."""
    return np.array(
        [least << (max(2 * word - 1, 0) // least).bit_length() for word in words.tolist()]
    )
