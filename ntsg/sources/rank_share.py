"""The part of a corpus that one MPI rank reads.

Every word is in exactly one rank's share. So is every document, except that a very long one of
plain text may be divided between words.
"""

import heapq
import io
import os
import re
from collections.abc import Iterable, Iterator
from itertools import compress, cycle
from typing import IO, Any, TypeVar

from ntsg.backends.interner import count_lines
from ntsg.errors import InputError
from ntsg.runtime.ranks import Ranks
from ntsg.sources.decoding import with_line_feeds
from ntsg.sources.paths import File, is_pipe

Item = TypeVar("Item")

# A file is divided among all the ranks if one rank's share could not hold this many of its size.
FILES_PER_RANK = 8
LONGEST_LINE = 1 << 20  # bytes; a longer one is divided at a space


class RankShare:
    def __init__(self, ranks: Ranks) -> None:
        self.ranks = ranks
        self._turns = cycle(rank == ranks.rank for rank in range(ranks.size))

    def files(self, files: list[File]) -> Iterator[tuple[File, bool]]:
        """This rank's files, and whether each is divided among all the ranks."""
        rank, count = self.ranks.rank, self.ranks.size
        if count == 1:
            yield from ((file, False) for file in files)
            return
        if any(is_pipe(file.path) for file in files):
            raise InputError(
                "several ranks cannot read one pipe; with mpi=True (--mpi), give files"
            )
        sizes = [file.path.stat().st_size for file in files]
        max_undivided = sum(sizes) / (FILES_PER_RANK * count)
        loads = [(0, each) for each in range(count)]  # a heap of the bytes that each rank has
        for file, size in zip(files, sizes, strict=True):
            if size > max_undivided:
                yield file, True
                continue
            load, least_loaded = loads[0]
            heapq.heapreplace(loads, (load + size, least_loaded))
            if least_loaded == rank:
                yield file, False

    def byte_range(self, file: IO[bytes], is_prose: bool) -> "Stretch":
        """This rank's lines of an uncompressed file, which are all that it reads."""
        size, rank = os.fstat(file.fileno()).st_size, self.ranks.rank
        places = (size * each // self.ranks.size for each in (rank, rank + 1))
        begin, end = (_next_boundary(file, place, is_prose) for place in places)
        return Stretch(file, begin, end)

    def own_items(self, items: Iterable[Item]) -> Iterator[Item]:
        """This rank's items of a stream that all the ranks read, and take from in turn."""
        return compress(items, self._turns)

    def own_lines(self, parts: Iterable[bytes]) -> Iterator[bytes]:
        """The same for the lines of a text that cannot seek, such as a compressed one."""
        rest = b""
        for part in parts:
            *lines, rest = (rest + part).split(b"\n")
            if len(rest) > LONGEST_LINE:
                head, _, rest = rest.rpartition(b" ") if b" " in rest else (rest, b"", b"")
                lines.append(head)
            yield b"".join(line + b"\n" for line in self.own_items(lines))
        yield from self.own_items([rest] if rest else [])


def _next_boundary(file: IO[bytes], place: int, is_prose: bool) -> int:
    """Where the next line begins or, if that is far and the file is prose, a word."""
    file.seek(place)
    while place and len(line := file.readline(LONGEST_LINE)) == LONGEST_LINE:
        if line.endswith(b"\n"):
            break
        if is_prose and (gaps := [at for at in map(line.rfind, b"\r ") if at >= 0]):
            return file.tell() - len(line) + gaps[0]
    return file.tell()


class Stretch(io.RawIOBase):
    """A range of a file's bytes, to be read as a file."""

    def __init__(self, file: IO[bytes], begin: int, end: int) -> None:
        self._file, self._begin, self._left = file, begin, end - begin
        file.seek(begin)

    def locating_errors(self, items: Iterable[Item], label: str) -> Iterator[Item]:
        """What a reader makes of the stretch, with an error's line counted from the file's start.

        The earlier lines are counted only once there is an error, as that reads them all.
        """
        try:
            yield from items
        except InputError as error:
            if place := re.match(rf"({re.escape(label)}:)(\d+)(.*)", str(error), re.DOTALL):
                error.args = (f"{place[1]}{self._lines_before() + int(place[2])}{place[3]}",)
            raise

    def _lines_before(self) -> int:
        before, lines = io.BufferedReader(Stretch(self._file, 0, self._begin)), 0
        while part := before.read(LONGEST_LINE) + before.readline(LONGEST_LINE):
            lines += count_lines(with_line_feeds(part))
        return lines

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        part = self._file.read(min(len(buffer), self._left))
        buffer[: len(part)] = part
        self._left -= len(part)
        return len(part)
