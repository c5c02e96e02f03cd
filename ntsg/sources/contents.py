"""Opening files in turn, archives' members too, each with the reader for its format."""

import logging
import sys
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Iterable, Iterator, Mapping
from contextlib import nullcontext
from itertools import chain
from pathlib import Path
from typing import IO, Any, NamedTuple

from ntsg.errors import InputError
from ntsg.io.marks import marked_kind, marked_kind_of_head
from ntsg.settings import Reading
from ntsg.sources import archives, markup, workbooks
from ntsg.sources.copies import Copies, Form, remembering
from ntsg.sources.decoding import opening, read_lines, read_utf8, read_whole
from ntsg.sources.delimited import read_table
from ntsg.sources.formats import NotTextError, format_of
from ntsg.sources.json_records import read_json
from ntsg.sources.metadata import MetadataTable, PathPattern
from ntsg.sources.paths import STDIN, File, is_chosen, is_hidden
from ntsg.sources.rank_share import Share
from ntsg.sources.records import (
    NO_FIELDS,
    TEXT_FIELD,
    Document,
    Fields,
    NoFieldError,
    Row,
    split_record,
)
from ntsg.sources.streams import HEAD_BYTES, Stream

DEEPEST_ARCHIVE = 3  # archives within archives

logger = logging.getLogger("ntsg")


class Plain(NamedTuple):
    """Text that training can take as it is, without making strings of it."""

    file: File
    fields: Mapping[str, Any]
    parts: Iterator[bytes]  # UTF-8
    is_whole: bool  # one document, rather than one a line


Content = Plain | Iterator[Document]


def read_files(files: list[File], reading: Reading, share: Share) -> Iterator[Content]:
    """Each file's content, which can be read until the next is asked for."""
    return _Reader(reading, share).read_all(files) if files else iter(())


