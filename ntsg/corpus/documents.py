"""Any source as a stream of documents."""

import os
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, islice
from typing import Any, NamedTuple

from ntsg.corpus.decoding import name_of, read_lines, read_utf8
from ntsg.corpus.given import checked_text, given_records, rows_of
from ntsg.corpus.reading import DEFAULT_READING, Reading
from ntsg.corpus.records import NO_FIELDS, read_json_lines, read_table
from ntsg.corpus.sources import File, Source, resolve


class Document(NamedTuple):
    text: str | list[str]
    fields: Mapping[str, Any]  # the rest of its record, and its file's metadata
    file: str  # relative to the corpus
    line: int  # on which it begins, or its number among the file's records; 0 if it has neither
    spans_lines: bool = False  # whether its line feeds are those of the file

    @property
    def origin(self) -> str:
        return self.origin_after(0)

    def origin_after(self, line_feeds: int) -> str:
        """The file and line of the place that follows so many of the text's line feeds."""
        line = self.line + line_feeds * self.spans_lines
        return f"{self.file}:{line}" if line else self.file


def read_documents(
    source: Source, reading: Reading = DEFAULT_READING, *, keep_blank: bool = False
) -> Iterator[Document]:
    """Stream a source's documents. With `keep_blank`, output can line up with input."""
    files, given = resolve(source, reading.text_field)
    if files:
        documents = (document for file in files for document in documents_in(file, reading))
    else:
        documents = (
            Document(text, fields, "<documents>", number)
            for number, (text, fields) in enumerate(given_records(given, reading.text_field), 1)
        )
    return (document for document in documents if keep_blank or not _is_blank(document.text))


def read_texts(source: Source, reading: Reading = DEFAULT_READING) -> Iterator[str | list[str]]:
    """The texts that a query is asked about, blank ones too. Here a string is never a path."""
    if isinstance(source, str | bytes | Mapping) or not isinstance(
        rows := rows_of(source, reading.text_field), Iterable | os.PathLike
    ):
        raise ValueError(
            f"texts must be a list or another iterable, a frame or a Path, not {source!r:.60}"
        )
    rest = iter([rows] if isinstance(rows, os.PathLike) else rows)
    head = list(islice(rest, 1))
    if head and isinstance(head[0], os.PathLike):
        return (found.text for found in read_documents([*head, *rest], reading, keep_blank=True))
    return (checked_text(text) for text, _ in given_records(chain(head, rest), reading.text_field))


def documents_in(file: File, reading: Reading) -> Iterator[Document]:
    name, layout = name_of(file.path), file.layout(reading)
    if layout == "whole":
        parts = list(read_utf8(file.path, reading.encoding))
        if parts or file.path.stat().st_size == 0:  # not a binary file
            yield Document(b"".join(parts).decode(), NO_FIELDS, file.name, 1, True)
        return
    lines = read_lines(file.path, reading.encoding)
    if layout == "lines":
        for number, line in enumerate(lines, 1):
            yield Document(line, NO_FIELDS, file.name, number)
    else:
        read_records = read_json_lines if layout == "json" else read_table
        for text, fields, number in read_records(lines, name, reading.text_field or "text"):
            yield Document(text, fields, file.name, number)


def _is_blank(text: str | list[str]) -> bool:
    return not text or (isinstance(text, str) and text.isspace())
