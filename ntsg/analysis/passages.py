"""A use of a word as a report shows it: on one line, with an ellipsis where its text goes on."""

import re
from typing import NamedTuple

from ntsg.corpus.excerpts import Excerpt

_SPACES = re.compile(r"\s+")


class Passage(NamedTuple):
    """One use of a word, with the text around it.

    Attributes:
        before, word, after: The text as it stands in the document.
        origin: The file, relative to the corpus, and the line.
        probability: That of the sense under which the passage is listed.
    """

    before: str
    word: str
    after: str
    origin: str
    probability: float

    @property
    def text(self) -> str:
        """The whole passage."""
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
