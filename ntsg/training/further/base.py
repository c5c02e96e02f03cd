"""What `init` gives: a model, or word vectors alone."""

import os
from collections.abc import Collection
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ntsg.arrays import Floats, Offsets, aligned_zeros, padded
from ntsg.corpus import Corpus, Vocabulary
from ntsg.errors import InputError
from ntsg.io.container import crc32, kind_of
from ntsg.io.vectors import read_vectors
from ntsg.parts import Parts
from ntsg.saving import load_parts
from ntsg.settings import Settings
from ntsg.text import Tokenizer

CASED = 0.01  # the share of words with capitals from which vectors count as cased
# Zipf's and Heaps' laws, as Wikipedia follows them. A shorter list is the head of a longer one.
ZIPF_BEND, MIN_WORDS, LEAST_COUNT = 20_000, 50_000, 5
SORTED = 0.1  # the correlation with a corpus's ranks from which a list is taken to be by frequency

# A model passes these on. Its vectors, words and topics would not hold under another FIXED one.
FIXED = ("dim", "subwords", "lowercase", "tokenized")
FIXED_TOPICS = ("topics", "stopwords", "alpha", "beta", "topic_corpus")
PASSED_ON = ("window", "min_count", "phrases")
PASSED_TO_SAME_MODEL = ("negative", "slices", "rank", "loss", "l2")


@dataclass(frozen=True)
class Base:
    vocabulary: Vocabulary
    vectors: Floats  # (words, stride)
    dim: int
    parts: Parts | None = None

    def inherited(self, asked: Settings, given: Collection[str]) -> dict[str, Any]:
        """The settings that come from here. `given` names those that the user has chosen."""
        chosen = {name for name in given if getattr(asked, name) is not None or name == "stopwords"}
        fixed, passed = self._settings(asked.model if "model" in chosen else None)
        for name in sorted(chosen & fixed.keys()):
            if getattr(asked, name) != fixed[name]:
                raise InputError(
                    f"init has already fixed {name} at {fixed[name]!r:.40}; leave it out"
                )
        if "loss" in chosen and asked.loss != passed.get("loss"):
            chosen |= {"negative", "l2"}  # they were for the other loss
        return fixed | {name: value for name, value in passed.items() if name not in chosen}

    def spelt_by(self, tokenizer: Tokenizer) -> "Base":
        """Vectors' words as a corpus under this rule has them. The first of each form stays."""
        words = self.vocabulary.words
        forms = [word.lower() for word in words] if tokenizer.lowercase else words
        firsts = dict(zip(forms[::-1], range(len(forms) - 1, -1, -1), strict=True))
        if forms == words and len(firsts) == len(words):
            return self
        kept = sorted(firsts.values())
        vocabulary = Vocabulary.from_words((forms[i] for i in kept), self.vocabulary.counts[kept])
        return replace(self, vocabulary=vocabulary, vectors=self.vectors[kept])

    def counted(self, corpus: Corpus) -> "Base":
        """With a guess at the counts if there are none. They say how far to trust each vector."""
        if self.vocabulary.counts.any():
            return self
        words = len(self.vocabulary)
        places = np.array(corpus.vocabulary.ids(self.vocabulary.words))
        shared, ranks = places[places >= 0], np.arange(1, words + 1)
        if len(shared) > 2 and np.corrcoef(shared, np.arange(len(shared)))[0, 1] < SORTED:
            ranks[np.argsort(places % (1 << 32), kind="stable")] = ranks.copy()  # unseen ones last
        counts = max(words, MIN_WORDS) ** 1.5 / 10 / ranks / (1 + ranks / ZIPF_BEND)
        assumed = counts.clip(LEAST_COUNT).astype(np.int64)
        return replace(self, vocabulary=replace(self.vocabulary, counts=assumed, assumed=assumed))

    def unchanged(self) -> AbstractContextManager[None]:
        return self.parts.unchanged() if self.parts else nullcontext()

    def digest(self) -> int:
        return crc32(self.vectors, crc32(self.vocabulary.spellings))

    def _settings(self, model: str | None) -> tuple[dict[str, Any], dict[str, Any]]:
        if not self.parts:
            words = self.vocabulary.words
            is_cased = sum(word != word.lower() for word in words) > CASED * len(words)
            return {"dim": self.dim, "subwords": False}, {"lowercase": not is_cased}
        own, has_topics = self.parts.settings, self.parts.topics is not None
        model = model or (own.model if own.preset.trained else "skipgram")
        if has_topics and not Settings(model=model).preset.topic_role:
            raise InputError(f"model {model!r} would lose init's topics and senses; leave it out")
        fixed = FIXED + FIXED_TOPICS * has_topics
        passed = PASSED_ON + PASSED_TO_SAME_MODEL * (model == own.model)
        values = vars(own) | {"model": model}
        return {k: values[k] for k in fixed}, {k: values[k] for k in (*passed, "model")}


def read_base(init: Any) -> Base:
    if isinstance(init, str | os.PathLike):
        if not kind_of(init):
            return _of_vectors(*read_vectors(init), None)
        return _of_parts(load_parts(init, verify=True))
    if isinstance(parts := getattr(init, "parts", None), Parts):
        return _of_parts(parts)
    keyed = getattr(init, "wv", init)  # gensim's models hold their KeyedVectors
    if not hasattr(keyed, "index_to_key"):
        raise InputError(f"init must be a Model, a path or gensim's KeyedVectors, not {init!r:.60}")
    counts = keyed.expandos.get("count")
    # For a file without counts, gensim makes up ones that fall by one a word.
    is_counted = counts is not None and counts.min(initial=1) > 0 and (np.diff(counts) != -1).any()
    words = [str(key) for key in keyed.index_to_key]
    return _of_vectors(words, keyed.vectors, counts if is_counted else None)


def _of_parts(parts: Parts) -> Base:
    with parts.unchanged():
        return Base(parts.vocabulary, parts.words.rows(), parts.settings.dim, parts)


def _of_vectors(words: list[str], vectors: np.ndarray, counts: Offsets | None) -> Base:
    if not words:
        raise InputError("init has no words")
    dim = Settings(dim=vectors.shape[1]).dim
    table = aligned_zeros(len(words), padded(dim))
    table[:, :dim] = vectors[: len(words)]
    if len(broken := np.flatnonzero(~np.isfinite(np.vecdot(table, table)))):
        raise InputError(f"init's vector for {words[broken[0]]!r:.40} is not finite; remove it")
    counts = np.zeros(len(words), np.int64) if counts is None else counts[: len(words)]
    return Base(Vocabulary.from_words(words, counts), table, dim)
