"""The text of an HTML or XHTML page, as a browser would show it."""

import re
from collections.abc import Iterator

from ntsg.sources import gutenberg
from ntsg.sources.decoding import decode_leniently, named_codec, read_utf8, read_whole
from ntsg.sources.limits import read_within_limit
from ntsg.sources.records import Document, document_of
from ntsg.sources.streams import HEAD_BYTES, Stream

ROOTS = ("html",)
# The elements that may stand within a word.
INLINE_TAGS = frozenset(
    {"a", "abbr", "b", "big", "cite", "code", "del", "em", "font", "i", "ins", "mark", "rb"}
    | {"ruby", "s", "small", "span", "strong", "sub", "tt", "u", "wbr"}
)
_UNDISPLAYED_TAGS = [
    "title",
    "script",
    "style",
    "template",
    "noscript",
    "iframe",
    "svg",
    "rt",
    "rp",
]
_DECLARED_ENCODING = re.compile(
    rb"""(?i)<(?:\?xml[^<>]*encoding|meta\s[^<>]*charset)\s*=\s*["']?([\w.:-]+)"""
)
_UNDISPLAYED = "|".join(_UNDISPLAYED_TAGS)
# XHTML's empty element. HTML takes it for a start tag, which would hide the rest of the page.
_EMPTY_ELEMENT = re.compile(rf"(?i)<({_UNDISPLAYED})(?:\s[^<>]*)?/>")
_INLINE_TAG = re.compile(rf"(?i)</?(?:{'|'.join(sorted(INLINE_TAGS - {'ruby'}))})(?=[\s/>])")
_BLOCK_TAG = re.compile(rf"(?i)</?(?!(?:{_UNDISPLAYED}|ruby|wbr|p)[\s/>])[a-z][^\s/<>]*+")
_CDATA = re.compile(r"(?s)<!\[CDATA\[(.*?)(?:\]\]>|\Z)")
_ESCAPED_HTML = re.compile(r"</(?:p|div|a|span|li|b|i|em|strong)>|<br ?/?>")


def read_html(stream: Stream, encoding: str, text_field: str | None) -> Iterator[Document]:
    if declared_codec(stream.head) in (None, "utf-8") or stream.head.startswith(b"\xef\xbb\xbf"):
        source = read_whole(read_utf8(stream, encoding), stream.label)
    else:
        source = decode_page(read_within_limit(stream, stream.label), None, encoding)
    title, text = title_and_text(source)
    if gutenberg.has_start_marker(text):
        for book in gutenberg.books(text.split("\n"), stream.label):
            yield book._replace(line=0, spans_lines=False)
    else:
        yield document_of(text, {"title": title})


def declared_codec(page: bytes) -> str | None:
    found = _DECLARED_ENCODING.search(page, 0, HEAD_BYTES)
    codec = named_codec(found[1].decode()) if found else None
    # A declaration that can be read as ASCII is not in UTF-16, whatever it says.
    return "utf-8" if codec and codec.startswith("utf") else codec


def decode_page(page: bytes, charset: str | None, encoding: str) -> str:
    """`charset` comes from a server's or a mail's header, and overrules the page's declaration."""
    return decode_leniently(page, named_codec(charset) or declared_codec(page), encoding)


def title_and_text(source: str) -> tuple[str, str]:
    from html import escape

    from selectolax.lexbor import LexborHTMLParser

    source = _CDATA.sub(lambda section: escape(section[1]), _EMPTY_ELEMENT.sub("", source))
    # To build a tree takes time that grows with the square of its depth, and we need no tree. So
    # nearly every tag becomes the empty element <wbr>, after a line break if it is a block's.
    source = _BLOCK_TAG.sub("\n<wbr", _INLINE_TAG.sub("<wbr", source))
    page = LexborHTMLParser(re.sub(r"(?i)</?p(?=[\s/>])", "\n<p", source))
    title = page.css_first("title")
    title_text = " ".join(title.text().split()) if title else ""
    page.strip_tags(_UNDISPLAYED_TAGS, recursive=True)
    lines = (page.root.text() if page.root else "").split("\n")
    return title_text, "\n".join(filter(None, map(str.strip, lines)))


def text_without_html(text: str) -> str:
    """Feeds and the exports of blogs and forums keep each text as HTML, escaped within the XML."""
    return title_and_text(text)[1] if _ESCAPED_HTML.search(text) else text
