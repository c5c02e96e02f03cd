"""A vector for each text: a mean of word vectors, or a block of them for each topic."""

from collections import deque
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ntsg.arrays import (
    Floats,
    Ids,
    Offsets,
    group_bounds,
    indices_in_ranges,
    offsets_of,
    run_starts,
)
from ntsg.backends import Backend, consecutive_bags
from ntsg.errors import InputError
from ntsg.parts import Parts
from ntsg.runtime.threads import available_cores, ordered_map
from ntsg.topics.model import WordTopicEntries

if TYPE_CHECKING:
    from scipy.sparse import csr_array

BLOCKS_AT_ONCE = 2048  # few enough to stay in cache
# Two 32-bit numbers are packed into one key, which is much quicker to sort than a pair of columns.
_LOW_HALF = 2**32 - 1


def check_method(method: str) -> None:
    if method not in ("mean", "blocks"):
        raise InputError(f"method must be 'mean' or 'blocks', not {method!r}")


def mean_vectors(parts: Parts, backend: Backend, ids: Ids, starts: Offsets) -> Floats:
    """For each text, the mean of its known tokens' vectors, each joined to that of its topic."""
    bags, dim = consecutive_bags(starts), parts.settings.dim
    sums = [parts.words.pool(backend, ids, bags)[:, :dim]]
    if parts.topics:
        tags = np.where(ids < 0, np.int32(-1), parts.topics.tags(backend, ids, starts))
        sums.append(backend.pool(parts.topic_vectors, tags, bags)[:, :dim])
    known = np.diff(np.searchsorted(np.flatnonzero(ids >= 0), starts))
    return np.hstack(sums) / np.maximum(known, 1).astype(np.float32)[:, None]


class Memberships(NamedTuple):
    """The blocks that each word counts in, and for how much."""

    blocks: int
    starts: Offsets  # (words + 1,): each word's range of the next two
    topics: Offsets
    weights: Floats

    @classmethod
    def of(cls, parts: Parts) -> "Memberships":
        counts, (words, topics, shares) = parts.vocabulary.counts, _main_topics(parts)
        weights = np.log1p(counts[0] / counts) / parts.words.lengths
        starts = offsets_of(np.bincount(words, minlength=len(counts)))
        return cls(
            _block_count(parts), starts, topics, (weights[words] * shares).astype(np.float32)
        )


class Blocks(NamedTuple):
    """Some texts' block vectors, before they are summed. A term is one weighted word of a block."""

    starts: Offsets  # (texts + 1,): each text's blocks
    topics: Offsets  # (blocks,)
    terms: Offsets  # (blocks + 1,): each block's range of the next two
    words: Ids
    weights: Floats


def list_blocks(members: Memberships, ids: Ids, starts: Offsets) -> Blocks:
    """For each topic, the text's words that belong to it.

    A mean loses rare words among the common ones. Here they only compete within their topics.
    """
    text = np.arange(len(starts) - 1).repeat(np.diff(starts))
    pairs, repeats = np.unique((text << 32 | ids)[ids >= 0], return_counts=True)
    text, words = pairs >> 32, pairs & _LOW_HALF

    # A term is one word of one text in one topic, and a block is the sum of consecutive terms.
    firsts = members.starts[words]
    pair, member = indices_in_ranges(firsts, members.starts[words + 1] - firsts)
    keys = (text[pair] * members.blocks + members.topics[member]) << 32 | np.arange(len(pair))
    keys.sort()
    cells, order = keys >> 32, keys & _LOW_HALF
    pair, firsts = pair[order], run_starts(cells)
    text, topic = np.divmod(cells[firsts], members.blocks)
    return Blocks(
        np.searchsorted(text, np.arange(len(starts))),
        topic,
        np.append(firsts, len(order)),
        words.astype(np.int32)[pair],
        (1 + np.log(repeats, dtype=np.float32))[pair] * members.weights[member[order]],
    )


def block_vectors(
    parts: Parts, backend: Backend, batches: list[Blocks], threads: int | None
) -> "csr_array":
    """A unit row for each text. The matrix is large, so it is filled in place, with no copy."""
    from scipy.sparse import csr_array

    dim, topics = parts.settings.dim, _block_count(parts)
    firsts = offsets_of([len(batch.topics) for batch in batches])
    index_type = np.int32 if max(firsts[-1], topics) * dim < 2**31 else np.int64
    values = np.empty((firsts[-1], dim), np.float32)
    columns = np.empty((firsts[-1], dim), index_type)
    columns_of = np.arange(topics * dim, dtype=index_type).reshape(topics, dim)

    def fill(place: int) -> None:
        batch, power = batches[place], parts.constants.block_power
        for first, last in pairwise(group_bounds(batch.starts, BLOCKS_AT_ONCE)):
            begin, end = batch.starts[[first, last]]
            bags = consecutive_bags(batch.terms[begin : end + 1])
            sums = parts.words.pool(backend, batch.words, bags, batch.weights)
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


def _main_topics(parts: Parts) -> WordTopicEntries:
    """Each word's main topics, with weights whose squares add up to one.

    They are its topics in the whole corpus and not in the text, so that a word lands in the same
    blocks in every text. A word that has no topic gets the last block.
    """
    places = np.arange(len(parts.vocabulary))
    if not (topics := parts.topics):
        return WordTopicEntries(places, 0 * places, np.ones(len(places)))
    owners, numbers, probabilities = topics.entries()
    floors = (topics.floors[: topics.count] * topics.shares).astype(np.float64)
    shares = probabilities * topics.shares[numbers]
    shares /= (np.bincount(owners, shares - floors[numbers], len(places)) + floors.sum())[owners]
    most = np.zeros(len(places), np.float32)
    np.maximum.at(most, owners, shares)
    main = shares >= np.minimum(most, parts.constants.min_block_share)[owners]
    owners, shares = owners[main], shares[main]
    weights = np.sqrt(shares / np.bincount(owners, shares)[owners])
    rest = places[most == 0]
    at = np.searchsorted(owners, rest)
    return WordTopicEntries(
        np.insert(owners, at, rest),
        np.insert(numbers[main], at, topics.count),
        np.insert(weights, at, 1),
    )
