"""Reading a run's corpus and topic corpus, with their lemmas and phrases."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple, cast

import numpy as np

from ntsg.corpus import Corpus, read_corpus, with_known_phrases, with_phrases
from ntsg.corpus.building import read_id_corpus
from ntsg.errors import InputError
from ntsg.runtime import Runtime
from ntsg.runtime.ranks import Ranks
from ntsg.settings import Reading, Settings
from ntsg.settings.options import CORPUS_LEMMAS, TABLE_OF_LEMMAS
from ntsg.sources import list_files
from ntsg.text import Tokenizer
from ntsg.text.lemma_files import read_lemma_file
from ntsg.text.lemmatizers import (
    AnnotationLemmatizer,
    DictionaryLemmatizer,
    Lemmatizer,
    Pairs,
    TableLemmatizer,
)
from ntsg.text.segmentation import has_icu
from ntsg.training.further.base import Base

MAX_DOCUMENTS_PER_TOKEN = 0.9  # with more, nearly every word stands alone


class Corpora(NamedTuple):
    corpus: Corpus
    topic_corpus: Corpus | None
    base: Base | None  # with its words and phrases spelt as the corpus has them


def read_corpora(
    source: Any, base: Base | None, table: Pairs | None, settings: Settings, runtime: Runtime
) -> Corpora:
    """Read so that the text and any base spell their words alike. `table` has the user's lemmas."""
    if base is None:
        return _read(source, _new_tokenizer(settings, runtime), None, table, settings, runtime)
    if settings.ids:
        base.check_has_ids()
    if base.parts:  # a model has its own tokenizer, which word vectors alone do not
        return _read(source, base.parts.tokenizer, base, table, settings, runtime)
    tokenizer = _new_tokenizer(settings, runtime)
    corpus, topic_corpus, base = _read(
        source, tokenizer, base.respelled(tokenizer), table, settings, runtime
    )
    return Corpora(corpus, topic_corpus, base and base.with_counts(corpus))


def lemma_table(settings: Settings) -> Pairs:
    if isinstance(settings.lemmas, Mapping):
        return settings.lemmas.items()
    return read_lemma_file(cast(Path, settings.lemmas), settings.encoding)


def _new_tokenizer(settings: Settings, runtime: Runtime) -> Tokenizer:
    """Words are segmented only if every rank has ICU. Without it, a corpus that merely quotes some
    Chinese can still be read."""
    segmented = all(runtime.ranks.gather(has_icu()))
    return Tokenizer(settings.lowercase, settings.tokenized, segmented=segmented)


def _lemmatizer(settings: Settings, table: Pairs | None, keeps_rule: bool) -> Lemmatizer | None:
    if settings.lemmas is None:
        return None
    if settings.lemmas == CORPUS_LEMMAS:
        return AnnotationLemmatizer()
    if settings.lemmas != TABLE_OF_LEMMAS:
        return DictionaryLemmatizer(str(settings.lemmas))
    if table is None and not keeps_rule:
        raise InputError(
            f"a model records lemmas={TABLE_OF_LEMMAS!r} in place of your table; "
            f"give the table itself, or for a file of that name, ./{TABLE_OF_LEMMAS}"
        )
    return TableLemmatizer(table or ())


def _read(
    source: Any,
    tokenizer: Tokenizer,
    base: Base | None,
    table: Pairs | None,
    settings: Settings,
    runtime: Runtime,
) -> Corpora:
    known, keeps_rule = base.vocabulary if base else None, bool(base and base.parts)
    lemmatizer = _lemmatizer(settings, table, keeps_rule)
    reading = Reading.of(settings)
    topic_reading = replace(reading, metadata=None, fields=None)
    if settings.topic_corpus is not None:
        list_files(settings.topic_corpus, topic_reading)  # report a missing file early
    with runtime.progress.stage("read", None) as meter:
        common: dict[str, Any] = {"threads": runtime.threads, "advance": meter.advance}
        main: dict[str, Any] = {"min_count": settings.min_count, "known": known, **common}
        main["ranks"] = runtime.ranks
        if settings.ids:
            corpus = read_id_corpus(source, reading, **main)
        else:
            corpus = read_corpus(
                source, tokenizer, reading, keeps_rule=keeps_rule, lemmatizer=lemmatizer, **main
            )
        _check_words_have_neighbors(corpus, settings.min_count, runtime.ranks)
        if base and not base.parts and settings.phrases:
            base = base.with_phrases(corpus.vocabulary)
            known = base.vocabulary
        if settings.phrases or (known and len(known.phrases)):
            phrases = cast(bool | tuple[str, ...], settings.phrases)  # `Settings` has converted it
            corpus = with_phrases(
                corpus, phrases, settings.min_count, runtime.threads, known, runtime.ranks
            )
            if base and not base.parts:
                base = base.with_phrases_spelt_as(corpus.vocabulary)
        if settings.topic_corpus is None:
            return Corpora(corpus, None, base)
        common["vocabulary"] = corpus.vocabulary
        if settings.ids:
            topic_corpus = read_id_corpus(settings.topic_corpus, topic_reading, **common)
        else:
            topic_corpus = read_corpus(
                settings.topic_corpus, corpus.tokenizer, topic_reading, **common
            )
            topic_corpus = with_known_phrases(topic_corpus, runtime.threads)
        return Corpora(corpus, topic_corpus, base)


def _check_words_have_neighbors(corpus: Corpus, min_count: int, ranks: Ranks) -> None:
    """A word is learnt from its neighbours, so words that stand alone teach nothing."""
    tokens, documents = ranks.add(np.array([len(corpus.tokens), len(corpus.starts) - 1])).tolist()
    if documents > max(MAX_DOCUMENTS_PER_TOKEN * tokens, 1):
        raise InputError(
            f"{'no' if documents == tokens else 'almost no'} document has two words to learn "
            f"from ({tokens:,} tokens in {documents:,} documents, at min_count={min_count}); give "
            "whole texts or lists of their tokens. For a file with a word a line, use "
            "format='text' (--format text)"
        )
