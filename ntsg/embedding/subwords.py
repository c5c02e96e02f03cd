"""Character n-grams, hashed into buckets, so that words which look alike share parameters."""

from collections.abc import Sequence

import numpy as np

from ntsg.arrays import Floats, Ids, Offsets, offsets_of
from ntsg.backends import Backend, consecutive_bags
from ntsg.settings import Constants

BLOCK = 1 << 16  # words hashed at a time


def bucket_count(words: int) -> int:
    """About as many as the vocabulary has distinct n-grams, up to fastText's two million."""
    return min(max(6 * words, 1024), 2_000_000)


def subword_rows(
    words: Sequence[str], first_bucket: int, buckets: int, own: bool, constants: Constants
) -> tuple[Offsets, Ids]:
    """For each word, the rows whose mean is its vector: those of the n-grams of <word> and, with
    `own`, the row at its own place in `words`."""
    ids = np.arange(len(words), dtype=np.int32)
    lengths, rows = [np.zeros(0, np.int64)], [np.zeros(0, np.int32)]
    for begin in range(0, len(words), BLOCK):
        block = slice(begin, begin + BLOCK)
        hashes, inside = _hash_ngrams(words[block], constants)
        table = np.column_stack([ids[block], first_bucket + (hashes % buckets).astype(np.int32)])
        wanted = np.column_stack([np.full(len(inside), own), inside])
        lengths.append(wanted.sum(axis=1))
        rows.append(table[wanted])
    return offsets_of(np.concatenate(lengths)), np.concatenate(rows)


def compose(
    words: Sequence[str],
    table: Floats,
    first_bucket: int,
    backend: Backend,
    own: bool,
    constants: Constants,
) -> Floats:
    """Each word's vector, from a table whose rows from `first_bucket` on are the buckets."""
    starts, rows = subword_rows(words, first_bucket, len(table) - first_bucket, own, constants)
    sums = backend.pool(table, rows, consecutive_bags(starts))
    sums /= np.maximum(np.diff(starts), 1)[:, None]
    return sums


def _hash_ngrams(words: Sequence[str], constants: Constants) -> tuple[np.ndarray, np.ndarray]:
    """FNV-1a over code points at every place and length, and which of those lie in the word."""
    marked = np.array([f"<{word[: constants.ngram_characters]}>" for word in words])
    characters = marked.view(np.uint32).reshape(len(words), -1)
    lengths = np.strings.str_len(marked)[:, None]
    running = np.full(characters.shape, 2166136261, np.uint32)
    hashes, inside = [], []
    for n in range(1, constants.longest_ngram + 1):
        ends = characters[:, n - 1 :]
        running = (running[:, : ends.shape[1]] ^ ends) * np.uint32(16777619)
        if n >= constants.shortest_ngram:
            hashes.append(running)
            inside.append(np.arange(ends.shape[1]) + n <= lengths)
    return np.hstack(hashes), np.hstack(inside)
