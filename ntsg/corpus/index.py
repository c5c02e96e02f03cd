"""A corpus as a model reads it, on disk: each document's words, group and text."""

import pickle
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np

from ntsg.arrays import Ids, Marks, Offsets, group_bounds, offsets_of, run_starts
from ntsg.backends.runs import Mark
from ntsg.corpus import Corpus, Encoder
from ntsg.corpus.excerpts import Excerpt, Piece, excerpts_in, pieces_of
from ntsg.corpus.scratch import ScratchFile
from ntsg.corpus.targets import Targets
from ntsg.lazy import cached_property
from ntsg.runtime.batches import MAX_TEXTS, in_batches
from ntsg.sources import Document

BLOCK = 1 << 19  # tokens

Labelled = tuple[Document, str]  # with its group


@dataclass(frozen=True)
class Archive:
    """The source is read once, so it may be a stream. Unknown words keep their places, as -1."""

    encoder: Encoder
    corpus: Corpus  # unlike one for training, it may have empty documents
    sizes: Offsets  # (documents,): in tokens, even where those were not kept
    groups: Ids  # (documents,): places in `labels`
    labels: list[str]
    capitals: Offsets  # (2, words): its uses within a sentence without a capital, and with one
    piece_starts: Offsets  # (pieces + 1,): in tokens
    pickled: np.ndarray
    pickle_starts: Offsets  # (pieces + 1,)

    def sorted_as(self, labels: list[str]) -> "Archive":
        """With the same labels in this order."""
        places = {label: place for place, label in enumerate(labels)}
        numbers = np.array([places[label] for label in self.labels], np.int32)
        return replace(self, groups=numbers[self.groups], labels=labels)

    @cached_property
    def spread(self) -> Offsets:
        """For each word, the documents that have it."""
        spread, starts = np.zeros(len(self.encoder.vocabulary) + 1, np.int64), self.corpus.starts
        for first, last in self.blocks():
            documents = np.arange(last - first).repeat(np.diff(starts[first : last + 1]))
            pairs = documents << 32 | self.corpus.tokens[starts[first] : starts[last]] + 1
            pairs.sort()
            np.add.at(spread, pairs[run_starts(pairs)].astype(np.int32), 1)  # the low half
        return spread[1:]

    def places(self, at: Offsets) -> Targets:
        return Targets.in_corpus(self.corpus, at)

    def occurrences(self, word: int) -> Offsets:
        tokens = self.corpus.tokens
        blocks = range(0, len(tokens) + 1, BLOCK)
        return np.concatenate(
            [at + np.flatnonzero(tokens[at : at + BLOCK] == word) for at in blocks]
        )

    def documents_at(self, at: Offsets) -> Offsets:
        return np.searchsorted(self.corpus.starts, at, "right") - 1

    def blocks(self) -> list[tuple[int, int]]:
        """Ranges of documents, each worth a task."""
        return list(pairwise(group_bounds(self.corpus.starts, BLOCK)))

    def excerpt(self, at: int) -> Excerpt:
        piece, tokens = int(np.searchsorted(self.piece_starts, at, "right")) - 1, self.corpus.tokens
        # Only this process can reach the nameless file, so pickle is safe.
        text = pickle.loads(self.pickled[slice(*self.pickle_starts[piece : piece + 2])].data)
        earlier = np.count_nonzero(tokens[self.piece_starts[piece] : at] == tokens[at])
        return excerpts_in(self.encoder, [text], np.array([tokens[at]]))[earlier]


class _Batch(NamedTuple):
    pieces: list[tuple[Piece, str]]
    sizes: Offsets
    kept: np.ndarray
    ids: Ids
    marks: Marks
    pickles: list[bytes]
    cased: Offsets  # cells of `capitals`


