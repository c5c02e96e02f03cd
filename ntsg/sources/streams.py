"""A file's bytes, decompressed, with a head that can be looked at first."""

import io
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any

from ntsg.errors import NtsgError

READ_BYTES = 1 << 19  # small, so that decoding stays within the cache
HEAD_BYTES = 1 << 17
_COMPRESSIONS = re.compile(
    rb"(?P<gz>\x1f\x8b)|(?P<bz2>BZh\d(?:1AY&SY|\x17rE8P))|(?P<xz>\xfd7zXZ\0)"
    rb"|(?P<zst>\(\xb5/\xfd|P\*M\x18)"
)


class UnreadableError(OSError):
    """A file that is damaged or cut short."""


class Stream(io.RawIOBase):
    """A binary file whose beginning, `head`, can be looked at before it is read from the start."""

    def __init__(self, file: IO[bytes], label: str) -> None:
        """`label` names the file in messages."""
        self._file, self.label = file, label
        with naming_errors(label):
            self.head = self._unread = file.read(HEAD_BYTES)

    def readable(self) -> bool:
        return True

    def read(self, size: int = -1) -> bytes:
        if size < 0:
            return b"".join(self.parts())
        if self._unread:
            part, self._unread = self._unread[:size], self._unread[size:]
            return part
        with naming_errors(self.label):
            return self._file.read(size)

    def peek(self, size: int) -> bytes:
        self._unread = self._unread or self.read(size)
        return self._unread[:size]

    def readinto(self, buffer: Any) -> int:
        part = self.read(len(buffer))
        buffer[: len(part)] = part
        return len(part)

    def parts(self) -> Iterator[bytes]:
        while part := self.read(HEAD_BYTES if self._unread else READ_BYTES):
            yield part

    @property
    def compression(self) -> Any:
        """The compression that the first bytes show, by xopen's name for it, or None."""
        found = _COMPRESSIONS.match(self.head)
        return found and found.lastgroup

    @contextmanager
    def decompressed(self) -> Iterator["Stream"]:
        if not self.compression:
            yield self
            return
        from xopen import xopen

        with naming_errors(self.label):
            file = xopen(io.BufferedReader(self), "rb", threads=0, format=self.compression)
        with file:
            yield Stream(file, self.label)

    @contextmanager
    def seekable_file(self) -> Iterator[IO[bytes]]:
        """All of it as a file that can seek, for the formats that keep an index at their end."""
        if isinstance(getattr(self._file, "raw", None), io.FileIO) and self._file.seekable():
            self._file.seek(0)
            yield self._file
            return
        with tempfile.TemporaryFile() as copy:
            shutil.copyfileobj(self, copy)
            copy.seek(0)
            yield copy


@contextmanager
def naming_errors(label: str) -> Iterator[None]:
    """Name the file in whatever a library raises: each has its own classes, with no common base."""
    try:
        yield
    except (UnreadableError, NtsgError, MemoryError):
        raise
    except BaseException as error:
        # A library in Rust reports a panic with a class that is no `Exception`.
        if not isinstance(error, Exception) and type(error).__name__ != "PanicException":
            raise
        cause = " ".join(str(error).split()) or type(error).__name__
        raise UnreadableError(
            f"cannot read {label}: {cause}; if it is damaged or cut short, copy it again"
        ) from error
