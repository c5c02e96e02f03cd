"""From a run of text to its word: one spelling for what differs only in case or typography.

For speed, many runs are normalised at once, joined by line feeds. No step may add or remove one.
"""

import re
import unicodedata
from collections.abc import Callable
from itertools import compress
from typing import Literal

from ntsg.text.characters import (
    APOSTROPHES,
    INVISIBLE,
    LINE_END_HYPHENS,
    NARROW_SPACE,
    SUPERSCRIPTS,
    WITHIN_WORD,
    unicode_pattern,
)

# A line break within a run, with the hyphen before it, as in "govern-" and "ment".
_LINE_END = rf"[{LINE_END_HYPHENS}]?[ \t\f]*\r[ \t\f\r]*"
# The usual letters of Latin and Cyrillic have one spelling each, and need only their case changed.
_UNUSUAL_CHARACTER = re.compile("[^\0-\x7fÀ-ÖØ-öø-ÿЀ-џ]")

# Invisible characters are dropped, except in these three places, where they belong to the spelling.
_JOINER_IN_PERSIAN_OR_INDIC = r"[\p{Arabic}\p{ccc=9}][\u200c\u200d](?=\p{L})"  # 9 is a virama
_PART_OF_EMOJI = r"[\p{Emoji}\ufe0f--\p{ASCII}][\u200d\ufe0f\U000e0020-\U000e007f]"
_TAG_OF_FLAG = r"[\U000e0020-\U000e007f]{2}"  # such as Scotland's
_MEANINGLESS_INVISIBLE = (
    rf"{INVISIBLE}(?<!{_JOINER_IN_PERSIAN_OR_INDIC}|{_PART_OF_EMOJI}|{_TAG_OF_FLAG})"
)
# Widths, fonts, ligatures and the like, by Unicode's decomposition type. NFKC is applied only to
# these, because its other changes respell what people mean to type, such as "km²".
_TYPOGRAPHIC_FORMS = (
    r"[\p{dt=Wide}\p{dt=Narrow}\p{dt=Font}\p{dt=Initial}\p{dt=Medial}\p{dt=Final}\p{dt=Isolated}"
    r"[\p{dt=Compat}&&[\p{Latin}\p{Greek}µ]]]+"
)
# Superscript digits that end a word of three or more characters: "bank¹", but not "km²".
_FOOTNOTE_NUMBER = rf"(?m)[{SUPERSCRIPTS}](?<=[^\n{SUPERSCRIPTS}]{{3}}.)[{SUPERSCRIPTS}]*+$"
# Unicode's stream-safe format (UAX #15) allows 30 combining marks in a row.
_THIRTY_COMBINING_MARKS = r"[\p{M}\uff9e\uff9f]{30}(?=[\p{M}\uff9e\uff9f])"
_LONG_RUN = 1000  # characters; a shorter run cannot hold enough combining marks to be slow


def normalize_runs(
    runs: list[str], lowercase: bool, respell: Callable[[str, bool], str]
) -> list[str]:
    """Each run's word. `respell` is one of the two functions below, for unusual characters."""
    text = "\n".join(runs)
    if "\r" in text:
        text = re.sub(_LINE_END, "", text)
    words = (text.lower() if lowercase else text).split("\n")
    if not text.isascii() and _UNUSUAL_CHARACTER.search(text):
        runs = text.split("\n")
        unusual = list(compress(range(len(runs)), map(_UNUSUAL_CHARACTER.search, runs)))
        respelt = respell("\n".join([runs[place] for place in unusual]), lowercase)
        for place, word in zip(unusual, respelt.split("\n"), strict=True):
            words[place] = word
    return words


def fold_typography(runs: str, lowercase: bool) -> str:
    """The spelling under the rule of word boundaries, which changes only what is typography."""
    runs = unicode_pattern(_MEANINGLESS_INVISIBLE).sub("", runs)
    runs = unicode_pattern(_FOOTNOTE_NUMBER).sub("", runs)
    runs = unicode_pattern(_TYPOGRAPHIC_FORMS).sub(lambda found: _in_form("NFKC", found[0]), runs)
    for apostrophe in APOSTROPHES:
        runs = runs.replace(apostrophe, "'")
    runs = runs.replace("♯", "#")
    runs = runs.replace(NARROW_SPACE, "")
    runs = runs.replace(" ", "")  # an Arabic ligature may have expanded to several words
    return _in_form("NFC", _lowered(runs) if lowercase else runs)


def fold_compatibility(runs: str, lowercase: bool) -> str:
    """The spelling under the alphanumeric rule, which is Unicode's compatibility form, NFKC."""
    runs = _in_form("NFKC", unicode_pattern(INVISIBLE).sub("", runs))
    if lowercase:
        runs = _in_form("NFC", _lowered(runs))
    # A few compatibility forms hold punctuation or spaces, as that of ŀ does. Testing for a-z first
    # is only for speed.
    return unicode_pattern(rf"[^\na-z{WITHIN_WORD}]").sub("", runs)


def _lowered(text: str) -> str:
    return text.lower().replace("i\u0307", "i")  # lowering İ leaves a second dot on the i


def _in_form(form: Literal["NFC", "NFKC"], runs: str) -> str:
    """Normalise a run at a time, since one that is already in the form costs almost nothing."""
    normalized = [
        unicodedata.normalize(form, run) if len(run) < _LONG_RUN else _long_run_in_form(form, run)
        for run in runs.split("\n")
    ]
    return "\n".join(normalized)


def _long_run_in_form(form: Literal["NFC", "NFKC"], run: str) -> str:
    """Sorting combining marks takes quadratic time, so the run is cut after every thirty."""
    pieces = unicode_pattern(_THIRTY_COMBINING_MARKS).sub("\\g<0>\0", run).split("\0")
    return "".join([unicodedata.normalize(form, piece) for piece in pieces])
