"""Every occurrence of some words in a stream of documents, with the text around it."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import NamedTuple

import numpy as np

from ntsg.arrays import Ids
from ntsg.corpus import Encoder, Vocabulary
from ntsg.runtime.batches import MAX_CHARACTERS, in_batches
from ntsg.sources import Document
from ntsg.text import Span, Text

CONTEXT_WORDS = 24  # on each side, for the model
SHOWN_WORDS = 14  # on each side, for a reader
WORDING_WORDS = 3  # on each side; where these repeat, the text is a copy or a formula
_OVERLAP = 90 * CONTEXT_WORDS  # characters that pieces of a long document share


class Excerpt(NamedTuple):
    word: int  # its place among the words sought
    context: Text
    span: Span  # these three are ranges of `context`
    wording: Span
    shown: Span
    document: Document
    origin: str  # the file and line of the word itself

    def text(self, start: int, end: int) -> str:
        part = self.context[start:end]
        return part if isinstance(part, str) else " ".join(part)


class Piece(NamedTuple):
    text: Text
    own: range  # a word that starts outside it belongs to a neighbouring piece
    document: Document  # without its text
    line_feeds: int  # in the document before it


def find_excerpts(
    documents: Iterable[Document], words: Sequence[str], encoder: Encoder, threads: int | None
) -> Iterator[Excerpt]:
    """`words` are distinct, and in the form that the model has."""
    encoder = knowing(encoder, words)
    search = partial(excerpts_in, encoder, words=np.array(encoder.vocabulary.ids(words)))
    pieces = chain.from_iterable(map(pieces_of, documents))
    found = in_batches(search, pieces, lambda piece: len(piece.text), threads)
    return chain.from_iterable(found)


def knowing(encoder: Encoder, words: Sequence[str]) -> Encoder:
    """An encoder that also has ids for those of the words that only subwords know."""
    vocabulary = encoder.vocabulary
    if not (unseen := [word for word in words if vocabulary.table.find(word) < 0]):
        return encoder
    grown = Vocabulary.from_words(
        vocabulary.words + unseen, np.pad(vocabulary.counts, (0, len(unseen)))
    )
    return Encoder(encoder.tokenizer, replace(grown, phrases=vocabulary.phrases))


def pieces_of(document: Document) -> Iterator[Piece]:
    line_feeds, bare = 0, document._replace(text="")
    for start in range(0, len(document.text), MAX_CHARACTERS):
        lead = min(start, _OVERLAP)
        text = document.text[start - lead : start + MAX_CHARACTERS + _OVERLAP]
        yield Piece(text, range(lead, lead + MAX_CHARACTERS), bare, line_feeds)
        if document.spans_lines:
            line_feeds += text[: max(lead + MAX_CHARACTERS - _OVERLAP, 0)].count("\n")


def excerpts_in(encoder: Encoder, pieces: list[Piece], words: Ids) -> list[Excerpt]:
    (ids, _, starts), spans = encoder.locate([piece.text for piece in pieces])
    sought = np.full(len(encoder.vocabulary) + 1, -1, np.int32)  # the last is for unknown words
    sought[words] = np.arange(len(words))
    ids = sought[ids]
    at = np.flatnonzero(ids >= 0)
    owners = np.searchsorted(starts, at, "right") - 1
    reach = np.array([CONTEXT_WORDS, 0, WORDING_WORDS, SHOWN_WORDS])
    begins = spans[np.maximum(at[:, None] - reach, starts[owners, None]), 0]
    ends = spans[np.minimum(at[:, None] + reach, starts[owners + 1, None] - 1), 1]
    ranges = np.stack([begins, ends], axis=2)  # (occurrences, reaches, 2)
    ranges[:, 1:] -= begins[:, :1, None]

    excerpts = []
    counted = [(0, piece.line_feeds) for piece in pieces]  # up to where, and how many
    rows = zip(ids[at].tolist(), owners.tolist(), ranges.tolist(), strict=True)
    for word, owner, ((begin, end), span, wording, shown) in rows:
        text, own, document, _ = pieces[owner]
        if (start := begin + span[0]) in own:
            since, line_feeds = counted[owner]
            counted[owner] = start, line_feeds + text[since:start].count("\n")
            origin = document.origin_after(counted[owner][1])
            excerpts.append(Excerpt(word, text[begin:end], span, wording, shown, document, origin))
    return excerpts
