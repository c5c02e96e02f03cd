"""The format of an index file, and the reader that gives its documents back.

An index holds a corpus twice: as the text with its fields, and as a model's token ids. This module
needs only the first. corpus/indexing.py makes the arrays, and corpus/index.py searches them.
"""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from ntsg.arrays import blocks
from ntsg.errors import InputError
from ntsg.io import stored
from ntsg.io.container import interpreting, kind_of
from ntsg.io.replacement import PathLike
from ntsg.io.schema import Array, Schema, check_shapes
from ntsg.settings import DEFAULT_READING, Reading
from ntsg.sources.records import NO_FIELDS, Document, Fields, is_missing

# Stands after each token of a document that was given as a list. `str.split` takes it for a space.
TOKEN_END = "\x1f"
_DOCUMENTS_AT_ONCE = 1 << 12

INDEX = Schema(
    "index",
    1,
    (
        # The documents' texts, end to end. A page is 256 characters of them.
        Array("text.utf8", "u1", "bytes", "utf8"),
        Array("text.page_bytes", "i8", "page_bounds", "page_bytes"),
        Array("text.line_feeds", "i8", "line_feeds", "line_feeds"),
        # Each token's start and end in the text, as Elias and Fano store a rising sequence: the
        # offset within its page, and for each page the number of starts and ends before it.
        Array("span.page_offsets", "u1", "span_ends", "span_offsets"),
        Array("span.page_firsts", "i8", "span_pages", "span_firsts"),
        Array("token.word_ids", "i4", "tokens", "tokens"),
        Array("token.punctuation", "u1", "tokens", "marks"),
        # The tokens' positions, sorted by word, with the unknown words first. A position is one
        # 32-bit number, or the two halves of a 64-bit one in a corpus that needs them.
        Array("word.positions", "i4", "tokens position_width", "positions"),
        Array("word.offsets", "i8", "word_bounds", "word_starts"),
        Array("word.counts", "i8", "words", "token_counts"),
        Array("document.token_offsets", "i8", "document_bounds", "token_starts"),
        Array("document.character_offsets", "i8", "document_bounds", "character_starts"),
        Array("document.byte_offsets", "i8", "document_bounds", "byte_starts"),
        Array("document.token_counts", "i8", "documents", "sizes"),
        Array("document.lines", "i8", "documents", "lines"),
        Array("document.kinds", "u1", "documents", "kinds"),
        Array("document.record_ids", "i8", "documents", "record_ids"),
        # A record is a `Record` as JSON. Consecutive documents can share it.
        Array("record.json", "u1", "record_bytes", "record_json"),
        Array("record.offsets", "i8", "record_bounds", "record_starts"),
        # A row for the files, and one for each of the description's "columns", in which records
        # with the same value have the same number. corpus/field_columns.py has more.
        Array("record.value_ids", "u2", "columns records", "value_ids"),
        # A CRC-32 for each block of the large arrays, so that a query checks only what it reads.
        Array("block.checksums", "i4", "blocks", "block_checksums"),
    ),
)


SPANS_LINES, TOKEN_LIST, BLANK = 1, 2, 4  # the bits of "document.kinds"


def is_index_file(path: PathLike) -> bool:
    return kind_of(path) == INDEX.kind


def open_index_file(path: PathLike) -> stored.Stored:
    contents = stored.read(path, INDEX)
    with contents.unchanged(), interpreting(path):
        check_shapes(INDEX, contents.arrays, {})
    return contents


def read_index_documents(path: PathLike) -> Iterator[Document]:
    """The documents that an index file was made from, blank ones too."""
    return stored_documents(open_index_file(path))


def describe_reading(reading: Reading) -> dict[str, str]:
    """The choices that are not the defaults. The folder of a table of metadata is left out."""
    return {
        name: Path(value).name if name == "metadata" else str(value)
        for name, value in vars(reading).items()
        if value != getattr(DEFAULT_READING, name)
    }


def check_reading(contents: stored.Stored, name: str, reading: Reading) -> None:
    """Refuse a reading setting that the index was not made with, as it could have no effect."""
    for setting, value in describe_reading(reading).items():
        if contents.description["reading"].get(setting) != value:
            raise InputError(
                f"{name} was not made with this {setting}= (--{setting.replace('_', '-')}); "
                "leave that out, or give it to `ntsg index` and make the index again"
            )


def stored_documents(contents: stored.Stored) -> Iterator[Document]:
    with contents.unchanged():
        utf8, records = contents.checked("text.utf8").data, contents.checked("record.json").data
        record_starts = contents.checked("record.offsets")
        byte_starts, *columns = (
            contents.checked(f"document.{name}")
            for name in ("byte_offsets", "lines", "kinds", "record_ids")
        )
    for block in blocks(len(byte_starts) - 1, _DOCUMENTS_AT_ONCE):
        ranges = pairwise(byte_starts[block.start : block.stop + 1].tolist())
        rows = zip(ranges, *(column[block].tolist() for column in columns), strict=True)
        latest_record = -1
        for (begin, end), line, kind, record in rows:
            with contents.unchanged():
                text = str(utf8[begin:end], "utf-8", "surrogatepass")
                if record != latest_record:
                    (source,) = decode_records(
                        [records[slice(*record_starts[record : record + 2])]]
                    )
                    latest_record = record
            given = text.split(TOKEN_END)[:-1] if kind & TOKEN_LIST else text
            yield source._replace(text=given, line=line, spans_lines=bool(kind & SPANS_LINES))


def kind_of_document(document: Document) -> int:
    is_list = not isinstance(document.text, str)
    return SPANS_LINES * document.spans_lines | TOKEN_LIST * is_list | BLANK * document.is_blank


class Record(NamedTuple):
    """What an index keeps of a document besides its text and its line."""

    file: str
    fields: dict[str, Any] | None  # None for a text that is no record
    lemmas: Sequence[str] | None  # which training may ask for

    @classmethod
    def of(cls, file: str, fields: Mapping[str, Any], lemmas: Sequence[str] | None) -> Self:
        by_name = {str(name): value for name, value in fields.items()}
        return cls(file, None if fields is NO_FIELDS else by_name, lemmas)

    def encoded(self) -> bytes:
        """A value that JSON lacks, such as a date, is kept as text."""
        return to_json(self).encode()


def decode_records(records: Iterable[bytes | memoryview]) -> list[Document]:
    """Documents that have no text and no line."""
    return [
        Document("", NO_FIELDS if fields is None else Fields(fields), file, 0, lemmas=lemmas)
        for file, fields, lemmas in json.loads(b"[%b]" % b",".join(records))
    ]


def _as_plain_value(value: Any) -> Any:
    if is_missing(value):
        return None
    is_numeric = isinstance(value, np.ndarray | np.number | np.bool_)
    return value.tolist() if is_numeric else str(value)


to_json = json.JSONEncoder(default=_as_plain_value, skipkeys=True, separators=(",", ":")).encode
