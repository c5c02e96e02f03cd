"""Under MPI, sending each word's uses to the one rank that will find its senses.

That rank is the word's id modulo the number of ranks. Where it has only its own share of the text,
each use is sent with its context already encoded.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ntsg.arrays import (
    Codes,
    Floats,
    Ids,
    Mask,
    Offsets,
    Tags,
    blocks,
    offsets_of,
    ragged_indices,
    run_starts,
)
from ntsg.runtime import Runtime
from ntsg.senses.uses import Uses

# From the `positions` of some uses to their contexts, as bytes, and their topics.
ContextReader = Callable[[Offsets], tuple[Codes, Tags]]

USES_PER_TASK = 1 << 12


class _Parcel(NamedTuple):
    """As `Uses`, but with the contexts in place of their positions."""

    words: Ids
    counts: Offsets
    non_duplicate_share: Floats
    begins_document: Mask
    weights: Floats
    contexts: Codes
    tags: Tags


def exchange_uses(uses: Uses, read: ContextReader, runtime: Runtime) -> tuple[Uses, ContextReader]:
    """The uses of this rank's words from all the ranks, and a reader of their contexts.

    The `positions` of the result are indices into what was received, and not into the text.
    """
    ranks = runtime.ranks

    def parcel_for(rank: int) -> _Parcel:
        words = np.flatnonzero((uses.words % ranks.size == rank) & (uses.counts > 0))
        rows, places = _rows_of(words, uses.counts)
        begins_document = (places == 0) | (np.diff(uses.documents[rows], prepend=0) != 0)
        positions = [uses.positions[rows[block]] for block in blocks(len(rows), USES_PER_TASK)]
        encoded = zip(*runtime.map(read, positions or [rows]), strict=True)
        by_word = uses.words[words], uses.counts[words], uses.non_duplicate_share[words]
        return _Parcel(*by_word, begins_document, uses.weights[rows], *map(np.concatenate, encoded))

    parcels = ranks.send(list(map(parcel_for, range(ranks.size))))
    received = _Parcel(*map(np.concatenate, zip(*parcels, strict=True)))

    def read_received(rows: Offsets) -> tuple[Codes, Tags]:
        return received.contexts.take(rows, axis=0), received.tags.take(rows)

    order = np.argsort(received.words, kind="stable")
    rows, _ = _rows_of(order, received.counts)
    firsts = run_starts(received.words[order])
    counts = np.add.reduceat(received.counts[order], firsts)
    shares = np.add.reduceat((received.non_duplicate_share * received.counts)[order], firsts)
    by_word = received.words[order[firsts]], counts, (shares / counts).astype(np.float32)
    documents = np.cumsum(received.begins_document[rows], dtype=np.int64)
    return Uses(*by_word, rows, documents, received.weights[rows]), read_received


def _rows_of(words: Offsets, counts: Offsets) -> tuple[Offsets, Offsets]:
    """The rows of these words' uses, and the place of each among those of its word."""
    word, places = ragged_indices(counts[words])
    return offsets_of(counts)[words][word] + places, places
