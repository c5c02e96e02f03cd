"""Sampling the uses of each word that its senses are found from.

A sample should show the word's range of meanings. So a use that repeats the wording of an earlier
one in the sample is dropped, and one document gives only a few uses.
"""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ntsg.arrays import Floats, Ids, Offsets, group_bounds, offsets_of
from ntsg.backends.interner import locate
from ntsg.corpus import Corpus, Vocabulary
from ntsg.corpus.sampling import CommonCorpus, PositionSample
from ntsg.runtime import Runtime
from ntsg.senses import constants

POSITIONS_PER_PASS = 1 << 23  # held in memory at once, at 32 bytes each
POSITIONS_SENT = 1 << 19  # under MPI, how many each rank sends to the others in one pass
POSITIONS_PER_TASK = 1 << 16


class Uses(NamedTuple):
    """Some words' sampled uses, one word after another."""

    words: Ids  # (words,)
    counts: Offsets  # (words,): how many of the uses below each has
    non_duplicate_share: Floats  # (words,): of the uses drawn, the share that were not copies
    positions: Offsets  # (uses,)
    documents: Offsets  # (uses,): a word's uses in one document follow one another
    weights: Floats  # (uses,): how many of the sampled uses in its document each stands for


def document_starts(corpus: Corpus) -> Offsets:
    """Where each document begins and the last ends, after long texts have been cut into several."""
    length = corpus.vocabulary.free_counts.sum() // constants.WANTED_DOCUMENTS
    return corpus.segments(max(int(length), constants.MIN_CUT_LENGTH))


def quotas(counts: Offsets) -> Offsets:
    """The most uses to examine of words with these counts. It may exceed the count."""
    wanted = constants.SAMPLES_PER_SQRT_COUNT * np.sqrt(counts)
    return np.minimum(wanted, constants.MAX_USES).astype(np.int64)


def wanted_uses(counts: Offsets) -> Offsets:
    """How many uses to draw of words with these counts."""
    wanted = np.minimum(counts, (constants.OVERSAMPLING * quotas(counts)).astype(np.int64))
    return wanted * (counts >= constants.MIN_USES)


def counts_to_examine(uses: Uses, vocabulary: Vocabulary) -> Offsets:
    """How many of each word's sampled uses to examine. It is zero for a word with too few."""
    counts = np.minimum(uses.counts, quotas(vocabulary.free_counts[uses.words]))
    return counts * (uses.counts >= constants.MIN_USES)


def sample_uses(corpus: Corpus, starts: Offsets, runtime: Runtime) -> Iterator[Uses]:
    """The uses of every word that may have enough, from one pass over the corpus at a time.

    Each pass takes as many words as memory allows. `starts` are those of `document_starts`.
    """
    counts, ranks = corpus.vocabulary.free_counts, runtime.ranks
    wanted, pass_size = wanted_uses(counts), POSITIONS_PER_PASS
    if isinstance(corpus, CommonCorpus):  # the ranks take the words in turn
        wanted *= np.arange(len(counts)) % ranks.size == ranks.rank
    elif ranks.size > 1:
        pass_size = ranks.size * POSITIONS_SENT
    own_texts = locate(corpus.starts, starts[:-1])
    texts = np.column_stack([corpus.starts[own_texts], corpus.starts[own_texts + 1]])
    for first, last in pairwise(group_bounds(offsets_of(wanted), pass_size)):
        rates = np.zeros(len(counts), np.float32)
        rates[first:last] = wanted[first:last] / counts[first:last]
        yield _thinned(
            PositionSample.sample(corpus.tokens, rates, "uses", runtime),
            corpus,
            starts,
            texts,
            runtime,
        )


def _thinned(
    sample: PositionSample, corpus: Corpus, starts: Offsets, texts: Offsets, runtime: Runtime
) -> Uses:
    """Without the copies, and with only a few uses of a word from each document.

    `texts` has the bounds of the text that each document was cut from.
    """
    words = np.flatnonzero(sample.counts)
    word_starts = np.append(sample.starts[words], len(sample.positions))
    groups = list(pairwise(group_bounds(word_starts, POSITIONS_PER_TASK)))
    originals, counts = np.empty((2, len(words)), np.int64)
    limits = constants.DUPLICATE_REACH, constants.MAX_USES_PER_DOCUMENT

    def weigh(group: tuple[int, int]) -> Floats:
        own, bounds = slice(*group), word_starts[group[0] : group[1] + 1]
        positions = sample.positions[bounds[0] : bounds[-1]]
        weights, originals[own], counts[own] = runtime.backend.thin(
            corpus.tokens, texts, bounds - bounds[0], positions, locate(starts, positions), *limits
        )
        return weights

    by_group = list(runtime.map(weigh, groups))
    kept_starts = offsets_of(counts)
    positions, documents = np.empty((2, kept_starts[-1]), np.int64)
    weights = np.empty(kept_starts[-1], np.float32)

    def keep(task: tuple[tuple[int, int], Floats]) -> None:
        (first, last), own_weights = task
        kept, own = np.flatnonzero(own_weights > 0), slice(kept_starts[first], kept_starts[last])
        positions[own] = sample.positions[word_starts[first] :].take(kept)
        documents[own], weights[own] = locate(starts, positions[own]), own_weights.take(kept)

    runtime.each(keep, zip(groups, by_group, strict=True))
    shares = (originals / np.diff(word_starts)).astype(np.float32)
    return Uses(words.astype(np.int32), counts, shares, positions, documents, weights)
