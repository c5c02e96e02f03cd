"""Which of a word's uses a concordance lists, and in what order."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ntsg.analysis.collocates import words_beside
from ntsg.analysis.concordance import Concordance
from ntsg.corpus.index import are_in_phrases
from ntsg.explore.addresses import as_where
from ntsg.model import Model
from ntsg.queries.lookup import Lookup


class Choice(NamedTuple):
    sense: str = ""
    branch: str = ""  # the label of a sub-sense, as it was before any correction
    in_phrases: bool = False
    conditions: tuple[tuple[str, str], ...] = ()  # pairs of a field and its value
    collocate: str = ""
    side: str = ""  # of the collocate: "left", "right", or else either
    sample: int = 0
    seed: int = 0
    sort: str = ""
    fields: tuple[str, ...] = ()  # to show

    def of(self, uses: Concordance, uncorrected: Model) -> Concordance:
        uses = uses.with_fields(self.fields)
        if self.in_phrases:
            uses = uses[are_in_phrases(uses.places)]
        if self.conditions:
            uses = uses.where(as_where(self.conditions))
        if self.collocate:
            uses = _with_collocate(uses, self.collocate, self.side)
        if self.branch:
            in_branch = replace(uses, model=uncorrected).with_sense(self.branch)
            uses = replace(in_branch, model=uses.model, subsense=None)
        if self.sense:
            uses = uses.with_sense(self.sense)
        if self.sample:
            uses = uses.sample(self.sample, self.seed)
        return uses.sorted(self.sort) if self.sort else uses


def _with_collocate(uses: Concordance, collocate: str, side: str) -> Concordance:
    """The uses that have this collocate, which are those that its count refers to."""
    (word,) = Lookup(uses.model.parts).chosen([collocate])
    has_it = np.zeros(len(uses), bool)
    if side != "right":
        has_it |= (words_beside(uses.corpus, uses.places, -1) == word).any(axis=1)
    if side != "left":
        has_it |= (words_beside(uses.corpus, uses.last_places, 1) == word).any(axis=1)
    return uses[has_it]
