"""Making an index from a corpus in one pass and in bounded memory, or opening a saved one."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from functools import partial
from typing import NamedTuple

import numpy as np

from ntsg.arrays import Ids, Marks, Offsets, blocks, offsets_of
from ntsg.corpus.encoder import Encoder
from ntsg.corpus.excerpts import PAGE
from ntsg.corpus.field_columns import ColumnWriter
from ntsg.corpus.index import Index, vocabulary_fingerprint
from ntsg.corpus.members import PhraseMembers
from ntsg.corpus.scratch import ScratchFile, scratch_array
from ntsg.errors import InputError
from ntsg.io.container import interpreting
from ntsg.io.stored import Stored
from ntsg.runtime.batches import batched
from ntsg.runtime.threads import available_cores, ordered_map
from ntsg.settings import DEFAULT_READING, Reading
from ntsg.sources import Document, read_documents
from ntsg.sources.index_file import (
    INDEX,
    SPANS_LINES,
    TOKEN_END,
    Record,
    check_reading,
    describe_reading,
    is_index_file,
    kind_of_document,
    open_index_file,
    stored_documents,
)
from ntsg.sources.paths import Source, corpus_name
from ntsg.text import Text

CorpusOrIndex = Source | Index
Advance = Callable[[int], object]  # hears of each further number of tokens that have been read

PIECE_LENGTH = 1 << 18  # characters, or tokens of a list; a longer document is read in pieces
MAX_NARROW_TOKENS = 1 << 31  # positions below this fit in 32 bits
_OVERLAP = 2048  # that neighbouring pieces share, so that the word rule sees across each cut
# Each batch looks up its distinct words anew, so it has several times the text of a query's.
_BATCH_SCALE, _MAX_PIECES = 4, 1 << 13
_MAX_THREADS = 8  # one thread reads and writes for them all, so more would only hold more batches
_SORTED_AT_ONCE = 1 << 20  # tokens


def index_of(
    corpus: CorpusOrIndex,
    encoder: Encoder,
    reading: Reading = DEFAULT_READING,
    threads: int | None = None,
    only: Sequence[int] | None = None,
    advance: Advance = lambda tokens: None,
) -> Index:
    """The index that `corpus` is or names, or else a temporary one that is made from it.

    With `only`, a temporary index need answer only about those words, so it saves space by counting
    the documents that lack them without keeping their text.
    """
    if index := _existing_index(corpus, encoder, reading):
        return index
    assert not isinstance(corpus, Index)
    documents = read_documents(corpus, reading, keep_blank=True)
    return build_index(documents, encoder, threads, corpus_name(corpus), reading, only, advance)


def documents_of(
    corpus: CorpusOrIndex, encoder: Encoder, reading: Reading
) -> tuple[Iterator[Document], str]:
    """All the documents of a corpus or an index, and the name of the folder that it came from."""
    if index := _existing_index(corpus, encoder, reading):
        return stored_documents(index.contents), index.corpus_name
    assert not isinstance(corpus, Index)
    return read_documents(corpus, reading, keep_blank=True), corpus_name(corpus)


def _existing_index(corpus: CorpusOrIndex, encoder: Encoder, reading: Reading) -> Index | None:
    alone = corpus[0] if isinstance(corpus, list | tuple) and len(corpus) == 1 else None
    path = alone if isinstance(alone, os.PathLike) else corpus
    if isinstance(corpus, Index):
        index = corpus
    elif isinstance(path, str | os.PathLike) and is_index_file(path):
        contents = open_index_file(path)
        with contents.unchanged(), interpreting(path):
            index = Index(contents, encoder, os.fspath(path))
    else:
        return None
    name, description = index.path or "the index", index.contents.description
    if description.get("vocabulary") != vocabulary_fingerprint(encoder):
        raise InputError(
            f"{name} was made for a model with another vocabulary or word rule; "
            "make an index for this model with `ntsg index`"
        )
    check_reading(index.contents, name, reading)
    return index


def build_index(
    documents: Iterable[Document],
    encoder: Encoder,
    threads: int | None,
    name: str = "",
    reading: Reading = DEFAULT_READING,
    only: Sequence[int] | None = None,
    advance: Advance = lambda tokens: None,
) -> Index:
    """An index in temporary files. The documents are read once, so they may be a stream."""
    threads = min(threads or available_cores(), _MAX_THREADS)
    is_sought = None if only is None else _tokens_holding(only, encoder)
    batches = batched(_pieces(documents), lambda p: len(p.text) // _BATCH_SCALE, _MAX_PIECES)
    with ExitStack() as stack:
        writer = _Writer(stack, len(encoder.vocabulary))
        for batch in ordered_map(partial(_encode, encoder, is_sought), batches, threads):
            writer.append(batch)
            advance(int(batch.sizes.sum()))
        arrays = writer.finish(threads)
    description = {
        "vocabulary": vocabulary_fingerprint(encoder),
        "corpus_name": name,
        "columns": writer.columns.names,
        "reading": describe_reading(reading),
    }
    return Index(Stored(INDEX, description, arrays, arrays.__getitem__), encoder)


def _tokens_holding(words: Sequence[int], encoder: Encoder) -> np.ndarray:
    """A mask of these words and the phrases that have them. Its last entry is for unknown words."""
    is_sought = np.zeros(len(encoder.vocabulary) + 1, bool)
    is_sought[list(words)] = True
    members = PhraseMembers.of(encoder.vocabulary)
    is_sought[members.phrases[is_sought[members.ids]]] = True
    return is_sought


class _Piece(NamedTuple):
    """A document, or a stretch of a long one with some of the text on each side."""

    text: Text
    own: slice | None  # of a stretch; a word that starts outside it belongs to a neighbour
    line: int
    kind: int
    record: Record | None  # unless it is that of the piece before


def _pieces(documents: Iterable[Document]) -> Iterator[_Piece]:
    latest = Document("", {}, "", 0)  # no document has these very fields
    for document in documents:
        text, fields, file, line = document[:4]
        is_shared = fields is latest.fields and file == latest.file
        record = None if is_shared and document.lemmas is latest.lemmas else Record.of(document)
        latest, kind = document, kind_of_document(document)
        if len(text) <= PIECE_LENGTH:
            yield _Piece(text, None, line, kind, record)
            continue
        for start in range(0, len(text), PIECE_LENGTH):
            lead = min(start, _OVERLAP)
            stretch = text[start - lead : start + PIECE_LENGTH + _OVERLAP]
            own = slice(lead, lead + PIECE_LENGTH)
            yield _Piece(stretch, own, line, kind, None if start else record)


class _Batch(NamedTuple):
    """Some pieces as they are stored. Offsets count from the start of the batch's text."""

    pieces: list[_Piece]
    sizes: Offsets  # each piece's tokens, even if it is not kept
    counts: Offsets  # likewise each word's, after those of the unknown words
    kept_sizes: Offsets
    kept_counts: Offsets
    ids: Ids
    marks: Marks
    spans: Offsets  # each token's start and then its end, in characters
    utf8: np.ndarray
    lengths: Offsets  # of each piece's stored text, in characters
    continuations: Offsets  # for each byte that continues a character, the characters before it
    line_feeds: Offsets


