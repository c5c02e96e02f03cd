"""Under MPI, sending each word's uses to the one rank that will find its senses.

That rank is the word's id modulo the number of ranks. It has only its own share of the text, so
each use is sent with its context already encoded.
"""

from collections.abc import Callable

import numpy as np

from ntsg.arrays import Codes, Offsets, Tags, blocks, run_starts
from ntsg.runtime import Runtime
from ntsg.senses.uses import Uses

# From the `positions` of some uses to their contexts, as bytes, and their topics.
ContextReader = Callable[[Offsets], tuple[Codes, Tags]]

USES_PER_TASK = 1 << 12


def exchange_uses(uses: Uses, read: ContextReader, runtime: Runtime) -> tuple[Uses, ContextReader]:
    """The uses of this rank's words from all the ranks, and a reader of their contexts.

    The `positions` of the result are indices into what was received, and not into the text.
    """
    ranks = runtime.ranks
    if ranks.size == 1:
        return uses, read
    words = uses.words.repeat(uses.counts)
    non_duplicate_share = uses.non_duplicate_share.repeat(uses.counts)
    documents = uses.documents * ranks.size + ranks.rank  # distinct across the ranks
    by_destination = np.argsort(words % ranks.size, kind="stable")

    def encoded(block: slice) -> tuple[Codes, Tags]:
        return read(uses.positions[by_destination[block]])

    # Each column has a row for each use. Every rank is sent its own rows of every column.
    columns = [c[by_destination] for c in (words, non_duplicate_share, documents, uses.weights)]
    parts = runtime.map(encoded, blocks(len(words), USES_PER_TASK) or [slice(0)])
    columns += map(np.concatenate, zip(*parts, strict=True))
    bounds = np.searchsorted(columns[0] % ranks.size, np.arange(1, ranks.size))
    received = ranks.send(list(zip(*(np.split(column, bounds) for column in columns), strict=True)))
    words, non_duplicate_share, documents, weights, codes, tags = map(
        np.concatenate, zip(*received, strict=True)
    )

    def read_received(rows: Offsets) -> tuple[Codes, Tags]:
        return codes.take(rows, axis=0), tags[rows]

    rows = np.argsort(words, kind="stable")
    word_starts = run_starts(words[rows])
    counts = np.diff(word_starts, append=len(rows))
    shares = (np.add.reduceat(non_duplicate_share[rows], word_starts) / counts).astype(np.float32)
    own_words = words[rows[word_starts]]
    return Uses(own_words, counts, shares, rows, documents[rows], weights[rows]), read_received
