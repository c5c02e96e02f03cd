"""One vector a text."""

from typing import TYPE_CHECKING

import numpy as np

from ntsg.arrays import Floats, Ids, Offsets, ragged_places, unit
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
    """For each topic, a sum of the text's words that belong to it. Rows have length one.

    A mean loses rare words among the common ones. Here they only compete within their topics.
    """
    from scipy.sparse import bsr_array, csr_array

    dim, counts = parts.settings.dim, parts.vocabulary.counts
    texts, topics = len(starts) - 1, parts.topics.count + 1 if parts.topics else 1
    text, known = ragged_places(np.diff(starts))[0], ids >= 0
    pairs, repeats = np.unique(text[known] * len(counts) + ids[known], return_counts=True)
    text, words = np.divmod(pairs, len(counts))
    weights = (1 + np.log(repeats)) * np.log1p(counts[0] / counts[words])
    weights /= parts.words.lengths[words]

    # A term is one word of one text in one topic, and a block is the sum of consecutive terms.
    distinct, which = np.unique(words, return_inverse=True)
    terms = csr_array(_memberships(parts, distinct))[which].tocoo()
    cells = text[terms.row] * topics + terms.col
    order = np.argsort(cells, kind="stable")
    cells, firsts = np.unique(cells[order], return_index=True)
    bags = consecutive_bags(np.append(firsts, len(order)))
    term_weights = (weights[terms.row] * terms.data).astype(np.float32)[order]
    term_words = words[terms.row[order]].astype(np.int32)
    blocks = backend.pool(parts.words.table, term_words, bags, term_weights)[:, :dim]

    text, topic = np.divmod(cells, topics)
    squares, power = np.vecdot(blocks, blocks) + 1e-12, parts.constants.block_power
    totals = np.bincount(text, squares**power)
    scales = np.sqrt(squares ** (power - 1) / totals[text]).astype(np.float32)
    rows = np.searchsorted(text, np.arange(texts + 1)).astype(np.int32)
    layout = (blocks * scales[:, None])[:, None], topic.astype(np.int32), rows
    return bsr_array(layout, shape=(texts, topics * dim), blocksize=(1, dim)).tocsr()


def _memberships(parts: Parts, words: Ids) -> Floats:
    """Each word's main topics, at length one. They are those of the whole corpus, not of the text:
    that way a word lands in the same blocks in every text."""
    if not parts.topics:
        return np.ones((len(words), 1), np.float32)
    shares = parts.topics.posteriors(words, parts.topics.shares)
    least = np.minimum(parts.constants.least_block_share, shares.max(axis=1, keepdims=True))
    return unit(np.sqrt(shares * (shares >= least)))


def stack_blocks(batches: list["csr_array"]) -> "csr_array":
    from scipy.sparse import vstack

    return vstack(batches, format="csr")