class _Reader:
    def __init__(self, reading: Reading, share: Share) -> None:
        self.reading, self.share, self.copies = reading, share, Copies()
        self.is_shared = False  # whether the other ranks read the file in hand too
        self.describers: list[PathPattern | MetadataTable] = []
        if reading.fields is not None:
            self.describers.append(PathPattern(reading.fields))
        if reading.metadata is not None:
            self.describers.append(_metadata_table(Path(reading.metadata), reading.encoding))
        self.unmatched = set(self.describers)
        self.first_refusal = ""
        self.latest = ""  # the last file that was read

    def read_all(self, files: list[File]) -> Iterator[Content]:
        for file, is_shared in self.share.files(files):
            self.is_shared = is_shared
            with nullcontext(sys.stdin.buffer) if file.path == STDIN else file.path.open("rb") as f:
                yield from self._read(file, f, alone=len(files) == 1 and not file.in_folder)
        self._check_whole()

    def _check_whole(self) -> None:
        """What can be known only once every rank has read its share."""
        ranks = self.share.ranks
        self.copies.check_across(ranks)
        unmatched = [describer in self.unmatched for describer in self.describers]
        refusals, names, misses = zip(
            *ranks.gather((self.first_refusal, self.latest, unmatched)), strict=True
        )
        if any(refusals) and not any(names):
            raise InputError(f"the corpus has no file to read: {max(refusals)}")
        for describer, *is_unmatched in zip(self.describers, *misses, strict=True):
            if all(is_unmatched) and any(names):
                raise InputError(f"{describer.failure}; compare it with {max(names)!r}")

    def _read(self, file: File, raw: IO[bytes], alone: bool, depth: int = 0) -> Iterator[Content]:
        packed = Stream(raw, file.label)
        with packed.decompressed() as stream:
            own = marked_kind_of_head(stream.head) if depth else marked_kind(file.path, stream.head)
            if alone and own in ("tagged text", "table", "word list"):  # text, and asked for
                own = None
            if own and not file.in_folder:  # named, perhaps by the shell as in `d/*`
                self._skip(f"{file.label} is an ntsg {own}, not a corpus", warn=not alone)
            if own:
                return
            try:
                format = format_of(stream, file.name, self.reading, file.in_folder)
                if format in ("zip", "tar"):
                    yield from self._read_archive(file, stream, format, alone, depth + 1)
                    return
            except NotTextError as error:
                if not file.in_folder:
                    raise NotTextError(f"{error}; convert it to plain text") from None
                self._skip(str(error), warn=True)
                return
            if format == "plain":
                is_whole = file.in_folder and not packed.compression and not self.reading.shards
                format = "text" if is_whole else "lines"
            self.latest = file.name
            if not self.is_shared:
                content = self._content(file, stream, format)
            elif not depth and not packed.compression and _has_lines(stream, format):
                own_lines = self.share.stretch(raw, is_prose=format != "jsonl")
                content = self._content(file, Stream(own_lines, file.label), format)
            else:
                content = self._dealt(self._content(file, stream, format))
            stem, _, suffixes = file.name.rpartition("/")[2].partition(".")
            packing = format.replace("lines", "text"), packed.compression, depth and file.path
            form = Form(file.label, stem, suffixes, packing)
            yield content if alone else self._unrepeated(content, form)

    def _read_archive(
        self, file: File, stream: Stream, format: str, alone: bool, depth: int
    ) -> Iterator[Content]:
        if depth > DEEPEST_ARCHIVE:
            raise InputError(
                f"{file.label} lies within {DEEPEST_ARCHIVE} archives, the limit; unpack them"
            )
        members = archives.zip_members if format == "zip" else archives.tar_members
        for path, raw in members(stream):
            parts = [part for part in path.split("/") if part not in ("", ".", "..")]
            name = "/".join(parts if alone else [file.name, *parts])
            member = File(file.path, name, str(Path(file.label, *parts)), True)
            if any(map(is_hidden, parts)):
                continue
            if is_chosen(name, self.reading, True, member.label):
                yield from self._read(member, raw, False, depth)
            else:
                self._skip(f"--include or --exclude leaves out {member.label}", warn=False)

    def _dealt(self, content: Content) -> Content:
        if not isinstance(content, Plain):
            return self.share.dealt(content)
        if content.is_whole:
            return next(self.share.dealt([content]), iter(()))
        return content._replace(parts=self.share.dealt_lines(content.parts))

    def _skip(self, reason: str, warn: bool) -> None:
        self.first_refusal = self.first_refusal or reason
        if warn:
            logger.warning("skipped: %s", reason)

    def _content(self, file: File, stream: Stream, format: str) -> Content:
        fields, encoding = self._fields_of(file), self.reading.encoding
        if format in ("lines", "text"):
            return Plain(file, fields, read_utf8(stream, encoding), format == "text")
        if format not in ("html", "xml"):
            return self._records(file, fields, stream, format)
        parts = read_utf8(stream, markup.declared_encoding(stream, encoding))
        source = read_whole(parts, file.label)
        if format == "html":
            return iter([Document(markup.html_text(source), fields, file.name, 0)])
        return iter([Document(markup.xml_text(source, file.label), fields, file.name, 1, True)])

    def _records(
        self, file: File, shared: Mapping[str, Any], stream: Stream, format: str
    ) -> Iterator[Document]:
        wanted, spans_lines = self.reading.text_field or TEXT_FIELD, format in ("csv", "tsv")
        try:
            for values, line in _rows(stream, format, self.reading.encoding, wanted):
                text, fields = split_record(values, wanted, f"{file.label}:{line}")
                fields = Fields({**shared, **values}) if shared else fields
                yield Document(text, fields, file.name, line, spans_lines)
        except NoFieldError as error:
            if file.in_folder:
                cure = "or pass over the file with --exclude, or with --metadata if it describes"
                raise InputError(f"{error}, {cure} the others") from None
            if format not in file.name.lower() and not self.reading.format:
                raise InputError(f"{error}, or read it as prose with --format lines") from None
            raise

    def _fields_of(self, file: File) -> Mapping[str, Any]:
        if not self.describers:
            return NO_FIELDS
        fields: dict[str, Any] = {}
        for describer in self.describers:
            if (found := describer.fields_of(Path(file.label).absolute().as_posix())) is not None:
                self.unmatched.discard(describer)
                fields |= found
        return Fields(fields)

    def _unrepeated(self, content: Content, form: Form) -> Content:
        taken: list[Any] = []
        if isinstance(content, Plain):
            self.copies.check(form, remembering(content.parts, taken), are_records=False)
            return content._replace(parts=chain(taken, content.parts))
        self.copies.check(form, map(_as_bytes, remembering(content, taken)), are_records=True)
        return chain(taken, content)


def _has_lines(stream: Stream, format: str) -> bool:
    """Whether reading can begin after any line feed, which in UTF-16 is half a character."""
    is_wide = b"\0" in stream.head or stream.head.startswith((BOM_UTF16_LE, BOM_UTF16_BE))
    return format in ("lines", "text", "jsonl") and not is_wide


def _as_bytes(document: Document) -> bytes:
    text = document.text if isinstance(document.text, str) else "".join(document.text)
    return text.encode(errors="replace")


def _rows(stream: Stream, format: str, encoding: str, wanted: str | None) -> Iterable[Row]:
    if format == "parquet":
        return workbooks.read_parquet(stream)
    if format == "excel":
        return workbooks.read_excel(stream, wanted)
    parts = read_utf8(stream, encoding)
    if format in ("json", "jsonl"):
        return read_json(parts, stream.label, wanted or TEXT_FIELD, format == "jsonl")
    lines, written = read_lines(parts, stream.label), opening(stream, encoding, HEAD_BYTES) or ""
    return read_table(lines, written, stream.label, wanted, format == "tsv")


def _metadata_table(path: Path, encoding: str) -> MetadataTable:
    with path.open("rb") as raw, Stream(raw, str(path)).decompressed() as stream:
        format = format_of(stream, path.name, Reading(encoding), in_folder=False)
        return MetadataTable(_rows(stream, format, encoding, None), str(path))
