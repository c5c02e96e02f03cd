"""Project Gutenberg's books, which mark where their header ends and their licence begins."""

import re
from collections.abc import Iterable, Iterator

from ntsg.errors import InputError
from ntsg.sources.decoding import named_codec, read_lines, read_utf8, text_beginning
from ntsg.sources.limits import check_record_size
from ntsg.sources.records import Document, document_of
from ntsg.sources.streams import Stream

# The header and the licence are each of about 20,000 characters at most. What is much longer
# must hold some other text too.
_MAX_HEADER_CHARACTERS = 1 << 15
_MAX_LICENCE_CHARACTERS = 2 * _MAX_HEADER_CHARACTERS

_START = re.compile(
    r"(?im)^[ \t\ufeff]*\*{3} ?START OF (?:THE |THIS )?(?:COPYRIGHTED )?PROJECT GUTENBERG"
)
# Until 2002, the licence was called the small print, and mostly came before the book.
_END_OF_SMALL_PRINT = re.compile(r"(?m)^[ \t]*\*END[* ]THE SMALL PRINT")
_END = re.compile(
    r"(?i)[ \t]*(?:\*{3} ?END OF (?:THE |THIS )?(?:COPYRIGHTED )?PROJECT GUTENBERG"
    r"|\**End of (?:the |this )?Project Gutenberg(?:['’]s|,? E-?(?:book|text))\b)"
)
_CREDITS = re.compile(
    r"\s*(?:Produced by|(?:This )?[Ee]-?(?:text|[Bb]ook) (?:was )?(?:prepared|produced) by) "
    r"(?:[^\n]+\n){1,8}\n"
)
_HEADER_FIELD = re.compile(r"(?m)^(Title|Author|Language): *(\S.*)")
_DECLARED_ENCODING = re.compile(rb"Character set encoding: *(?:ISO[ -](?=Latin))?([\w-]+)")


def has_start_marker(text: str) -> bool:
    header = text[:_MAX_HEADER_CHARACTERS].replace("\r", "\n")
    return any(marker.search(header) for marker in (_START, _END_OF_SMALL_PRINT))


def is_book(stream: Stream, encoding: str) -> bool:
    # This is called for every plain text, so a quick test for the marker's asterisks comes first.
    return b"*" in stream.head[:_MAX_HEADER_CHARACTERS] and has_start_marker(
        text_beginning(stream, encoding, _MAX_HEADER_CHARACTERS) or ""
    )


def read_gutenberg(stream: Stream, encoding: str, text_field: str | None) -> Iterator[Document]:
    if encoding == "utf-8" and (declared := _DECLARED_ENCODING.search(stream.head)):
        encoding = named_codec(declared[1].decode()) or encoding
    return books(read_lines(read_utf8(stream, encoding), stream.label), stream.label)


def books(lines: Iterable[str], label: str) -> Iterator[Document]:
    """Each book of a file, which may hold several that were joined end to end."""
    held: list[str] = []  # the lines since the last marker
    size = 0  # of those lines, in characters
    first_line = 0  # of the current book, or 0 outside a book
    fields: dict[str, str] = {}
    has_ended = False  # whether any book has reached its end marker
    for number, line in enumerate(lines, 1):
        starts = _START.match(line) or _END_OF_SMALL_PRINT.match(line)
        if starts and first_line and size > _MAX_HEADER_CHARACTERS:  # a book without an end marker
            yield _book(held, fields, first_line)
        if starts:
            header = "\n".join(held)
            fields = {name.lower(): value.strip() for name, value in _HEADER_FIELD.findall(header)}
            held, size, first_line = [], 0, number + 1
        elif first_line and _END.match(line):
            yield _book(held, fields, first_line)
            held, size, first_line, has_ended = [], 0, 0, True
        else:
            held.append(line.rstrip())
            size += len(line) + 1
            check_record_size(size, label)
            if not first_line and size > _MAX_LICENCE_CHARACTERS:
                raise InputError(
                    f"{label}:{number - len(held) + 1}: more text lies outside the markers of "
                    "Project Gutenberg than its licence can explain; put the books in files of "
                    "their own, or read all of it with --format text or --format lines"
                )
    # The small print may also follow a book, and then nothing follows the small print.
    if first_line and (not has_ended or "".join(held).strip()):
        yield _book(held, fields, first_line)
    elif not has_ended:
        raise InputError(f"{label} has no line '*** START OF THE PROJECT GUTENBERG EBOOK'")


def _book(lines: list[str], fields: dict[str, str], first_line: int) -> Document:
    text = "\n".join(lines)
    # A marker with a long title runs on to a second line.
    for preamble in (re.compile(r"[^\n*]+\*{3} *\n"), _CREDITS, re.compile(r"\s+")):
        if found := preamble.match(text):
            text, first_line = text[found.end() :], first_line + found[0].count("\n")
    return document_of(text.rstrip(), fields, first_line, True)