def read_archive(
    documents: Iterable[Labelled],
    encoder: Encoder,
    threads: int | None,
    only: Ids | None = None,
    advance: Callable[[int], object] = lambda tokens: None,
) -> Archive:
    """With `only`, a text that has none of those words is counted and not kept."""
    words, numbers = len(encoder.vocabulary), dict[str, int]()
    capitals = np.zeros(2 * words, np.int64)
    pieces = ((piece, label) for document, label in documents for piece in pieces_of(document))
    encode = partial(_encoded, encoder, only)
    with ExitStack() as stack:
        types = np.int32, np.uint8, np.uint8, np.int64
        tokens, marks, pickled, rows = (stack.enter_context(ScratchFile(t)) for t in types)
        for batch in in_batches(encode, pieces, lambda item: len(item[0].text), threads, MAX_TEXTS):
            groups = [numbers.setdefault(label, len(numbers)) for _, label in batch.pieces]
            begins = [piece.own.start == 0 for piece, _ in batch.pieces]
            lengths = batch.sizes, batch.sizes * batch.kept, list(map(len, batch.pickles))
            rows.append(np.column_stack([*lengths, groups, begins]).ravel())
            tokens.append(batch.ids)
            marks.append(batch.marks)
            pickled.append(np.frombuffer(b"".join(batch.pickles), np.uint8))
            np.add.at(capitals, batch.cased, 1)
            advance(int(batch.sizes.sum()))
        sizes, kept, pickle_sizes, piece_groups, is_first = rows.mapped().reshape(-1, 5).T
        firsts, piece_starts = np.append(np.flatnonzero(is_first), len(sizes)), offsets_of(kept)
        corpus = Corpus(
            encoder.vocabulary,
            encoder.tokenizer,
            tokens.mapped(),
            marks.mapped(),
            piece_starts[firsts],
        )
        return Archive(
            encoder,
            corpus,
            np.diff(offsets_of(sizes)[firsts]),
            piece_groups[firsts[:-1]].astype(np.int32),
            list(numbers),
            capitals.reshape(2, words),
            piece_starts,
            pickled.mapped(),
            offsets_of(pickle_sizes),
        )


def _encoded(encoder: Encoder, only: Ids | None, labelled: list[tuple[Piece, str]]) -> _Batch:
    pieces, words = [piece for piece, _ in labelled], len(encoder.vocabulary)
    (ids, marks, starts), spans = encoder.locate([piece.text for piece in pieces])
    owners, begins = np.arange(len(pieces)).repeat(np.diff(starts)), spans[:, 0]
    bounds = np.array([(piece.own.start, piece.own.stop) for piece in pieces]).T
    is_own = (bounds[0].take(owners) <= begins) & (begins < bounds[1].take(owners))
    sizes, kept = np.bincount(owners[is_own], minlength=len(pieces)), np.ones(len(pieces), bool)
    cased = starts[:0]
    if only is not None:
        kept = np.bincount(owners[is_own & np.isin(ids, only)], minlength=len(pieces)) > 0
    else:
        within = np.flatnonzero(
            is_own & (ids >= 0) & (marks & 15 == Mark.NONE.value) & (begins > 0)
        )
        cased = ids[within] + words * _are_capitals(pieces, owners[within], begins[within])
    is_own &= kept[owners]
    pickles = [
        pickle.dumps(piece) if wanted else b"" for piece, wanted in zip(pieces, kept, strict=True)
    ]
    return _Batch(labelled, sizes, kept, ids[is_own], marks[is_own], pickles, cased)


def _are_capitals(pieces: Sequence[Piece], owners: Offsets, begins: Offsets) -> np.ndarray:
    def initials(text: Iterable[str]) -> Iterator[str]:
        return iter([text]) if isinstance(text, str) else (token[:1] or " " for token in text)

    text = "".join(chain.from_iterable(initials(piece.text) for piece in pieces))
    characters = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), "<U1")
    return np.strings.isupper(
        characters[offsets_of([len(p.text) for p in pieces])[owners] + begins]
    )
