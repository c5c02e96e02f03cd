"""Bringing each word's uses to the one rank that will find its senses."""

from collections.abc import Callable

import numpy as np

from ntsg.arrays import Floats, Offsets, Tags, aligned_empty, blocks, run_starts
from ntsg.runtime import Runtime
from ntsg.senses.uses import PLACES_PER_TASK, Uses

Reader = Callable[[Offsets], tuple[Floats, Tags]]  # from uses' `at` to their contexts and topics

STEPS = 254  # a context travels as bytes. It has length one, so hardly an entry exceeds a half


def to_owners(uses: Uses, read: Reader, runtime: Runtime) -> tuple[Uses, Reader]:
    """The uses of this rank's words, from all shares of the corpus, and how to read them."""
    ranks = runtime.ranks
    if ranks.size == 1:
        return uses, read
    words, non_duplicate_share = (
        uses.words.repeat(uses.counts),
        uses.non_duplicate_share.repeat(uses.counts),
    )
    order = np.argsort(words % ranks.size, kind="stable")

    def packed(block: slice) -> tuple[np.ndarray, Tags]:
        contexts, tags = read(uses.at[order[block]])
        contexts *= STEPS
        return np.rint(contexts, out=contexts).clip(-127, 127, out=contexts).astype(np.int8), tags

    parts = runtime.map(packed, blocks(len(order), PLACES_PER_TASK // 8) or [slice(0)])
    documents = uses.documents * ranks.size + ranks.rank
    columns = [column[order] for column in (words, non_duplicate_share, documents, uses.weights)]
    columns += map(np.concatenate, zip(*parts, strict=True))
    cuts = np.searchsorted(columns[0] % ranks.size, np.arange(1, ranks.size))
    parcels = ranks.send(list(zip(*(np.split(column, cuts) for column in columns), strict=True)))
    words, non_duplicate_share, documents, weights, codes, tags = map(
        np.concatenate, zip(*parcels, strict=True)
    )

    def read_received(at: Offsets) -> tuple[Floats, Tags]:
        contexts = aligned_empty(len(at), codes.shape[1])
        return np.multiply(codes.take(at, axis=0), np.float32(1 / STEPS), out=contexts), tags[at]

    at = np.argsort(words, kind="stable")
    firsts = run_starts(words[at])
    counts = np.diff(firsts, append=len(at))
    means = (np.add.reduceat(non_duplicate_share[at], firsts) / counts).astype(np.float32)
    return Uses(words[at[firsts]], counts, means, at, documents[at], weights[at]), read_received
