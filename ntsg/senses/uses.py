"""Sampling the uses of each word that its senses are found from.

A sample should show the word's range of meanings. So a use that repeats the wording of an earlier
one in the sample is dropped, and one document gives only a few uses.
"""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ntsg.arrays import (
    Floats,
    Ids,
    Mask,
    Offsets,
    blocks,
    group_bounds,
    offsets_of,
    ragged_indices,
    run_starts,
)
from ntsg.corpus import Corpus, Vocabulary
from ntsg.corpus.sampling import sample_positions, sort_keys, words_and_positions
from ntsg.corpus.targets import Targets
from ntsg.runtime import Runtime
from ntsg.senses import constants

POSITIONS_PER_PASS = 1 << 23  # held in memory at once, at 32 bytes each
POSITIONS_SENT = 1 << 19  # under MPI, how many each rank sends to the others in one pass
POSITIONS_PER_TASK = 1 << 15
# Each block of the corpus gives one small array to each group of words. So a large corpus is read
# in larger blocks, which keeps the number of those arrays down.
WANTED_BLOCKS = 512
MIN_BLOCK, MAX_BLOCK = 1 << 18, 1 << 22  # tokens


class Uses(NamedTuple):
    """Some words' sampled uses, one word after another."""

    words: Ids  # (words,)
    counts: Offsets  # (words,): how many of the uses below each has
    non_duplicate_share: Floats  # (words,): of the uses drawn, the share that were not copies
    positions: Offsets  # (uses,)
    documents: Offsets  # (uses,)
    weights: Floats  # (uses,): how many of the sampled uses in its document each stands for


def document_starts(corpus: Corpus) -> Offsets:
    """Where each document begins and the last ends, after long texts have been cut into several."""
    length = corpus.vocabulary.free_counts.sum() // constants.WANTED_DOCUMENTS
    return corpus.segments(max(int(length), constants.MIN_CUT_LENGTH))


def quotas(counts: Offsets) -> Offsets:
    """The most uses to examine of words with these counts. It may exceed the count."""
    wanted = constants.SAMPLES_PER_SQRT_COUNT * np.sqrt(counts)
    return np.minimum(wanted, constants.MAX_USES).astype(np.int64)


def counts_to_examine(uses: Uses, vocabulary: Vocabulary) -> Offsets:
    """How many of each word's sampled uses to examine. It is zero for a word with too few."""
    counts = np.minimum(uses.counts, quotas(vocabulary.free_counts[uses.words]))
    return counts * (uses.counts >= constants.MIN_USES)


