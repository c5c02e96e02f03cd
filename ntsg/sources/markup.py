"""The text of HTML and XML."""

import codecs
import re
from collections.abc import Iterator
from contextlib import suppress

from ntsg.errors import InputError
from ntsg.sources.decoding import read_utf8, read_whole
from ntsg.sources.records import TEXT_FIELD, Row
from ntsg.sources.streams import Stream

_DECLARED_ENCODING = rb"""(?i)<(?:\?xml[^>]*encoding|meta[^>]*charset)\s*=\s*["']?([\w-]+)"""
_UNDISPLAYED_TAGS = ["script", "style", "template", "noscript", "svg", "rt", "rp"]
# The elements that may stand within a word.
_INLINE = "a,abbr,b,cite,code,del,em,font,i,ins,mark,ruby,s,small,span,strong,sub,u,wbr"
_INLINE_XML = {*_INLINE.split(","), "hi", "emph", "italic", "bold"} - {"s"}  # TEI's sentence


def read_html(stream: Stream, encoding: str, text_field: str | None) -> Iterator[Row]:
    yield {text_field or TEXT_FIELD: _html_text(_decoded(stream, encoding))}, 0


def read_xml(stream: Stream, encoding: str, text_field: str | None) -> Iterator[Row]:
    yield {text_field or TEXT_FIELD: _xml_text(_decoded(stream, encoding), stream.label)}, 1


def _decoded(stream: Stream, encoding: str) -> str:
    """The whole file, in the encoding that it declares, or else in the user's."""
    if found := re.search(_DECLARED_ENCODING, stream.head[:1024]):
        with suppress(LookupError, UnicodeError):
            name = codecs.lookup(found[1].decode()).name
            b"\xff".decode(name, "replace")  # fails for codecs such as base64, which give no text
            # As browsers do, take Latin-1 to mean Windows' superset of it.
            encoding = {"utf-8": encoding, "iso8859-1": "cp1252"}.get(name, name)
    return read_whole(read_utf8(stream, encoding), stream.label)


def _html_text(source: str) -> str:
    from selectolax.lexbor import LexborHTMLParser

    page = LexborHTMLParser(source)
    page.strip_tags(_UNDISPLAYED_TAGS, recursive=True)
    for block in page.css(f"head *, body, body :not({_INLINE})"):
        block.insert_before("\n")
        block.insert_after("\n")
    return page.root.text().strip() if page.root else ""


def _xml_text(source: str, label: str) -> str:
    """Each word stays on its line. Nothing outside the file is fetched."""
    from html import unescape
    from xml.parsers import expat

    pieces: list[str] = []
    line = 1

    def add(text: str) -> None:
        nonlocal line
        pieces.append("\n" * (parser.CurrentLineNumber - line) + text)
        line = max(line, parser.CurrentLineNumber) + text.count("\n")

    def separate_words(tag: str, attributes: dict[str, str] | None = None) -> None:
        if tag not in _INLINE_XML:
            pieces.append(" ")

    parser = expat.ParserCreate("utf-8")
    parser.UseForeignDTD()  # so that an entity of HTML's, such as &eacute;, is no error
    parser.SkippedEntityHandler = lambda name, is_parameter: add(unescape(f"&{name};"))
    parser.CharacterDataHandler = add
    parser.StartElementHandler = parser.EndElementHandler = separate_words
    try:
        parser.Parse(source.encode() or b"<empty/>", True)
    except expat.ExpatError as error:
        raise InputError(
            f"{label}:{error.lineno}: not valid XML ({expat.ErrorString(error.code)}); "
            "mend it, or read it leniently with format='html' (--format html)"
        ) from None
    return "".join(pieces)
