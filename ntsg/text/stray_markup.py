"""Markup that is left in plain text: HTML's tags and entities, and terminal colour codes.

Each is replaced by the same number of characters, so that a word's span still counts from the
beginning of the user's own text.
"""

import re

from ntsg.backends.interner import joined

# Only common elements count as tags, so that "<unk>" or "a <b and c> d" keeps its words.
_ELEMENTS = (
    "a|b|blockquote|body|br|code|div|em|font|h[1-6]|hr|html|i|img|li|ol|p|pre|small|span|strong"
    "|sub|sup|table|tbody|td|th|tr|u|ul"
)
_ATTRIBUTE = r"""[ ]++[\w-]++=(?:"[^"<>\n]*+"|'[^'<>\n]*+'|[^\s<>]++)"""
_TAG = rf"(?i)</?(?:{_ELEMENTS})(?:{_ATTRIBUTE})*+[ ]*+/?>".encode()
_ENTITY = rb"&(?:[A-Za-z]{2,8}\d{,2}|#\d{2,7}|#[xX][\dA-Fa-f]{2,6});"
_COLOUR_CODE = rb"\x1b\[[\d;]*+[mK]"
_PATTERN_BY_FIRST_BYTE = {ord("<"): _TAG, ord("&"): _ENTITY, 0x1B: _COLOUR_CODE}

_WORD_JOINER = "\u2060"  # continues a word, and is dropped when the word is normalised


def without_markup(text: bytes) -> bytes:
    """The same UTF-8 without markup, and with every other character in its place."""
    for first_byte, pattern in _PATTERN_BY_FIRST_BYTE.items():
        if first_byte in text:
            text = _replace_all(text, first_byte, re.compile(pattern))
    return text


def _replace_all(text: bytes, first_byte: int, pattern: re.Pattern[bytes]) -> bytes:
    """Like `pattern.sub`, but many times as fast, because `find` skips to each candidate."""
    pieces: list[bytes | memoryview] = []
    view, copied_to = memoryview(text), 0
    candidate = text.find(first_byte)
    while candidate >= 0:
        if found := pattern.match(text, candidate):
            pieces.append(view[copied_to:candidate])
            pieces.append(_replacement(found[0].decode(errors="replace")).encode())
            copied_to = found.end()
        candidate = text.find(first_byte, candidate + 1)
    return joined([*pieces, view[copied_to:]]) if pieces else text


def _replacement(markup: str) -> str:
    """Spaces for a tag or colour code. For an entity, its character, padded to the same length."""
    if not markup.startswith("&"):
        return " " * len(markup)
    from html import unescape

    character = unescape(markup)
    if len(character) != 1:  # no entity after all
        return markup
    if character.isalnum():  # the padding must not end the word, as in "d&eacute;but"
        return character.ljust(len(markup), _WORD_JOINER)
    if character in "'’":  # nor here, as in "don&#39;t"
        return character.rjust(len(markup), _WORD_JOINER)
    return character.replace("\n", " ").rjust(len(markup))
