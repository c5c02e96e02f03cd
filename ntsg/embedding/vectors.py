"""One vector a word, and the search for the nearest of them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ntsg.arrays import Floats, Ids, aligned_zeros, unit

GROUP = 128  # scores whose greatest stands for them in the first round of a search
WORDS_AT_ONCE = 1 << 13  # for a batch, so that its scores stay in cache


@dataclass(frozen=True)
class WordVectors:
    table: Floats  # (words, stride)
    lengths: Floats  # (words,), above zero
    ngrams: Floats  # (buckets, stride), or no rows

    @classmethod
    def of(cls, table: Floats, ngrams: Floats) -> "WordVectors":
        return cls(table, _lengths(table), ngrams)

    def search(self, queries: Floats, count: int, among: int | None = None) -> tuple[Ids, Floats]:
        """The ids and cosines of each query's `count` nearest words, among the commonest."""
        queries, table = unit(queries), self.table[:among]
        count = min(count, len(table))
        step = WORDS_AT_ONCE if len(queries) > 1 else len(table)
        floor = np.full(len(queries), -np.inf, np.float32)
        found = []
        for begin in range(0, len(table), step):
            rows = table[begin : begin + step]
            scores = queries @ rows.T
            scores /= self.lengths[begin : begin + len(rows)]
            query, word = _contenders(scores, floor, count)
            found.append((query, word + begin, scores[query, word]))
        query, word, cosine = map(np.concatenate, zip(*found, strict=True))
        if np.bincount(query, minlength=len(queries)).min(initial=count) < count:
            raise ValueError("the model's vectors are damaged; restore or remake it")
        order = np.lexsort((word, -cosine, query))
        firsts = np.searchsorted(query[order], np.arange(len(queries)))
        best = order[firsts[:, None] + np.arange(count)]
        return word[best], cosine[best]

    def nearest(
        self,
        queries: Floats,
        topn: int,
        excluded: Sequence[Sequence[int]],
        among: int | None = None,
    ) -> list[list[tuple[int, float]]]:
        """The same as lists of pairs, without each query's `excluded` words."""
        words, cosines = self.search(queries, topn + max(map(len, excluded), default=0), among)
        return [
            [pair for pair in zip(*row, strict=True) if pair[0] not in left_out][:topn]
            for *row, left_out in zip(words.tolist(), cosines.tolist(), excluded, strict=True)
        ]


def _contenders(scores: Floats, floor: Floats, wanted: int) -> tuple[Ids, Ids]:
    """The places of the scores that may be among their row's best, found without sorting them.

    `floor` is raised to a value that at least `wanted` scores of each row have reached.
    """
    groups = scores.shape[1] // GROUP
    if groups >= wanted > 0:
        # A group is every so-manyth word, which keeps the maximum a vector operation.
        peaks = scores[:, : groups * GROUP].reshape(len(scores), GROUP, groups).max(axis=1)
        np.maximum(floor, np.partition(peaks, -wanted, axis=1)[:, -wanted], out=floor)
    return np.divmod(np.flatnonzero(scores >= floor[:, None]), scores.shape[1])


def centre(vectors: Floats, counts: np.ndarray) -> Floats:
    """The offset that all vectors share, and that makes every two of them look alike."""
    weights = np.sqrt(counts, dtype=np.float32)
    return weights @ vectors / weights.sum()


def centred_units(vectors: Floats, counts: np.ndarray) -> Floats:
    units = np.subtract(vectors, centre(vectors, counts), out=aligned_zeros(*vectors.shape))
    units /= _lengths(units)[:, None]
    return units


def _lengths(vectors: Floats) -> Floats:
    return np.maximum(np.sqrt(np.vecdot(vectors, vectors)), np.float32(1e-12))
