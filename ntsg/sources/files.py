"""The content of a corpus's files: plain text as it stands, and any other format as documents."""

import io
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from itertools import chain
from pathlib import Path
from typing import IO, Any, NamedTuple

from ntsg.errors import InputError
from ntsg.settings import Reading
from ntsg.sources.decoding import read_utf8, read_whole
from ntsg.sources.formats import FORMATS
from ntsg.sources.index_file import read_index_documents
from ntsg.sources.json_records import is_json_lines
from ntsg.sources.metadata import MetadataTable, PathPattern, partition_fields
from ntsg.sources.opening import Opener, OpenFile, copy_of_pipe
from ntsg.sources.paths import File, is_pipe
from ntsg.sources.pdf import NoTextLayerError
from ntsg.sources.rank_share import RankShare
from ntsg.sources.records import NO_FIELDS, TEXT_FIELD, Document, Fields, NoFieldError, split_record
from ntsg.sources.streams import Stream
from ntsg.sources.summary import Reason, Summary


class PlainText(NamedTuple):
    """Text that training can take as it is, without making Python strings of it."""

    file: File
    fields: Mapping[str, Any]
    parts: Iterator[bytes]  # UTF-8
    is_one_document: bool  # otherwise each line is a document

    def as_one_document(self) -> Document:
        text = read_whole(self.parts, self.file.label)
        return Document(text, self.fields, self.file.name, 1, spans_lines=True)


Content = PlainText | Iterator[Document]


