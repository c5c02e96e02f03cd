"""The contrast of every word, over a sample of the documents that have it."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import pairwise

import numpy as np

from ntsg.analysis.contrast import Contrasts, Table, contrast
from ntsg.analysis.selection import Selection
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
PLACES_PER_TASK = 1 << 13


def measure_words(
    parts: Parts, selection: Selection, words: Ids, ordered: bool, runtime: Runtime
) -> Contrasts:
    # A shift between near senses is more often one of subject than of meaning.
    parts = replace(parts, inventory=parts.inventory.coarser())

    def measure(at: Offsets) -> Contrasts:
        table = usage(parts, runtime.backend, selection, at)
        return contrast(table, partial(usage_scaling, parts), ordered, runtime.backend)

    found = []
    with runtime.progress.stage("score", len(words), "words") as meter:
        for part in runtime.map(measure, _samples(selection, words, runtime)):
            found.append(part)
            meter.advance(len(part.subjects))
    return Contrasts.joined(found)


def usage(parts: Parts, backend: Backend, selection: Selection, at: Offsets) -> Table:
    """How each document uses each word: the mean of its uses' contexts, and then of their senses'
    probabilities. `at` are the places of some words, each word's together and rising."""
    places = selection.index.targets(at, parts.space.constants.bag_reach)
    documents = selection.documents_at(at)
    order = np.lexsort((selection.groups[documents], places.words))
    places, documents = places.take(order), documents[order]
    contexts, senses = read_uses(parts, backend, places)
    senses = np.pad(senses, ((0, 0), (0, -senses.shape[1] % LANES)))
    firsts = run_starts(places.words, documents)
    uses = np.diff(firsts, append=len(at))
    bags, weights = consecutive_bags(offsets_of(uses)), (1 / uses).astype(np.float32).repeat(uses)
    each = np.arange(len(at), dtype=np.int32)
    means = np.hstack([backend.pool(rows, each, bags, weights) for rows in (contexts, senses)])
    return Table(means, places.words[firsts], selection.groups[documents[firsts]])


def usage_scaling(parts: Parts, means: Floats) -> Floats:
    """The senses' part of a squared distance is then a chi-square, near 1 for a new meaning."""
    contexts, shares = np.split(means, [parts.space.size], axis=1)
    factors = np.hstack([np.full_like(contexts, CONTEXT_WEIGHT), 1 / (shares + RARE_SHARE)])
    focus = np.vecdot(contexts, contexts)[:, None] + USUAL_FOCUS / 10
    return np.sqrt(factors / 4 * np.sqrt(USUAL_FOCUS / focus))


def read_uses(parts: Parts, backend: Backend, places: Targets) -> tuple[Floats, Floats]:
    """Each place's context, and its senses' probabilities followed by that of none."""
    contexts = parts.space.encode(backend, places)
    return contexts, parts.posteriors(backend, places, contexts).senses


def _samples(selection: Selection, words: Ids, runtime: Runtime) -> Iterator[Offsets]:
    """Places in some documents of each word, a task's worth of whole words at a time.

    A document's chance does not depend on how often it has the word, so no group is seen otherwise
    than another. That of a small group's is greater, so that it has its say.
    """
    spread = np.maximum(selection.document_frequencies, 1)
    sizes = np.bincount(selection.groups, selection.sizes, len(selection.labels)) + 1
    boosts = sizes.mean() / sizes
    most = (MAX_USES // spread).clip(1, MAX_PER_DOCUMENT)
    chances = np.where(spread > MAX_DOCUMENTS, MAX_DOCUMENTS / spread, np.inf)
    for number, (word, places, document) in enumerate(selection.uses_by_word(words)):
        random, firsts = runtime.random("uses", number), run_starts(word, document)
        uses, word = np.diff(firsts, append=len(places)), word[firsts]
        chance = chances[word] * boosts[selection.groups[document[firsts]]]
        taken = np.minimum(uses, most[word]) * (random.random(len(firsts)) < chance)
        pair, place = ragged_places(taken)
        spaced = (place + random.random(len(firsts))[pair]) * uses[pair] / taken[pair]
        drawn = places[firsts[pair] + spaced.astype(np.int64)]
        starts = np.append(run_starts(word[pair]), len(drawn))
        bounds = starts[group_bounds(starts, PLACES_PER_TASK)]
        yield from (drawn[begin:end] for begin, end in pairwise(bounds))
