"""Every occurrence of some words in a stream of documents, with the text around it."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import chain
from typing import NamedTuple

import numpy as np

from ntsg.corpus import Document, Encoder, Tokenizer, Vocabulary
from ntsg.queries.batches import MOST_CHARACTERS, in_batches
from ntsg.queries.lookup import Span, Text

CONTEXT_WORDS = 70  # on each side, for the model
SHOWN_WORDS = 14  # on each side, for a reader
WORDING_WORDS = 3  # on each side; where these repeat, the text is a copy or a formula
_OVERLAP = 30 * CONTEXT_WORDS  # characters that pieces of a long document share


class Excerpt(NamedTuple):
    word: int  # its place among the words sought
    context: Text
    span: Span  # these three are ranges of `context`
    wording: Span
    shown: Span
    document: Document

    def text(self, start: int, end: int) -> str:
        part = self.context[start:end]
        return part if isinstance(part, str) else " ".join(part)


class _Piece(NamedTuple):
    text: Text
    own: range  # a word that starts outside it belongs to a neighbouring piece
    document: Document


def find_excerpts(
    documents: Iterable[Document], words: Sequence[str], tokenizer: Tokenizer, threads: int | None
) -> Iterator[Excerpt]:
    """`words` are distinct, and in the form that `tokenizer` gives."""
    encoder = Encoder(tokenizer, Vocabulary.from_words(words, [1] * len(words)))
    pieces = chain.from_iterable(map(_pieces, documents))
    found = in_batches(partial(_search, encoder), pieces, lambda piece: len(piece.text), threads)
    return chain.from_iterable(found)


def _pieces(document: Document) -> Iterator[_Piece]:
    for start in range(0, len(document.text), MOST_CHARACTERS):
        lead = min(start, _OVERLAP)
        text = document.text[start - lead : start + MOST_CHARACTERS + _OVERLAP]
        yield _Piece(text, range(lead, lead + MOST_CHARACTERS), document)


def _search(encoder: Encoder, pieces: list[_Piece]) -> list[Excerpt]:
    (ids, _, starts), spans = encoder.locate([piece.text for piece in pieces])
    at = np.flatnonzero(ids >= 0)
    owners = np.searchsorted(starts, at, "right") - 1
    reach = np.array([CONTEXT_WORDS, 0, WORDING_WORDS, SHOWN_WORDS])
    begins = spans[np.maximum(at[:, None] - reach, starts[owners, None]), 0]
    ends = spans[np.minimum(at[:, None] + reach, starts[owners + 1, None] - 1), 1]
    ranges = np.stack([begins, ends], axis=2)  # (occurrences, reaches, 2)
    ranges[:, 1:] -= begins[:, :1, None]

    excerpts = []
    rows = zip(ids[at].tolist(), owners.tolist(), ranges.tolist(), strict=True)
    for word, owner, ((begin, end), span, wording, shown) in rows:
        text, own, document = pieces[owner]
        if begin + span[0] in own:
            excerpts.append(Excerpt(word, text[begin:end], span, wording, shown, document))
    return excerpts
