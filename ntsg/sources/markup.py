"""The text of HTML and XML."""

import codecs
import re
from contextlib import suppress

from ntsg.errors import InputError
from ntsg.sources.streams import Stream

_DECLARED = rb"""(?i)<(?:\?xml[^>]*encoding|meta[^>]*charset)\s*=\s*["']?([\w-]+)"""
_UNSEEN = ["script", "style", "template", "noscript", "svg", "rt", "rp"]
# The elements that may stand within a word.
_INLINE = "a,abbr,b,cite,code,del,em,font,i,ins,mark,ruby,s,small,span,strong,sub,u,wbr"
_INLINE_XML = {*_INLINE.split(","), "hi", "emph", "italic", "bold"} - {"s"}  # TEI's sentence


def declared_encoding(stream: Stream, otherwise: str) -> str:
    if found := re.search(_DECLARED, stream.head[:1024]):
        with suppress(LookupError):
            name = codecs.lookup(found[1].decode()).name
            # As browsers do, take Latin-1 to mean Windows' superset of it.
            return {"utf-8": otherwise, "iso8859-1": "cp1252"}.get(name, name)
    return otherwise


def html_text(source: str) -> str:
    from selectolax.lexbor import LexborHTMLParser

    page = LexborHTMLParser(source)
    page.strip_tags(_UNSEEN, recursive=True)
    for block in page.css(f"head *, body, body :not({_INLINE})"):
        block.insert_before("\n")
        block.insert_after("\n")
    return page.root.text().strip() if page.root else ""


def xml_text(source: str, label: str) -> str:
    """Each word stays on its line. Nothing outside the file is fetched."""
    from html import unescape
    from xml.parsers import expat

    pieces: list[str] = []
    line = 1

    def add(text: str) -> None:
        nonlocal line
        pieces.append("\n" * (parser.CurrentLineNumber - line) + text)
        line = max(line, parser.CurrentLineNumber) + text.count("\n")

    def part_words(tag: str, attributes: dict[str, str] | None = None) -> None:
        if tag not in _INLINE_XML:
            pieces.append(" ")

    parser = expat.ParserCreate("utf-8")
    parser.UseForeignDTD()  # so that an entity of HTML's, such as &eacute;, is no error
    parser.SkippedEntityHandler = lambda name, is_parameter: add(unescape(f"&{name};"))
    parser.CharacterDataHandler = add
    parser.StartElementHandler = parser.EndElementHandler = part_words
    try:
        parser.Parse(source.encode() or b"<empty/>", True)
    except expat.ExpatError as error:
        raise InputError(
            f"{label}:{error.lineno}: not valid XML ({expat.ErrorString(error.code)}); "
            "mend it, or read it leniently with format='html' (--format html)"
        ) from None
    return "".join(pieces)
