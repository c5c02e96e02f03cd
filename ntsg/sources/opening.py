"""Opening a corpus's files in turn, and the members of those that are archives."""

import shutil
import sys
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import IO, NamedTuple

from ntsg.errors import InputError
from ntsg.io.marks import marked_kind, marked_kind_of_head
from ntsg.settings import Reading
from ntsg.sources.archives import ARCHIVE_READERS
from ntsg.sources.decoding import text_beginning
from ntsg.sources.delimited import looks_like_table
from ntsg.sources.formats import (
    FORMAT_OF_SUFFIX,
    NotTextError,
    format_of,
    is_named_as_unreadable,
    suffix_of,
)
from ntsg.sources.limits import MAX_ARCHIVE_DEPTH
from ntsg.sources.paths import STDIN, File, is_chosen, is_hidden, is_read
from ntsg.sources.streams import Stream
from ntsg.sources.summary import Reason, Summary

_HEADER_BYTES = 1024  # enough for a table's header and its first row


class OpenFile(NamedTuple):
    file: File
    stream: Stream  # decompressed
    format: str  # "index", or what `format_of` gives, but never that of an archive
    on_disk: IO[bytes] | None  # the same bytes, unless they are compressed or in an archive


class Opener:
    """Finds what there is to read in a file, and records in `summary` what it passes over."""

    def __init__(self, reading: Reading, summary: Summary, is_only_file: bool) -> None:
        self._reading = reading
        self._summary = summary
        self._is_only_file = is_only_file  # if so, an archive's name is left out of its members'

    def open(self, file: File, pipe_copies: Mapping[Path, IO[bytes]]) -> Iterator[OpenFile]:
        """The file itself, or its members, each open until the next is asked for."""
        if copy := pipe_copies.get(file.path):
            copy.seek(0)
        with nullcontext(copy) if copy else _open_binary(file.path) as raw:
            yield from self._open(file, raw, depth=0)

    def _open(self, file: File, raw: IO[bytes], depth: int) -> Iterator[OpenFile]:
        """`depth` is the number of archives that the file lies within."""
        stored = Stream(raw, file.label)
        with stored.decompressed() as stream:
            head = stream.head
            mark = marked_kind_of_head(head) if depth else marked_kind(file.path, head)
            if not is_read(file, mark):
                self._summary.pass_over(Reason.MARKED, f"{file.label} is an ntsg {mark}")
                return
            if mark:
                yield OpenFile(file, stream, mark, None)
                return
            try:
                format = format_of(stream, file.name, self._reading, file.in_folder)
                if format in ARCHIVE_READERS:
                    yield from self._open_members(file, stream, format, depth + 1)
                    return
            except NotTextError as error:
                self._pass_over_or_refuse(file, error)
                return
            if self._may_surprise(file, format):
                self._summary.note_detected_format(format, file.label)
            elif format in ("lines", "text") and self._may_be_table(stream):
                self._summary.note_unread_table(file.label)
            yield OpenFile(file, stream, format, None if depth or stored.compression else raw)

    def _open_members(
        self, archive: File, stream: Stream, format: str, depth: int
    ) -> Iterator[OpenFile]:
        if depth > MAX_ARCHIVE_DEPTH:
            raise InputError(
                f"{archive.label} lies within {MAX_ARCHIVE_DEPTH} archives, the limit; unpack them"
            )
        parents = [] if self._is_only_file and depth == 1 else [archive.name]
        for path, raw in ARCHIVE_READERS[format](stream):
            parts = [part for part in path.split("/") if part not in ("", ".", "..")]
            name, label = "/".join([*parents, *parts]), str(Path(archive.label, *parts))
            if any(map(is_hidden, parts)):
                self._summary.pass_over(Reason.HIDDEN, label)
            elif not is_chosen(name, self._reading, True, label):
                self._summary.pass_over(Reason.EXCLUDED, label)
            elif raw is None:
                self._summary.pass_over(Reason.NOT_A_FILE, label)
            else:
                yield from self._open(File(archive.path, name, label, True), raw, depth)

    def _pass_over_or_refuse(self, file: File, error: NotTextError) -> None:
        """Skip a file only for its suffix. Any other may be a damaged part of the corpus."""
        if not file.in_folder:
            raise InputError(f"{error}; convert it to plain text") from None
        if not is_named_as_unreadable(file.name):
            raise InputError(
                f"{error}; convert it to plain text, or pass over it with exclude= (--exclude)"
            ) from None
        self._summary.pass_over(Reason.SUFFIX, file.label)

    def _may_surprise(self, file: File, format: str) -> bool:
        """Whether a file that could be taken for plain text is read as records or markup."""
        if format not in ("json", "csv", "html", "xml") or self._reading.format:
            return False
        suffix = suffix_of(file.name)
        return suffix not in FORMAT_OF_SUFFIX and (file.in_folder or bool(suffix))

    def _may_be_table(self, stream: Stream) -> bool:
        """Whether a plain text begins as a spreadsheet would that was saved as .txt."""
        beginning = text_beginning(stream, self._reading.encoding, _HEADER_BYTES) or ""
        return not self._reading.format and looks_like_table(beginning, None, True)


@contextmanager
def copy_of_pipe(path: Path) -> Iterator[IO[bytes]]:
    """A temporary copy of a file that could otherwise be read only once."""
    with tempfile.TemporaryFile() as copy:
        with _open_binary(path) as pipe:
            shutil.copyfileobj(pipe, copy)
        yield copy


def _open_binary(path: Path) -> AbstractContextManager[IO[bytes]]:
    return nullcontext(sys.stdin.buffer) if path == STDIN else path.open("rb")
