"""Markup that is left in plain text: HTML's tags and entities, and terminal colour codes."""

import re

_ELEMENTS = (
    "a|b|blockquote|body|br|code|div|em|font|h[1-6]|hr|html|i|img|li|ol|p|pre|small|span|strong"
    "|sub|sup|table|tbody|td|th|tr|u|ul"
)
_ATTRIBUTE = r"""[ ]++[\w-]++=(?:"[^"<>\n]*+"|'[^'<>\n]*+'|[^\s<>]++)"""
_PATTERNS = {
    b"<": rf"(?i)</?(?:{_ELEMENTS})(?:{_ATTRIBUTE})*+[ ]*+/?>".encode(),
    b"&": rb"&(?:[A-Za-z]{2,8}\d{,2}|#\d{2,7}|#[xX][\dA-Fa-f]{2,6});",
    b"\x1b": rb"\x1b\[[\d;]*+[mK]",
}
_UNSEEN = "\u2060"  # continues a word, and is no part of its spelling


def without_markup(text: bytes) -> bytes:
    """The same UTF-8 without markup, and with every other character in its place."""
    for first, pattern in _PATTERNS.items():
        if (at := text.find(first)) < 0:
            continue
        match, kept, pieces = re.compile(pattern).match, 0, []
        while at >= 0:  # many times as fast as the pattern's own search
            if found := match(text, at):
                pieces += [text[kept:at], _stand_in(found[0].decode(errors="replace")).encode()]
                kept = found.end()
            at = text.find(first, at + 1)
        text = b"".join([*pieces, text[kept:]])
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
