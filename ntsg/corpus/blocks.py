"""Any source as blocks of similar size, which threads can take independently.

A block is either UTF-8, in which a line feed ends a document and no word is cut, or a list of
token lists. Plain files never become Python strings on the way.
"""

import codecs
import re
from collections.abc import Iterable, Iterator
from itertools import chain

from ntsg.corpus import decoding
from ntsg.corpus.documents import documents_in
from ntsg.corpus.given import given_records
from ntsg.corpus.limits import check_word_size
from ntsg.corpus.reading import Reading
from ntsg.corpus.sources import File, Source, resolve
from ntsg.corpus.tokenizer import Tokenizer, as_line

Block = bytes | list[list[str]]
Part = bytes | list[str]

BLOCK_BYTES = 1 << 22
_OBJECT_BYTES = 48  # what a small Python object takes, roughly
# Up to the last line feed, or bare space between words: no word or mark reaches across either.
_TO_LAST_GAP = re.compile(rb"(?s).*(?:\n|[0-9A-Za-z\x80-\xff]{2} (?=[0-9A-Za-z\x80-\xff]))")


def read_blocks(source: Source, tokenizer: Tokenizer, reading: Reading) -> Iterator[Block]:
    files, given = resolve(source, reading.text_field)
    parts = chain(
        chain.from_iterable(_file_parts(file, tokenizer, reading) for file in files),
        _document_parts((text for text, _ in given_records(given, reading.text_field)), tokenizer),
    )
    return _gather(parts)


def _file_parts(file: File, tokenizer: Tokenizer, reading: Reading) -> Iterator[Part]:
    layout = file.layout(reading)
    if layout in ("json", "table"):
        texts = (document.text for document in documents_in(file, reading))
        return _document_parts(texts, tokenizer)
    parts = decoding.read_utf8(file.path, reading.encoding)
    if layout == "whole":
        parts = (part.replace(b"\n", b"\r") for part in parts)
    return _between_words(parts, tokenizer, decoding.name_of(file.path))


def _document_parts(texts: Iterable[str | list[str]], tokenizer: Tokenizer) -> Iterator[Part]:
    size = decoding.READ_BYTES
    for text in texts:
        if not isinstance(text, str):
            yield text
        elif len(text) <= size:
            yield as_line(text)
        else:
            slices = (as_line(text[at : at + size])[:-1] for at in range(0, len(text), size))
            yield from _between_words(slices, tokenizer, "the corpus")


def _between_words(parts: Iterable[bytes], tokenizer: Tokenizer, name: str) -> Iterator[Part]:
    """Cut the same text so that no cut is inside a word, and end it with a line feed."""
    rest = b""
    for part in parts:
        if found := _TO_LAST_GAP.match(part):
            yield rest + memoryview(part)[: found.end()]
            rest = part[found.end() :]
            continue
        # Only the rule can tell where the last word begins.
        part = rest + part
        text, _ = codecs.utf_8_decode(part, "surrogatepass", False)
        unfinished = tokenizer.unfinished_from(text)
        cut = len(text[:unfinished].encode("utf-8", "surrogatepass"))
        yield part[:cut]
        rest = part[cut:]
        check_word_size(len(rest) - 3, text[unfinished:], name)  # 3: an incomplete character
    yield rest + b"\n"


def _gather(parts: Iterable[Part]) -> Iterator[Block]:
    """Join parts of the same kind, until a block is worth handing to a thread."""
    lines: list[bytes] = []
    token_lists: list[list[str]] = []
    size = 0
    for part in parts:
        changes_kind = lines if isinstance(part, list) else token_lists
        if changes_kind or size >= BLOCK_BYTES:
            yield token_lists or b"".join(lines)
            lines, token_lists, size = [], [], 0
        if isinstance(part, list):
            token_lists.append(part)
            size += _OBJECT_BYTES * (len(part) + 1)
        else:
            lines.append(part)
            size += len(part) + _OBJECT_BYTES
    yield token_lists or b"".join(lines)
