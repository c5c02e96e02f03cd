"""A corpus in pieces of bounded size, and a batch of them in the form that an index stores."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ntsg.arrays import Ids, Marks, Mask, Offsets, offsets_of
from ntsg.backends.interner import count_lines
from ntsg.corpus.encoder import Encoder
from ntsg.runtime.batches import batched
from ntsg.sources import Document
from ntsg.sources.index_file import BLANK, SPANS_LINES, TOKEN_END, Record, kind_of_document
from ntsg.sources.limits import check_record_size
from ntsg.text.characters import continuation_bytes
from ntsg.text.tokenizer import as_line

if TYPE_CHECKING:
    from ntsg.sources.files import Content, PlainText

PIECE_LENGTH = 1 << 18  # characters, or tokens of a list; a longer document is read in pieces
_OVERLAP = 2048  # neighbouring pieces share this much, so that the word rule sees across each cut
# Each batch looks up its distinct words anew, so it has several times the text of a query's.
_BATCH_SCALE, _MAX_PIECES = 8, 1 << 13
_LINE_FEED = ord("\n")


class Lines(NamedTuple):
    """Whole lines of a plain file, each a document. They never become Python strings."""

    utf8: bytes
    fields: Mapping[str, Any]
    file: str
    line: int  # the number of the first


class Piece(NamedTuple):
    """A document, the UTF-8 of some `Lines`, or a stretch of a long document with some of the text
    on each side."""

    text: Any
    own: slice | None  # of a stretch; a word that starts outside it belongs to a neighbour
    line: int
    kind: int
    record: Record | None  # None if the piece has the same record as the one before it


class Batch(NamedTuple):
    """Some pieces as they are stored. It has a row for each document, or stretch of one, and its
    offsets count from the start of its text."""

    records: list[Record]  # those that no earlier batch has
    record_counts: Offsets  # how many of those have begun by each row
    begins_document: Mask
    lines: Offsets
    kinds: np.ndarray
    sizes: Offsets  # each row's tokens, even if it is not kept
    kept_sizes: Offsets
    ids: Ids
    dropped_ids: Ids  # the tokens of the rows that are not kept
    marks: Marks
    spans: Offsets  # each token's start and then its end, in characters
    utf8: np.ndarray
    byte_offsets: Offsets  # (rows + 1,)
    character_offsets: Offsets  # (rows + 1,)
    continuations: Offsets  # for each byte that continues a character, the characters before it
    line_feeds: Offsets  # those that are also a file's


def documents_in(contents: Iterable["Content"]) -> Iterator[Document | Lines]:
    for content in contents:
        if isinstance(content, Iterator):
            yield from content
        elif content.is_one_document:
            yield content.as_one_document()
        else:
            yield from _lines_in(content)


def _lines_in(content: "PlainText") -> Iterator[Document | Lines]:
    """A line that reaches across parts may be of any length, so it is a document of its own."""
    fields, file = content.fields, content.file
    unfinished, line = bytearray(), 1
    for part in content.parts:
        begin, end = part.find(b"\n") + 1, part.rfind(b"\n") + 1
        if begin:
            unfinished += part[: begin - 1]
            yield Document(unfinished.decode(), fields, file.name, line)
            unfinished.clear()
            if whole_lines := part[begin:end]:
                yield Lines(whole_lines, fields, file.name, line + 1)
            line += count_lines(part)
        unfinished += part[end:]
        check_record_size(len(unfinished), file.label)
    if unfinished:
        yield Document(unfinished.decode(), fields, file.name, line)


def batches_of(documents: Iterable[Document | Lines]) -> Iterator[list[Piece]]:
    """Pieces in their order. A batch has either lists of tokens or texts, and never both."""
    for _, alike in groupby(_pieces(documents), _is_token_list):
        yield from batched(alike, lambda piece: len(piece.text) // _BATCH_SCALE, _MAX_PIECES)


def _is_token_list(piece: Piece) -> bool:
    return not isinstance(piece.text, str | bytes)


def _pieces(documents: Iterable[Document | Lines]) -> Iterator[Piece]:
    latest: tuple[Any, Any, Any] = None, None, None
    for document in documents:
        text, fields, file, line = document[:4]
        lemmas = None if isinstance(document, Lines) else document.lemmas
        is_shared = fields is latest[0] and file == latest[1] and lemmas is latest[2]
        record = None if is_shared else Record.of(file, fields, lemmas)
        latest = fields, file, lemmas
        if isinstance(document, Lines):
            yield Piece(text, None, line, 0, record)
        elif len(text) <= PIECE_LENGTH:
            yield Piece(text, None, line, kind_of_document(document), record)
        else:
            kind = kind_of_document(document)
            for start in range(0, len(text), PIECE_LENGTH):
                lead = min(start, _OVERLAP)
                stretch = text[start - lead : start + PIECE_LENGTH + _OVERLAP]
                own = slice(lead, lead + PIECE_LENGTH)
                yield Piece(stretch, own, line, kind, None if start else record)


class _Rows(NamedTuple):
    ids: Ids
    marks: Marks
    spans: Offsets  # (tokens, 2): in characters, from the start of the row's own text
    sizes: Offsets  # each row's tokens
    utf8: bytes
    byte_counts: Offsets  # each row's share of that


def encode_batch(encoder: Encoder, is_sought: Mask | None, pieces: list[Piece]) -> Batch:
    """With `is_sought`, a document that has none of those tokens is counted but not kept."""
    texts, owns, lines, kinds, records = zip(*pieces, strict=True)
    row_counts = np.array([count_lines(t) if isinstance(t, bytes) else 1 for t in texts])
    first_rows = offsets_of(row_counts)[:-1]
    stretches = {row: own for row, own in zip(first_rows.tolist(), owns, strict=True) if own}
    read = _read_token_lists if _is_token_list(pieces[0]) else _read_texts
    rows = read(encoder, pieces, stretches)

    sizes, row_kinds = rows.sizes, np.array(kinds, np.uint8).repeat(row_counts)
    are_lines = np.array([isinstance(text, bytes) for text in texts]).repeat(row_counts)
    row_kinds[_blank_rows(rows, are_lines)] = BLANK
    begins_document = np.ones(len(sizes), bool)
    begins_document[[row for row, own in stretches.items() if own.start]] = False
    dropped_ids = rows.ids[:0]
    if is_sought is not None:
        rows, dropped_ids = _only_sought(rows, is_sought, always=list(stretches))

    utf8, byte_offsets = np.frombuffer(rows.utf8, np.uint8), offsets_of(rows.byte_counts)
    continuing = continuation_bytes(utf8)
    character_offsets = byte_offsets - continuing.searchsorted(byte_offsets)
    spans = rows.spans.reshape(-1)
    spans += character_offsets[:-1].repeat(2 * rows.sizes)
    spans_lines = row_kinds & SPANS_LINES > 0
    line_feeds = np.flatnonzero(utf8 == _LINE_FEED) if spans_lines.any() else continuing[:0]
    line_feeds = line_feeds[spans_lines[byte_offsets.searchsorted(line_feeds, "right") - 1]]
    return Batch(
        records=list(filter(None, records)),
        record_counts=np.cumsum([record is not None for record in records]).repeat(row_counts),
        begins_document=begins_document,
        lines=(np.array(lines) - first_rows).repeat(row_counts) + np.arange(len(sizes)),
        kinds=row_kinds,
        sizes=sizes,
        kept_sizes=rows.sizes,
        ids=rows.ids,
        dropped_ids=dropped_ids,
        marks=rows.marks,
        spans=spans,
        utf8=utf8,
        byte_offsets=byte_offsets,
        character_offsets=character_offsets,
        continuations=continuing - np.arange(len(continuing)),
        line_feeds=line_feeds - continuing.searchsorted(line_feeds),
    )


def _read_texts(encoder: Encoder, pieces: list[Piece], stretches: dict[int, slice]) -> _Rows:
    lines, stored, byte_counts = [], [], []
    for text, own, *_ in pieces:
        if isinstance(text, bytes):
            ends = np.flatnonzero(np.frombuffer(text, np.uint8) == _LINE_FEED)
            lines.append(text)
            stored.append(text.replace(b"\n", b""))
            byte_counts += (np.diff(ends, prepend=-1) - 1).tolist()
        else:
            lines.append(as_line(text))
            stored.append(_as_utf8(text[own] if own else text))
            byte_counts.append(len(stored[-1]))
    (ids, marks, starts), spans = encoder.locate_in_lines(b"".join(lines))
    rows = _Rows(ids, marks, spans, np.diff(starts), b"".join(stored), np.array(byte_counts))
    return _without_overlaps(rows, stretches)


def _read_token_lists(encoder: Encoder, pieces: list[Piece], stretches: dict[int, slice]) -> _Rows:
    (ids, marks, starts), spans = encoder.locate([piece.text for piece in pieces])
    stored = [_as_utf8(_joined(text[own] if own else text)) for text, own, *_ in pieces]
    byte_counts = np.array(list(map(len, stored)))
    rows = _Rows(ids, marks, spans, np.diff(starts), b"".join(stored), byte_counts)
    rows = _without_overlaps(rows, stretches)
    # The spans count tokens, and must count characters.
    tokens = [text[own.start :] if own else text for text, own, *_ in pieces]
    offsets = offsets_of([len(token) + 1 for own_tokens in tokens for token in own_tokens])
    firsts = offsets_of(list(map(len, tokens)))[:-1].repeat(rows.sizes)[:, None]
    return rows._replace(spans=offsets[firsts + rows.spans] - offsets[firsts] - (0, 1))


def _as_utf8(text: str) -> bytes:
    return text.encode("utf-8", "surrogatepass")


def _joined(tokens: Sequence[str]) -> str:
    return "".join([token.replace(TOKEN_END, " ") + TOKEN_END for token in tokens])


def _without_overlaps(rows: _Rows, stretches: dict[int, slice]) -> _Rows:
    """Leave each stretch only its own tokens, with their spans counted from its own start."""
    if not stretches:
        return rows
    starts, sizes, is_own = offsets_of(rows.sizes), rows.sizes.copy(), np.ones(len(rows.ids), bool)
    for row, own in stretches.items():
        tokens = slice(*starts[row : row + 2])
        is_own[tokens] = (own.start <= rows.spans[tokens, 0]) & (rows.spans[tokens, 0] < own.stop)
        rows.spans[tokens] -= own.start
        sizes[row] = np.count_nonzero(is_own[tokens])
    spans = rows.spans.compress(is_own, axis=0)
    return rows._replace(ids=rows.ids[is_own], marks=rows.marks[is_own], spans=spans, sizes=sizes)


def _blank_rows(rows: _Rows, candidates: Mask) -> Offsets:
    wordless = np.flatnonzero(candidates & (rows.sizes == 0))
    return wordless[[not text.decode().strip() for text in _texts_of(rows, wordless)]]


def _texts_of(rows: _Rows, which: Offsets) -> list[bytes]:
    bounds = offsets_of(rows.byte_counts)
    ranges = zip(bounds[which].tolist(), bounds[which + 1].tolist(), strict=True)
    return [rows.utf8[begin:end] for begin, end in ranges]


def _only_sought(rows: _Rows, is_sought: Mask, always: list[int]) -> tuple[_Rows, Ids]:
    """Empty the rows that have no sought token, and also give the tokens that they had."""
    is_kept = np.zeros(len(rows.sizes), bool)
    is_kept[always] = True
    hits = np.flatnonzero(is_sought.take(rows.ids))
    is_kept[offsets_of(rows.sizes).searchsorted(hits, "right") - 1] = True
    has_kept_row = is_kept.repeat(rows.sizes)
    kept = np.flatnonzero(has_kept_row)
    tokens = rows.ids[kept], rows.marks[kept], rows.spans.take(kept, axis=0)
    utf8 = b"".join(_texts_of(rows, np.flatnonzero(is_kept)))
    kept_rows = _Rows(*tokens, rows.sizes * is_kept, utf8, rows.byte_counts * is_kept)
    return kept_rows, rows.ids[~has_kept_row]
