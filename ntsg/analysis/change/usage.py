"""A sample of a word's uses, each with a vector for its context and a weight.

Nothing here depends on which other words are asked for, or on a random seed.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ntsg.analysis.change.constants import (
    CENTRE_TOKENS,
    COPIED_WORDS,
    MAX_PASSAGES,
    MIN_DOCUMENTS,
    PASSAGE_TOKENS,
    PHRASE_REACH,
)
from ntsg.analysis.change.design import Design
from ntsg.analysis.change.distance import Documents, sums_by
from ntsg.analysis.uses import targets_at
from ntsg.arrays import Codes, Floats, Ids, Mask, Offsets, offsets_of, run_starts
from ntsg.corpus.index import MEMBER_BITS, are_in_phrases, positions_of
from ntsg.model import Model

_GOLDEN_RATIO = (5**0.5 - 1) / 2
_OUTSIDE = -2  # in place of a token beyond the end of a document; -1 is an unknown word
_HASH_FACTORS = np.random.default_rng(0).integers(1 << 62, size=COPIED_WORDS + 1) | 1


class Occurrences(NamedTuple):
    """All the documents that have a word, and a sample of its uses."""

    documents: Offsets
    counts: Offsets  # of its uses in each of those
    places: Offsets
    weights: np.ndarray  # each sampled use's: its share of its passage, over its chance to be drawn


class Uses(NamedTuple):
    """Sampled uses that are not copies of each other, in the order of the corpus."""

    places: Offsets
    documents: Offsets
    weights: np.ndarray
    vectors: Floats
    neighbors: Ids  # the PHRASE_REACH tokens before each use, the use itself, and as many after it
    cases: Codes  # 1 for a capital within a sentence, -1 for none there, and 0 if it cannot be told

    def take(self, kept: Mask | slice) -> "Uses":
        return Uses._make(column[kept] for column in self)


class Usage:
    """Reads uses from the documents of a design."""

    def __init__(self, model: Model, design: Design) -> None:
        self.model, self.design = model, design
        self._selection, self._index = design.selection, design.selection.index
        self._centre, self.capital_share = self._survey_corpus()

    def occurrences(self, word: int, max_passages: int = MAX_PASSAGES) -> Occurrences:
        """Each group has an equal part of the sample, so that a small one is measured well too. The
        weights undo that (Horvitz and Thompson, 1952)."""
        places = self._index.places_of(word)
        documents = self._selection.documents_at(places)
        places, documents = places[documents >= 0], documents[documents >= 0]
        starts = self._index.starts[self._selection.documents[documents]]
        firsts = run_starts(documents)
        passages = run_starts(documents, (positions_of(places) - starts) // PASSAGE_TOKENS)
        counts, passage_counts = (_run_lengths(each, len(places)) for each in (firsts, passages))
        weights = (1 / passage_counts).repeat(passage_counts)
        if len(places) > max_passages:
            groups = self._selection.groups[documents]
            sizes = np.bincount(groups[passages])
            quota = max(_even_quota(sizes, max_passages), 2 * MIN_DOCUMENTS)
            chances = np.minimum(weights * (quota / np.maximum(sizes, 1))[groups], 1)
            # In a group of few documents, none is lost to the sample.
            chances[firsts[np.bincount(groups[firsts])[groups[firsts]] <= 2 * MIN_DOCUMENTS]] = 1
            is_drawn = _evenly_spread(len(places)) < chances
            places, weights = places[is_drawn], weights[is_drawn] / chances[is_drawn]
        return Occurrences(documents[firsts], counts, places, weights)

    def read(self, samples: list[Occurrences]) -> Iterator[Uses]:
        """The uses of several different words, which are read together only for speed."""
        places = np.concatenate([sample.places for sample in samples])
        weights = np.concatenate([sample.weights for sample in samples])
        documents = self._selection.documents_at(places)
        vectors, windows, cases = self._contexts(places)
        vectors -= self._centre

        # Each window has the word itself, so no use is taken for one of another word.
        is_original = ~_are_copies(windows, self.design.priorities[documents])
        wordings = windows[is_original, COPIED_WORDS - 1 : COPIED_WORDS + 2] @ _HASH_FACTORS[:3]
        _, wording, repeats = np.unique(wordings, return_inverse=True, return_counts=True)
        # Uses between the same two words share a vote, so that no set phrase outvotes the rest.
        weights[is_original] /= repeats[wording]

        near = windows[:, COPIED_WORDS - PHRASE_REACH : COPIED_WORDS + PHRASE_REACH + 1]
        uses = Uses(places, documents, weights, vectors, near, cases)
        bounds = offsets_of([len(sample.places) for sample in samples]).tolist()
        for own in map(slice, bounds, bounds[1:]):
            yield (
                uses.take(own) if is_original[own].all() else uses.take(own).take(is_original[own])
            )

    def by_document(self, uses: Uses) -> Documents:
        """Each document's mean vector, with the sum of its uses' weights."""
        documents = uses.documents[run_starts(uses.documents)]
        numbers = documents.searchsorted(uses.documents)
        weights = np.bincount(numbers, uses.weights)
        means = sums_by(self.model.backend, numbers, uses.vectors, uses.weights / weights[numbers])
        return documents_with(self.design, documents, means, weights)

    def _contexts(self, places: Offsets) -> tuple[Floats, Ids, Codes]:
        """Each use's context and bag of collocates, side by side; its window; and its case."""
        space, backend = self.model.parts.space, self.model.backend
        offsets = np.arange(-COPIED_WORDS, COPIED_WORDS + 1)
        vectors = np.empty((len(places), space.size + space.output_codes.shape[1]), np.float32)
        windows = np.empty((len(places), len(offsets)), np.int32)
        cases = np.zeros(len(places), np.int8)
        # Uses within phrases are slower to read, and would slow the others if read with them.
        in_phrases = are_in_phrases(places)
        for own in map(np.flatnonzero, (in_phrases, ~in_phrases)):
            if len(own):
                targets = targets_at(self.model, self._index, places[own])
                vectors[own, : space.size] = space.encode(backend, targets)
                vectors[own, space.size :] = space.collocates(backend, targets)
                windows[own] = targets.around(targets.ids, offsets, _OUTSIDE)
                cases[own] = targets.cases()
        # Only the first letter of a whole phrase is known, which is that of its first member.
        cases[places - (positions_of(places) << MEMBER_BITS) > 1] = 0
        return vectors, windows, cases

    def _survey_corpus(self) -> tuple[Floats, float]:
        """The mean context of all the tokens, and their share of capitals. The groups weigh alike,
        so that the mean lies between them even if one is far larger."""
        selection = self._selection
        order = np.argsort(selection.groups, kind="stable")
        bounds, sizes = (
            offsets_of(selection.sizes[order]),
            np.bincount(selection.groups, selection.sizes),
        )
        filled = np.flatnonzero(sizes)
        fractions = np.sort(_evenly_spread(CENTRE_TOKENS // max(len(filled), 1)))
        group_starts = sizes.cumsum() - sizes
        tokens = (
            (group_starts[filled, None] + fractions * sizes[filled, None]).astype(np.int64).ravel()
        )
        ranks = bounds.searchsorted(tokens, "right") - 1
        positions = self._index.starts[selection.documents[order[ranks]]] + tokens - bounds[ranks]
        places = positions << MEMBER_BITS
        vectors, _, cases = self._contexts(places)
        return vectors.sum(axis=0) / np.float32(max(len(places), 1)), share_of_capitals(cases)


def share_of_capitals(cases: Codes) -> float:
    return int(np.count_nonzero(cases > 0)) / max(int(np.count_nonzero(cases)), 1)


def documents_with(
    design: Design, documents: Offsets, vectors: Floats, weights: np.ndarray
) -> Documents:
    strata: np.ndarray = design.strata[documents]
    if strata.any():
        strata = np.unique(strata, return_inverse=True)[1]
    return Documents(vectors, weights, design.selection.groups[documents], strata)


def _evenly_spread(count: int) -> np.ndarray:
    """Numbers between 0 and 1 that serve as random ones. Unlike taking every nth use, they cannot
    fall into step with a pattern in the corpus."""
    multiples = np.arange(1, count + 1) * _GOLDEN_RATIO
    return multiples - np.floor(multiples)


def _run_lengths(starts: Offsets, total: int) -> Offsets:
    return np.concatenate([starts[1:], [total]])[: len(starts)] - starts


def _even_quota(sizes: Offsets, total: int) -> float:
    """The number q for which taking up to q from each of these sizes gives `total` in all."""
    sizes = np.sort(sizes)
    quotas = (total - offsets_of(sizes)[:-1]) / np.arange(len(sizes), 0, -1)
    return float(quotas.max()) if sizes.sum() > total else np.inf


def _are_copies(windows: Ids, priorities: np.ndarray) -> Mask:
    """Whether a use with a lower priority has the same words before it, or the same after it. This
    finds reprints and quotations, whichever way they were cut into documents."""
    is_copy, order = np.zeros(len(windows), bool), np.argsort(priorities, kind="stable")
    for side in (windows[:, : COPIED_WORDS + 1], windows[:, : COPIED_WORDS - 1 : -1]):
        complete = order[side[order, 0] != _OUTSIDE]
        _, originals = np.unique((side @ _HASH_FACTORS)[complete], return_index=True)
        is_copy[np.delete(complete, originals)] = True
    return is_copy
