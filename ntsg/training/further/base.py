"""The base that `init` names, from which training goes on: a model, or word vectors alone."""

import os
import re
from collections.abc import Collection
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ntsg.arrays import Floats
from ntsg.corpus import Corpus, Vocabulary
from ntsg.corpus.listed_entries import without_unused_entries
from ntsg.errors import InputError
from ntsg.io.container import crc32
from ntsg.parts import Parts
from ntsg.queries import imported
from ntsg.saving import is_ntsg_file, load_parts
from ntsg.settings import Settings, Trait
from ntsg.text import Tokenizer
from ntsg.text.constants import MAX_PHRASE_WORDS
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
        if asked.keep_outputs and not (self.parts and self.parts.settings.keep_outputs):
            raise InputError(
                "init has no output vectors, so its words that the new text lacks would get none; "
                "leave keep_outputs out, or train anew"
            )
        if asked.ids:  # even if the user left it out, and the corpus turned out to be ids
            chosen.add("ids")
            if not self.parts:
                defaults |= {"model": "ntsg" if asked.topics else "skipgram", "min_count": 1}
        if "loss" in chosen and asked.loss != defaults.get("loss"):
            # The base's values were for another loss.
            chosen |= {"negative", "l2", "noise_exponent"}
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

    def with_phrases(self, corpus_words: Vocabulary) -> "Base":
        """With a key such as "united_states" as the phrase of its words, if it has those too.

        A key that the corpus itself has as one token stays as it is.
        """
        vocabulary, rows = self.vocabulary, []
        words, taken = list(vocabulary.words), set(vocabulary.words)
        for id_, key in enumerate(vocabulary.words):
            pieces = key.replace("_", " ").split(" ")
            if not 1 < len(pieces) <= MAX_PHRASE_WORDS or key in corpus_words.index:
                continue
            members, phrase = vocabulary.ids(pieces), " ".join(pieces)
            if -1 not in members and (phrase == key or phrase not in taken):
                words[id_] = phrase
                taken.add(phrase)
                rows.append([id_, *members, *[-1] * (MAX_PHRASE_WORDS - len(members))])
        phrases = np.array(rows, np.int32).reshape(-1, 1 + MAX_PHRASE_WORDS)
        longest_first = np.argsort((phrases < 0).sum(axis=1), kind="stable")
        return self._renamed(words, phrases[longest_first])

    def with_phrases_spelt_as(self, corpus_words: Vocabulary) -> "Base":
        """With the keys that are left spelt as the phrases that were found in the corpus."""
        words, index = list(self.vocabulary.words), self.vocabulary.index
        for phrase in (corpus_words.words[id_] for id_ in corpus_words.phrases[:, 0].tolist()):
            key = phrase.replace(" ", "_")
            if phrase not in index and key in index and key not in corpus_words.index:
                words[index[key]] = phrase
        return self._renamed(words, self.vocabulary.phrases)

    def check_has_ids(self) -> None:
        is_decimal = re.compile("0|-?[1-9][0-9]*").fullmatch
        if others := [word for word in self.vocabulary.words if not is_decimal(word)]:
            raise InputError(
                f"the corpus has integer ids, but init has words such as {others[0]!r:.40}; "
                "give the tokens as strings"
            )

    def with_counts(self, corpus: Corpus) -> "Base":
        """With estimated counts if it has none. They say how far to trust each vector."""
        if self.vocabulary.counts.any():
            return self
        ranks = np.arange(1, len(self.vocabulary) + 1)
        corpus_ranks = np.array(corpus.vocabulary.ids(self.vocabulary.words))
        if not _is_rising(corpus_ranks[corpus_ranks >= 0]):
            unseen_last = np.where(corpus_ranks < 0, len(corpus.vocabulary), corpus_ranks)
            ranks[np.argsort(unseen_last, kind="stable")] = ranks.copy()
        vocabulary = imported.with_assumed_counts(self.vocabulary, ranks)
        # A word's count includes its uses within phrases.
        counts, (words, phrases) = vocabulary.counts.copy(), vocabulary.memberships
        np.add.at(counts, words, vocabulary.counts[phrases])
        return replace(self, vocabulary=replace(vocabulary, counts=counts, assumed=counts))

    def unchanged(self) -> AbstractContextManager[None]:
        return self.parts.unchanged() if self.parts else nullcontext()

    def digest(self) -> int:
        return crc32(self.vectors, crc32(self.vocabulary.spellings))

    def _renamed(self, words: list[str], phrases: np.ndarray) -> "Base":
        vocabulary = Vocabulary.from_words(words, self.vocabulary.counts)
        return replace(self, vocabulary=replace(vocabulary, phrases=phrases))

    def _settings(self, model: str | None) -> tuple[dict[str, Any], dict[str, Any]]:
        """The settings that the base fixes, and those that it only gives defaults for."""
        if not self.parts:
            lowercase = not imported.is_cased(self.vocabulary)
            return {"dim": self.dim, "subwords": False}, {"lowercase": lowercase}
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


def read_base(init: Any, encoding: str) -> Base:
    if isinstance(init, str | os.PathLike):
        if not is_ntsg_file(init):
            return Base(*imported.read_vector_file(init, encoding))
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
    usable = imported.usable_vectors(words, keyed.vectors, counts if is_counted else None, "init")
    return Base(*usable, keyed.vectors.shape[1])


def _of_parts(parts: Parts) -> Base:
    with parts.unchanged():
        vocabulary, vectors, dim = parts.vocabulary, parts.words.rows(), parts.settings.dim
        if parts.trained_with == imported.IMPORTED:  # it counts as word vectors alone
            return Base(Vocabulary.from_words(vocabulary.words, vocabulary.seen), vectors, dim)
        return Base(vocabulary, vectors, dim, parts)
