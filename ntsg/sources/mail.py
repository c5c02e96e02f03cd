"""Mail: an mbox file of many messages, or an .eml file of one. Each message is a document."""

import io
import re
from codecs import BOM_UTF8
from collections.abc import Iterator
from typing import TYPE_CHECKING

from ntsg.errors import InputError
from ntsg.sources.decoding import decode_leniently, named_codec
from ntsg.sources.html_pages import decode_page, title_and_text
from ntsg.sources.limits import MAX_RECORD_BYTES, check_record_size, read_within_limit
from ntsg.sources.records import Document, document_of
from ntsg.sources.streams import Stream, naming_errors

if TYPE_CHECKING:
    from email.message import Message

# The line that begins a message has a sender and a time. A sentence may begin with "From" too.
_SEPARATOR = re.compile(rb"From (?:[^\n]{,200}? \d\d?:\d\d\b|(?:-|\S+@\S+)?\s*$)")
_ESCAPED_FROM = re.compile(rb"(?m)^>(>*From )")
_HEADERS = ("subject", "from", "to", "date")


def read_eml(stream: Stream, encoding: str, text_field: str | None) -> Iterator[Document]:
    source = read_within_limit(stream, stream.label).removeprefix(BOM_UTF8).lstrip()
    source = b"\n".join(source.splitlines())
    yield _as_document(source, encoding, stream.label, 0)


def read_mbox(stream: Stream, encoding: str, text_field: str | None) -> Iterator[Document]:
    # Each message has its own encoding. Latin-1 keeps the bytes, and lets any line end be read.
    file = io.TextIOWrapper(io.BufferedReader(stream), "latin-1")
    lines = iter(lambda: file.readline(MAX_RECORD_BYTES).encode("latin-1"), b"")
    source, first_line = bytearray(), 0

    def message() -> Document:
        unescaped = _ESCAPED_FROM.sub(rb"\1", source)
        return _as_document(unescaped, encoding, f"{stream.label}:{first_line}", first_line)

    for number, line in enumerate(lines, 1):
        if _SEPARATOR.match(line.removeprefix(BOM_UTF8)):
            if first_line:
                yield message()
            source.clear()
            first_line = number
        elif first_line:
            source += line
            check_record_size(len(source), stream.label)
        elif line.strip():
            raise InputError(
                f"{stream.label}:{number}: an mbox file must begin with a line such as "
                "'From ann Mon Jan 4 10:00:00 1999'; read a single message with --format eml"
            )
    if first_line:
        yield message()


def _as_document(source: bytes, encoding: str, place: str, line: int) -> Document:
    from email import message_from_bytes

    with naming_errors(place):
        message = message_from_bytes(source)
        text = "\n".join(_body_texts(message, encoding))
    fields = {name: _header(message, name, encoding) for name in _HEADERS}
    fields["date"] = _iso_date(fields["date"])
    return document_of(text.replace("\r\n", "\n").strip(), fields, line)


def _body_texts(part: "Message", encoding: str) -> Iterator[str]:
    """The texts that a mail program shows, with only one of each set of alternatives."""
    if part.get_content_disposition() == "attachment":
        return
    if transfer := part["Content-Transfer-Encoding"]:  # Python takes "base64 " for no encoding
        part.replace_header("Content-Transfer-Encoding", str(transfer).strip())
    if part.is_multipart():
        parts: list[Message] = part.get_payload()  # type: ignore[assignment]
        if part.get_content_subtype() != "alternative":
            for inner in parts:
                yield from _body_texts(inner, encoding)
            return
        plain_first = sorted(parts, key=lambda inner: inner.get_content_type() != "text/plain")
        texts = ("\n".join(_body_texts(inner, encoding)) for inner in plain_first)
        yield next(filter(str.strip, texts), "")
    elif isinstance(content := part.get_payload(decode=True), bytes):
        charset = part.get_content_charset()
        if part.get_content_type() == "text/html":
            yield title_and_text(decode_page(content, charset, encoding))[1]
        elif part.get_content_type() == "text/plain":
            yield decode_leniently(content, named_codec(charset), encoding)


def _header(message: "Message", name: str, encoding: str) -> str:
    from email.errors import HeaderParseError
    from email.header import decode_header

    try:
        pieces = decode_header(message.get(name, ""))
    except HeaderParseError:
        pieces = [(str(message[name]), None)]
    decoded = (
        piece if isinstance(piece, str) else decode_leniently(piece, named_codec(charset), encoding)
        for piece, charset in pieces
    )
    return " ".join("".join(decoded).split())


def _iso_date(written: str) -> str:
    from email.utils import parsedate_to_datetime

    try:
        return parsedate_to_datetime(written).isoformat()
    except (ValueError, OverflowError):
        return written
