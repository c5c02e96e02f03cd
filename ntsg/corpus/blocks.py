"""Any source as blocks of similar size, which threads can take independently.

A block is either UTF-8, in which a line feed ends a document and no word is cut, or a list of
token lists. Plain files never become Python strings on the way.
"""

import codecs
from collections.abc import Iterable, Iterator
from itertools import chain

from ntsg.corpus import decoding
from ntsg.corpus.documents import checked_texts, documents_in
from ntsg.corpus.files import File, Reading, Source, resolve
from ntsg.corpus.limits import check_word_size
from ntsg.corpus.tokenizer import Tokenizer, as_lines

Block = bytes | list[list[str]]

_BYTES_PER_TOKEN = 8  # roughly, to size blocks of token lists like those of text


def read_blocks(source: Source, tokenizer: Tokenizer, reading: Reading) -> Iterator[Block]:
    files, given = resolve(source)
    parts = chain(
        chain.from_iterable(_file_parts(file, tokenizer, reading) for file in files),
        _document_parts(checked_texts(given), tokenizer),
    )
    return _gather(parts)


def _file_parts(file: File, tokenizer: Tokenizer, reading: Reading) -> Iterator[bytes | list[str]]:
    layout = file.layout(reading)
    if layout in ("json", "table"):
        texts = (document.text for document in documents_in(file, reading))
        return _document_parts(texts, tokenizer)
    blocks = decoding.read_utf8(file.path, reading.encoding)
    if layout == "whole":
        blocks = (block.replace(b"\n", b" ") for block in blocks)
    return _between_words(blocks, tokenizer, decoding.name_of(file.path))


def _document_parts(
    texts: Iterable[str | list[str]], tokenizer: Tokenizer
) -> Iterator[bytes | list[str]]:
    size = decoding.BLOCK_BYTES
    for text in texts:
        if not isinstance(text, str):
            yield text
        elif len(text) <= size:
            yield as_lines([text])
        else:
            slices = (as_lines([text[at : at + size]])[:-1] for at in range(0, len(text), size))
            yield from _between_words(slices, tokenizer, "the corpus")


def _between_words(blocks: Iterable[bytes], tokenizer: Tokenizer, name: str) -> Iterator[bytes]:
    """Move each block's end back to where it cuts no word, and end the last with a line feed."""
    rest = b""
    for block in blocks:
        if cut := max(block.rfind(b" "), block.rfind(b"\n")) + 1:
            yield b"".join([rest, memoryview(block)[:cut]])
            rest = block[cut:]
            continue
        # No space at all: only the rule can tell where the last word begins.
        block = rest + block
        text, _ = codecs.utf_8_decode(block, "surrogatepass", False)
        cut = len(text[: tokenizer.unfinished_from(text)].encode("utf-8", "surrogatepass"))
        yield block[:cut]
        rest = block[cut:]
        check_word_size(len(rest) - 3, text[-20:], name)  # 3: a part of the next character
    yield rest + b"\n"


def _gather(parts: Iterable[bytes | list[str]]) -> Iterator[Block]:
    """Join small parts of the same kind, so that a block is worth handing to a thread."""
    lines: list[bytes] = []
    token_lists: list[list[str]] = []
    size = 0
    for part in chain(parts, [None]):
        changes_kind = lines if isinstance(part, list) else token_lists
        if changes_kind or size >= decoding.BLOCK_BYTES // 2 or part is None:
            yield token_lists or b"".join(lines)
            lines, token_lists, size = [], [], 0
        if isinstance(part, list):
            token_lists.append(part)
            size += _BYTES_PER_TOKEN * (len(part) + 1)
        elif part:
            lines.append(part)
            size += len(part)
