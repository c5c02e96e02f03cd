"""Reading word vectors in word2vec's text and binary formats, and in GloVe's."""

import io
import re
from codecs import BOM_UTF8
from collections.abc import Iterator
from itertools import chain, islice
from typing import IO, Any

import numpy as np

from ntsg.arrays import Floats
from ntsg.errors import InputError
from ntsg.io.replacement import PathLike

LINES_AT_ONCE = 1 << 12
BYTES_AT_ONCE = 1 << 22
MAX_FIRST_LINE_BYTES = 1 << 20  # a binary file may have no line break for much longer
FASTTEXT_MAGIC = (793712314).to_bytes(4, "little")
_HEADER = re.compile(rb"(\d{1,10})[ \t]+([1-9]\d{0,5})\s*")  # the numbers of words and dimensions
_NUMBER = re.compile(rb"(?i)[-+]?(?:[\d.]+(?:e[-+]?\d+)?|nan|inf)")

Block = tuple[list[bytes], Floats]  # some words, and a row for each


def read_vectors(path: PathLike) -> tuple[list[str], Floats]:
    """The words in the file's order, and a row for each. The file may be compressed."""
    from xopen import xopen

    words: list[str] = []
    tables: list[Floats] = []
    try:
        with xopen(path, "rb", threads=0) as decompressed:
            promised, blocks = _count_and_blocks(io.BufferedReader(_CheckedReader(decompressed)))
            for keys, rows in blocks:
                # The original word2vec cuts long words short, even within a character.
                words += [key.decode(errors="replace") for key in keys]
                tables.append(rows)
        if not words or promised not in (None, len(words)):
            raise InputError(f"it should have {promised or 'some'} words, and has {len(words)}")
    except InputError as error:
        raise InputError(
            f"cannot read word vectors from {path}: {error!s:.200}; give init= (--init) "
            "a whole ntsg model, or a .vec or .bin file as word2vec writes them"
        ) from None
    return words, np.concatenate(tables)


class _CheckedReader(io.RawIOBase):
    """A file whose failures to read or decompress are all InputErrors."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            data = self._file.read(len(buffer))
        except MemoryError:
            raise
        except Exception as error:  # each library that xopen may choose has its own classes
            raise InputError(f"it is damaged or cut short ({error})") from error
        buffer[: len(data)] = data
        return len(data)


def _count_and_blocks(file: IO[bytes]) -> tuple[int | None, Iterator[Block]]:
    """How many words the header promises, if there is one, and the blocks that follow."""
    first = file.readline(MAX_FIRST_LINE_BYTES).removeprefix(BOM_UTF8)
    if first.startswith(FASTTEXT_MAGIC):
        raise InputError("it is a fastText model, whose vectors are in the .vec file beside it")
    if header := _HEADER.fullmatch(first):
        count, dim = int(header[1]), int(header[2])
        first = file.readline(MAX_FIRST_LINE_BYTES)
        if len(first.split()) <= dim or not _is_text(first):
            return count, _binary_blocks(first, file, dim)
        return count, _text_blocks(chain([first], file), dim)
    if not _is_text(first):
        raise InputError("its first line is neither two sizes nor a word and its numbers")
    return None, _text_blocks(chain([first], file), len(first.split()) - 1)


def _is_text(line: bytes) -> bool:
    fields = line.split()
    return len(fields) > 1 and bool(_NUMBER.fullmatch(fields[-1]))


def _text_blocks(lines: Iterator[bytes], dim: int) -> Iterator[Block]:
    """Lines are split from the right, because some of GloVe's words contain spaces."""
    not_blank = filter(bytes.strip, lines)
    while block := [line.rsplit(None, dim) for line in islice(not_blank, LINES_AT_ONCE)]:
        if short := [fields for fields in block if len(fields) <= dim]:
            raise InputError(f"the line of {short[0][0]!r:.40} lacks some of its {dim} numbers")
        numbers = chain.from_iterable(fields[1:] for fields in block)
        try:
            values = np.fromiter(map(float, numbers), np.float32)
        except ValueError as error:  # its message quotes the field that is not a number
            raise InputError(str(error)) from None
        yield [fields[0] for fields in block], values.reshape(-1, dim)


def _binary_blocks(data: bytes, file: IO[bytes], dim: int) -> Iterator[Block]:
    """`data` is what has been read already of the first records."""
    # A record is a word, a space and `dim` floats. Some writers put a line break between records.
    record = re.compile(rb"(?s)\n*+([^ ]*+) (.{%d})" % (4 * dim))
    while True:
        more = file.read(BYTES_AT_ONCE)
        data += more
        found, end = [], 0
        while match := record.match(data, end):
            found.append(match)
            end = match.end()
        if not found:
            break
        rows = np.frombuffer(b"".join(match[2] for match in found), "<f4").reshape(-1, dim)
        yield [match[1] for match in found], rows
        data = data[end:]
    if more or data.strip():
        raise InputError("it ends within a vector")
