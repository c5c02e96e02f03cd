"""The exact search for the words nearest to a vector, and which words it leaves out."""

from typing import Any

import numpy as np

from ntsg.arrays import Floats, Ids, Mask, Offsets
from ntsg.backends import Backend
from ntsg.backends.jobs import Searches, WordTables
from ntsg.parts import Parts
from ntsg.queries.wordlist import words_of

NONE_BARRED = np.empty(0, bool)

Neighbors = list[tuple[Any, float]]  # words or ids and their cosines, nearest first


def search(
    words: WordTables,
    backend: Backend,
    queries: Floats,
    topn: int,
    excluded: Ids,
    limits: Offsets | int | None = None,
    barred: Mask = NONE_BARRED,
    barring: Mask | bool = True,
) -> np.ndarray:
    """Each query's nearest words by cosine, as records of "word" and "cosine", padded with -1.

    Args:
        excluded: A row for each query, with the ids that it leaves out.
        limits: How many of the commonest words each query searches. By default, all.
        barred: A mask of further words to leave out.
        barring: The queries that `barred` applies to.
    """
    count, size = len(queries), len(words.scales)
    limits = np.minimum(size if limits is None else limits, size, out=np.empty(count, np.int64))
    is_barring = np.empty(count, bool)
    is_barring[:] = barring if len(barred) else False
    searches = Searches(queries, limits, excluded, is_barring, barred)
    return backend.nearest(words, searches, min(topn, size))


def search_among(
    words: WordTables, backend: Backend, queries: Floats, topn: int, excluded: Ids, among: Ids
) -> np.ndarray:
    """`search` over only the words `among`, whose ids are sorted."""
    subset = WordTables._make(table[among] if len(table) else table for table in words)
    found = search(subset, backend, queries, topn, places_among(excluded, among))
    found["word"] = np.append(among, -1)[found["word"]]
    return found


def places_among(words: Ids, among: Ids) -> Ids:
    """Each word's index in the sorted ids `among`, or -1 if it is not one of them."""
    return np.where(np.isin(words, among), np.searchsorted(among, words), -1).astype(np.int32)


def top_indices(values: np.ndarray, topn: int) -> Offsets:
    """The indices of the `topn` greatest values, greatest first. In a tie, the lower one leads."""
    least = np.partition(values, -topn)[-topn] if 0 < topn < len(values) else -np.inf
    candidates = np.flatnonzero(values >= least)
    return candidates[np.argsort(-values[candidates], kind="stable")[:topn]]


def search_limits(words: Ids, minimum: int) -> Offsets:
    """How many of the commonest words to search for each of these words.

    Among all words, the nearest to a sense are mostly obscure names. So the limit is `minimum`,
    doubled until it is at least twice the word's own rank by frequency.
    """
    doublings = [(max(2 * word - 1, 0) // minimum).bit_length() for word in words.tolist()]
    return np.array([minimum << doubling for doubling in doublings])


def describing_words(
    parts: Parts,
    backend: Backend,
    queries: Floats,
    words: Ids,
    topn: int,
    unwanted: Mask | None = None,
) -> list[list[int]]:
    """The ids of the neighbours that describe each query, which is one meaning of its word.

    They leave out the word itself, rare words, whose vectors are noisy, and any that are
    `unwanted`. They also leave out numerals, unless the word is a numeral.
    """
    constants, counts = parts.constants, parts.vocabulary.counts
    searched = constants.searched_words
    frequent = int(np.count_nonzero(counts[:searched] >= constants.min_neighbor_count))
    if frequent < len(counts):
        searched = max(frequent, searched // 10)  # a small corpus has few frequent words
    barred = parts.vocabulary.numerals
    barring: Mask | bool = ~(barred[words] & (words >= 0) | constants.numeral_neighbors)
    if unwanted is not None:
        barred, barring = unwanted | barred & np.all(barring), True
    limits = search_limits(words, searched)
    found = search(
        parts.words.units, backend, queries, topn, words[:, None], limits, barred, barring
    )
    return [[word for word in row if word >= 0] for row in found["word"].tolist()]


def named(parts: Parts, found: np.ndarray) -> list[Neighbors]:
    """The results of a search, as words."""
    words = words_of(parts)
    return [[(words[id_], cosine) for id_, cosine in row if id_ >= 0] for row in found.tolist()]