def sample_uses(corpus: Corpus, starts: Offsets, runtime: Runtime) -> Iterator[Uses]:
    """The uses of every word that may have enough, from one pass over the corpus at a time.

    Each pass takes as many words as memory allows. `starts` are those of `document_starts`.
    """
    counts, rank_count = corpus.vocabulary.free_counts, runtime.ranks.size
    wanted = np.minimum(counts, (constants.OVERSAMPLING * quotas(counts)).astype(np.int64))
    wanted *= counts >= constants.MIN_USES
    pass_size = POSITIONS_PER_PASS if rank_count == 1 else rank_count * POSITIONS_SENT
    block_size = int(np.clip(len(corpus.tokens) // WANTED_BLOCKS, MIN_BLOCK, MAX_BLOCK))
    for first, last in pairwise(group_bounds(offsets_of(wanted), pass_size)):
        rates = np.zeros(len(counts), np.float32)
        rates[first:last] = wanted[first:last] / counts[first:last]
        # `_records` works on one block of the text at a time, and `_select` on one group of words.
        groups = first + np.array(group_bounds(offsets_of(wanted[first:last]), POSITIONS_PER_TASK))
        describe = partial(_records, corpus, starts, groups)
        by_block = sample_positions(corpus.tokens, rates, "uses", runtime, describe, block_size)
        by_group = runtime.map(_select, zip(*by_block, strict=True))
        yield Uses(*map(np.concatenate, zip(*by_group, strict=True)))


def _records(corpus: Corpus, starts: Offsets, groups: Offsets, positions: Offsets) -> list[Offsets]:
    """All that `_select` needs to know of these positions, as one matrix for each group of words.

    A row has a sort key that holds the word and its position, the document, and two hashes.
    `groups` has the word id at which each group begins, and the one at which the last ends.
    """
    targets = Targets.in_corpus(corpus, positions)
    documents = np.searchsorted(starts, positions, "right") - 1
    rows = np.column_stack([sort_keys(targets.words, positions), documents, _side_hashes(targets)])
    order = _stable_order(targets.words)
    return np.split(rows.take(order, axis=0), np.searchsorted(targets.words[order], groups[1:-1]))


def _select(pieces: Sequence[Offsets]) -> Uses:
    """One group's uses, from its `_records` in each block of the text."""
    rows = np.concatenate(pieces)
    order = _stable_order(words_and_positions(rows[:, 0])[0])
    keys, documents, left_hashes, right_hashes = rows.take(order, axis=0).T.copy()
    ids, positions = words_and_positions(keys)
    word_starts = run_starts(ids)
    words, drawn = ids[word_starts].astype(np.int32), np.diff(word_starts, append=len(ids))

    # Drop the copies. `owners` has each remaining use's place in `words`.
    distinct = np.flatnonzero(_is_first(left_hashes) & _is_first(right_hashes))
    owners = np.arange(len(words)).repeat(drawn)[distinct]
    positions, documents = positions[distinct], documents[distinct]
    non_duplicate_share = (np.bincount(owners, minlength=len(words)) / drawn).astype(np.float32)

    # Keep only a few uses of a word from each document.
    per_document = np.diff(run_starts(owners, documents), append=len(positions))
    wanted = np.minimum(per_document, constants.MAX_USES_PER_DOCUMENT)
    kept, weights = _evenly_spaced(per_document, wanted)
    counts = np.bincount(owners[kept], minlength=len(words))
    return Uses(words, counts, non_duplicate_share, positions[kept], documents[kept], weights)


def _evenly_spaced(lengths: Offsets, wanted: Offsets) -> tuple[Offsets, Floats]:
    """Pick `wanted[i]` evenly spaced elements from the i-th of consecutive ranges.

    Returns their indices, and how many elements each of them stands for.
    """
    owner, place = ragged_indices(wanted)
    step = lengths[owner] / wanted[owner]
    indices = offsets_of(lengths)[owner] + ((place + 0.5) * step).astype(np.int64)
    return indices, step.astype(np.float32)


def _side_hashes(targets: Targets) -> Offsets:
    """(targets, 2): a hash of each target with the words before it, and one with those after it.

    A hash is a sum of word ids times random multipliers. It is computed as a matrix product of
    doubles, which is quick. It is exact with up to 30 million words, as it then stays below 2^53.
    """
    reach = constants.DUPLICATE_REACH
    offsets = np.arange(-reach, reach + 1)
    multipliers = np.random.default_rng(0).integers(1 << 24, size=(len(offsets), 1))
    # A column for each side, in which the other side's multipliers are zero.
    to_hashes = multipliers * np.c_[offsets <= 0, offsets >= 0].astype(np.float64)

    has_full_side = np.stack(
        [targets.begin + reach <= targets.at, targets.at + reach < targets.end]
    )
    inner = np.flatnonzero(has_full_side.all(axis=0))
    near_edge = np.flatnonzero(~has_full_side.all(axis=0))
    hashes = np.empty((len(targets.at), 2), np.int64)
    # A corpus that is shorter than a window has no inner targets, but must not raise an error.
    windows = sliding_window_view(targets.ids, min(len(offsets), len(targets.ids)))
    for block in blocks(len(inner), 2048):  # which stay in cache
        chosen = inner[block]
        hashes[chosen] = windows[targets.at[chosen] - reach].astype(np.float64) @ to_hashes

    # A side that the text's edge cuts short recurs too often to prove a copy, as "The bank" does at
    # the start of a text. Its hash therefore takes in the other side too.
    partial_hashes = targets.take(near_edge).around(targets.ids, offsets, -1) @ to_hashes
    both_sides = partial_hashes.sum(axis=1, keepdims=True)
    hashes[near_edge] = np.where(has_full_side[:, near_edge].T, partial_hashes, both_sides)
    return hashes


def _stable_order(words: np.ndarray) -> Offsets:
    """The same as `np.argsort(words, kind="stable")`, but quicker."""
    return words_and_positions(np.sort(sort_keys(words, np.arange(len(words)))))[1]


def _is_first(hashes: Offsets) -> Mask:
    """Whether each hash is the first with its value."""
    # The index is packed into the low bits, so a plain sort groups equal hashes in their order.
    # The hash's top bits overflow, and enough are left.
    index_bits = len(hashes).bit_length()
    keys = np.sort(hashes << index_bits | np.arange(len(hashes)))
    repeats = keys[1:][keys[1:] >> index_bits == keys[:-1] >> index_bits]
    is_first = np.ones(len(hashes), bool)
    index_mask = (1 << index_bits) - 1
    is_first[repeats & index_mask] = False
    return is_first
