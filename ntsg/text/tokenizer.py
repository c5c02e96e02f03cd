"""The one rule that turns text into words: find the runs, then normalise each.

A run always gives exactly one word. So C can find runs from a table of this rule's character
classes, and only the distinct runs with an irregular character come back here to be normalised.
"""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Any, Literal

from ntsg.arrays import Ids, Marks, Offsets
from ntsg.backends.interner import BEYOND_ASCII, Interner
from ntsg.errors import InputError
from ntsg.text import characters
from ntsg.text.characters import INVISIBLE, SUPERSCRIPTS, WITHIN_WORD, pattern
from ntsg.text.stray_markup import without_markup

VERSION = 2  # a saved model keeps its own, so any change to the words found needs a new one
IRREGULAR = BEYOND_ASCII + b"IS'\r"  # a run with none of these bytes is a word as it stands

_LONGEST_GAP = 200  # characters after a word, beyond which nothing more is taken to belong to it
_LINE_END = r"[-\u2010]?[ \t\f]*\r[ \t\f\r]*"
# The articles and pronouns that French, Italian and Catalan write onto the next word.
_without_elided = re.compile(
    r"(?i)\A(?:[cdjlmnst]|un|(?:jus|lors|puis)?qu|(?:a|da|de|ne|su)ll)'(?=[aeiouyhà-æè-öœ])"
).sub
# The usual letters of Latin and Cyrillic have one spelling each, and need only their case changed.
_has_unusual = re.compile("[^\0-\x7fÀ-ÖØ-öø-ÿЀ-џ]").search
# Joiners are part of the spelling in Persian, after an Indic virama and in emoji.
_UNSEEN = (
    rf"{INVISIBLE}(?<![\p{{Arabic}}\p{{ccc=9}}][\u200c\u200d](?=\p{{L}})"
    r"|[\p{Emoji}\ufe0f--\p{ASCII}][\u200d\ufe0f\U000e0020-\U000e007f]|[\U000e0020-\U000e007f]{2})"
)
# Widths, fonts, ligatures and the like. NFKC's other changes respell what people type.
_TYPOGRAPHIC = (
    r"[\p{dt=Wide}\p{dt=Narrow}\p{dt=Font}\p{dt=Initial}\p{dt=Medial}\p{dt=Final}\p{dt=Isolated}"
    r"[\p{dt=Compat}&&[\p{Latin}\p{Greek}µ]]]+"
)
_FOOTNOTE = rf"(?m)[{SUPERSCRIPTS}](?<=[^\n{SUPERSCRIPTS}]{{3}}.)[{SUPERSCRIPTS}]*+$"  # not km²
# Putting marks in order takes quadratic time, so no more than Unicode's stream-safe 30 are.
_MANY_MARKS = r"[\p{M}\uff9e\uff9f]{30}(?=[\p{M}\uff9e\uff9f])"

Text = str | Sequence[str]  # a string, or its tokens
Span = tuple[int, int]