def _encode(encoder: Encoder, is_sought: np.ndarray | None, pieces: list[_Piece]) -> _Batch:
    (ids, marks, starts), spans = encoder.locate([piece.text for piece in pieces], capitals=True)
    sizes, is_own = np.diff(starts), np.ones(len(ids), bool)
    texts, leads = [], np.zeros(len(pieces), np.int64)
    for number, piece in enumerate(pieces):
        text, own = piece.text, piece.own
        if own is None and isinstance(text, str):
            texts.append(text)
            continue
        tokens, own = slice(*starts[number : number + 2]), own or slice(0, len(text))
        is_own[tokens] = (own.start <= spans[tokens, 0]) & (spans[tokens, 0] < own.stop)
        sizes[number], leads[number] = np.count_nonzero(is_own[tokens]), own.start
        if isinstance(text, str):
            texts.append(text[own])
        else:  # its spans count tokens, and must count characters
            texts.append(_joined(text[own]))
            offsets = offsets_of([len(token) + 1 for token in text])
            spans[tokens], leads[number] = offsets[spans[tokens]] - (0, 1), offsets[own.start]
    if not is_own.all():
        ids, marks, spans = ids[is_own], marks[is_own], spans.compress(is_own, axis=0)
    counts = np.bincount(ids + 1, minlength=len(encoder.vocabulary) + 1)

    kept_sizes, kept_counts = sizes, counts
    if is_sought is not None:
        is_kept = np.array([piece.own is not None for piece in pieces])  # with its other pieces
        hits = np.flatnonzero(is_sought.take(ids))
        is_kept[offsets_of(sizes).searchsorted(hits, "right") - 1] = True
        kept = np.flatnonzero(is_kept.repeat(sizes))
        ids, marks, spans = ids[kept], marks[kept], spans.take(kept, axis=0)
        texts = [text if wanted else "" for text, wanted in zip(texts, is_kept, strict=True)]
        kept_sizes, kept_counts = sizes * is_kept, np.bincount(ids + 1, minlength=len(counts))

    lengths = np.array(list(map(len, texts)))
    text_starts = offsets_of(lengths)[:-1]
    spans = spans.reshape(-1)
    spans += (text_starts - leads).repeat(2 * kept_sizes)
    encoded = [text.encode("utf-8", "surrogatepass") for text in texts]
    utf8 = np.frombuffer(b"".join(encoded), np.uint8)
    continuing = np.flatnonzero(utf8.view(np.int8) < -0x40)  # the bytes 10xxxxxx
    line_feeds = np.flatnonzero(utf8 == ord("\n"))
    line_feeds -= continuing.searchsorted(line_feeds)
    spans_lines = np.array([piece.kind for piece in pieces]) & SPANS_LINES > 0
    line_feeds = line_feeds[spans_lines[text_starts.searchsorted(line_feeds, "right") - 1]]
    continuations = continuing - np.arange(len(continuing))
    stored = ids, marks, spans, utf8, lengths, continuations, line_feeds
    return _Batch(pieces, sizes, counts, kept_sizes, kept_counts, *stored)