class FileReader:
    """Reads one rank's share of the files. `summary` has what was passed over in listing them."""

    def __init__(
        self, files: list[File], reading: Reading, share: RankShare, summary: Summary
    ) -> None:
        self._files, self._reading, self._share = files, reading, share
        # Every rank lists all the files, so only the first keeps that count.
        self._summary = summary if share.ranks.rank == 0 else Summary()
        self._pattern = None if reading.fields is None else PathPattern(reading.fields)
        self._table = None
        if reading.metadata is not None:
            self._table = MetadataTable(Path(reading.metadata), reading.encoding)
        self._pipe_copies: dict[Path, IO[bytes]] = {}
        self._pattern_has_matched = False
        self._last_name = ""  # of the latest file that was read, as an example for messages

    def contents(self) -> Iterator[Content]:
        """Each file's content, which can be read until the next is asked for."""
        with ExitStack() as stack:
            if self._table:
                self._join_table(self._table, stack)
            try:
                for opened, is_divided in self._open_files(self._summary):
                    self._last_name = opened.file.name
                    yield self._own_part(opened) if is_divided else self._content(opened)
            except GeneratorExit:  # a query may stop once it has found enough
                self._summary.log()
                raise
        self._finish()

    def _open_files(self, summary: Summary) -> Iterator[tuple[OpenFile, bool]]:
        """This rank's files, and whether each is divided among all the ranks."""
        is_only_file = len(self._files) == 1 and not self._files[0].in_folder
        for file, is_divided in self._share.files(self._files):
            is_counted_here = not is_divided or self._share.ranks.rank == 0
            opener = Opener(self._reading, summary if is_counted_here else Summary(), is_only_file)
            for opened in opener.open(file, self._pipe_copies):
                yield opened, is_divided

    def _join_table(self, table: MetadataTable, stack: ExitStack) -> None:
        """The table's key depends on all the files' names, so archives need a pass for those."""
        if self._share.ranks.size == 1:  # several ranks refuse a pipe
            for path in filter(is_pipe, (file.path for file in self._files)):
                self._pipe_copies[path] = stack.enter_context(copy_of_pipe(path))
        own_paths = [_full_path(opened.file) for opened, _ in self._open_files(Summary())]
        if paths := sorted(set(chain.from_iterable(self._share.ranks.gather(own_paths)))):
            table.choose_key(paths, announce=self._share.ranks.rank == 0)

    def _finish(self) -> None:
        """Check and report what is known only when every rank has read its share."""
        ranks, total = self._share.ranks, Summary()
        is_joined = not self._table or self._table.has_matched
        own = self._summary, self._last_name, self._pattern_has_matched, is_joined
        summaries, last_names, matches, joins = zip(*ranks.gather(own), strict=True)
        for summary in summaries:
            total.merge(summary)
        if not any(last_names) and total.passed_over():
            raise InputError(f"the corpus has no file to read; {total.passed_over()}")
        if self._pattern and any(last_names) and not any(matches):
            raise InputError(
                f"no file's path ends as fields= (--fields) {self._reading.fields!r} says; "
                f"compare it with {max(last_names)!r}"
            )
        if any(last_names) and not any(joins):
            raise InputError(
                f"no column of {self._reading.metadata} (--metadata) has the name of any file, or "
                f"the values of a field with its name; compare it with "
                f"{max(last_names).rpartition('/')[2]!r}"
            )
        if ranks.rank == 0:
            total.log()

    def _own_part(self, opened: OpenFile) -> Content:
        """This rank's part of a file that is divided among all the ranks."""
        if opened.on_disk and _can_start_at_any_line(opened):
            stretch = self._share.byte_range(opened.on_disk, is_prose=opened.format != "jsonl")
            label = opened.file.label
            own = self._content(opened._replace(stream=Stream(io.BufferedReader(stretch), label)))
            if isinstance(own, PlainText):
                return own._replace(parts=stretch.locating_errors(own.parts, label))
            return stretch.locating_errors(own, label)
        content = self._content(opened)
        if not isinstance(content, PlainText):
            return self._share.own_items(content)
        if content.is_one_document:
            return next(self._share.own_items([content]), iter(()))
        return content._replace(parts=self._share.own_lines(content.parts))

    def _content(self, opened: OpenFile) -> Content:
        fields = self._fields_of(opened.file)
        if opened.format not in ("lines", "text"):
            is_table = opened.format in FORMATS and FORMATS[opened.format].is_table
            documents = (self._records if is_table else self._documents)(opened, fields)
            if not (table := self._table):
                return documents
            return (each._replace(fields=Fields(table.joined(each.fields))) for each in documents)
        parts = read_utf8(opened.stream, self._reading.encoding)
        fields = Fields(self._table.joined(fields)) if self._table else fields
        return PlainText(opened.file, fields, parts, is_one_document=opened.format == "text")

    def _documents(self, opened: OpenFile, file_fields: Mapping[str, Any]) -> Iterator[Document]:
        """The fields that the user gave a file overrule those that its header happens to have."""
        file, reading = opened.file, self._reading
        if opened.format == "index":
            documents = read_index_documents(file.path)
        else:
            documents = FORMATS[opened.format].read(
                opened.stream, reading.encoding, reading.text_field
            )
        try:
            for document in documents:
                fields = Fields({**document.fields, **file_fields}) if file_fields else None
                yield document._replace(
                    fields=fields or document.fields, file=document.file or file.name
                )
        except NoTextLayerError:
            if not file.in_folder:
                raise
            self._summary.pass_over(Reason.NO_TEXT_LAYER, file.label)

    def _records(self, opened: OpenFile, file_fields: Mapping[str, Any]) -> Iterator[Document]:
        file, format = opened.file, FORMATS[opened.format]
        text_field = self._reading.text_field or TEXT_FIELD
        try:
            for values, line in format.read(opened.stream, self._reading.encoding, text_field):
                text, fields = split_record(values, text_field, f"{file.label}:{line}")
                if file_fields:
                    fields = Fields({**file_fields, **values})
                yield Document(text, fields, file.name, line, format.spans_lines)
        except NoFieldError as error:
            if file.in_folder:
                raise InputError(
                    f"{error}, or pass over the file with --exclude, "
                    "or with --metadata if it describes the others"
                ) from None
            if opened.format not in file.name.lower() and not self._reading.format:
                raise InputError(f"{error}, or read it as prose with --format lines") from None
            raise

    def _fields_of(self, file: File) -> Mapping[str, Any]:
        """The fields that all of a file's documents have, from its path and from the table."""
        fields = partition_fields(file.name)
        if not self._pattern and not self._table:
            return Fields(fields) if fields else NO_FIELDS
        path = _full_path(file)
        if self._pattern and (found := self._pattern.fields_of(path)) is not None:
            self._pattern_has_matched = True
            fields.update(found)
        if self._table:
            fields.update(self._table.fields_of(path))
        return Fields(fields)


def _full_path(file: File) -> str:
    return Path(file.label).absolute().as_posix()


def _can_start_at_any_line(opened: OpenFile) -> bool:
    """Whether reading can begin after any line feed byte, which in UTF-16 is half a character."""
    head = opened.stream.head
    is_wide = b"\0" in head or head.startswith((BOM_UTF16_LE, BOM_UTF16_BE))
    if opened.format == "jsonl":
        return is_json_lines(head) and not is_wide
    return opened.format in ("lines", "text") and not is_wide
