"""Choosing the passages that show a sense best, out of a stream of any length."""

import re
from collections import Counter
from itertools import pairwise
from typing import NamedTuple
from zlib import crc32

import numpy as np

from ntsg.arrays import unit
from ntsg.model import Model
from ntsg.queries.excerpts import Excerpt
from ntsg.senses.inventory import with_none

SHORTLIST = 300  # passages that are compared for one sense
SURE = 0.9  # a probability beyond this says little about how clear a passage is
FULL_LENGTH = 20  # words; a shorter passage has less to show
MOST_OVERLAP = 0.3  # of a passage's word pairs, with a passage already chosen
_SPACES = re.compile(r"\s+")


class Passage(NamedTuple):
    before: str
    word: str  # as it stands in the text
    after: str
    origin: str  # "file:line", with the file relative to the corpus
    probability: float  # of the sense that it is listed under

    @property
    def text(self) -> str:
        return self.before + self.word + self.after


class Shortlist:
    """A sample of a sense's surest passages, one for each wording, spread over the documents."""

    def __init__(self, wanted: int) -> None:
        self._wanted, self._size = wanted, max(SHORTLIST, 4 * wanted)
        self._passages: dict[int, Passage] = {}  # by a hash of the wording
        self._documents: dict[Passage, str] = {}  # the origin of each one's document

    def offer(self, excerpt: Excerpt, probability: float) -> None:
        wording = crc32(excerpt.text(*excerpt.wording).lower().encode(errors="replace"))
        held = self._passages.get(wording)
        if not held or probability > held.probability:
            passage = self._passages[wording] = passage_of(excerpt, probability)
            self._documents[passage] = excerpt.document.origin
        if len(self._passages) >= 2 * self._size:
            self._shorten()

    def clearest(self, model: Model, word: str, sense: int) -> list[Passage]:
        """The most typical passages that differ in their words and, if they can, in origin."""
        self._shorten()
        passages = list(self._passages.values())
        if not passages:
            return []
        order = np.argsort(-_clarity(model, word, sense, passages), kind="stable")
        chosen: list[Passage] = []
        for passage in _documents_in_turn([passages[i] for i in order], self._documents):
            if len(chosen) == self._wanted:
                break
            if not any(_alike(model, passage, other) for other in chosen):
                chosen.append(passage)
        return chosen

    def _shorten(self) -> None:
        # The hash orders equally sure passages at random, and the same way in every run.
        wordings = {passage: wording for wording, passage in self._passages.items()}
        ranked = sorted(wordings, key=lambda p: (-min(p.probability, SURE), wordings[p]))
        kept = _documents_in_turn(ranked, self._documents)[: self._size]
        self._passages = {wordings[passage]: passage for passage in kept}
        self._documents = {passage: self._documents[passage] for passage in kept}


def passage_of(excerpt: Excerpt, probability: float) -> Passage:
    (first, last), (start, end) = excerpt.shown, excerpt.span
    before, after = excerpt.text(first, start), excerpt.text(end, last)
    if not isinstance(excerpt.context, str):
        before, after = f"{before} ".lstrip(), f" {after}".rstrip()
    return Passage(
        ("… " if first > 0 else "") + _SPACES.sub(" ", before),
        excerpt.text(start, end),
        _SPACES.sub(" ", after) + (" …" if last < len(excerpt.context) else ""),
        excerpt.origin,
        probability,
    )


def _clarity(model: Model, word: str, sense: int, passages: list[Passage]) -> np.ndarray:
    """How well each passage shows the sense to a reader, who sees no more than its words."""
    words, texts = [word] * len(passages), [passage.text for passage in passages]
    spans = [(len(p.before), len(p.before) + len(p.word)) for p in passages]
    sure = np.array(
        [with_none(row)[sense] for row in model.disambiguate_batch(words, texts, spans)]
    )
    sure = np.minimum(sure, [min(passage.probability, SURE) for passage in passages])
    vectors = model.vector_batch(words, texts, spans)
    typical = (vectors @ unit(sure @ vectors)).argsort().argsort() + 1  # a rank, free of scale
    return sure * np.sqrt(typical) * [_prose(model.tokenizer.words(text), word) for text in texts]


def _prose(words: list[str], word: str) -> float:
    """1 for running text; less for a fragment, or for a list that keeps naming the word."""
    return min(len(set(words)) / FULL_LENGTH, 1) / max(words.count(word), 1) ** 0.25


def _documents_in_turn(passages: list[Passage], documents: dict[Passage, str]) -> list[Passage]:
    """Each document's first passage, then each one's second, and so on."""
    seen: Counter[str] = Counter()

    def turn(passage: Passage) -> int:
        seen[documents[passage]] += 1
        return seen[documents[passage]]

    return sorted(passages, key=turn)


def _alike(model: Model, *passages: Passage) -> bool:
    first, second = (set(pairwise(model.tokenizer.words(p.text))) for p in passages)
    return len(first & second) > MOST_OVERLAP * min(len(first), len(second))
