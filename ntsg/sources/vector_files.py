"""Reading word vectors in word2vec's text and binary formats, and in GloVe's."""

import io
import re
from codecs import BOM_UTF8, BOM_UTF16_BE, BOM_UTF16_LE, utf_8_decode
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from typing import IO

import numpy as np

from ntsg.arrays import Floats
from ntsg.errors import BadFileError, InputError
from ntsg.io.replacement import PathLike
from ntsg.sources.archives import zip_members
from ntsg.sources.decoding import read_lines, read_utf8
from ntsg.sources.paths import is_hidden
from ntsg.sources.streams import Stream, UnreadableError

LINES_AT_ONCE = 1 << 12
BYTES_AT_ONCE = 1 << 22
MAX_FIRST_LINE_BYTES = 1 << 20  # a binary file may have no line break for much longer
# word2vec and its ports cut a long word short, even within a character, but not below this size.
MIN_CUT_WORD_BYTES = 48
FASTTEXT_MAGIC = (793712314).to_bytes(4, "little")
ZIP_MAGIC = b"PK\3\4"
_HEADER = re.compile(rb"\s*(\d{1,10})[ \t]+([1-9]\d{0,5})\s*")  # how many words and dimensions
_NUMBER = re.compile(rb"(?i)[-+]?(?:(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?|nan|inf)")

Block = tuple[list[bytes], Floats]  # some words, and a row for each


def read_vectors(path: PathLike, encoding: str = "utf-8") -> tuple[list[str], Floats]:
    """The words in the file's order, and a row for each. The file may be compressed, or the only
    one in a zip archive. `encoding` is for a file that is not in UTF-8."""
    try:
        with Path(path).open("rb") as file, Stream(file, str(path)).decompressed() as stream:
            is_zip = stream.head.startswith(ZIP_MAGIC)
            keys, rows = _read_only_member(stream) if is_zip else _read(stream)
        return _decoded(keys, encoding), rows
    except (InputError, UnreadableError) as error:
        raise BadFileError(
            f"cannot read word vectors from {path}, and it is not an ntsg file: {error!s:.300}"
        ) from None


def _read_only_member(archive: Stream) -> Block:
    from zipfile import BadZipFile, ZipFile

    def is_content(name: str) -> bool:
        return not any(map(is_hidden, name.split("/"))) and not name.endswith("/")

    with archive.seekable_file() as file:
        try:
            names = list(filter(is_content, ZipFile(file).namelist()))
        except (BadZipFile, NotImplementedError, UnicodeDecodeError) as error:
            raise InputError(f"the archive is damaged or cut short ({error})") from None
        if len(names) != 1:
            shown = ", ".join(names[:5])
            raise InputError(f"the archive has {len(names)} files ({shown}); unpack the one to use")
        file.seek(0)
        members = zip_members(Stream(file, archive.label))
        member = next(content for name, content in members if content and is_content(name))
        with Stream(member, archive.label).decompressed() as stream:
            return _read(stream)


def _read(stream: Stream) -> Block:
    promised, blocks = _count_and_blocks(stream)
    keys: list[bytes] = []
    tables: list[Floats] = []
    for block_keys, rows in blocks:
        keys += block_keys
        tables.append(rows)
    # There may be more than were promised: GloVe's header leaves its last row, <unk>, uncounted.
    if len(keys) < max(promised, 1):
        raise InputError(f"it should have {promised or 'some'} words, and has {len(keys)}")
    return keys, np.concatenate(tables)


