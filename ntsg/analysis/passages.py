"""A use of a word as a report shows it: on one line, with an ellipsis where its text goes on."""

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
    return Passage(
        "… " * excerpt.is_cut_before + on_one_line(excerpt.before),
        excerpt.word,
        on_one_line(excerpt.after) + " …" * excerpt.is_cut_after,
        excerpt.origin,
        probability,
    )


def on_one_line(text: str) -> str:
    return _SPACES.sub(" ", text)
