"""One vector a text."""

from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np

from ntsg.arrays import Floats, Ids, Offsets, offsets_of, unit
from ntsg.backends import Backend, consecutive_bags
from ntsg.parts import Parts

if TYPE_CHECKING:
    from scipy.sparse import csr_array

LEAST_SHARE = 0.05  # of a word, for a topic to count it
BLOCK_POWER = 0.6  # on a block's length, so that a text's main topic does not drown the others


def mean_vectors(parts: Parts, backend: Backend, ids: Ids, starts: Offsets) -> Floats:
    """The mean of w (+) t over each text's known tokens, or of w alone without topics."""
    bags, dim = consecutive_bags(starts), parts.settings.dim
    sums = [backend.pool(parts.words.table, ids, bags)[:, :dim]]
    if parts.topics:
        tags = np.where(ids < 0, np.int32(-1), parts.topics.tags(backend, ids, starts))
        sums.append(backend.pool(parts.topic_vectors, tags, bags)[:, :dim])
    known = np.diff(np.searchsorted(np.flatnonzero(ids >= 0), starts))
    return np.hstack(sums) / np.maximum(known, 1).astype(np.float32)[:, None]


def block_vectors(parts: Parts, backend: Backend, ids: Ids, starts: Offsets) -> "csr_array":
    """For each topic, a sum of the text's words that belong to it. Rows have length one.

    A mean loses rare words among the common ones. Here they only compete within their topics.
    """
    from scipy.sparse import bsr_array

    dim, counts = parts.settings.dim, parts.vocabulary.counts
    topics, blocks = [np.empty(0, np.int32)], [np.empty((0, dim), np.float32)]
    for begin, end in pairwise(starts.tolist()):
        words, repeats = np.unique(ids[begin:end][ids[begin:end] >= 0], return_counts=True)
        weights = (1 + np.log(repeats)) * np.log1p(counts[0] / counts[words])
        members = _memberships(parts, words)
        members *= (weights / parts.words.lengths[words])[:, None]
        used = np.flatnonzero(members.any(axis=0)).astype(np.int32)
        sums = members.T[used] @ parts.words.table[words, :dim]
        sums *= (np.vecdot(sums, sums)[:, None] + 1e-12) ** ((BLOCK_POWER - 1) / 2)
        topics.append(used)
        blocks.append(unit(sums.ravel()).reshape(-1, dim))
    rows = offsets_of(list(map(len, topics[1:]))).astype(np.int32)
    shape = len(starts) - 1, dim * (parts.topics.count + 1 if parts.topics else 1)
    layout = np.concatenate(blocks)[:, None], np.concatenate(topics), rows
    return bsr_array(layout, shape=shape, blocksize=(1, dim)).tocsr()


def _memberships(parts: Parts, words: Ids) -> Floats:
    """Each word's main topics, at length one. They are those of the whole corpus, not of the text:
    that way a word lands in the same blocks in every text."""
    if not parts.topics:
        return np.ones((len(words), 1), np.float32)
    shares = parts.topics.posteriors(words, parts.topics.shares)
    least = np.minimum(LEAST_SHARE, shares.max(axis=1, keepdims=True))
    return unit(np.sqrt(shares * (shares >= least)))


def stack_blocks(batches: list["csr_array"]) -> "csr_array":
    from scipy.sparse import vstack

    return vstack(batches, format="csr")
