"""Texts to token ids, for queries."""

from collections.abc import Sequence
from itertools import accumulate, chain
from typing import NamedTuple, TypeGuard

import numpy as np

from ntsg.arrays import Ids, Offsets
from ntsg.backends.interner import Interner
from ntsg.corpus.sources import Text
from ntsg.corpus.tokenizer import Tokenizer, as_line
from ntsg.corpus.vocabulary import Vocabulary

# Below this many characters, setting up the interner costs more than it saves.
SHORT_BATCH = 400


class Encoded(NamedTuple):
    ids: Ids  # -1 for an unknown word
    starts: Offsets  # (texts + 1,)


class Encoder:
    """Keeps no state between calls, so threads can share it."""

    def __init__(self, tokenizer: Tokenizer, vocabulary: Vocabulary) -> None:
        self.tokenizer = tokenizer
        self.vocabulary = vocabulary

    def encode(self, texts: Sequence[Text]) -> Encoded:
        if _suits_interner(texts):
            return self._split(texts, locate=False)[0]
        return self._look_up([self.tokenizer.words(text) for text in texts])

    def locate(self, texts: Sequence[Text]) -> tuple[Encoded, Offsets]:
        """`encode`, and each token's start and end within its text: (tokens, 2)."""
        if _suits_interner(texts):
            return self._split(texts, locate=True)
        found = [self.tokenizer.spans(text) for text in texts]
        spans = np.array([span[1:] for spans in found for span in spans], np.int64)
        return self._look_up([[span[0] for span in spans] for spans in found]), spans.reshape(-1, 2)

    def _look_up(self, documents: list[list[str]]) -> Encoded:
        ids = self.vocabulary.ids(chain.from_iterable(documents))
        starts = [0, *accumulate(map(len, documents))]
        return Encoded(np.array(ids, np.int32), np.array(starts, np.int64))

    def _split(self, texts: Sequence[str], locate: bool) -> tuple[Encoded, Offsets]:
        tokenizer, runs = self.tokenizer, Interner()
        lines = b"".join(map(as_line, texts))
        ids, ends, spans = runs.split(lines, tokenizer.roles, tokenizer.lowers_ascii, locate)
        labels = np.array(self.vocabulary.ids(runs.keys(np.arange(len(runs)))), np.int32)
        raw = runs.beyond_ascii()
        labels[raw] = self.vocabulary.ids(tokenizer.normalize(runs.keys(raw)))
        return Encoded(labels.take(ids), np.append(0, ends)), spans


def _suits_interner(texts: Sequence[Text]) -> TypeGuard[Sequence[str]]:
    return sum(map(len, texts)) >= SHORT_BATCH and all(isinstance(text, str) for text in texts)
