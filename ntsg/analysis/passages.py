"""A use of a word, as a reader is shown it."""

import re
from typing import NamedTuple

from ntsg.corpus.excerpts import Excerpt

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