def _joined(tokens: Sequence[str]) -> str:
    return "".join([token.replace(TOKEN_END, " ") + TOKEN_END for token in tokens])


class _Writer:
    """Appends batches, in their order, to a temporary file for each of the index's arrays."""

    def __init__(self, stack: ExitStack, words: int) -> None:
        made_last = ("word.", "block.", "record.value_ids")
        self._files = {
            array.name: stack.enter_context(ScratchFile(array.dtype))
            for array in INDEX.arrays
            if not array.name.startswith(made_last)
        }
        self.columns = ColumnWriter(stack)
        self._counts, self._kept_counts = np.zeros((2, words + 1), np.int64)
        self._characters = self._tokens_read = 0

    def append(self, batch: _Batch) -> None:
        self._append_documents(batch)
        self._append_spans(batch.spans)
        files, characters = self._files, int(batch.lengths.sum())
        page_starts = np.arange(-self._characters % PAGE, characters, PAGE)
        files["text.page_bytes"].append(self._byte_offsets(batch, page_starts))
        files["text.line_feeds"].append(self._characters + batch.line_feeds)
        files["text.utf8"].append(batch.utf8)
        files["token.word_ids"].append(batch.ids)
        files["token.punctuation"].append(batch.marks)
        self._counts += batch.counts
        self._kept_counts += batch.kept_counts
        self._characters += characters
        self._tokens_read += int(batch.sizes.sum())

    def finish(self, threads: int) -> dict[str, np.ndarray]:
        files = self._files
        ends = {
            "text.page_bytes": files["text.utf8"].length,
            "document.byte_offsets": files["text.utf8"].length,
            "document.character_offsets": self._characters,
            "document.token_offsets": files["token.word_ids"].length,
            "document.token_counts": self._tokens_read,
            "record.offsets": files["record.json"].length,
        }
        for name, end in ends.items():
            files[name].append(np.array([end]))
        arrays = {name: file.mapped() for name, file in files.items()}
        word_starts = offsets_of(self._kept_counts)
        return arrays | {
            "document.token_counts": np.diff(arrays["document.token_counts"]),
            "word.positions": _positions_by_word(arrays["token.word_ids"], word_starts, threads),
            "record.value_ids": self.columns.finish(),
            "word.offsets": word_starts,
            "word.counts": self._counts[1:],
        }

    def _append_documents(self, batch: _Batch) -> None:
        files = self._files
        _, owns, lines, kinds, records = zip(*batch.pieces, strict=True)
        has_record = np.array([record is not None for record in records])
        text_starts = offsets_of(batch.lengths)[:-1]
        columns = {
            "token_offsets": files["token.word_ids"].length + offsets_of(batch.kept_sizes)[:-1],
            "character_offsets": self._characters + text_starts,
            "byte_offsets": self._byte_offsets(batch, text_starts),
            "token_counts": self._tokens_read + offsets_of(batch.sizes)[:-1],  # sums until `finish`
            "lines": np.array(lines),
            "kinds": np.array(kinds),
            "record_ids": files["record.offsets"].length + has_record.cumsum() - 1,
        }
        begins_document = np.array([own is None or own.start == 0 for own in owns])
        for name, column in columns.items():
            files[f"document.{name}"].append(column[begins_document])
        new_records = list(filter(None, records))
        self.columns.append(new_records)
        new = [record.encoded() for record in new_records]
        starts = files["record.json"].length + offsets_of(list(map(len, new)))[:-1]
        files["record.offsets"].append(starts)
        files["record.json"].append(np.frombuffer(b"".join(new), np.uint8))

    def _append_spans(self, spans: Offsets) -> None:
        if not len(spans):
            return
        offsets, firsts = self._files["span.page_offsets"], self._files["span.page_firsts"]
        page_starts = np.arange(firsts.length * PAGE, self._characters + spans[-1] + 1, PAGE)
        firsts.append(offsets.length + spans.searchsorted(page_starts - self._characters))
        offsets.append(spans.astype(np.uint8) + np.uint8(self._characters % PAGE))  # modulo PAGE

    def _byte_offsets(self, batch: _Batch, characters: Offsets) -> Offsets:
        earlier = self._files["text.utf8"].length
        return earlier + characters + batch.continuations.searchsorted(characters, "right")


