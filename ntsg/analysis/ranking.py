"""The contrast of every word, over a sample of the documents that have it."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import pairwise

import numpy as np

from ntsg.analysis.contrast import Contrasts, Table, contrast
from ntsg.arrays import (
    LANES,
    Floats,
    Ids,
    Offsets,
    group_bounds,
    offsets_of,
    ragged_places,
    run_starts,
)
from ntsg.backends import Backend, consecutive_bags
from ntsg.corpus.index import Archive
from ntsg.corpus.sampling import PositionSample, sort_keys, words_and_places
from ntsg.corpus.targets import Targets
from ntsg.parts import Parts
from ntsg.runtime import Runtime

MAX_DOCUMENTS = 1200  # of a word, shared evenly among the groups
MAX_USES, MAX_PER_DOCUMENT = 1000, 32
CONTEXT_WEIGHT = 0.75  # of the contexts' squared distance, beside the senses' chi-square
RARE_SHARE = 0.02  # added to each sense's, so that a stray use of a rare one is no great change
# The squared length of a usual word's mean context. One that lives in set phrases has a longer one,
# and a new phrase would pass for a new meaning.
USUAL_FOCUS = 0.2
PLACES_PER_PASS, PLACES_PER_TASK = 1 << 23, 1 << 13


def measure_words(
    parts: Parts, archive: Archive, words: Ids, ordered: bool, runtime: Runtime
) -> Contrasts:
    # A shift between near senses is more often one of subject than of meaning.
    parts = replace(parts, inventory=parts.inventory.coarser())

    def measure(at: Offsets) -> Contrasts:
        table = usage(parts, runtime.backend, archive, at)
        return contrast(table, partial(usage_scaling, parts), ordered, runtime.backend)

    found = []
    with runtime.progress.stage("score", len(words), "words") as meter:
        for part in runtime.map(measure, _samples(archive, words, runtime)):
            found.append(part)
            meter.advance(len(part.subjects))
    return Contrasts.joined(found)


def usage(parts: Parts, backend: Backend, archive: Archive, at: Offsets) -> Table:
    """How each document uses each word: the mean of its uses' contexts, and then of their senses'
    probabilities. `at` are the places of some words, each word's together and rising."""
    words, documents = archive.corpus.tokens[at], archive.documents_at(at)
    order = np.lexsort((archive.groups[documents], words))
    places, documents = archive.places(at[order]), documents[order]
    contexts, senses = read_uses(parts, backend, places)
    senses = np.pad(senses, ((0, 0), (0, -senses.shape[1] % LANES)))
    firsts = run_starts(places.words, documents)
    uses = np.diff(firsts, append=len(at))
    bags, weights = consecutive_bags(offsets_of(uses)), (1 / uses).astype(np.float32).repeat(uses)
    each = np.arange(len(at), dtype=np.int32)
    means = np.hstack([backend.pool(rows, each, bags, weights) for rows in (contexts, senses)])
    return Table(means, places.words[firsts], archive.groups[documents[firsts]])


def usage_scaling(parts: Parts, means: Floats) -> Floats:
    """The senses' part of a squared distance is then a chi-square, near 1 for a new meaning."""
    contexts, shares = np.split(means, [parts.space.size], axis=1)
    factors = np.hstack([np.full_like(contexts, CONTEXT_WEIGHT), 1 / (shares + RARE_SHARE)])
    focus = np.vecdot(contexts, contexts)[:, None] + USUAL_FOCUS / 10
    return np.sqrt(factors / 4 * np.sqrt(USUAL_FOCUS / focus))


def read_uses(parts: Parts, backend: Backend, places: Targets) -> tuple[Floats, Floats]:
    """Each place's context, and its senses' probabilities followed by that of none."""
    contexts = parts.space.encode(backend, places)
    words = np.where(places.words < len(parts.vocabulary), places.words, np.int32(-1))
    return contexts, parts.posteriors(backend, words, contexts).senses


def _samples(archive: Archive, words: Ids, runtime: Runtime) -> Iterator[Offsets]:
    """Places in some documents of each word, a task's worth of whole words at a time.

    A document's chance does not depend on how often it has the word, so no group is seen otherwise
    than another. That of a small group's is greater, so that it has its say.
    """
    corpus, spread = archive.corpus, np.maximum(archive.spread, 1)
    sizes = np.bincount(archive.groups, archive.sizes, len(archive.labels)) + 1
    boosts = (sizes.mean() / sizes).astype(np.float32)
    most = (MAX_USES // spread).clip(1, MAX_PER_DOCUMENT)
    wanted = np.minimum(spread * most, max(MAX_USES, MAX_DOCUMENTS))[words]

    def draw(chances: Floats, block: tuple[int, int]) -> Offsets:
        starts, random = corpus.starts[block[0] : block[1] + 1], runtime.random("uses", block[0])
        ids = corpus.tokens[starts[0] : starts[-1]]
        at = np.flatnonzero(chances.take(ids))
        keys = np.sort(sort_keys(ids[at], at))
        word, at = words_and_places(keys)
        document = np.arange(*block).repeat(np.diff(starts))[at]
        firsts = run_starts(word, document)
        uses, word = np.diff(firsts, append=len(at)), word[firsts]
        luck = random.random(len(firsts), np.float32)
        taken = np.minimum(uses, most[word]) * (
            luck < chances[word] * boosts[archive.groups[document[firsts]]]
        )
        pair, place = ragged_places(taken)
        spaced = (place + random.random(len(firsts))[pair]) * uses[pair] / taken[pair]
        return keys[firsts[pair] + spaced.astype(np.int64)] + starts[0]

    for first, last in pairwise(group_bounds(offsets_of(wanted), PLACES_PER_PASS)):
        chances = np.zeros(len(spread) + 1, np.float32)  # the last is for unknown words
        own = spread[words[first:last]]
        chances[words[first:last]] = np.where(own > MAX_DOCUMENTS, MAX_DOCUMENTS / own, np.inf)
        drawn = PositionSample.of_keys(
            runtime.map(partial(draw, chances), archive.blocks()), len(spread)
        )
        yield from filter(len, drawn.in_groups(PLACES_PER_TASK))
