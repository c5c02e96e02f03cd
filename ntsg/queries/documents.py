"""One vector a text."""

from collections import deque
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ntsg.arrays import Floats, Ids, Offsets, group_bounds, offsets_of, ragged_places
from ntsg.backends import Backend, consecutive_bags
from ntsg.parts import Parts
from ntsg.runtime.threads import available_cores, ordered_map
from ntsg.topics.model import Cells

if TYPE_CHECKING:
    from scipy.sparse import csr_array

BLOCKS_AT_ONCE = 2048  # which stay in cache


def mean_vectors(parts: Parts, backend: Backend, ids: Ids, starts: Offsets) -> Floats:
    """The mean of w (+) t over each text's known tokens, or of w alone without topics."""
    bags, dim = consecutive_bags(starts), parts.settings.dim
    sums = [backend.pool(parts.words.table, ids, bags)[:, :dim]]
    if parts.topics:
        tags = np.where(ids < 0, np.int32(-1), parts.topics.tags(backend, ids, starts))
        sums.append(backend.pool(parts.topic_vectors, tags, bags)[:, :dim])
    known = np.diff(np.searchsorted(np.flatnonzero(ids >= 0), starts))
    return np.hstack(sums) / np.maximum(known, 1).astype(np.float32)[:, None]


class Blocks(NamedTuple):
    """What some texts' block vectors are sums of. Terms are far smaller than their blocks."""

    starts: Offsets  # (texts + 1,): each text's blocks
    topics: Offsets  # (blocks,)
    terms: Offsets  # (blocks + 1,): each block's range of the next two
    words: Ids
    weights: Floats


def list_blocks(parts: Parts, ids: Ids, starts: Offsets) -> Blocks:
    """For each topic, the text's words that belong to it.

    A mean loses rare words among the common ones. Here they only compete within their topics.
    """
    counts, topics = parts.vocabulary.counts, _block_count(parts)
    text, known = ragged_places(np.diff(starts))[0], ids >= 0
    pairs, repeats = np.unique(text[known] * len(counts) + ids[known], return_counts=True)
    text, words = np.divmod(pairs, len(counts))
    weights = (1 + np.log(repeats)) * np.log1p(counts[0] / counts[words])
    weights /= parts.words.lengths[words]

    # A term is one word of one text in one topic, and a block is the sum of consecutive terms.
    distinct, which = np.unique(words, return_inverse=True)
    members = _memberships(parts, distinct)
    bounds = np.searchsorted(members.words, np.arange(len(distinct) + 1))
    pair, member = ragged_places(np.diff(bounds)[which])
    member += bounds[which][pair]
    cells = text[pair] * topics + members.topics[member]
    order = np.argsort(cells.astype(np.min_scalar_type(len(starts) * topics)), kind="stable")
    pair, member, cells = pair[order], member[order], cells[order]
    firsts = np.flatnonzero(np.diff(cells, prepend=-1))
    text, topic = np.divmod(cells[firsts], topics)
    return Blocks(
        np.searchsorted(text, np.arange(len(starts))),
        topic,
        np.append(firsts, len(order)),
        words[pair].astype(np.int32),
        (weights[pair] * members.values[member]).astype(np.float32),
    )


def block_vectors(
    parts: Parts, backend: Backend, batches: list[Blocks], threads: int | None
) -> "csr_array":
    """Rows of length one. They are so long that each entry is written once, where it will stay."""
    from scipy.sparse import csr_array

    dim, topics = parts.settings.dim, _block_count(parts)
    firsts = offsets_of([len(batch.topics) for batch in batches])
    index_type = np.int32 if max(firsts[-1], topics) * dim < 2**31 else np.int64
    values, columns = (
        np.empty((firsts[-1], dim), np.float32),
        np.empty((firsts[-1], dim), index_type),
    )
    columns_of = np.arange(topics * dim, dtype=index_type).reshape(topics, dim)

    def fill(place: int) -> None:
        batch, power = batches[place], parts.constants.block_power
        for first, last in pairwise(group_bounds(batch.starts, BLOCKS_AT_ONCE)):
            begin, end = batch.starts[[first, last]]
            bags = consecutive_bags(batch.terms[begin : end + 1])
            sums = backend.pool(parts.words.table, batch.words, bags, batch.weights)
            text = np.arange(last - first).repeat(np.diff(batch.starts[first : last + 1]))
            squares = np.vecdot(sums, sums) + 1e-12
            totals = np.bincount(text, squares**power)
            scales = np.sqrt(squares ** (power - 1) / totals[text]).astype(np.float32)
            rows = slice(firsts[place] + begin, firsts[place] + end)
            np.einsum("bd,b->bd", sums[:, :dim], scales, out=values[rows])
            columns_of.take(batch.topics[begin:end], axis=0, out=columns[rows], mode="clip")

    workers = (threads or available_cores()) if len(batches) > 1 else 1
    deque(ordered_map(fill, range(len(batches)), workers), maxlen=0)
    ends = [first + batch.starts[1:] for first, batch in zip(firsts, batches, strict=False)]
    starts = (dim * np.concatenate([firsts[:1], *ends])).astype(index_type)
    return csr_array((values.ravel(), columns.ravel(), starts), (len(starts) - 1, topics * dim))


def _block_count(parts: Parts) -> int:
    return parts.topics.count + 1 if parts.topics else 1


def _memberships(parts: Parts, words: Ids) -> Cells:
    """Each word's main topics, at length one. They are those of the whole corpus, not of the text:
    that way a word lands in the same blocks in every text. A word with none gets the last block."""
    places = np.arange(len(words))
    if not (topics := parts.topics):
        return Cells(places, 0 * places, np.ones(len(words)))
    owners, numbers, probabilities = topics.cells(words)
    floors = (topics.floors[: topics.count] * topics.shares).astype(np.float64)
    shares = probabilities * topics.shares[numbers]
    shares /= (np.bincount(owners, shares - floors[numbers], len(words)) + floors.sum())[owners]
    most = np.zeros(len(words), np.float32)
    np.maximum.at(most, owners, shares)
    main = shares >= np.minimum(most, parts.constants.least_block_share)[owners]
    owners, shares = owners[main], shares[main]
    found = Cells(owners, numbers[main], np.sqrt(shares / np.bincount(owners, shares)[owners]))
    rest = places[most == 0]
    return found.plus(Cells(rest, np.full(len(rest), topics.count), np.ones(len(rest))))
