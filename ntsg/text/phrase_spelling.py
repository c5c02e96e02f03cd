"""How a phrase is spelt: its words, with a space or the user's own punctuation between each two.

The spelling is all that a model stores of that punctuation, as in "st. louis".
"""

import re
from collections.abc import Sequence
from itertools import pairwise

from ntsg.backends.interner import Interner
from ntsg.text.characters import APOSTROPHES
from ntsg.text.punctuation import PLAIN_GAP, gap_codes
from ntsg.text.tokenizer import DEFAULT_TOKENIZER, Span, as_line


def spelt_with_punctuation(text: str, words: Sequence[str], spans: Sequence[Span]) -> str:
    """The spelling of a listed phrase, given the words that were found in it and their spans."""
    spelling = words[0]
    for word, ((_, end), (start, _)) in zip(words[1:], pairwise(spans), strict=True):
        gap = re.sub(f"[{APOSTROPHES}]", "'", re.sub(r"\s+", " ", text[end:start])).lower()
        spelling += (" " if _code_of(gap) == PLAIN_GAP else gap) + word
    return spelling


def gaps_in(spelling: str, words: Sequence[str]) -> list[int]:
    """The code of each gap between a phrase's words, as `gap_codes` gives it for a text."""
    found = re.fullmatch("(.+?)".join(map(re.escape, words)), spelling, re.DOTALL)
    return list(map(_code_of, found.groups())) if found else []


def _code_of(gap: str) -> int:
    _, marks, starts, _ = DEFAULT_TOKENIZER.split(Interner(), as_line(f"a {gap} a"))
    return int(gap_codes(marks, starts)[0])
