"""The tables that tell the interner what each character does under a word rule.

A table has two rows, each with a byte for every code point. The first row has the character's
`Kind`, which is its role in a word, and the second its `Mark`, which is its class of punctuation.
Zero means that it has none. `backends/runs.py` has the grammar that makes runs of the kinds.

Sets of characters are in the syntax of the `regex` package, where `--` is a difference of sets and
`&&` an intersection.
"""

import re
import string
from functools import cache
from typing import Any

import numpy as np

from ntsg.backends.runs import CODE_POINTS, Kind, Mark

# Soft hyphens, joiners, bidi marks, BOMs, variation selectors, and the Arabic stroke that only
# stretches a word. The zero-width space is not among them: it exists to separate words.
INVISIBLE = r"[\p{Default_Ignorable_Code_Point}\u0640--\u200b]"
# Unicode files U+02BC under letters, but it is typed as an apostrophe.
LETTER = rf"[[\p{{L}}\p{{Nd}}\p{{Nl}}]--[\u02bc{INVISIBLE}]]"
WITHIN_WORD = rf"[{LETTER}\p{{M}}{INVISIBLE}]"
APOSTROPHES = "‘’\u02bc＇"
# What marks a word that is broken at a line's end: hyphens, the double hyphens of Fraktur, the
# Armenian hyphen, and the signs ¬ and =, which OCR and transcribers write for them.
LINE_END_HYPHENS = "-\u2010\u2011\u2e17\u2e40\u058a¬="
NARROW_SPACE = "\u202f"  # it groups a number's digits, as in French
SUPERSCRIPTS = "⁰¹²³⁴⁵⁶⁷⁸⁹"

# For each value in a row of a table: its ASCII characters, and a set of its other characters.
# Where two classes hold a character, the later one wins.
CharacterClasses = dict[int, tuple[str, str]]

_ALPHANUMERIC_KINDS: CharacterClasses = {
    ord(Kind.EXTEND): ("", rf"\p{{M}}{INVISIBLE}"),
    ord(Kind.LETTER): (string.ascii_letters + string.digits, LETTER),
}
_WORD_BOUNDARY_KINDS: CharacterClasses = _ALPHANUMERIC_KINDS | {
    ord(kind): members
    for kind, members in {
        Kind.EXTEND: ("", rf"\p{{M}}{INVISIBLE}\p{{Emoji_Modifier}}{SUPERSCRIPTS}₀-₉⁺⁻"),
        Kind.CAPITAL: (string.ascii_uppercase, r"\p{Lu}"),
        Kind.SMALL_S: ("s", ""),
        Kind.CAPITAL_S: ("S", ""),
        Kind.HEBREW: ("", "א-ת"),
        Kind.DIGIT: (string.digits, r"\p{Nd}"),
        Kind.JOINER: ("", r"\u200d"),
        Kind.SOFT_HYPHEN: ("", r"\xad"),
        # Not ©, ™ and the arrows, which are emoji only on request.
        Kind.EMOJI: ("", r"[\p{Emoji}--[\0-\u2319\u25aa-\u25ff\p{Emoji_Modifier}]]"),
        Kind.FLAG: ("", r"\p{Regional_Indicator}"),
        Kind.APOSTROPHE: ("'", APOSTROPHES),
        Kind.PERIOD: (".", "．"),
        Kind.MID_LETTER: ("", "·\u0387\u055f\u05f4\u2027"),
        Kind.MID_NUMBER: (",", "\u066b\u066c"),
        Kind.CONNECTOR: ("_", r"\p{Pc}"),
        Kind.DOUBLE_QUOTE: ('"', ""),
        Kind.PLUS: ("+", "＋"),
        Kind.SHARP: ("#", "＃♯"),
        Kind.HYPHEN: ("-", r"\u2010"),
        Kind.LINE_BREAK: ("\r", ""),
        Kind.BLANK: (" \t\f", ""),
    }.items()
}
_SEGMENTING_KINDS: CharacterClasses = _WORD_BOUNDARY_KINDS | {
    ord(Kind.MID_NUMBER): (",", f"\u066b\u066c{NARROW_SPACE}"),
    ord(Kind.HYPHEN): ("-=", LINE_END_HYPHENS.strip("-=")),
}
_PUNCTUATION: CharacterClasses = {
    Mark.OTHER: (string.punctuation, r"[\p{P}\p{S}]--\p{Emoji_Presentation}"),
    Mark.SIGN: ("$%+<=>", r"\p{Sc}\p{Sm}‰‱％﹪٪"),
    Mark.SLASH: ("/\\", "⁄∕／＼"),
    Mark.DASH: ("-", r"\p{Pd}"),
    Mark.OPENING: ("([{", r"\p{Ps}"),
    Mark.CLOSING: (")]}", r"\p{Pe}"),
    Mark.QUOTE: ("\"'`", rf"\p{{Quotation_Mark}}{APOSTROPHES}"),
    Mark.COMMA: (",", r"\p{Terminal_Punctuation}"),
    Mark.COLON: (":;", "：；﹔﹕؛\u0387፤፥"),
    Mark.SENTENCE_END: (".!?", r"\p{Sentence_Terminal}…\u037e"),
}
# The ranges beyond ASCII that hold characters. The rest is empty, private or surrogates, and would
# take most of the time to classify.
_ALLOCATED_RANGES = [(0x80, 0xD800), (0xF900, 0x40000), (0xE0000, 0xE1000)]
_BEFORE_CAPITAL = ".!?:;([{\"'`…“”‘’„«»‹›¿¡—"
_LAST_WHITE_SPACE = 0x3000  # the ideographic space
_KIND_ROW, _MARK_ROW = 0, 1


