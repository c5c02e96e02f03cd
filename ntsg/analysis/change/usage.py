"""A sample of a word's uses, each with a vector for its context and a weight.

Nothing here depends on which other words are asked for, or on a random seed.
"""

from typing import NamedTuple

import numpy as np

from ntsg.analysis.change.constants import (
    CENTRE_TOKENS,
    COPIED_WORDS,
    MAX_PASSAGES,
    MAX_WORDING_SHARE,
    MIN_DOCUMENTS,
    PASSAGE_TOKENS,
    PHRASE_REACH,
)
from ntsg.analysis.change.design import Design
from ntsg.analysis.change.distance import Documents
from ntsg.analysis.uses import targets_at
from ntsg.arrays import Codes, Floats, Ids, Mask, Offsets, offsets_of, run_starts
from ntsg.backends import consecutive_bags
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
    """Sampled uses that are not copies of each other, word by word in the order of the corpus."""

    words: Offsets  # the number of each use's word, among those that were read together
    places: Offsets
    documents: Offsets
    weights: np.ndarray
    neighbors: Ids  # the PHRASE_REACH tokens before each use, the use itself, and as many after it
    cases: Codes  # 1 for a capital within a sentence, -1 for none there, and 0 if it cannot be told
    rows: Ids  # in `vectors`
    vectors: Floats  # of all the uses that were read; `take` does not copy them

    def take(self, kept: Mask) -> "Uses":
        return Uses._make([*(column[kept] for column in self[:-1]), self.vectors])


