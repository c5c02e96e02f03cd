"""One vector a text."""

from typing import TYPE_CHECKING

import numpy as np

from ntsg.arrays import Floats, Ids, Offsets, ragged_places
from ntsg.backends import Backend, consecutive_bags
from ntsg.parts import Parts

if TYPE_CHECKING:
    from scipy.sparse import csr_array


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
    """For each topic, the sum of the text's words in it, weighted by rarity. Rows have length one.

    Only a text's own topics have a block, so rows are sparse. Without topics there is one block.
    """
    from scipy.sparse import bsr_array

    dim, blocks = parts.settings.dim, parts.topics.count + 1 if parts.topics else 1
    tags = parts.topics.tags(backend, ids, starts) if parts.topics else np.zeros(len(ids), "u2")
    texts, vocabulary = len(starts) - 1, len(parts.vocabulary)
    cells = ragged_places(np.diff(starts))[0] * blocks + tags
    keys, repeats = np.unique((cells * vocabulary + ids)[ids >= 0], return_counts=True)
    cells, words = np.divmod(keys, vocabulary)
    cells, firsts = np.unique(cells, return_index=True)

    counts = parts.vocabulary.counts
    weights = (
        (1 + np.log(repeats)) * np.log1p(counts[0] / counts[words]) / parts.words.lengths[words]
    )
    bags = consecutive_bags(np.append(firsts, len(words)))
    sums = backend.pool(parts.words.table, words.astype(np.int32), bags, weights.astype("f4"))
    text, topic = np.divmod(cells, blocks)
    sums /= np.sqrt(np.bincount(text, np.vecdot(sums, sums), texts) + 1e-30)[text, None]
    rows = np.searchsorted(text, np.arange(texts + 1))
    layout = sums[:, None, :dim], topic.astype(np.int32), rows.astype(np.int32)
    return bsr_array(layout, shape=(texts, blocks * dim), blocksize=(1, dim)).tocsr()


def stack_blocks(batches: list["csr_array"]) -> "csr_array":
    from scipy.sparse import vstack

    return vstack(batches, format="csr")