def _positions_by_word(tokens: Ids, word_starts: Offsets, threads: int) -> Ids:
    """A counting sort on disk: each block is sorted, and dealt out to its words' ranges."""
    from scipy.sparse import csr_array

    width = 1 if len(tokens) <= MAX_NARROW_TOKENS else 2
    positions = scratch_array(len(tokens), np.int32 if width == 1 else np.int64)
    steps = np.arange(min(len(tokens), _SORTED_AT_ONCE) + 1, dtype=np.int32)

    def sort(block: slice) -> tuple[np.ndarray, Ids]:
        # Transposing the one-hot matrix of the tokens is a counting sort, which NumPy lacks.
        size = block.stop - block.start
        entries = np.ones(size, bool), tokens[block] + 1, steps[: size + 1]
        by_word = csr_array(entries, shape=(size, len(word_starts) - 1)).tocsc()
        return by_word.indices + positions.dtype.type(block.start), by_word.indptr

    next_free = word_starts[:-1].copy()
    for found, bounds in ordered_map(sort, blocks(len(tokens), _SORTED_AT_ONCE), threads):
        counts = np.diff(bounds)
        slots = (next_free - bounds[:-1]).repeat(counts)
        slots += steps[: len(found)]
        positions[slots] = found
        next_free += counts
    return positions.view(np.int32).reshape(-1, width)
