"""What a word's page shows: its senses, with their counts, shares, passages and collocates."""

from typing import NamedTuple

import numpy as np

from ntsg.analysis.collocates import Collocates, find_collocates
from ntsg.analysis.concordance import Concordance
from ntsg.analysis.passages import Passage, passage_of
from ntsg.analysis.review import doubts
from ntsg.analysis.selection import Selection
from ntsg.analysis.shares import Group, summarize_groups
from ntsg.analysis.uses import WordUses
from ntsg.arrays import Floats
from ntsg.errors import InputError
from ntsg.queries.senses import Sense

NEIGHBORS = 8
_COMPARED_USES = 200  # of a sense, among which its clearest one is sought


class Quotation(NamedTuple):
    kind: str
    place: int
    passage: Passage


class Word:
    """A word's uses and their senses. A phrase that the model lacks has uses and no senses."""

    def __init__(self, uses: Concordance, everything: Selection) -> None:
        self.uses = uses
        self.senses: list[Sense] = []
        if uses.word_id >= 0:
            self.senses = uses.model.senses(uses.word, NEIGHBORS)
            self._word_uses = WordUses(uses.model, everything, uses.word_id, uses.places)
        (self.whole,) = self.groups(everything)

    def collocates(self, sense: int) -> Collocates:
        if not self.senses:
            return self.uses.collocates()
        places = self.uses.places[self._word_uses.senses == sense]
        return find_collocates(self.uses.corpus, self.uses.word, places)

    def quotations(self, sense: int) -> list[Quotation]:
        """The clearest of a sample of the sense's uses, and a random one."""
        word_uses, index = self._word_uses, self.uses.corpus
        own = np.flatnonzero(word_uses.senses == sense)
        own = own[index.shuffled(word_uses.places[own])[:_COMPARED_USES]]
        clearest = word_uses.clearest(np.sort(own), word_uses.probabilities[:, sense], 1)
        chosen = {shown.use: "clear" for shown in clearest}
        chosen |= {use: "random" for use in own[:1].tolist() if use not in chosen}
        places = word_uses.places[list(chosen)]
        passages = (passage_of(excerpt, 1.0) for excerpt in index.excerpts(places))
        return list(map(Quotation, chosen.values(), places.tolist(), passages))

    def doubts(self) -> Floats:
        """For each use, how much a label for it would teach, by the measure of `ntsg define`."""
        found = self._word_uses.probabilities
        return doubts(found, self._word_uses.contexts(np.arange(len(found))))

    def groups(self, selection: Selection) -> list[Group]:
        if self.senses:
            return self._word_uses.summary(selection.groups, selection.labels)
        documents = selection.documents_at(self.uses.places)
        # Only the counts and rates are wanted, so every use is given sense 0 with certainty.
        zeros, certain = np.zeros_like(documents), np.tile([1.0, 0.0], (len(documents), 1))
        uses = documents, zeros, zeros > 0, certain
        return summarize_groups(selection.labels, selection.groups, selection.sizes, *uses)


def use_at(uses: Concordance, place: int) -> Concordance:
    """The one use at this place, of all of a word's uses in the corpus's order."""
    number = int(uses.places.searchsorted(place))
    if place not in uses.places[number : number + 1]:
        raise InputError(f"{uses.word!r} is not at that place; was the link made for this corpus?")
    return uses[number : number + 1]