class Usage:
    """Reads uses from the documents of a design."""

    def __init__(self, model: Model, design: Design) -> None:
        self.model, self.design = model, design
        self._selection, self._index = design.selection, design.selection.index
        self._document_starts = self._index.starts[self._selection.documents]
        self._centre, self.capital_share = self._survey_corpus()

    def occurrences(self, words: list[int], max_passages: int = MAX_PASSAGES) -> list[Occurrences]:
        """Those of each word. Several are found together only for speed."""
        found = list(map(self._index.places_of, words))
        places, owners = np.concatenate(found), np.arange(len(words)).repeat(list(map(len, found)))
        documents = self._selection.documents_at(places)
        if not (is_selected := documents >= 0).all():
            places, owners, documents = (each[is_selected] for each in (places, owners, documents))
        steps = positions_of(places) - self._document_starts[documents]
        firsts = run_starts(owners, documents)
        passages = run_starts(owners, documents, steps // PASSAGE_TOKENS)
        counts, passage_counts = (_run_lengths(each, len(places)) for each in (firsts, passages))
        weights = (1 / passage_counts).repeat(passage_counts)

        bounds = owners.searchsorted(np.arange(len(words) + 1))
        first_bounds, passage_bounds = firsts.searchsorted(bounds), passages.searchsorted(bounds)
        occurrences, distinct = [], documents[firsts]
        for own, own_firsts, own_passages in zip(
            *map(_slices, (bounds, first_bounds, passage_bounds)), strict=True
        ):
            sample = places[own], weights[own]
            if own.stop - own.start > max_passages:
                chances = _chances(
                    self._selection.groups[documents[own]],
                    weights[own],
                    firsts[own_firsts] - own.start,
                    passages[own_passages] - own.start,
                    max_passages,
                )
                drawn = np.flatnonzero(_evenly_spread(len(chances)) < chances)
                sample = places[own][drawn], weights[own][drawn] / chances[drawn]
            occurrences.append(Occurrences(distinct[own_firsts], counts[own_firsts], *sample))
        return occurrences

    def read(self, samples: list[Occurrences]) -> Uses:
        """The uses of several different words, which are read together only for speed."""
        places = np.concatenate([sample.places for sample in samples])
        weights = np.concatenate([sample.weights for sample in samples])
        documents = self._selection.documents_at(places)
        vectors, rows, windows, cases = self._contexts(places)

        # Each window has the word itself, so no use is taken for one of another word.
        is_original = ~_are_copies(windows, self.design.priorities[documents])
        words = np.arange(len(samples)).repeat([len(sample.places) for sample in samples])
        weights[is_original] *= _set_phrase_discounts(windows[is_original], words[is_original])

        near = windows[:, COPIED_WORDS - PHRASE_REACH : COPIED_WORDS + PHRASE_REACH + 1]
        return Uses(words, places, documents, weights, near, cases, rows, vectors).take(is_original)

    def by_document(self, uses: Uses) -> Documents:
        """Each document's mean vector for each word, with the sum of its uses' weights."""
        firsts = run_starts(uses.words, uses.documents)
        lengths = _run_lengths(firsts, len(uses.words))
        weights = np.add.reduceat(uses.weights, firsts)
        shares = (uses.weights / weights.repeat(lengths)).astype(np.float32)
        bags = consecutive_bags(offsets_of(lengths))
        means = self.model.backend.pool(uses.vectors, uses.rows, bags, shares)
        means -= self._centre
        return documents_with(
            self.design, uses.words[firsts], uses.documents[firsts], means, weights
        )

    def _contexts(self, places: Offsets) -> tuple[Floats, Ids, Ids, Codes]:
        """A table of contexts and bags of collocates, side by side; then each use's row in that
        table, its window and its case."""
        space, backend = self.model.parts.space, self.model.backend
        offsets = np.arange(-COPIED_WORDS, COPIED_WORDS + 1)
        vectors = np.empty((len(places), space.size + space.output_codes.shape[1]), np.float32)
        windows = np.empty((len(places), len(offsets)), np.int32)
        cases = np.zeros(len(places), np.int8)
        # Uses within phrases are slower to read, and would slow the others if read with them.
        in_phrases = are_in_phrases(places)
        order = np.argsort(in_phrases, kind="stable")
        rows, cut = np.empty(len(places), np.int32), [np.count_nonzero(~in_phrases)]
        rows[order] = np.arange(len(places))
        for own, part in zip(np.split(order, cut), np.split(vectors, cut), strict=True):
            if len(own):
                targets = targets_at(self.model, self._index, places[own])
                part[:, : space.size] = space.encode(backend, targets)
                part[:, space.size :] = space.collocates(backend, targets)
                windows[own] = targets.around(targets.ids, offsets, _OUTSIDE)
                cases[own] = targets.cases()
        # Only the first letter of a whole phrase is known, which is that of its first member.
        cases[places - (positions_of(places) << MEMBER_BITS) > 1] = 0
        return vectors, rows, windows, cases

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
        positions = self._document_starts[order[ranks]] + tokens - bounds[ranks]
        places = positions << MEMBER_BITS
        vectors, _, _, cases = self._contexts(places)
        return vectors.sum(axis=0) / np.float32(max(len(places), 1)), share_of_capitals(cases)


def share_of_capitals(cases: Codes) -> float:
    return int(np.count_nonzero(cases > 0)) / max(int(np.count_nonzero(cases)), 1)


def documents_with(
    design: Design, words: Offsets, documents: Offsets, vectors: Floats, weights: np.ndarray
) -> Documents:
    _, strata = np.unique(words << 32 | design.strata[documents], return_inverse=True)
    return Documents(vectors, weights, design.selection.groups[documents], strata, words)


def _chances(
    groups: np.ndarray, weights: np.ndarray, firsts: Offsets, passages: Offsets, max_passages: int
) -> np.ndarray:
    """Each use's chance to be drawn. `firsts` and `passages` are the uses that come first in a
    document and in a passage.

    Each group has an equal part of the sample, so that a small one is measured well too. The
    weights undo that (Horvitz and Thompson, 1952).
    """
    sizes = np.bincount(groups[passages])
    quota = max(_even_quota(sizes, max_passages), 2 * MIN_DOCUMENTS)
    chances = np.minimum(weights * (quota / np.maximum(sizes, 1))[groups], 1)
    # In a group of few documents, none is lost to the sample.
    chances[firsts[np.bincount(groups[firsts])[groups[firsts]] <= 2 * MIN_DOCUMENTS]] = 1
    return chances


def _slices(bounds: Offsets) -> list[slice]:
    return list(map(slice, bounds[:-1].tolist(), bounds[1:].tolist()))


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


def _set_phrase_discounts(windows: Ids, words: Offsets) -> np.ndarray:
    """A factor for each use's weight, so that no set phrase outvotes the word's other uses.

    The limit is a share of the word's uses. With a fixed number, a phrase would count for less in a
    larger corpus, and the score would depend on the corpus's size.
    """
    wordings = windows[:, COPIED_WORDS - 1 : COPIED_WORDS + 2] @ _HASH_FACTORS[:3]
    _, wording, repeats = np.unique(wordings, return_inverse=True, return_counts=True)
    limits = np.maximum(MAX_WORDING_SHARE * np.bincount(words), 1)
    return np.minimum(limits[words] / repeats[wording], 1)


def _are_copies(windows: Ids, priorities: np.ndarray) -> Mask:
    """Whether a use with a lower priority has the same words before it, or the same after it. This
    finds reprints and quotations, whichever way they were cut into documents."""
    is_copy, order = np.zeros(len(windows), bool), np.argsort(priorities, kind="stable")
    for side in (windows[:, : COPIED_WORDS + 1], windows[:, : COPIED_WORDS - 1 : -1]):
        complete = order[side[order, 0] != _OUTSIDE]
        hashes = (side @ _HASH_FACTORS)[complete]
        by_hash = np.argsort(hashes)  # several times as fast as the stable sort of `np.unique`
        originals = np.minimum.reduceat(by_hash, run_starts(hashes[by_hash]))
        is_copy[np.delete(complete, originals)] = True
    return is_copy
