"""The uses of each word that its senses are found from: spread over documents, and not repeated."""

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
    ragged_places,
    run_starts,
)
from ntsg.corpus import Corpus, Vocabulary
from ntsg.corpus.sampling import drawn, sort_keys, words_and_places
from ntsg.corpus.targets import Targets
from ntsg.runtime import Runtime

MIN_USES = 40  # to examine a word
MAX_USES, SAMPLES_PER_SQRT_COUNT = 2048, 22
MAX_PER_DOCUMENT = 4  # a document mostly keeps to one sense, so more would tell little
REPEAT = 8  # words on one side; where all of them recur, the text is a copy
# A corpus of a few long texts is cut into this many, so that a split can be sought in each half.
WANTED_DOCUMENTS, SHORTEST_CUT, LONGEST_DOCUMENT = 2000, 200, 8192
PLACES_PER_PASS = 1 << 23  # held at once, at 32 bytes each
PLACES_SENT = 1 << 19  # by a rank in one pass, with their contexts
PLACES_PER_TASK = 1 << 15
STRETCHES, STRETCH_TOKENS = 512, (1 << 18, 1 << 22)  # each has a piece for every task

_AROUND = np.arange(-REPEAT, REPEAT + 1)


class Uses(NamedTuple):
    """Consecutive words' uses."""

    words: Ids  # (n,)
    counts: Offsets  # (n,)
    non_duplicate_share: Floats  # (n,): the share of a word's occurrences that are no copies
    at: Offsets  # (uses,)
    documents: Offsets
    weights: Floats  # how many occurrences each stands for


