"""Every use of one word in an archive."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ntsg.analysis.passages import Passage, passage_of
from ntsg.analysis.ranking import read_uses
from ntsg.analysis.shares import Group, adjusted, tally
from ntsg.arrays import Floats, Offsets, blocks
from ntsg.corpus.excerpts import Excerpt
from ntsg.corpus.index import Archive
from ntsg.model import Model
from ntsg.senses.inventory import UNMATCHED

AT_ONCE = 1 << 14  # places
SHORTLIST = 2000  # uses whose contexts are compared for one list of passages
READ_PER_PASSAGE = 5  # the best of those are read in their texts, so many for each that is wanted
SURE = 0.9  # a probability beyond this says little about how clear a passage is
FULL_LENGTH = 20  # words; a shorter passage has less to show
MAX_OVERLAP = 0.3  # of a passage's word pairs, with a passage already chosen


class Shown(NamedTuple):
    use: int
    excerpt: Excerpt


class WordUses:
    def __init__(self, model: Model, archive: Archive, word: int) -> None:
        self.model, self.archive = model, archive
        self.at = archive.occurrences(word)
        self.documents = archive.documents_at(self.at)
        parts, inventory = model.parts, model.parts.inventory
        entry = inventory.entry(word if word < len(model) else -1)
        is_sense = entry.senses != UNMATCHED
        priors = np.bincount(entry.senses[is_sense], entry.priors[is_sense]).astype(np.float32)
        priors = priors if len(priors) else np.ones(1, np.float32)
        self._priors = np.maximum(priors, 1e-6)
        found = [
            read_uses(parts, model.backend, archive.places(self.at[b]))[1]
            for b in blocks(len(self.at), AT_ONCE)
        ]
        self._probabilities = np.concatenate([np.empty((0, len(priors) + 1), np.float32), *found])

    def posteriors(self, groups: np.ndarray) -> Floats:
        """Each use's senses, and last "none of these", given each document's group."""
        return adjusted(self._probabilities, self._priors, groups[self.documents])

    def tally(self, groups: np.ndarray, labels: list[str], posteriors: Floats) -> list[Group]:
        return tally(self.archive, groups, labels, self.documents, posteriors)

    def contexts(self, uses: Offsets) -> Floats:
        return self.model.parts.space.encode(self.model.backend, self.archive.places(self.at[uses]))

    def sample(self, uses: Offsets) -> Offsets:
        """At most SHORTLIST of these, from as many documents as they allow."""
        if len(uses) <= SHORTLIST:
            return uses
        shuffled = np.random.default_rng(0).permutation(uses)
        return np.sort(shuffled[_in_turn(self.documents[shuffled])[:SHORTLIST]])

    def clearest(
        self, uses: Offsets, sureness: Floats, wanted: int, unlike: Floats | float = 0.0
    ) -> list[Shown]:
        """The most typical of these uses that differ in their words and, if they can, in origin.

        `sureness` has a value for every use. Being like the context `unlike` counts against one.
        """
        if not wanted or not len(uses := self.sample(uses)):
            return []
        contexts, sure = self.contexts(uses), np.minimum(sureness[uses], SURE)
        _, distinct = np.unique(contexts @ np.cos(np.arange(contexts.shape[1])), return_index=True)
        uses, contexts, sure = uses[distinct], contexts[distinct], sure[distinct]
        typical = (contexts @ (sure @ contexts / sure.sum() - unlike)).argsort().argsort() + 1
        clarity = sure * np.sqrt(typical)  # of a rank, which is free of scale
        order = np.argsort(-clarity, kind="stable")
        order = order[_in_turn(self.documents[uses[order]])]

        chosen: list[tuple[Shown, set]] = []
        for batch in blocks(
            min(len(order), 8 * READ_PER_PASSAGE * wanted), READ_PER_PASSAGE * wanted
        ):
            shown = [Shown(use, self.archive.excerpt(self.at[use])) for use in uses[order[batch]]]
            texts = [self.model.tokenizer.words(s.excerpt.text(*s.excerpt.shown)) for s in shown]
            ranks = np.argsort(-clarity[order[batch]] * list(map(_prose, texts)), kind="stable")
            for place in ranks[_in_turn(self.documents[uses[order[batch]]][ranks])]:
                pairs = set(pairwise(texts[place]))
                if all(
                    len(pairs & other) <= MAX_OVERLAP * min(len(pairs), len(other))
                    for _, other in chosen
                ):
                    chosen.append((shown[place], pairs))
                if len(chosen) == wanted:
                    return [each for each, _ in chosen]
        return [each for each, _ in chosen]

    def passages(self, posteriors: Floats, sense: int, wanted: int) -> list[Passage]:
        own = np.flatnonzero(posteriors.argmax(axis=1) == sense)
        sureness = self._probabilities[:, sense]
        shown = self.clearest(own, sureness + 1e-9, wanted)
        return [passage_of(excerpt, float(sureness[use])) for use, excerpt in shown]


def _prose(words: list[str]) -> float:
    """1 for running text; less for a fragment, or for a list that keeps repeating itself."""
    return min(len(set(words)) / FULL_LENGTH, 1)


def _in_turn(documents: Offsets) -> Offsets:
    """The order that takes each document's first item, then each one's second, and so on."""
    order = np.argsort(documents, kind="stable")
    turns = np.empty_like(order)
    turns[order] = np.arange(len(order)) - documents[order].searchsorted(documents[order])
    return np.argsort(turns, kind="stable")
