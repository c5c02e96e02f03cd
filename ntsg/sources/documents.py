"""Any source as a stream of documents."""

import os
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, islice
from typing import TYPE_CHECKING

from ntsg.errors import InputError
from ntsg.runtime.ranks import ALONE, Ranks
from ntsg.settings import DEFAULT_READING, Reading
from ntsg.sources.decoding import read_lines
from ntsg.sources.objects import given_documents, given_text, rows_of
from ntsg.sources.paths import Source, resolve
from ntsg.sources.rank_share import RankShare
from ntsg.sources.records import Document
from ntsg.sources.summary import Summary

if TYPE_CHECKING:
    from ntsg.sources.files import Content


def read_contents(source: Source, reading: Reading, ranks: Ranks = ALONE) -> Iterator["Content"]:
    """The content of each of a source's files, or else the documents that it holds itself.

    All reading, in training and in queries, passes through here.
    """
    from ntsg.sources.files import FileReader

    summary, share = Summary(), RankShare(ranks)
    files, given = resolve(source, reading, summary)
    if files or summary.passed_over():
        return FileReader(files, reading, share, summary).contents()
    return iter([share.own_items(given_documents(given, reading.text_field))])


def read_documents(
    source: Source, reading: Reading = DEFAULT_READING, *, keep_blank: bool = False
) -> Iterator[Document]:
    """Stream a source's documents. With `keep_blank`, output can line up with input."""
    documents = chain.from_iterable(map(_documents_in, read_contents(source, reading)))
    return (document for document in documents if keep_blank or not document.is_blank)


def read_texts(source: Source, reading: Reading = DEFAULT_READING) -> Iterator[str | list[str]]:
    """The texts that a query is asked about, blank ones too. Here a string is never a path."""
    if isinstance(source, str | bytes | Mapping) or not isinstance(
        rows := rows_of(source, reading.text_field), Iterable | os.PathLike
    ):
        raise InputError(
            f"texts must be a list or another iterable, a frame or a Path, not {source!r:.60}"
        )
    rest = iter([rows] if isinstance(rows, os.PathLike) else rows)
    head = list(islice(rest, 1))
    if head and isinstance(head[0], os.PathLike):
        return (found.text for found in read_documents([*head, *rest], reading, keep_blank=True))
    return (given_text(item, reading.text_field) for item in chain(head, rest))


def _documents_in(content: "Content") -> Iterator[Document]:
    if isinstance(content, Iterator):
        return content
    file, fields, parts, is_one_document = content
    if is_one_document:
        return iter([content.as_one_document()])
    lines = enumerate(read_lines(parts, file.label), 1)
    return (Document(line, fields, file.name, number) for number, line in lines)
