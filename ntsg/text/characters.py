"""Each character's kind and mark, by its Unicode properties: the table that the interner reads."""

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
SUPERSCRIPTS = "⁰¹²³⁴⁵⁶⁷⁸⁹"

# A class has its members in ASCII, and a set that holds the others. A later class overrules.
Classes = dict[int, tuple[str, str]]

_FIRST_RULE: Classes = {
    ord(Kind.EXTEND): ("", rf"\p{{M}}{INVISIBLE}"),
    ord(Kind.LETTER): (string.ascii_letters + string.digits, LETTER),
}
_KINDS: Classes = _FIRST_RULE | {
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
_MARKS: Classes = {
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
# The rest is empty, private or surrogates, and would take most of the time to classify.
_ALLOCATED = [(0x80, 0xD800), (0xF900, 0x40000), (0xE0000, 0xE1000)]


@cache
def pattern(source: str) -> Any:
    """A pattern with Unicode properties, compiled on first use: many queries never need one."""
    import regex

    return regex.compile(source, regex.VERSION1)


@cache
def word_classes(version: int, only_ascii: bool) -> bytes:
    """Every code point's kind, then every one's mark. ASCII alone takes no time to classify."""
    table = np.zeros((2, CODE_POINTS), np.uint8)
    if not only_ascii:
        # Most are ideographs or not assigned, and need not be tried against every class.
        points = np.concatenate([np.arange(*bounds, dtype="<u4") for bounds in _ALLOCATED])
        assigned = points[~_members(_as_string(points), r"\p{Cn}")]
        is_plain = _members(_as_string(assigned), r"\p{Ideographic}가-힣&&\p{L}")
        table[0, assigned[is_plain]] = ord(Kind.LETTER)
        others = assigned[~is_plain]
        characters = _as_string(others)
    for row, classes in enumerate([_FIRST_RULE] if version == 1 else [_KINDS, _MARKS]):
        for value, (in_ascii, beyond) in classes.items():
            table[row, list(in_ascii.encode())] = value
            if beyond and not only_ascii:
                table[row, others[_members(characters, beyond)]] = value
    return table.tobytes()


@cache
def token_classes() -> bytes:
    """The same table for text that is split at white space only."""
    table = np.zeros((2, CODE_POINTS), np.uint8)
    table[0] = ord(Kind.LETTER)
    spaces = re.findall(r"\s", _as_string(np.arange(0x3001, dtype="<u4")))  # there is none later
    table[0, list(map(ord, spaces))] = 0
    return table.tobytes()


def _members(characters: str, members: str) -> np.ndarray:
    found = np.zeros(len(characters), bool)
    for match in pattern(f"[{members}]+").finditer(characters):
        found[match.start() : match.end()] = True
    return found


def _as_string(points: np.ndarray) -> str:
    return points.tobytes().decode("utf-32-le", "surrogatepass")