@dataclass(frozen=True)
class Tokenizer:
    """Words follow Unicode's word boundaries. docs/input.md gives the rule by example.

    With `tokenized`, text is split at white space only and tokens stay exactly as they are. In
    `version` 1, words are runs of letters, marks and digits, in Unicode's compatibility form.
    """

    lowercase: bool = True
    tokenized: bool = False
    version: int = VERSION

    def __post_init__(self) -> None:
        if self.version not in range(1, VERSION + 1):
            raise InputError(f"this ntsg has no word rule {self.version!r}; upgrade ntsg")

    def words(self, text: str | Sequence[str]) -> list[str]:
        """The words of a text. A list of tokens is taken as it is."""
        return [word for word, _, _ in self.spans(text)]

    def spans(self, text: str | Sequence[str]) -> list[tuple[str, int, int]]:
        """Each word with its start and end in `text`, which count tokens in a list of them."""
        if not isinstance(text, str):
            return [(token, place, place + 1) for place, token in enumerate(text)]
        line = self._cleaned(as_line(text))
        bounds, text = self._bounds(line), line.decode(errors="surrogatepass")
        words = self.normalize([text[start:end] for start, end in bounds])
        return [(word, start, end) for word, (start, end) in zip(words, bounds, strict=True)]

    def split(
        self, table: Interner, lines: bytes, locate: bool = False
    ) -> tuple[Ids, Marks, Offsets, Offsets]:
        """Count the runs of some UTF-8 in a table. The result is that of `Interner.split`."""
        lines = self._cleaned(lines)
        return table.split(lines, self.classes(lines.isascii()), self.lowers_ascii, locate)

    def normalize(self, runs: list[str]) -> list[str]:
        """The word that each run stands for."""
        if self.tokenized or not runs:
            return runs
        text = "\n".join(runs)
        if "\r" in text:
            text = re.sub(_LINE_END, "", text)
        words = (text.lower() if self.lowercase else text).split("\n")
        if not text.isascii() and _has_unusual(text):
            runs = text.split("\n")
            places = list(compress(range(len(runs)), map(_has_unusual, runs)))
            respelt = self._respelt("\n".join([runs[place] for place in places]))
            for place, word in zip(places, respelt.split("\n"), strict=True):
                words[place] = word
        return [_without_elided("", word) if "'" in word else word for word in words]

    def spaced(self, phrase: str) -> str:
        """A phrase with spaces, however it was typed."""
        return re.sub(r"(?<=\S)[-_\u2010\u2011](?=\S)", " ", phrase)

    def unfinished_from(self, text: str) -> int:
        """Where the characters begin whose words could change, if more text followed."""
        (_, previous_end), (start, end) = [[0, 0], [0, 0], *self._bounds(as_line(text))][-2:]
        if len(text) - end > _LONGEST_GAP:
            return len(text) - len("'s")
        return max(previous_end, start - _LONGEST_GAP)

    @property
    def settings(self) -> dict[str, Any]:
        return {"lowercase": self.lowercase, "tokenized": self.tokenized}

    @property
    def lowers_ascii(self) -> bool:
        return self.lowercase and not self.tokenized

    @property
    def segments(self) -> bool:
        """Whether text is cut at word boundaries, with marks, and spellings are joined."""
        return self.version > 1 and not self.tokenized

    @property
    def takes_raw_text(self) -> bool:
        """Whether a string that is no token is searched for tokens, as "Apple," is for "apple"."""
        return self.version > 1 and self.tokenized

    def classes(self, only_ascii: bool = False) -> bytes:
        """Each code point's kind, then each one's mark."""
        if self.tokenized:
            return characters.token_classes()
        return characters.word_classes(self.version, only_ascii)

    def _bounds(self, line: bytes) -> list[list[int]]:
        return self.split(Interner(), line, locate=True)[-1].tolist()

    def _cleaned(self, lines: bytes) -> bytes:
        return without_markup(lines) if self.segments else lines

    def _respelt(self, text: str) -> str:
        if self.version == 1:
            text = _in_form("NFKC", pattern(INVISIBLE).sub("", text))
            text = _in_form("NFC", _lowered(text)) if self.lowercase else text
            # A few compatibility forms hold punctuation or spaces, as ŀ does. Testing for a-z
            # first is only for speed.
            return pattern(rf"[^\na-z{WITHIN_WORD}]").sub("", text)
        text = pattern(_FOOTNOTE).sub("", pattern(_UNSEEN).sub("", text))
        text = pattern(_TYPOGRAPHIC).sub(lambda found: _in_form("NFKC", found[0]), text)
        for apostrophe in characters.APOSTROPHES:
            text = text.replace(apostrophe, "'")
        text = text.replace("♯", "#").replace(" ", "")  # an Arabic ligature may hold several words
        return _in_form("NFC", _lowered(text) if self.lowercase else text)


DEFAULT_TOKENIZER = Tokenizer()


def _lowered(text: str) -> str:
    return text.lower().replace("i\u0307", "i")  # lowering İ leaves a second dot on the i


def _in_form(form: Literal["NFC", "NFKC"], lines: str) -> str:
    """A line at a time, since one that is already in the form then costs next to nothing."""
    normalized = [
        unicodedata.normalize(form, line) if len(line) < 1000 else _in_stretches(form, line)
        for line in lines.split("\n")
    ]
    return "\n".join(normalized)


def _in_stretches(form: Literal["NFC", "NFKC"], word: str) -> str:
    stretches = pattern(_MANY_MARKS).sub("\\g<0>\0", word).split("\0")
    return "".join([unicodedata.normalize(form, stretch) for stretch in stretches])


def as_line(text: str) -> bytes:
    """A text as the interner takes it: one line of UTF-8, with every character in its place."""
    return text.replace("\n", "\r").encode("utf-8", "surrogatepass") + b"\n"
