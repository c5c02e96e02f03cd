"""Any source as blocks of similar size, which threads can take independently.

A block is either the pieces of some UTF-8, in which a line feed ends a document and no word is cut,
or a list of token lists. Plain files never become Python strings on the way.
"""

import codecs
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import TYPE_CHECKING

from ntsg.runtime.ranks import ALONE, Ranks
from ntsg.settings import Reading
from ntsg.sources import streams
from ntsg.sources.documents import read_contents
from ntsg.sources.limits import check_word_size
from ntsg.sources.paths import Source
from ntsg.sources.records import Document
from ntsg.text.lemmatizers import Lemmatizer
from ntsg.text.tokenizer import Tokenizer, as_line

if TYPE_CHECKING:
    from ntsg.sources.files import PlainText

TextBlock = tuple[bytes | memoryview, ...] | list[list[str]]
Part = bytes | memoryview | list[str]

BLOCK_BYTES = 1 << 22
_OBJECT_BYTES = 48  # what a small Python object takes, roughly
# Up to the last line feed, or bare space between words: no word or mark reaches across either.
_UP_TO_LAST_GAP = re.compile(rb"(?s).*(?:\n|[0-9A-Za-z\x80-\xff]{2} (?=[0-9A-Za-z\x80-\xff]))")


def read_blocks(
    source: Source,
    tokenizer: Tokenizer,
    reading: Reading,
    ranks: Ranks = ALONE,
    lemmatizer: Lemmatizer | None = None,
) -> Iterator[TextBlock]:
    parts = (
        _document_parts(content, tokenizer, lemmatizer)
        if isinstance(content, Iterator)
        else _plain_parts(content, tokenizer)
        for content in read_contents(source, reading, ranks)
    )
    return _gather_blocks(chain.from_iterable(parts))


def _plain_parts(content: "PlainText", tokenizer: Tokenizer) -> Iterator[Part]:
    file, _, parts, is_one_document = content
    if is_one_document:
        parts = chain((part.replace(b"\n", b"\r") for part in parts), [b"\n"])
    return _cut_between_words(parts, tokenizer, file.label)


def _document_parts(
    documents: Iterable[Document], tokenizer: Tokenizer, lemmatizer: Lemmatizer | None
) -> Iterator[Part]:
    size = streams.READ_BYTES
    for document in documents:
        text = document.text
        if lemmatizer:
            lemmatizer.note(document)
        if not isinstance(text, str):
            yield text
        elif len(text) <= size:
            yield as_line(text)
        else:
            slices = (as_line(text[at : at + size])[:-1] for at in range(0, len(text), size))
            yield from _cut_between_words(chain(slices, [b"\n"]), tokenizer, document.origin)


def _cut_between_words(
    parts: Iterable[bytes], tokenizer: Tokenizer, name: str
) -> Iterator[bytes | memoryview]:
    """Cut the same text so that no cut is inside a word, and end its last line."""
    rest, is_ended = b"", True
    for part in parts:
        is_ended = part.endswith(b"\n")
        if found := _UP_TO_LAST_GAP.match(part):
            # The text up to an early gap completes what was left over from the last part.
            first = (_UP_TO_LAST_GAP.match(part, 0, 200) or found).end()
            yield rest + part[:first]
            yield memoryview(part)[first : found.end()]  # the bulk is copied only into its block
            rest = part[found.end() :]
            continue
        # With no such gap, only the tokenizer can tell where the last word begins.
        part = rest + part
        text, _ = codecs.utf_8_decode(part, "surrogatepass", False)
        unfinished = tokenizer.safe_cut(text)
        cut = len(text[:unfinished].encode("utf-8", "surrogatepass"))
        yield part[:cut]
        rest = part[cut:]
        check_word_size(len(rest) - 3, text[unfinished:], name)  # 3: an incomplete character
    if not is_ended:
        yield rest + b"\n"


def _gather_blocks(parts: Iterable[Part]) -> Iterator[TextBlock]:
    """Join parts of the same kind, until a block is worth handing to a thread."""
    lines: list[bytes | memoryview] = []
    token_lists: list[list[str]] = []
    size = 0
    for part in parts:
        changes_kind = bool(lines if isinstance(part, list) else token_lists)
        if changes_kind or size >= BLOCK_BYTES:
            yield token_lists or tuple(lines)
            lines, token_lists, size = [], [], 0
        if isinstance(part, list):
            token_lists.append(part)
            size += _OBJECT_BYTES * (len(part) + 1)
        else:
            lines.append(part)
            size += len(part) + _OBJECT_BYTES
    yield token_lists or tuple(lines)
