"""The base that `init` names, from which training goes on: a model, or word vectors alone."""

import os
from collections.abc import Collection
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ntsg.arrays import Floats, Offsets, aligned_zeros, padded
from ntsg.corpus import Corpus, Vocabulary
from ntsg.corpus.listed_entries import without_unused_entries
from ntsg.errors import InputError
from ntsg.io.container import crc32, kind_of
from ntsg.io.vectors import read_vectors
from ntsg.parts import Parts
from ntsg.saving import load_parts
from ntsg.settings import Settings, Trait
from ntsg.text import Tokenizer
from ntsg.training.further import constants


@dataclass(frozen=True)
class Base:
    vocabulary: Vocabulary
    vectors: Floats  # (words, stride)
    dim: int
    parts: Parts | None = None  # if it is a whole model

    def inherited(self, asked: Settings, given: Collection[str]) -> dict[str, Any]:
        """The settings that come from the base. `given` names those that the user has chosen."""
        chosen = {name for name in given if getattr(asked, name) is not None or name == "stopwords"}
        fixed, defaults = self._settings(asked.model if "model" in chosen else None)
        if self.parts:
            asked = without_unused_entries(asked, self.parts.tokenizer, self.vocabulary)
        for name in sorted(chosen & fixed.keys()):
            if getattr(asked, name) != fixed[name]:
                raise InputError(
                    f"init has already fixed {name} at {fixed[name]!r:.40}; leave it out"
                )
        if "loss" in chosen and asked.loss != defaults.get("loss"):
            chosen |= {"negative", "l2"}  # the base's values were for another loss
        return fixed | {name: value for name, value in defaults.items() if name not in chosen}

    def respelled(self, tokenizer: Tokenizer) -> "Base":
        """With its words in the tokenizer's case. Of words that become equal, the first is kept."""
        words = self.vocabulary.words
        forms = [word.lower() for word in words] if tokenizer.lowercase else words
        first_places = dict(zip(forms[::-1], range(len(forms) - 1, -1, -1), strict=True))
        if forms == words and len(first_places) == len(words):
            return self
        kept = sorted(first_places.values())
        vocabulary = Vocabulary.from_words((forms[i] for i in kept), self.vocabulary.counts[kept])
        return replace(self, vocabulary=vocabulary, vectors=self.vectors[kept])

    def with_counts(self, corpus: Corpus) -> "Base":
        """With estimated counts if it has none. They say how far to trust each vector."""
        if self.vocabulary.counts.any():
            return self
        ranks = np.arange(1, len(self.vocabulary) + 1)
        corpus_ranks = np.array(corpus.vocabulary.ids(self.vocabulary.words))
        if not _is_rising(corpus_ranks[corpus_ranks >= 0]):
            unseen_last = np.where(corpus_ranks < 0, len(corpus.vocabulary), corpus_ranks)
            ranks[np.argsort(unseen_last, kind="stable")] = ranks.copy()
        greatest = max(len(ranks), constants.MIN_ASSUMED_WORDS) ** 1.5 / 10
        counts = greatest / ranks / (1 + ranks / constants.ZIPF_BEND)
        assumed = counts.clip(constants.MIN_ASSUMED_COUNT).astype(np.int64)
        return replace(self, vocabulary=replace(self.vocabulary, counts=assumed, assumed=assumed))

    def unchanged(self) -> AbstractContextManager[None]:
        return self.parts.unchanged() if self.parts else nullcontext()

    def digest(self) -> int:
        return crc32(self.vectors, crc32(self.vocabulary.spellings))

    def _settings(self, model: str | None) -> tuple[dict[str, Any], dict[str, Any]]:
        """The settings that the base fixes, and those that it only gives defaults for."""
        if not self.parts:
            words = self.vocabulary.words
            capitalized = sum(word != word.lower() for word in words)
            is_cased = capitalized > constants.MIN_CASED_SHARE * len(words)
            return {"dim": self.dim, "subwords": False}, {"lowercase": not is_cased}
        own = without_unused_entries(self.parts.settings, self.parts.tokenizer, self.vocabulary)
        model = model or (own.model if own.preset.trained else "skipgram")
        if own.topics and not Settings(model=model).preset.topic_role:
            raise InputError(f"model {model!r} would lose init's topics; leave it out")
        fixed = [name for name in own.names(Trait.FIXED_BY_INIT) if name not in own.unused()]
        fixed += ["subwords", *(["senses"] if own.senses else [])]
        defaults = list(own.names(Trait.INHERITED))
        if model == own.model:
            defaults += [*own.names(Trait.INHERITED_BY_SAME_MODEL), "senses"]
        values = vars(own) | {"model": model}
        return {k: values[k] for k in fixed}, {k: values[k] for k in (*defaults, "model")}


def _is_rising(ranks: np.ndarray) -> bool:
    if len(ranks) <= 2:
        return True
    return np.corrcoef(ranks, np.arange(len(ranks)))[0, 1] >= constants.MIN_RANK_CORRELATION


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
