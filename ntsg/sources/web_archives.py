"""WARC, in which crawlers store pages, and WET, in which Common Crawl stores their text."""

import io
from collections.abc import Iterator
from typing import Any

from ntsg.errors import needing_extra
from ntsg.sources.decoding import decode_leniently, named_codec
from ntsg.sources.html_pages import decode_page, title_and_text
from ntsg.sources.limits import read_within_limit
from ntsg.sources.records import Document, document_of
from ntsg.sources.streams import READ_BYTES, Stream, naming_errors

_TYPES_WITH_CONTENT = ("response", "resource", "conversion")
_HTML_TYPES = ("text/html", "application/xhtml+xml")
_FIELDS = {"url": "Target-URI", "date": "Date", "language": "Identified-Content-Language"}


def read_warc(stream: Stream, encoding: str, text_field: str | None) -> Iterator[Document]:
    """Each page or text that was fetched with success. The record's number stands for its line."""
    with needing_extra("warc", f"reading {stream.label}"):
        from warcio.archiveiterator import WARCIterator

    with naming_errors(stream.label):
        records = WARCIterator(io.BufferedReader(stream))
        for number, record in enumerate(records, 1):
            if record.length is None:
                raise EOFError(f"record {number:,} has no length")
            document = _as_document(record, number, encoding, stream.label)
            while record.raw_stream.read(READ_BYTES):
                pass
            if record.raw_stream.limit:  # the library itself takes this for the archive's end
                raise EOFError(f"the file ends within record {number:,}")
            records.read_to_end()
            if records.err_count:
                raise ValueError(f"record {number:,} is longer than its header says")
            if document:
                yield document


def _as_document(record: Any, number: int, encoding: str, label: str) -> Document | None:
    from email.message import Message

    fields = {name: record.rec_headers.get(f"WARC-{key}", "") for name, key in _FIELDS.items()}
    http = record.http_headers
    # A crawler also stores its own log, under an address that begins with "metadata:".
    is_page = not fields["url"].startswith("metadata:") and not fields["url"].endswith(
        "/robots.txt"
    )
    has_failed = http and not http.get_statuscode().startswith("2")
    if record.rec_type not in _TYPES_WITH_CONTENT or has_failed or not is_page:
        return None
    header = Message()
    header["Content-Type"] = (http or record.rec_headers).get("Content-Type", "")
    media_type, charset = header.get_content_type(), header.get_content_charset()
    if media_type not in (*_HTML_TYPES, "text/plain") or (http and not http.get("Content-Type")):
        return None
    content = read_within_limit(record.content_stream(), label)
    if media_type in _HTML_TYPES:
        fields["title"], text = title_and_text(decode_page(content, charset, encoding))
    else:
        text = decode_leniently(content, named_codec(charset), encoding)
    return document_of(text, fields, number)
