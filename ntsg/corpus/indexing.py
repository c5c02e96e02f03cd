"""Making an index from a corpus in one pass and in bounded memory, or opening a saved one."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from functools import partial

import numpy as np

from ntsg.arrays import Ids, Offsets, blocks, offsets_of
from ntsg.backends.interner import count_ids, place_positions
from ntsg.corpus.encoder import Encoder
from ntsg.corpus.excerpts import PAGE
from ntsg.corpus.field_columns import ColumnWriter
from ntsg.corpus.index import Index, vocabulary_fingerprint
from ntsg.corpus.index_batches import Batch, Lines, batches_of, documents_in, encode_batch
from ntsg.corpus.members import PhraseMembers
from ntsg.corpus.scratch import ScratchFile, scratch_array
from ntsg.errors import InputError
from ntsg.io.container import interpreting
from ntsg.io.stored import Stored
from ntsg.runtime.threads import available_cores, ordered_map
from ntsg.settings import DEFAULT_READING, Reading
from ntsg.sources import Document, read_documents
from ntsg.sources.documents import read_contents
from ntsg.sources.index_file import (
    INDEX,
    check_reading,
    describe_reading,
    is_index_file,
    open_index_file,
    stored_documents,
)
from ntsg.sources.paths import Source, corpus_name

CorpusOrIndex = Source | Index
Advance = Callable[[int], object]  # is called with the number of tokens in each batch

MAX_NARROW_TOKENS = 1 << 31  # positions below this fit in 32 bits
_MAX_THREADS = 8  # one thread reads and writes for them all, so more would only hold more batches
_SORTED_AT_ONCE = 1 << 22  # tokens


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
    documents = documents_in(read_contents(corpus, reading))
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
    documents: Iterable[Document | Lines],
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
    encode = partial(encode_batch, encoder, is_sought)
    with ExitStack() as stack:
        writer = _Writer(stack, len(encoder.vocabulary))
        for batch in ordered_map(encode, batches_of(documents), threads):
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
        self._kept_counts, self._dropped_counts = np.zeros((2, words + 1), np.int64)
        self._characters = self._tokens_read = 0

    def append(self, batch: Batch) -> None:
        self._append_documents(batch)
        self._append_spans(batch.spans)
        files, characters = self._files, int(batch.character_offsets[-1])
        page_starts = np.arange(-self._characters % PAGE, characters, PAGE)
        page_bytes = page_starts + batch.continuations.searchsorted(page_starts, "right")
        files["text.page_bytes"].append(files["text.utf8"].length + page_bytes)
        files["text.line_feeds"].append(self._characters + batch.line_feeds)
        files["text.utf8"].append(batch.utf8)
        files["token.word_ids"].append(batch.ids)
        files["token.punctuation"].append(batch.marks)
        count_ids(batch.ids, self._kept_counts)
        count_ids(batch.dropped_ids, self._dropped_counts)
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
            "word.counts": (self._kept_counts + self._dropped_counts)[1:],
        }

    def _append_documents(self, batch: Batch) -> None:
        files = self._files
        columns = {
            "token_offsets": files["token.word_ids"].length + offsets_of(batch.kept_sizes)[:-1],
            "character_offsets": self._characters + batch.character_offsets[:-1],
            "byte_offsets": files["text.utf8"].length + batch.byte_offsets[:-1],
            "token_counts": self._tokens_read + offsets_of(batch.sizes)[:-1],  # sums until `finish`
            "lines": batch.lines,
            "kinds": batch.kinds,
            "record_ids": files["record.offsets"].length + batch.record_counts - 1,
        }
        for name, column in columns.items():
            files[f"document.{name}"].append(column[batch.begins_document])
        self.columns.append(batch.records)
        new = [record.encoded() for record in batch.records]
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


def _positions_by_word(tokens: Ids, word_starts: Offsets, threads: int) -> Ids:
    """A counting sort into a temporary file."""
    width = 1 if len(tokens) <= MAX_NARROW_TOKENS else 2
    positions = scratch_array(len(tokens), np.int32 if width == 1 else np.int64)

    def tasks() -> Iterator[tuple[Ids, int, Offsets]]:
        """Each block with the first free slot of each word, so that no two threads share one."""
        next_free = word_starts[:-1].copy()
        for block in blocks(len(tokens), _SORTED_AT_ONCE):
            yield tokens[block], block.start, next_free.copy()
            count_ids(tokens[block], next_free)

    for _ in ordered_map(lambda task: place_positions(*task, positions), tasks(), threads):
        pass
    return positions.view(np.int32).reshape(-1, width)
