"""From the words and texts of a query to ids and `Targets`."""

import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from operator import index
from typing import Any

import numpy as np

from ntsg.arrays import Floats, Ids, offsets_of
from ntsg.backends import Backend
from ntsg.corpus import Encoder
from ntsg.corpus.encoder import Encoded
from ntsg.corpus.matching import other_spelling
from ntsg.corpus.targets import Targets
from ntsg.embedding.subwords import compose
from ntsg.errors import InputError, UnknownWordError
from ntsg.parts import Parts
from ntsg.queries.arguments import several
from ntsg.queries.imported import IMPORTED
from ntsg.sources.id_sequences import PADDING, is_id
from ntsg.sources.objects import checked_text, rows_of
from ntsg.sources.records import is_missing
from ntsg.text import Span, Text
from ntsg.text.punctuation import CLOSERS, OPENERS

Word = str | int  # an integer only in a model of ids
Term = Word | np.ndarray  # a word or a vector

SPELLINGS_SEARCHED = 50_000  # the commonest words, which may be suggested for an unknown one
# Ids that no token has: one stands for the text at a span, and the other is found nowhere.
_PLACEHOLDER, _NOWHERE = -2, -3
_INVISIBLE = " \t\r\n\xa0\u200b\u200e\u200f\ufeff"
_AFTER_WORD = f"(?:['’\u02bc][sS])?[{re.escape(CLOSERS + _INVISIBLE)}™®]*"


