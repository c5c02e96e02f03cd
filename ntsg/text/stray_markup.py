"""Markup that is left in plain text: HTML's tags and entities, and terminal colour codes."""

import re

_ELEMENTS = (
    "a|b|blockquote|body|br|code|div|em|font|h[1-6]|hr|html|i|img|li|ol|p|pre|small|span|strong"
    "|sub|sup|table|tbody|td|th|tr|u|ul"
)
_ATTRIBUTE = r"""[ ]++[\w-]++=(?:"[^"<>\n]*+"|'[^'<>\n]*+'|[^\s<>]++)"""
_PATTERNS = {
    ord("<"): rf"(?i)</?(?:{_ELEMENTS})(?:{_ATTRIBUTE})*+[ ]*+/?>".encode(),
    ord("&"): rb"&(?:[A-Za-z]{2,8}\d{,2}|#\d{2,7}|#[xX][\dA-Fa-f]{2,6});",
    0x1B: rb"\x1b\[[\d;]*+[mK]",
}
_UNSEEN = "\u2060"  # continues a word, and is no part of its spelling


def without_markup(text: bytes) -> bytes:
    """The same UTF-8 without markup, and with every other character in its place."""
    for first in _PATTERNS:
        if first not in text:
            continue
        match, whole = re.compile(_PATTERNS[first]).match, memoryview(text)
        pieces: list[bytes | memoryview] = []
        at, kept = text.find(first), 0
        while at >= 0:  # many times as fast as the pattern's own search
            if found := match(text, at):
                pieces += [whole[kept:at], _stand_in(found[0].decode(errors="replace")).encode()]
                kept = found.end()
            at = text.find(first, at + 1)
        if pieces:
            text = b"".join([*pieces, whole[kept:]])
    return text


def _stand_in(markup: str) -> str:
    if not markup.startswith("&"):
        return " " * len(markup)
    from html import unescape

    if len(character := unescape(markup)) != 1:
        return markup
    if character.isalnum():
        return character.ljust(len(markup), _UNSEEN)
    return character.replace("\n", " ").rjust(len(markup), _UNSEEN if character in "'’" else " ")
