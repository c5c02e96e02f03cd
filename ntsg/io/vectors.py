"""Reading word vectors in word2vec's text and binary formats, and in GloVe's."""

import re
from codecs import BOM_UTF8
from collections.abc import Iterator
from itertools import chain, islice
from typing import IO

import numpy as np

from ntsg.arrays import Floats
from ntsg.errors import InputError
from ntsg.io.replacement import PathLike

LINES_AT_ONCE = 1 << 12
BYTES_AT_ONCE = 1 << 22
LONGEST_LINE = 1 << 20  # bytes
FASTTEXT_MAGIC = (793712314).to_bytes(4, "little")
_HEADER = re.compile(rb"(\d{1,10})[ \t]+([1-9]\d{0,5})\s*")
_NUMBER = re.compile(rb"(?i)[-+]?(?:[\d.]+(?:e[-+]?\d+)?|nan|inf)")

Block = tuple[list[bytes], Floats]


def read_vectors(path: PathLike) -> tuple[list[str], Floats]:
    """The words in the file's order, and a row for each. The file may be compressed."""
    from xopen import xopen

    try:
        with xopen(path, "rb", threads=0) as file:
            count, blocks = _opened(file)
            keys, rows = zip(([], None), *blocks, strict=True)
        # The original word2vec cuts long words short, even within a character.
        words = [key.decode(errors="replace") for key in chain.from_iterable(keys)]
        if not words or count not in (None, len(words)):
            raise InputError(f"it should have {count or 'some'} words, and has {len(words)}")
    except (ValueError, EOFError) as error:
        raise InputError(
            f"cannot read word vectors from {path}: {error!s:.200}; give init= (--init) "
            "a whole ntsg model, or a .vec or .bin file as word2vec writes them"
        ) from None
    return words, np.concatenate(rows[1:])


def _opened(file: IO[bytes]) -> tuple[int | None, Iterator[Block]]:
    """How many words the header promises, if there is one, and the blocks that follow."""
    first = file.readline(LONGEST_LINE).removeprefix(BOM_UTF8)
    if first.startswith(FASTTEXT_MAGIC):
        raise InputError("it is a fastText model, whose vectors are in the .vec file beside it")
    if header := _HEADER.fullmatch(first):
        count, dim = int(header[1]), int(header[2])
        first = file.readline(LONGEST_LINE)
        if len(first.split()) <= dim or not _is_text(first):
            return count, _binary_blocks(first, file, dim)
        return count, _text_blocks(chain([first], file), dim)
    if not _is_text(first):
        raise InputError("its first line is neither two sizes nor a word and its numbers")
    return None, _text_blocks(chain([first], file), len(first.split()) - 1)


def _is_text(line: bytes) -> bool:
    return len(fields := line.split()) > 1 and bool(_NUMBER.fullmatch(fields[-1]))


def _text_blocks(lines: Iterator[bytes], dim: int) -> Iterator[Block]:
    filled = filter(bytes.strip, lines)
    while block := [line.rsplit(None, dim) for line in islice(filled, LINES_AT_ONCE)]:
        if short := [fields for fields in block if len(fields) <= dim]:
            raise InputError(f"the line of {short[0][0]!r:.40} lacks some of its {dim} numbers")
        numbers = chain.from_iterable(fields[1:] for fields in block)
        rows = np.fromiter(map(float, numbers), np.float32).reshape(-1, dim)
        yield [fields[0] for fields in block], rows


def _binary_blocks(data: bytes, file: IO[bytes], dim: int) -> Iterator[Block]:
    record = re.compile(rb"(?s)\n*+([^ ]*+) (.{%d})" % (4 * dim))
    while True:
        data += (more := file.read(BYTES_AT_ONCE))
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
