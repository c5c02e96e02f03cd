"""Any source as a stream of documents."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from ntsg.corpus.decoding import name_of, read_lines, read_utf8
from ntsg.corpus.records import Fields, read_json_lines, read_table
from ntsg.corpus.sources import DEFAULT_READING, File, Reading, Source, resolve

_NO_FIELDS = Fields({})


class Document(NamedTuple):
    text: str | list[str]
    fields: Mapping[str, Any]  # the rest of its record
    origin: str  # "file:line"


def read_documents(
    source: Source, reading: Reading = DEFAULT_READING, *, keep_blank: bool = False
) -> Iterator[Document]:
    """Stream a source's documents. With `keep_blank`, output can line up with input."""
    files, given = resolve(source)
    if files:
        documents = (document for file in files for document in documents_in(file, reading))
    else:
        documents = (
            Document(text, _NO_FIELDS, f"<documents>:{number}")
            for number, text in enumerate(checked_texts(given), 1)
        )
    return (document for document in documents if keep_blank or not _is_blank(document.text))


def documents_in(file: File, reading: Reading) -> Iterator[Document]:
    name, layout = name_of(file.path), file.layout(reading)
    if layout == "whole":
        parts = list(read_utf8(file.path, reading.encoding))
        if parts or file.path.stat().st_size == 0:  # not a binary file
            yield Document(b"".join(parts).decode(), _NO_FIELDS, f"{name}:1")
        return
    lines = read_lines(file.path, reading.encoding)
    if layout == "lines":
        for number, line in enumerate(lines, 1):
            yield Document(line, _NO_FIELDS, f"{name}:{number}")
    else:
        read_records = read_json_lines if layout == "json" else read_table
        for text, fields, number in read_records(lines, name, reading.text_field):
            yield Document(text, fields, f"{name}:{number}")


def checked_texts(given: Iterable[object]) -> Iterator[str | list[str]]:
    """Documents from Python. Token lists are copied, since a generator may reuse its list."""
    for number, text in enumerate(given, 1):
        if isinstance(text, str):
            yield text
        elif isinstance(text, list) or (
            isinstance(text, Iterable) and not isinstance(text, bytes | bytearray | Mapping)
        ):
            yield list(text)
        else:
            raise ValueError(
                f"document {number:,} is of type {type(text).__name__}; "
                "each must be a string or a list of strings"
            )


def _is_blank(text: str | list[str]) -> bool:
    return not text or (isinstance(text, str) and text.isspace())
