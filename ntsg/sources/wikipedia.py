"""MediaWiki's XML dumps, and the text that WikiExtractor makes of them."""

import re
from collections.abc import Iterator

from ntsg.errors import InputError
from ntsg.sources.decoding import read_lines, read_utf8
from ntsg.sources.limits import check_record_size
from ntsg.sources.records import Document, document_of
from ntsg.sources.streams import Stream
from ntsg.sources.vertical import tag_attributes
from ntsg.sources.wikitext import ProseExtractor
from ntsg.sources.xml_elements import Element, read_elements

ROOTS = ("mediawiki",)
_FILE_AND_CATEGORY_KEYS = ("6", "14")  # the numbers of those namespaces in every wiki
_REDIRECT = re.compile(r"(?i)\s*#REDIRECT\s*:?\s*\[\[")
# The escaped tags that WikiExtractor leaves of style sheets, and of links when it keeps them.
_LEFTOVERS = re.compile(r'&lt;a href="[^"]*"&gt;|&lt;/a&gt;|&lt;templatestyles [^&]*&gt;')


def read_mediawiki(stream: Stream, encoding: str, text_field: str | None) -> Iterator[Document]:
    """The latest revision of each article. Redirects and other namespaces are left out."""
    extractor = ProseExtractor()
    namespaces: set[str] = set()

    def take(element: Element) -> list[Document] | None:
        nonlocal extractor
        if element.name == "namespaces":
            names = {found.get("key"): found.text() for found in element.elements()}
            namespaces.update(filter(None, names.values()))
            extractor = ProseExtractor(filter(None, map(names.get, _FILE_AND_CATEGORY_KEYS)))
        elif element.name == "revision" and (page := element.parent):
            # A dump with the whole history lists the revisions from the oldest, and can be huge.
            page.children = [*(c for c in page.elements() if c.name != "revision"), element]
            return []
        elif element.name == "page":
            return list(_article(element, namespaces, extractor))
        return None

    return read_elements(stream, encoding, take, ROOTS)


def _article(page: Element, namespaces: set[str], extractor: ProseExtractor) -> Iterator[Document]:
    title = page.text_of("title")
    if namespace := page.text_of("ns").strip():
        is_article = namespace == "0"
    else:  # a dump from before 2012
        is_article = ":" not in title or title.partition(":")[0] not in namespaces
    if not is_article or page.elements("redirect"):
        return
    for revision in page.elements("revision"):
        wikitext = revision.text_of("text")
        if revision.text_of("model") in ("", "wikitext") and not _REDIRECT.match(wikitext):
            fields = {"title": title, "id": page.text_of("id")}
            fields["timestamp"] = revision.text_of("timestamp")
            yield document_of(extractor.prose(wikitext), fields, page.line)


def read_wikiextractor(stream: Stream, encoding: str, text_field: str | None) -> Iterator[Document]:
    """The lines between <doc ...> and </doc>. This is no XML, since it has no single root."""
    fields: dict[str, str] | None = None  # outside a document
    lines: list[str] = []
    first_line = size = 0
    for number, line in enumerate(read_lines(read_utf8(stream, encoding), stream.label), 1):
        if fields is None:
            if line.lstrip("\ufeff ").startswith("<doc "):
                fields, lines, first_line, size = tag_attributes(line), [], number + 1, 0
            elif line.strip():
                raise InputError(
                    f"{stream.label}:{number}: text outside <doc> and </doc>; "
                    "mend it, or read the file as it stands with --format lines"
                )
        elif line.strip() == "</doc>":
            yield document_of(
                _LEFTOVERS.sub("", "\n".join(lines)).rstrip(), fields, first_line, True
            )
            fields = None
        elif not lines and line.strip() in ("", fields.get("title")):  # the text repeats the title
            first_line += 1
        else:
            lines.append(line)
            check_record_size(size := size + len(line), stream.label)
    if fields is not None:
        raise InputError(f"{stream.label} ends within a <doc>; if it is cut short, copy it again")