@cache
def unicode_pattern(source: str) -> Any:
    """A pattern with Unicode properties, compiled on first use: many queries never need one."""
    import regex

    return regex.compile(source, regex.VERSION1)


def continuation_bytes(utf8: np.ndarray) -> np.ndarray:
    """The offsets of the bytes 10xxxxxx, which begin no character. An offset in bytes, less the
    number of these before it, is an offset in characters."""
    return np.flatnonzero(utf8.view(np.int8) < -0x40)


@cache
def segmenting_table(only_ascii: bool) -> bytes:
    return _table(_SEGMENTING_KINDS, _PUNCTUATION, only_ascii)


@cache
def word_boundary_table(only_ascii: bool) -> bytes:
    return _table(_WORD_BOUNDARY_KINDS, _PUNCTUATION, only_ascii)


@cache
def alphanumeric_table(only_ascii: bool) -> bytes:
    return _table(_ALPHANUMERIC_KINDS, {}, only_ascii)


@cache
def white_space_table() -> bytes:
    """The table for text that is split at white space only: everything else is a letter.

    Its marks are the characters that, at the end of a token, explain a capital in the next.
    """
    table = np.zeros((2, CODE_POINTS), np.uint8)
    table[_KIND_ROW] = ord(Kind.LETTER)
    candidates = _as_string(np.arange(_LAST_WHITE_SPACE + 1, dtype="<u4"))
    table[_KIND_ROW, list(map(ord, filter(str.isupper, candidates)))] = ord(Kind.CAPITAL)
    table[_KIND_ROW, [ord(space) for space in re.findall(r"\s", candidates)]] = 0
    table[_MARK_ROW, list(map(ord, _BEFORE_CAPITAL))] = Mark.OTHER
    return table.tobytes()


def _table(kinds: CharacterClasses, marks: CharacterClasses, only_ascii: bool) -> bytes:
    """`only_ascii` skips the other characters, which take nearly all the time to classify."""
    table = np.zeros((2, CODE_POINTS), np.uint8)
    if not only_ascii:
        ideographs, others = _assigned_code_points()
        table[_KIND_ROW, ideographs] = ord(Kind.LETTER)
        other_characters = _as_string(others)
    for row, classes in ((_KIND_ROW, kinds), (_MARK_ROW, marks)):
        for value, (ascii_members, other_members) in classes.items():
            table[row, list(ascii_members.encode())] = value
            if other_members and not only_ascii:
                table[row, others[_are_in_set(other_characters, other_members)]] = value
    return table.tobytes()


def _assigned_code_points() -> tuple[np.ndarray, np.ndarray]:
    """The ideographs and Hangul syllables, and all the other characters beyond ASCII.

    The former are most of Unicode, and all plain letters, so they need not be tried in each class.
    """
    points = np.concatenate([np.arange(*bounds, dtype="<u4") for bounds in _ALLOCATED_RANGES])
    assigned = points[~_are_in_set(_as_string(points), r"\p{Cn}")]
    is_ideograph = _are_in_set(_as_string(assigned), r"\p{Ideographic}가-힣&&\p{L}")
    return assigned[is_ideograph], assigned[~is_ideograph]


def _are_in_set(characters: str, members: str) -> np.ndarray:
    is_member = np.zeros(len(characters), bool)
    for match in unicode_pattern(f"[{members}]+").finditer(characters):
        is_member[match.start() : match.end()] = True
    return is_member


def _as_string(points: np.ndarray) -> str:
    return points.tobytes().decode("utf-32-le", "surrogatepass")