def documents_of(corpus: Corpus) -> Offsets:
    tokens = corpus.vocabulary.free_counts.sum()
    return corpus.segments(int(np.clip(tokens // WANTED_DOCUMENTS, SHORTEST_CUT, LONGEST_DOCUMENT)))


def sample_uses(corpus: Corpus, documents: Offsets, runtime: Runtime) -> Iterator[Uses]:
    """The words that may have enough uses, in as few passes over the corpus as memory allows."""
    counts, ranks = corpus.vocabulary.free_counts, runtime.ranks.size
    wanted = np.minimum(counts, 4 * quotas(counts) // 3) * (counts >= MIN_USES)
    most = PLACES_PER_PASS if ranks == 1 else ranks * PLACES_SENT
    for first, last in pairwise(group_bounds(offsets_of(wanted), most)):
        chances = np.zeros(len(counts), np.float32)
        chances[first:last] = wanted[first:last] / counts[first:last]
        groups = first + np.array(group_bounds(offsets_of(wanted[first:last]), PLACES_PER_TASK))
        yield _one_pass(corpus, documents, chances, groups, runtime)


def due(uses: Uses, vocabulary: Vocabulary) -> Offsets:
    """How many of each word's uses to examine: none if it has too few."""
    counts = np.minimum(uses.counts, quotas(vocabulary.free_counts[uses.words]))
    return counts * (uses.counts >= MIN_USES)


def quotas(counts: Offsets) -> Offsets:
    """A common word has more senses, and rarer ones, so it gets a larger sample."""
    return np.minimum(SAMPLES_PER_SQRT_COUNT * np.sqrt(counts), MAX_USES).astype(np.int64)


def _one_pass(
    corpus: Corpus, documents: Offsets, chances: Floats, groups: Offsets, runtime: Runtime
) -> Uses:
    tokens = len(corpus.tokens)
    stretches = blocks(tokens, int(np.clip(tokens // STRETCHES, *STRETCH_TOKENS)))
    found = runtime.map(partial(_draw, corpus, documents, chances, groups, runtime), stretches)
    parts = runtime.map(_choose, zip(*found, strict=True))
    return Uses(*map(np.concatenate, zip(*parts, strict=True)))


def _draw(
    corpus: Corpus,
    documents: Offsets,
    chances: Floats,
    groups: Offsets,
    runtime: Runtime,
    stretch: slice,
) -> list[Offsets]:
    """For each group of words, a row for each place: its sort key, its document and two hashes.

    All that the choice needs is noted here, while the text is in cache.
    """
    random = runtime.random("uses", stretch.start)
    at = stretch.start + drawn(chances.take(corpus.tokens[stretch]), random)
    places, document = Targets.in_corpus(corpus, at), np.searchsorted(documents, at, "right") - 1
    keys = sort_keys(places.words, at)
    order = _by_word(places.words)
    rows = np.column_stack([keys, document, _wordings(places)]).take(order, axis=0)
    return np.split(rows, np.searchsorted(places.words[order], groups[1:-1]))


def _choose(stretches: Sequence[Offsets]) -> Uses:
    rows = np.concatenate(stretches)
    order = _by_word(words_and_places(rows[:, 0])[0])
    keys, document, *hashes = rows.take(order, axis=0).T.copy()
    ids, at = words_and_places(keys)
    firsts = run_starts(ids)
    words, occurrences = ids[firsts], np.diff(firsts, append=len(ids))
    original = np.flatnonzero(_is_first(hashes[0]) & _is_first(hashes[1]))
    word = np.arange(len(words)).repeat(occurrences)[original]
    at, document = at[original], document[original]
    non_duplicate_share = (np.bincount(word, minlength=len(words)) / occurrences).astype(np.float32)

    in_document = np.diff(run_starts(word, document), append=len(at))
    kept, weights = _thinned(in_document, np.minimum(in_document, MAX_PER_DOCUMENT))
    available = np.bincount(word[kept], minlength=len(words))
    return Uses(
        words.astype(np.int32), available, non_duplicate_share, at[kept], document[kept], weights
    )


def _thinned(lengths: Offsets, wanted: Offsets) -> tuple[Offsets, Floats]:
    """Evenly spaced elements of consecutive ranges, and how many each stands for."""
    owner, place = ragged_places(wanted)
    step = lengths[owner] / wanted[owner]
    return offsets_of(lengths)[owner] + ((place + 0.5) * step).astype(np.int64), step.astype("f4")


def _wordings(places: Targets) -> Offsets:
    """For each place, a hash of its word with those before it, and one with those after it."""
    windows = sliding_window_view(places.ids, min(len(_AROUND), len(places.ids)))
    # Whole numbers below 2^53, so that BLAS sums them exactly.
    multipliers = np.random.default_rng(0).integers(1 << 24, size=(len(_AROUND), 1))
    sides = multipliers * np.c_[_AROUND <= 0, _AROUND >= 0].astype(np.float64)
    hashes = np.empty((len(places.at), 2), np.int64)
    is_whole = np.stack([places.begin + REPEAT <= places.at, places.at + REPEAT < places.end])
    inner, edge = np.flatnonzero(is_whole.all(axis=0)), np.flatnonzero(~is_whole.all(axis=0))
    for block in blocks(len(inner), 2048):  # which stay in cache
        hashes[inner[block]] = windows[places.at[inner[block]] - REPEAT].astype(np.float64) @ sides
    # A side that a document's edge cuts short is too common to mark a copy by itself.
    cut = places.take(edge).around(places.ids, _AROUND, -1).astype(np.float64) @ sides
    hashes[edge] = np.where(is_whole[:, edge].T, cut, cut.sum(axis=1, keepdims=True))
    return hashes


def _by_word(words: np.ndarray) -> Offsets:
    """A stable argsort, but quicker."""
    return words_and_places(np.sort(sort_keys(words, np.arange(len(words)))))[1]


def _is_first(hashes: Offsets) -> Mask:
    is_first, bits = np.ones(len(hashes), bool), len(hashes).bit_length()
    keys = np.sort(hashes << bits | np.arange(len(hashes)))  # the low bits keep the place
    is_first[keys[1:][keys[1:] >> bits == keys[:-1] >> bits] & (1 << bits) - 1] = False
    return is_first
