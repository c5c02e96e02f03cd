"""Which characters make one raw token, called a run, and which punctuation lies between runs.

csrc/interner.c does the same faster, and the tests compare the two.
"""

import re
from enum import IntEnum, StrEnum
from functools import cache

import numpy as np

from ntsg.arrays import Marks, Offsets

CODE_POINTS = 0x110000


class Kind(StrEnum):
    """What a character does in a word. The values are those of csrc/interner.h."""

    LETTER = "a"
    CAPITAL = "A"
    SMALL_S = "s"
    CAPITAL_S = "S"
    HEBREW = "h"
    DIGIT = "d"
    EXTEND = "1"  # continues a word, but begins none
    JOINER = "2"
    SOFT_HYPHEN = "3"
    EMOJI = "4"
    FLAG = "5"  # half of one
    APOSTROPHE = "'"
    PERIOD = "."
    MID_LETTER = ":"
    MID_NUMBER = ","
    CONNECTOR = "="
    DOUBLE_QUOTE = '"'
    PLUS = "+"
    SHARP = "#"
    HYPHEN = "-"
    LINE_BREAK = "/"  # within a document
    BLANK = " "


class Mark(IntEnum):
    """A class of punctuation. A token's `marks & 15` is the nearest before it, since the previous
    word, unless it is a `Capital`, and `marks >> 4` is the nearest after it."""

    NONE = 0
    SENTENCE_END = 1
    COMMA = 2
    COLON = 3  # or semicolon
    OPENING = 4
    CLOSING = 5
    QUOTE = 6
    DASH = 7  # or hyphen
    SLASH = 8
    SIGN = 9  # currency, percent or maths
    POSSESSIVE = 10
    OTHER = 11


class Capital(IntEnum):
    """For a token that begins with a capital, one of these takes the place of the `Mark` before it.

    There are only four spare codes, so a capital after any other mark goes unrecorded.
    """

    AFTER_NO_MARK = 12
    AFTER_COMMA = 13
    AFTER_SENTENCE_END = 14
    # In text that is already tokenized, punctuation is a token or a part of one, and is no mark.
    AFTER_PUNCTUATION_TOKEN = 15


# Three tables by the code before a token: the `Mark` that it stands for, the code that the token
# gets if it has a capital, and its case (1, or -1 for lower) if a sentence goes on there.
PUNCTUATION = np.array([*Mark, Mark.NONE, Mark.COMMA, Mark.SENTENCE_END, Mark.NONE], np.uint8)
WITH_CAPITAL = np.arange(16, dtype=np.uint8)
WITH_CAPITAL[Mark.NONE] = Capital.AFTER_NO_MARK
WITH_CAPITAL[Mark.COMMA] = Capital.AFTER_COMMA
WITH_CAPITAL[Mark.SENTENCE_END] = Capital.AFTER_SENTENCE_END
CASE_WITHIN_SENTENCE = np.zeros(16, np.int8)
CASE_WITHIN_SENTENCE[[Mark.NONE, Mark.COMMA]] = -1
CASE_WITHIN_SENTENCE[[Capital.AFTER_NO_MARK, Capital.AFTER_COMMA]] = 1


# These patterns match a string of the characters' `Kind`s, and not the text itself. They follow
# the word boundaries of Unicode's annex 29.
_POSSESSIVE = "'[sS](?![aAsShd123])"
_PIECE = "[aAsShd][aAsShd123]*+"
_LINE_END = "[ ]*+/[ /]*+"
_RUN = rf"""
    {_POSSESSIVE}
  | {_PIECE}
    (?: (?! {_POSSESSIVE} )
        (?: (?<!d) ['.:] (?!d)                          # don't, e.g, col·lecció
          | (?<=d) ['.,] (?=d)                          # 3.14
          | (?<=h) " (?=h)                              # Hebrew acronyms
          | =++                                         # new_york
          | (?<!d) \+\+ (?=d)                           # C++11
          | (?<!d) - {_LINE_END} (?=[ash])              # govern- ment
          | (?: (?<=[AS]) - | (?<=3) ) {_LINE_END} (?!d)
        ) {_PIECE}
    )*+
    (?: (?<!d) (?: \+\+ | [+\#] (?![aAsShd+\#]) ) )?    # C++, C#, Na+
  | 4 (?: 24 | [123] )*+                                # emoji, with any joined to it
  | 55?
"""


@cache
def _run_pattern() -> re.Pattern[bytes]:
    return re.compile(_RUN.encode(), re.VERBOSE)


def find_runs(kinds: bytes) -> tuple[Offsets, Offsets]:
    """The runs' spans, (runs, 2), and the positions of the apostrophes that begin a possessive."""
    found = [match.span() for match in _run_pattern().finditer(kinds)]
    spans = np.array(found, np.int64).reshape(-1, 2)
    possessive = np.frombuffer(kinds, np.uint8)[spans[:, 0]] == ord(Kind.APOSTROPHE)
    return spans[~possessive], spans[possessive, 0]


def find_marks(
    kinds: Marks, punctuation: Marks, spans: Offsets, possessives: Offsets, line_feeds: Offsets
) -> Marks:
    """The punctuation before and after each run, as `Mark` describes. It stops at a line feed."""
    classes = np.append(punctuation, np.uint8(Mark.NONE))  # serves both ends of the text
    classes[possessives] = Mark.POSSESSIVE
    is_stop = classes > 0
    is_stop[line_feeds] = True
    stops = np.concatenate([[-1], np.flatnonzero(is_stop), [len(punctuation)]])
    begins, ends = spans.T
    before, after = stops[np.searchsorted(stops, begins) - 1], stops[np.searchsorted(stops, ends)]
    # A mark counts only if no other run lies between it and this one.
    low = classes[before] * (before >= np.append(0, ends[:-1]))
    high = classes[after] * (after < np.append(begins[1:], len(punctuation)))
    has_capital = np.isin(kinds[begins], [ord(Kind.CAPITAL), ord(Kind.CAPITAL_S)])
    return np.where(has_capital, WITH_CAPITAL[low], low) | high << 4