def _count_and_blocks(stream: Stream) -> tuple[int, Iterator[Block]]:
    """How many words the header promises, or 0 if there is none, and the blocks that follow."""
    head, file = stream.head, io.BufferedReader(stream, BYTES_AT_ONCE)
    if head.startswith(FASTTEXT_MAGIC):
        raise InputError("it is a fastText model, whose vectors are in the .vec file beside it")
    beginning: Iterator[bytes] = iter(lambda: file.readline(MAX_FIRST_LINE_BYTES), b"")
    lines: Iterator[bytes] = iter(file)
    # UTF-16 and bare carriage returns hide the ends of lines. No binary file has either.
    if head.startswith((BOM_UTF16_LE, BOM_UTF16_BE)) or (b"\r" in head and b"\n" not in head):
        beginning = lines = map(str.encode, read_lines(read_utf8(stream, "utf-8"), stream.label))
    first = next(filter(bytes.strip, beginning), b"").removeprefix(BOM_UTF8)
    if header := _HEADER.fullmatch(first):
        count, dim = int(header[1]), int(header[2])
        first = b""
        for line in beginning:  # a blank line may be part of a binary record
            first += line
            if line.strip():
                break
        if _is_text(first):
            return count, _text_blocks(chain([first], lines), dim)
        return count, _binary_blocks(first, file, dim)
    if not _is_text(first):
        raise InputError(
            "its first line is neither two sizes nor a word and its numbers; give an ntsg model, "
            "or a .vec or .bin file as word2vec writes them"
        )
    fields = first.split()
    key_fields = max((n for n, f in enumerate(fields, 1) if not _NUMBER.fullmatch(f)), default=0)
    if not key_fields and not first[:1].isspace():  # the word is itself a number, and not blank
        key_fields = 1
    dim = len(fields) - key_fields
    return 0, _text_blocks(chain([first], lines), dim)


def _is_text(line: bytes) -> bool:
    """Whether a line is a word and decimal numbers. A binary record hardly ever looks like one."""
    fields = line.split()
    has_controls = re.search(rb"[\0-\x08]", b"".join(fields[1:]))
    return len(fields) > 1 and bool(_NUMBER.fullmatch(fields[-1])) and not has_controls


def _text_blocks(lines: Iterator[bytes], dim: int) -> Iterator[Block]:
    not_blank = filter(bytes.strip, lines)
    while block := list(islice(not_blank, LINES_AT_ONCE)):
        yield _plain_block(block, dim) or _irregular_block(block, dim)


def _plain_block(lines: list[bytes], dim: int) -> Block | None:
    """The usual case, in which every line has one field before its numbers."""
    halves = [line.split(None, 1) for line in lines]
    with suppress(ValueError):
        rows = _numbers([numbers for _, numbers in halves])
        if rows.shape == (len(lines), dim):
            return [key for key, _ in halves], rows
    return None


def _irregular_block(lines: list[bytes], dim: int) -> Block:
    """Lines are split from the right, because a word may contain spaces, or be blank."""
    keys, numbers = [], []
    for line in lines:
        fields = line.rsplit(None, dim)
        if len(fields) < dim + (not line[:1].isspace()):
            raise InputError(f"the line of {_shown(fields[0])} lacks some of its {dim} numbers")
        keys.append(b"".join(fields[:-dim]).strip())
        numbers.append(b" ".join(fields[-dim:]))
    ending_in_number = [k for k in keys if len(p := k.split()) > 1 and _NUMBER.fullmatch(p[-1])]
    if len(ending_in_number) > max(len(keys) / 2, 1):  # a few, like "windows 10", are words
        raise InputError(f"the line of {_shown(ending_in_number[0])} has more than {dim} numbers")
    try:
        return keys, _numbers(numbers)
    except ValueError as error:  # its message quotes the field that is not a number
        raise InputError(str(error).partition(" to float")[0] + " to a number") from None


def _numbers(lines: list[bytes]) -> Floats:
    return np.loadtxt(lines, np.float32, comments=None, ndmin=2, encoding="latin-1")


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


def _decoded(keys: list[bytes], encoding: str) -> list[str]:
    """As for a corpus, the named encoding applies unless the file is valid UTF-8."""
    with suppress(UnicodeDecodeError):
        return [_from_utf8(key) for key in keys]
    try:
        return [key.decode(encoding) for key in keys]
    except UnicodeDecodeError as error:
        raise InputError(
            f"the word {_shown(error.object)} is not valid {encoding}; name the file's encoding "
            "with encoding= (--encoding), for example cp1252 or latin-1"
        ) from None


def _from_utf8(key: bytes) -> str:
    word, size = utf_8_decode(key, "strict", len(key) < MIN_CUT_WORD_BYTES)
    return word if size == len(key) else word + "\ufffd"


def _shown(key: bytes) -> str:
    return repr(key[:40].decode(errors="backslashreplace"))
