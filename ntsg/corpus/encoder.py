"""Texts to token ids, for queries."""

from collections.abc import Sequence
from itertools import chain, groupby
from typing import Any, NamedTuple

import numpy as np

from ntsg.arrays import Ids, Marks, Offsets, offsets_of, ragged_places
from ntsg.backends.interner import Interner
from ntsg.corpus.matching import match_compounds, match_runs, tokens_within
from ntsg.corpus.vocabulary import Vocabulary
from ntsg.text.hyphenation import Broken, with_seconds
from ntsg.text.tokenizer import Text, Tokenizer, as_line


class Encoded(NamedTuple):
    ids: Ids  # -1 for an unknown word
    marks: Marks  # the punctuation around each
    starts: Offsets  # (texts + 1,)


class Encoder:
    """Keeps no state between calls, so threads can share it."""

    def __init__(self, tokenizer: Tokenizer, vocabulary: Vocabulary) -> None:
        self.tokenizer = tokenizer
        self.vocabulary = vocabulary

    def encode(self, texts: Sequence[Text]) -> Encoded:
        encoded, matcher = self.encode_words(texts), self.vocabulary.matcher
        return Encoded(*matcher.join(*encoded)) if matcher else encoded

    def encode_words(self, texts: Sequence[Text]) -> Encoded:
        """The same, with no phrase joined."""
        return self._encode(texts, locate=False)[0]

    def locate(self, texts: Sequence[Text]) -> tuple[Encoded, Offsets]:
        """`encode`, and each token's start and end within its text: (tokens, 2)."""
        encoded, spans = self._encode(texts, locate=True)
        if not (matcher := self.vocabulary.matcher):
            return encoded, spans
        matches = matcher.find(*encoded)
        return Encoded(*matches.joined(*encoded)), matches.spans(spans)

    def _encode(self, texts: Sequence[Any], locate: bool) -> tuple[Encoded, Offsets]:
        if len(texts) == 1 and isinstance(texts[0], str):  # grouping would take a fifth of its time
            return self._split(texts, locate)
        found = [
            (self._split if are_strings else self._look_up)(list(group), locate)
            for are_strings, group in groupby(texts, lambda text: isinstance(text, str))
        ] or [self._look_up([], locate)]
        if len(found) == 1:
            return found[0]
        encoded, spans = zip(*found, strict=True)
        ids, marks, bounds = zip(*encoded, strict=True)
        starts = offsets_of(np.concatenate(list(map(np.diff, bounds))))
        return Encoded(np.concatenate(ids), np.concatenate(marks), starts), np.concatenate(spans)

    def _look_up(self, documents: list[Any], locate: bool) -> tuple[Encoded, Offsets]:
        ids = np.array(self.vocabulary.ids(chain.from_iterable(documents)), np.int32)
        starts = offsets_of([len(tokens) for tokens in documents])
        places = ragged_places(np.diff(starts))[1] if locate else starts[:0]
        return Encoded(ids, np.zeros(len(ids), np.uint8), starts), places[:, None] + (0, 1)

    def _split(self, texts: Sequence[Any], locate: bool) -> tuple[Encoded, Offsets]:
        tokenizer, runs = self.tokenizer, Interner()
        ids, marks, starts, spans = tokenizer.split(runs, b"".join(map(as_line, texts)), locate)
        labels, are_known = match_runs(runs, tokenizer, self.vocabulary)
        if are_known:
            return Encoded(labels.take(ids), marks, starts), spans
        broken = Broken.among(runs)
        seconds = match_compounds(broken, labels, tokenizer, self.vocabulary)
        encoded = Encoded(labels.take(ids), marks, starts)
        if seconds is not None:
            spans = broken.spans(spans, ids, seconds) if locate else spans
            return Encoded(*with_seconds(*encoded, seconds[ids])), spans
        if not tokenizer.takes_raw_text or not len(unknown := np.flatnonzero(labels < 0)):
            return encoded, spans

        # Each unknown run gives way to the tokens within it, of which there may be several.
        within = [tokens_within(run, self.vocabulary) for run in runs.keys(unknown)]
        found, firsts = np.array([*chain.from_iterable(within)]), np.zeros(len(runs), int)
        sizes = np.ones(len(runs), int)
        sizes[unknown] = list(map(len, within))
        firsts[unknown] = offsets_of(sizes[unknown])[:-1]
        owner, part = ragged_places(sizes[ids])
        new_ids = encoded.ids[owner]
        changed = np.flatnonzero(new_ids < 0)
        rows = found[firsts[ids[owner[changed]]] + part[changed]]
        new_ids[changed] = rows[:, 0]
        if locate:
            spans = spans[owner]
            spans[changed] = spans[changed, :1] + rows[:, 1:]
        return Encoded(new_ids, marks[owner], offsets_of(sizes[ids])[encoded.starts]), spans
