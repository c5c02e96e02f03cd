"""The uses of each word that its senses are found from: spread over documents, and not repeated."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ntsg.arrays import (
    Floats,
    Ids,
    Offsets,
    blocks,
    group_bounds,
    offsets_of,
    ragged_places,
    run_starts,
)
from ntsg.context.places import Places
from ntsg.corpus import Corpus, Vocabulary
from ntsg.corpus.occurrences import Occurrences
from ntsg.runtime import Runtime

FEWEST_USES = 40  # to examine a word
MOST_USES, USES_A_ROOT = 2048, 22
MOST_A_DOCUMENT = 4  # a document mostly keeps to one sense, so more would tell little
REPEAT = 8  # words on one side; where all of them recur, the text is a copy
# A corpus of a few long texts is cut into this many, so that a split can be sought in each half.
WANTED_DOCUMENTS, SHORTEST_CUT, LONGEST_DOCUMENT = 2000, 200, 8192
PLACES_A_PASS = 1 << 24  # sorted at once, at 8 bytes each
PLACES_SENT = 1 << 19  # by a rank in one pass, with their contexts
PLACES_A_TASK = 1 << 15

_AROUND = np.arange(-REPEAT, REPEAT + 1)


class Uses(NamedTuple):
    """Consecutive words' uses."""

    words: Ids  # (n,)
    counts: Offsets  # (n,)
    originality: Floats  # (n,): the share of a word's occurrences that are no copies
    at: Offsets  # (uses,)
    documents: Offsets
    weights: Floats  # how many occurrences each stands for


def documents_of(corpus: Corpus) -> Offsets:
    tokens = corpus.vocabulary.free_counts.sum()
    return corpus.segments(int(np.clip(tokens // WANTED_DOCUMENTS, SHORTEST_CUT, LONGEST_DOCUMENT)))


def sample_uses(corpus: Corpus, documents: Offsets, runtime: Runtime) -> Iterator[Uses]:
    """The words that may have enough uses, in as few passes over the corpus as memory allows."""
    counts, ranks = corpus.vocabulary.free_counts, runtime.ranks.size
    wanted = np.minimum(counts, 4 * quotas(counts) // 3) * (counts >= FEWEST_USES)
    most = PLACES_A_PASS if ranks == 1 else ranks * PLACES_SENT
    for first, last in pairwise(group_bounds(offsets_of(wanted), most)):
        chances = np.zeros(len(counts), np.float32)
        chances[first:last] = wanted[first:last] / counts[first:last]
        drawn = Occurrences.sample(corpus.tokens, chances, "uses", runtime)
        parts = runtime.map(
            lambda at: _choose(corpus, documents, at), drawn.in_groups(PLACES_A_TASK)
        )
        yield Uses(*map(np.concatenate, zip(*parts, strict=True)))


def due(uses: Uses, vocabulary: Vocabulary) -> Offsets:
    """How many of each word's uses to examine: none if it has too few."""
    counts = np.minimum(uses.counts, quotas(vocabulary.free_counts[uses.words]))
    return counts * (uses.counts >= FEWEST_USES)


def quotas(counts: Offsets) -> Offsets:
    """A common word has more senses, and rarer ones, so it gets a larger sample."""
    return np.minimum(USES_A_ROOT * np.sqrt(counts), MOST_USES).astype(np.int64)


def _choose(corpus: Corpus, documents: Offsets, at: Offsets) -> Uses:
    places = Places.in_corpus(corpus, at)
    firsts = run_starts(places.words)
    words, occurrences = places.words[firsts], np.diff(firsts, append=len(at))
    word = np.arange(len(words)).repeat(occurrences)
    original = _originals(places)
    at, word = at[original], word[original]
    originality = np.bincount(word, minlength=len(words)) / occurrences

    document = np.searchsorted(documents, at, "right") - 1
    in_document = np.diff(run_starts(word, document), append=len(at))
    kept, weights = _thinned(in_document, np.minimum(in_document, MOST_A_DOCUMENT))
    available = np.bincount(word[kept], minlength=len(words))
    return Uses(words, available, originality.astype(np.float32), at[kept], document[kept], weights)


def _thinned(lengths: Offsets, wanted: Offsets) -> tuple[Offsets, Floats]:
    """Evenly spaced elements of consecutive ranges, and how many each stands for."""
    owner, place = ragged_places(wanted)
    step = lengths[owner] / wanted[owner]
    return offsets_of(lengths)[owner] + ((place + 0.5) * step).astype(np.int64), step.astype("f4")


def _originals(places: Places) -> Offsets:
    """The places but for those whose wording, on either side, an earlier one has."""
    if len(places.ids) < len(_AROUND):
        return np.arange(len(places.at))
    windows = sliding_window_view(places.ids, len(_AROUND))
    wording = windows[(places.at - REPEAT).clip(0, len(windows) - 1)]
    is_whole = np.stack([places.begin + REPEAT <= places.at, places.at + REPEAT < places.end])
    edge = np.flatnonzero(~is_whole.all(axis=0))
    wording[edge] = places.take(edge).around(places.ids, _AROUND, -1)
    # Whole numbers below 2^53, so that BLAS sums them exactly.
    multipliers = np.random.default_rng(0).integers(1 << 24, size=(len(_AROUND), 1))
    sides = multipliers * np.c_[_AROUND <= 0, _AROUND >= 0].astype(np.float64)
    hashes = np.empty((2, len(wording)), np.int64)
    for block in blocks(len(wording), 2048):  # which stay in cache
        hashes[:, block] = (wording[block].astype(np.float64) @ sides).T
    # A side that a document's edge cuts short is too common to mark a copy by itself.
    hashes[:, edge] = np.where(is_whole[:, edge], hashes[:, edge], hashes[:, edge].sum(axis=0))
    is_original, bits = np.ones(len(wording), bool), len(wording).bit_length()
    for side in hashes:
        keys = np.sort(side << bits | np.arange(len(side)))  # the low bits keep the place
        is_original[keys[1:][keys[1:] >> bits == keys[:-1] >> bits] & (1 << bits) - 1] = False
    return np.flatnonzero(is_original)
