"""The exact search for the words nearest to a vector, by cosine."""

from collections.abc import Collection, Iterator, Sequence

import numpy as np

from ntsg.arrays import Floats, Ids, Offsets, unit
from ntsg.backends import Backend
from ntsg.embedding import WordVectors

FEW_QUERIES = 12  # up to which scanning the bytes for each beats one matrix product
WORDS_AT_ONCE = 1 << 12  # in that product, so that its scores stay in cache
GROUP = 128  # scores whose greatest stands for them in the first round of a search
QUERY_ERROR = 127 / 32000  # the most that rounding one entry of a query changes a scan
NONE_BARRED = np.empty(0, np.int64)
LOWEST = np.finfo(np.float32).min  # the floor that every score but a barred word's reaches

Candidates = Iterator[tuple[Offsets, Offsets, Floats]]  # queries, words and their cosines


def search(
    words: WordVectors,
    backend: Backend,
    queries: Floats,
    count: int,
    among: int | None = None,
    barred: Offsets = NONE_BARRED,
) -> tuple[Ids, Floats]:
    """The ids and cosines of each query's `count` nearest words, `among` the commonest but for the
    `barred` ones, which are sorted."""
    among = len(words.lengths[:among])
    barred = barred[: np.searchsorted(barred, among)]
    count, queries = min(count, among - len(barred)), unit(queries)
    if 0 < len(queries) <= FEW_QUERIES:
        candidates = _by_bytes(words, backend, queries, count, among, barred)
    else:
        candidates = _by_product(words, queries, count, among, barred)
    query, word, cosine = map(np.concatenate, zip(*candidates, strict=True))
    if np.bincount(query, minlength=len(queries)).min(initial=count) < count:
        raise ValueError("the model's vectors are damaged; restore or remake it")
    order = np.lexsort((word, -cosine, query))
    firsts = np.searchsorted(query[order], np.arange(len(queries)))
    best = order[firsts[:, None] + np.arange(count)]
    return word[best], cosine[best]


def nearest(
    words: WordVectors,
    backend: Backend,
    queries: Floats,
    topn: int,
    excluded: Sequence[Collection[int]],
    among: Offsets | None = None,
    barred: Offsets = NONE_BARRED,
    barring: np.ndarray | bool = True,
) -> list[list[tuple[int, float]]]:
    """The same as lists of pairs. Each query has its own `excluded` words and `among`, and
    `barring` says whether it leaves out the `barred`."""
    count = topn + max(map(len, excluded), default=0)
    among = np.full(len(queries), len(words.lengths)) if among is None else among
    scopes, results = 2 * among + barring, {}
    for scope in set(scopes.tolist()):
        chosen, (limit, bars) = np.flatnonzero(scopes == scope), divmod(scope, 2)
        left_out = barred if bars else NONE_BARRED
        found, cosines = search(words, backend, queries[chosen], count, limit, left_out)
        for place, *row in zip(chosen.tolist(), found.tolist(), cosines.tolist(), strict=True):
            pairs = zip(*row, strict=True)
            results[place] = [pair for pair in pairs if pair[0] not in excluded[place]][:topn]
    return [results[place] for place in range(len(queries))]


class Chosen:
    """Some of the words, to be searched alone."""

    def __init__(self, words: WordVectors, ids: Ids) -> None:
        self.ids: list[int] = ids.tolist()
        self.places = dict(zip(self.ids, range(len(ids)), strict=True))
        self.words = WordVectors(
            words.table[ids],
            words.lengths[ids],
            words.codes[ids],
            words.code_error,
            words.table[:0],
        )

    def nearest(
        self, backend: Backend, queries: Floats, topn: int, excluded: Sequence[Collection[int]]
    ) -> list[list[tuple[int, float]]]:
        if not self.ids:
            return [[] for _ in queries]
        left_out = [{self.places[word] for word in own if word in self.places} for own in excluded]
        found = nearest(self.words, backend, queries, topn, left_out)
        return [[(self.ids[place], cosine) for place, cosine in row] for row in found]


def search_limits(words: Ids, least: int) -> Offsets:
    """How many of the commonest words to search, for neighbours that a reader knows as well as
    each of these. Among all words, the nearest to a sense are mostly obscure names."""
    doublings = np.ceil(np.log2(np.maximum(2 * words / least, 1)))
    return least << doublings.astype(np.int64)


def _by_bytes(
    words: WordVectors, backend: Backend, queries: Floats, count: int, among: int, barred: Offsets
) -> Candidates:
    for place, query in enumerate(queries):
        rough = backend.scan(words.codes, np.array([[0, among]]), query[None])
        rough[barred] = -np.inf
        # Rounding may have lowered a word's score and raised its rival's.
        error = words.code_error[0] + QUERY_ERROR * len(query)
        near = np.flatnonzero(rough >= _floors(rough[None], count)[0] - 2 * error)
        yield np.full(len(near), place), near, words.table[near] @ query / words.lengths[near]


def _by_product(
    words: WordVectors, queries: Floats, count: int, among: int, barred: Offsets
) -> Candidates:
    floors = np.full(len(queries), LOWEST, np.float32)
    for begin in range(0, among, WORDS_AT_ONCE):
        block = slice(begin, min(begin + WORDS_AT_ONCE, among))
        scores = queries @ words.table[block].T
        scores /= words.lengths[block]
        scores[:, barred[slice(*np.searchsorted(barred, [begin, block.stop]))] - begin] = -np.inf
        np.maximum(floors, _floors(scores, count), out=floors)
        query, word = np.divmod(np.flatnonzero(scores >= floors[:, None]), scores.shape[1])
        yield query, word + begin, scores[query, word]


def _floors(scores: Floats, count: int) -> Floats:
    """For each row, a high value that `count` of its scores reach, found without a sort."""
    size = min(GROUP, scores.shape[1] // (4 * max(count, 1)))
    if not size:
        return np.full(len(scores), LOWEST, np.float32)
    # A group is every so-manyth word, which keeps the maximum a vector operation.
    groups = scores.shape[1] // size
    peaks = scores[:, : groups * size].reshape(len(scores), size, groups).max(axis=1)
    peaks.partition(-count, axis=1)
    return np.maximum(peaks[:, -count], LOWEST)