class Lookup:
    def __init__(self, parts: Parts) -> None:
        self.parts = parts
        self.encoder = Encoder(parts.tokenizer, parts.vocabulary)

    def is_one_word(self, given: object) -> bool:
        return isinstance(given, str) or (self.parts.settings.ids and is_id(given))

    def form(self, word: Word) -> str | None:
        """The word as the tokenizer spells it, or None if that finds no single word in it."""
        if self.parts.settings.ids:  # the command line gives an id in decimal
            if not (is_id(word) or isinstance(word, str)):
                raise InputError(f"an id must be an integer, not {word!r:.60}")
            return word if isinstance(word, str) else str(int(word))
        if not isinstance(word, str):
            raise InputError(f"a word must be a string, not {word!r:.60}")
        tokenizer, vocabulary = self.parts.tokenizer, self.parts.vocabulary
        find = vocabulary.table.find
        if find(word) >= 0:
            return word
        is_plain = tokenizer.lowers_ascii and word.isascii() and word.isalpha()
        if is_plain and find(form := word.lower()) >= 0:  # only for speed
            return form
        if tokenizer.lemmas and find(lemma := tokenizer.lemma(word)) >= 0:
            return lemma
        if vocabulary.matcher and (id_ := self._phrase(word)) >= 0:
            return vocabulary.words[id_]
        if len(spans := tokenizer.spans(word)) != 1:
            # Other programs write a phrase with underscores.
            key = "_".join([form for form, _, _ in spans])
            return key if self.parts.trained_with == IMPORTED and find(key) >= 0 else None
        ((form, start, end),) = spans
        if not tokenizer.follows_word_boundaries:
            return form
        if word[:start].strip(OPENERS + _INVISIBLE) or not re.fullmatch(_AFTER_WORD, word[end:]):
            return None  # .NET is not "net", nor 5% "5"
        if find(form) >= 0:
            return form
        id_ = other_spelling(word, form, tokenizer, vocabulary)
        return vocabulary.words[id_] if id_ >= 0 else form

    def find(self, word: Word) -> int:
        """The word's id, or -1."""
        find = self.parts.vocabulary.table.find
        if isinstance(word, str) and (id_ := find(word)) >= 0:
            return id_
        return -1 if (form := self.form(word)) is None else find(form)

    def knows(self, word: Word) -> bool:
        return self.find(word) >= 0 or (self.parts.settings.subwords and bool(self.form(word)))

    def ids(self, words: Sequence[Word]) -> Ids:
        """The ids of words that must have a vector. One that only subwords know gets -1."""
        ids = list(map(self.find, words))
        for word, id_ in zip(words, ids, strict=True):
            if id_ < 0 and not self.knows(word):
                raise self.unknown(word)
        return np.array(ids, np.int32)

    def replace_unknown(self, words: list[str]) -> list[int]:
        """Put a known word in place of each unknown or missing one, and return their indices."""
        places = [i for i, word in enumerate(words) if is_missing(word) or not self.knows(word)]
        for place in places:
            words[place] = self.parts.vocabulary.words[0]
        return places

    def vectors(self, words: Sequence[Word], ids: Ids, backend: Backend) -> Floats:
        """The words' static vectors in padded rows. An id of -1 gets that of its subwords."""
        vectors = self.parts.words.rows(ids)
        if -1 in ids.tolist():
            unseen = np.flatnonzero(ids < 0)
            forms = [self.form(words[place]) or "" for place in unseen.tolist()]
            ngrams, constants = self.parts.words.ngrams, self.parts.constants
            vectors[unseen] = compose(forms, ngrams, 0, backend, own=False, constants=constants)
        return vectors

    def terms(self, terms: Sequence[Term], backend: Backend) -> tuple[Ids, Floats]:
        """The ids of the words among the terms, and a row for every term."""
        words = [term for term in terms if not isinstance(term, np.ndarray)]
        ids = self.ids(words)
        vectors = self.vectors(words, ids, backend)
        if len(words) == len(terms):
            return ids, vectors
        known = iter(vectors)
        rows = [self._row(t) if isinstance(t, np.ndarray) else next(known) for t in terms]
        return ids, np.array(rows, np.float32).reshape(-1, self.parts.words.stride)

    def chosen(self, words: Iterable[Word]) -> Ids:
        """The sorted, distinct ids of words of the vocabulary."""
        words = list(words)
        ids = list(map(self.find, words))
        if -1 in ids:
            raise self.unknown(words[ids.index(-1)])
        return np.unique(np.array(ids, np.int32))

    def ids_among(self, among: Iterable[Word] | None) -> Ids | None:
        """The ids of a query's `among`, or None if it searches all words."""
        return None if among is None else self.chosen(several("among", among))

    def targets(
        self, words: Sequence[Word], contexts: Sequence[Text | None], spans: Sequence[Span | None]
    ) -> Targets:
        """Each word in its context. What stands at a span is replaced by one unknown token."""
        ids = self.ids(words)
        texts = [text if isinstance(text, str) else self.text(text) for text in contexts]
        given = zip(words, ids.tolist(), texts, spans, strict=True)
        spans = [
            self._first_span(word, text) if span is None and id_ < 0 else span
            for word, id_, text, span in given
        ]
        if all(span is None for span in spans):
            tokens, marks, bounds = self.encoder.encode_words(texts)
        else:
            tokens, marks, bounds = self._with_placeholders(texts, spans)
        # The token to find in each text: the placeholder, or else the word's first occurrence.
        wanted = [
            _PLACEHOLDER if span is not None else id_ if id_ >= 0 else _NOWHERE
            for id_, span in zip(ids.tolist(), spans, strict=True)
        ]
        if matcher := self.parts.vocabulary.matcher:
            # Join the phrases, with the target hidden so that none of them takes it in.
            free = np.where(tokens == np.repeat(wanted, np.diff(bounds)), -1, tokens).clip(min=-1)
            tokens, marks, bounds = matcher.find(free, marks, bounds).joined(tokens, marks, bounds)
        at = [
            first + own.index(word) if word in (own := tokens[first:last].tolist()) else -1
            for word, (first, last) in zip(wanted, pairwise(bounds.tolist()), strict=True)
        ]
        return Targets(ids, np.maximum(tokens, -1), marks, np.array(at), bounds[:-1], bounds[1:])

    def text(self, text: Any) -> Text:
        """A checked text. A sequence of ids is spelt in decimal, as the vocabulary has them."""
        return checked_text(self._in_decimal(text))

    def texts_in_decimal(self, texts: Any) -> Any:
        """Texts with any ids in decimal. Anything else, such as a path, is returned as it is."""
        if not (self.parts.settings.ids and _has_items(texts)):
            return texts
        return map(self._in_decimal, texts if isinstance(texts, np.ndarray) else rows_of(texts))

    def unknown(self, word: Word) -> UnknownWordError:
        from difflib import get_close_matches

        if self.parts.settings.ids or not isinstance(word, str):
            return UnknownWordError(f"the id {word!s:.80} is not in the model's vocabulary")
        pieces = self.parts.tokenizer.words(word)
        if len(pieces) > 1:
            shown = ", ".join(map(repr, pieces[:5]))
            return UnknownWordError(
                f"{word[:80]!r} is several words ({shown}); ask for one of them, "
                "or train with it among phrases= (--phrase-list)"
            )
        form = (pieces[0] if pieces else word)[:80]
        vocabulary = self.parts.vocabulary
        close = get_close_matches(form, vocabulary.words[:SPELLINGS_SEARCHED], 100, 0.7)
        # The closest spelling is often an obscure word, so the commonest close ones follow it.
        near = close[:1] + sorted(close[1:], key=vocabulary.table.find)[:2]
        hint = f"; did you mean {' or '.join(map(repr, near))}?" if near else ""
        return UnknownWordError(f"{word[:80]!r} is not in the model's vocabulary{hint}")

    def _in_decimal(self, text: Any) -> Any:
        if not (self.parts.settings.ids and _has_items(text)):
            return text
        # Padding becomes an unknown token, so that the others keep their places.
        tokens = text.tolist() if isinstance(text, np.ndarray) else text
        tokens = [PADDING if token is None else token for token in tokens]  # None was masked
        return [str(int(token)) if is_id(token) else token for token in tokens]

    def _phrase(self, word: str) -> int:
        tokenizer, vocabulary = self.parts.tokenizer, self.parts.vocabulary
        id_ = vocabulary.find_phrase(tokenizer.words(tokenizer.spaced(word)))
        # A token that the corpus has in this very spelling wins.
        if id_ >= 0 and vocabulary.table.find(" ".join(tokenizer.words(word))) not in (-1, id_):
            return -1
        return id_

    def _row(self, vector: np.ndarray) -> Floats:
        """A user's vector as a padded row. Of a vector in context or of a document, only the first
        part is taken, which is the one that is comparable with words."""
        dim = self.parts.settings.dim
        if vector.shape not in [(dim,), (2 * dim,), (dim + self.parts.space.size,)]:
            raise InputError(f"a vector must have the shape ({dim},), not {vector.shape}")
        largest = np.abs(vector[:dim]).max()
        if not 0 < largest < np.inf:
            raise InputError("a vector must be finite and not zero, or it has no direction")
        row = np.zeros(self.parts.words.stride, np.float32)
        row[:dim] = vector[:dim] / largest
        return row

    def _with_placeholders(self, texts: Sequence[Text], spans: Sequence[Span | None]) -> Encoded:
        """The texts, with one placeholder token in place of each span that is not None."""
        halves: list[Text] = []
        for text, span in zip(texts, spans, strict=True):
            start, end = (len(text), len(text)) if span is None else _checked_span(span, text)
            halves += self._around_placeholder(text, start, end)
        tokens, marks, starts = self.encoder.encode_words(halves)
        # The halves' two placeholders become one, with the mark that each has on its outer side.
        seconds, has_span = starts[1::2], np.array([span is not None for span in spans])
        firsts = seconds - 1
        marks[firsts] |= marks[seconds]
        tokens[firsts], tokens[seconds] = np.where(has_span, _PLACEHOLDER, _NOWHERE), _NOWHERE
        kept = tokens != _NOWHERE
        return Encoded(tokens[kept], marks[kept], starts[::2] - offsets_of(2 - has_span))

    def _around_placeholder(self, text: Text, start: int, end: int) -> list[Text]:
        """The text before and after a span. Each gets a dummy word at the cut, on which the encoder
        records the punctuation there, and whether the span began with a capital."""
        dummy = "Q" if start < end and text[start][:1].isupper() else "0"
        if not isinstance(text, str):
            return [[*text[:start], dummy], ["0", *text[end:]]]
        if text.endswith(("'s", "’s"), start, end) and self.parts.tokenizer.follows_word_boundaries:
            end -= 2
        # Unlike a space, a vertical tab keeps the dummy from ending a word hyphenated before it.
        return [f"{text[:start]}\v{dummy}", f"0 {text[end:]}"]

    def _first_span(self, word: Word, text: Text) -> Span | None:
        form, spans = self.form(word), self.parts.tokenizer.spans(text)
        return next(((start, end) for found, start, end in spans if found == form), None)


def _has_items(given: object) -> bool:
    return isinstance(given, Iterable) and not isinstance(given, str | bytes | Mapping)


def _checked_span(span: Span, text: Text) -> Span:
    try:
        start, end = map(index, span)
    except (TypeError, ValueError):
        start, end = -1, -1
    if not 0 <= start <= end <= len(text):
        raise InputError(
            f"span must be (start, end) within the context, whose length is {len(text)}, "
            f"not {span!r}"
        )
    return start, end
