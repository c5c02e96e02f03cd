"""The one rule that turns text into words: find the runs, then normalise each.

A run always gives exactly one word. So C can find runs from a table of this rule's character
classes, and only the distinct runs that go beyond ASCII come back here to be normalised.
"""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, Literal

import numpy as np

from ntsg.backends.interner import BEGINS_RUN, CODE_POINTS, CONTINUES_RUN

# Soft hyphens, joiners, bidi marks, BOMs, variation selectors, and the Arabic stroke that only
# stretches a word. The zero-width space is not among them: it exists to separate words.
_INVISIBLE = r"[\p{Default_Ignorable_Code_Point}\u0640--\u200b]"
# Unicode files U+02BC under letters, but it is typed as an apostrophe.
_LETTER = rf"[[\p{{L}}\p{{Nd}}\p{{Nl}}]--[\u02bc{_INVISIBLE}]]"
_WITHIN_WORD = rf"[{_LETTER}\p{{M}}{_INVISIBLE}]"
_ASCII_RUN = re.compile("[A-Za-z0-9]+")  # what these classes come to within ASCII
_TOKEN = re.compile(r"\S+")
# Unicode's other planes are empty or private, and would take most of the time to classify.
_ALLOCATED = [(0, 0x40000), (0xE0000, 0xE1000)]


@cache
def pattern(source: str) -> Any:
    """A pattern with Unicode properties, compiled on first use: many queries never need one."""
    import regex

    return regex.compile(source, regex.VERSION1)


@dataclass(frozen=True)
class Tokenizer:
    """Words are runs of letters, marks and digits, in Unicode's compatibility form (NFKC).

    With `tokenized`, text is split at white space only and tokens stay exactly as they are.
    """

    lowercase: bool = True
    tokenized: bool = False

    def words(self, text: str | Sequence[str]) -> list[str]:
        """The words of a text. A list of tokens is taken as it is."""
        if not isinstance(text, str):
            return list(text)
        if self.tokenized:
            return text.split()
        if text.isascii():
            return _ASCII_RUN.findall(text.lower() if self.lowercase else text)
        return self.normalize(self._run(text).findall(text))

    def spans(self, text: str | Sequence[str]) -> list[tuple[str, int, int]]:
        """Each word with its start and end in `text`, which count tokens in a list of them."""
        if not isinstance(text, str):
            return [(token, place, place + 1) for place, token in enumerate(text)]
        runs = self._run(text).finditer(text)
        pairs = zip(self.words(text), runs, strict=True)
        return [(word, run.start(), run.end()) for word, run in pairs]

    def normalize(self, runs: list[str]) -> list[str]:
        """The word that each run stands for."""
        if self.tokenized or not runs:
            return runs
        text = _in_form("NFKC", pattern(_INVISIBLE).sub("", "\n".join(runs)))
        if self.lowercase:
            # Lowering İ leaves a second dot on the i, and can bring a letter and a mark together
            # that compose only in lower case.
            text = _in_form("NFC", text.lower().replace("i\u0307", "i"))
        # A few compatibility forms hold punctuation or spaces, as ŀ does. Testing for a-z first
        # is only for speed.
        return pattern(rf"[^\na-z{_WITHIN_WORD}]").sub("", text).split("\n")

    def unfinished_from(self, text: str) -> int:
        """Where the characters begin that would join with more text, if more followed."""
        points = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), "<u4")
        return np.frombuffer(self.roles, np.uint8)[points].tobytes().rfind(0) + 1

    @property
    def lowers_ascii(self) -> bool:
        """Whether A-Z become a-z, which is all that normalising does within ASCII."""
        return self.lowercase and not self.tokenized

    @property
    def roles(self) -> bytes:
        """For each code point, whether it begins a run and whether it continues one."""
        return _roles(self.tokenized)

    def _run(self, text: str) -> Any:
        if self.tokenized:
            return _TOKEN
        return _ASCII_RUN if text.isascii() else pattern(f"{_LETTER}{_WITHIN_WORD}*")


DEFAULT_TOKENIZER = Tokenizer()


def _in_form(form: Literal["NFC", "NFKC"], lines: str) -> str:
    """A line at a time, since one that is already in the form then costs next to nothing."""
    return "\n".join([unicodedata.normalize(form, line) for line in lines.split("\n")])


@cache
def _roles(tokenized: bool) -> bytes:
    both = BEGINS_RUN | CONTINUES_RUN
    if tokenized:
        default, classes = both, [(re.compile(r"\s+"), 0)]
    else:
        default = 0
        classes = [(pattern(f"{_WITHIN_WORD}+"), CONTINUES_RUN), (pattern(f"{_LETTER}+"), both)]
    roles = np.full(CODE_POINTS, default, np.uint8)
    for first, last in _ALLOCATED:
        points = np.arange(first, last, dtype="<u4")
        characters = points.tobytes().decode("utf-32-le", "surrogatepass")
        for members, role in classes:
            for match in members.finditer(characters):
                roles[first + match.start() : first + match.end()] = role
    return roles.tobytes()


def as_line(text: str) -> bytes:
    """A text as the interner takes it: one line of UTF-8, with every character in its place."""
    return text.replace("\n", " ").encode("utf-8", "surrogatepass") + b"\n"
