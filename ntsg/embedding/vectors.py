"""One vector a word."""

from dataclasses import dataclass

import numpy as np

from ntsg.arrays import Codes, Floats

BLOCK = 1 << 10  # rows rounded at a time


@dataclass(frozen=True)
class WordVectors:
    table: Floats  # (words, stride)
    lengths: Floats  # (words,), above zero
    codes: Codes  # (words, stride): the rows at one length, rounded to bytes
    code_error: Floats  # (1,): the furthest that rounding has moved a row
    ngrams: Floats  # (buckets, stride), or no rows

    @classmethod
    def of(cls, table: Floats, ngrams: Floats) -> "WordVectors":
        lengths, codes, error = _lengths(table), np.empty(table.shape, np.int8), 0.0
        largest = (np.maximum(table.max(axis=1), -table.min(axis=1)) / lengths).max()
        scales = np.float32(127 / max(largest, 1e-12)) / lengths
        for begin in range(0, len(table), BLOCK):
            rows = table[begin : begin + BLOCK] * scales[begin : begin + BLOCK, None]
            codes[begin : begin + BLOCK] = rounded = np.rint(rows)
            error = max(error, _lengths(rows - rounded).max())
        return cls(table, lengths, codes, np.array([error + 1e-3], np.float32), ngrams)


def centre(vectors: Floats, counts: np.ndarray) -> Floats:
    """The offset that all vectors share, and that makes every two of them look alike."""
    weights = np.sqrt(counts, dtype=np.float32)
    return weights @ vectors / weights.sum()


def _lengths(vectors: Floats) -> Floats:
    return np.maximum(np.sqrt(np.vecdot(vectors, vectors)), np.float32(1e-12))
