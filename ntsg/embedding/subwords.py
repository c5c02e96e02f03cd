"""Character n-grams, hashed into buckets, so that words which look alike share parameters."""

from collections.abc import Sequence

import numpy as np

from ntsg.arrays import Floats, Ids, Offsets, offsets_of
from ntsg.backends import Backend, consecutive_bags
from ntsg.embedding.constants import BUCKETS_PER_WORD, MAX_BUCKETS, MIN_BUCKETS
from ntsg.settings import Constants

BLOCK = 1 << 16  # words hashed at a time
FNV_OFFSET_BASIS, FNV_PRIME = 2166136261, 16777619  # these define the 32-bit FNV-1a hash


def bucket_count(words: int) -> int:
    return min(max(BUCKETS_PER_WORD * words, MIN_BUCKETS), MAX_BUCKETS)


def subword_rows(
    words: Sequence[str], first_bucket: int, buckets: int, own: bool, constants: Constants
) -> tuple[Offsets, Ids]:
    """For each word, the rows whose mean is its vector: those of the n-grams of <word> and, with
    `own`, the word's own row, whose number is its index in `words`."""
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
    """The hash of the n-gram at every position and of every length, with a row for each word.

    Short words are padded, so the second matrix says which n-grams lie inside their word.
    """
    marked = np.array([f"<{word[: constants.ngram_characters]}>" for word in words])
    characters = marked.view(np.uint32).reshape(len(words), -1)
    lengths = np.strings.str_len(marked)[:, None]
    running = np.full(characters.shape, FNV_OFFSET_BASIS, np.uint32)
    hashes, inside = [], []
    for n in range(1, constants.longest_ngram + 1):
        ends = characters[:, n - 1 :]
        running = (running[:, : ends.shape[1]] ^ ends) * np.uint32(FNV_PRIME)
        if n >= constants.shortest_ngram:
            hashes.append(running)
            inside.append(np.arange(ends.shape[1]) + n <= lengths)
    return np.hstack(hashes), np.hstack(inside)
