"""The first stage: read what the user gave, and settle all that depends on it."""

import os
from collections.abc import Collection, Mapping, Sized
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple, cast

import numpy as np

from ntsg.backends import get_backend
from ntsg.corpus import Corpus, read_corpus, with_known_phrases, with_phrases
from ntsg.corpus.building import read_id_corpus
from ntsg.corpus.listed_entries import without_unused_entries
from ntsg.errors import InputError
from ntsg.io.container import crc32, kind_of
from ntsg.runtime import Runtime
from ntsg.runtime.budget import check_budget
from ntsg.runtime.ranks import Ranks
from ntsg.settings import FILE_SETTINGS, Reading, Resolved, Settings, Trait
from ntsg.settings.ids import with_id_keywords, with_id_schedule
from ntsg.settings.options import ALPHA_ADVICE, CORPUS_LEMMAS, TABLE_OF_LEMMAS
from ntsg.sources import list_files
from ntsg.sources.id_sequences import detect_ids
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
from ntsg.topics import Tagging
from ntsg.training.further.base import Base, read_base
from ntsg.training.memory import estimate

MAX_DOCUMENTS_PER_TOKEN = 0.9  # with more, nearly every word stands alone


class Prepared(NamedTuple):
    corpus: Corpus
    topic_corpus: Corpus | None
    tagging: Tagging | None  # if the source was one, and the model has topics
    settings: Resolved
    base: Base | None


def settle_request(
    source: Any, keywords: Mapping[str, Any], wants_topics: bool
) -> tuple[Any, Settings]:
    """The source, to be read from its start, and the settings that the keywords ask for."""
    keywords = Settings.checked_keywords(keywords)
    if not isinstance(source, Sized) and not keywords.get("ids"):
        # Check the settings before taking any items from a stream, which could not give them again.
        get_backend(Settings.from_keywords(keywords).backend)
    reading = Reading(**{name: keywords[name] for name in FILE_SETTINGS if name in keywords})
    source, has_ids = detect_ids(source, reading)
    if has_ids and keywords.get("ids") is False:
        raise InputError("the tokens are integers; leave ids=False out, or give them as strings")
    if has_ids or keywords.get("ids") is True:
        keywords = with_id_keywords(keywords, wants_topics)
    return source, Settings.from_keywords(keywords)


def prepare(
    source: Any, asked: Settings, given: Collection[str], runtime: Runtime, only_lda: bool = False
) -> Prepared:
    """`given` names the settings that the user chose, which a tagging may not overrule."""
    tagging, base = _as_tagging(source), None
    if asked.mpi and (tagging or asked.topic_corpus is not None):
        raise InputError("mpi works on the text alone, with no tagging or topic_corpus")
    table = None
    if not (tagging or asked.lemmas is None or isinstance(asked.lemmas, str)):
        # The settings are stored, so they must hold neither the table nor its path.
        table, asked = _lemma_table(asked), replace(asked, lemmas=TABLE_OF_LEMMAS)
    if asked.init is not None:
        if tagging:
            raise InputError("a tagging has its own words and topics; with init, give the text")
        base = read_base(asked.init, asked.encoding)
    if not only_lda:
        _check_alpha_is_meant(asked, tagging, base)
    if base:
        asked = replace(asked, **base.inherited(asked, given))
        asked.check_combination()
    if tagging:
        corpus, topic_corpus = tagging.corpus, None
        asked = _inherited(tagging, asked, given)
    elif base:
        corpus, topic_corpus, base = _read_with_base(base, source, table, asked, runtime)
    else:
        tokenizer = _new_rule(asked, runtime)
        corpus, topic_corpus, _ = _read(source, tokenizer, None, table, asked, runtime)
    tokens = sum(runtime.ranks.gather(len(corpus.tokens)))
    earlier_tokens = int(base.vocabulary.counts.sum()) if base else 0
    vocabularies = [corpus.vocabulary, *([base.vocabulary] if base else [])]
    asked = without_unused_entries(asked, corpus.tokenizer, *vocabularies)
    if asked.ids:
        asked = with_id_schedule(asked, tokens, len(corpus.vocabulary))
    settings = Resolved.of(replace(asked, **corpus.tokenizer.settings), tokens, earlier_tokens)
    runtime.progress.log(
        f"{tokens:,} tokens, {len(corpus.vocabulary):,} words; "
        f"{f'{runtime.ranks.size} ranks of ' if asked.mpi else ''}"
        f"{runtime.threads} thread{'s' * (runtime.threads > 1)}, back end {runtime.backend.name}"
    )
    prepared = Prepared(corpus, topic_corpus, tagging, settings, base)
    if asked.checkpoint is not None:
        _claim_checkpoints(prepared, runtime)
    _check_memory_and_disk(prepared, runtime)
    return prepared if settings.topics else prepared._replace(tagging=None)


def _check_alpha_is_meant(asked: Settings, tagging: Tagging | None, base: Base | None) -> None:
    """gensim calls the learning rate alpha, so here it needs a sign that LDA's prior is meant."""
    earlier = tagging.settings["alpha"] if tagging else None
    if base and base.parts:
        earlier = base.parts.settings.alpha
    signs = asked.topics, asked.beta, asked.lda_iterations, asked.topic_corpus, asked.lr
    if asked.alpha not in (None, earlier) and all(sign is None for sign in signs):
        raise InputError(
            f"{ALPHA_ADVICE}: write lr={asked.alpha:g}. To set the prior, also give topics=, "
            "beta= or lr=; beta=0.01 is the default"
        )


def _claim_checkpoints(prepared: Prepared, runtime: Runtime) -> None:
    corpus, topic_corpus, tagging, settings, base = prepared
    free = Settings.names(Trait.FREE_ON_RESUME)
    runtime.checkpoints.claim(
        ranks=runtime.ranks.size,
        corpus=corpus.digest(),
        topic_corpus=topic_corpus and topic_corpus.digest(),
        tagging=tagging and crc32(tagging.tags),
        init=base and base.digest(),
        **{k: v for k, v in settings.record.stored().items() if k not in free},
    )


def _check_memory_and_disk(prepared: Prepared, runtime: Runtime) -> None:
    corpus, topic_corpus, _, settings, base = prepared
    earlier = len(base.vocabulary) if base else 0
    need = estimate(
        corpus,
        topic_corpus,
        settings,
        runtime.threads,
        runtime.backend,
        runtime.ranks.size,
        earlier,
    )
    check_budget(need, max(len(corpus.vocabulary), earlier), runtime)


def _new_rule(settings: Settings, runtime: Runtime) -> Tokenizer:
    """Without ICU, a corpus that only quotes some Chinese can still be read."""
    segmented = all(runtime.ranks.gather(has_icu()))
    return Tokenizer(settings.lowercase, settings.tokenized, segmented=segmented)


def _lemma_table(settings: Settings) -> Pairs:
    if isinstance(settings.lemmas, Mapping):
        return settings.lemmas.items()
    return read_lemma_file(cast(Path, settings.lemmas), settings.encoding)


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


def _read_with_base(
    base: Base, source: Any, table: Pairs | None, settings: Settings, runtime: Runtime
) -> tuple[Corpus, Corpus | None, Base | None]:
    """Read so that the text and the base spell their words alike. A model brings its own rule."""
    if settings.ids:
        base.check_has_ids()
    if base.parts:
        return _read(source, base.parts.tokenizer, base, table, settings, runtime)
    tokenizer = _new_rule(settings, runtime)
    corpus, topic_corpus, joined = _read(
        source, tokenizer, base.respelled(tokenizer), table, settings, runtime
    )
    return corpus, topic_corpus, joined and joined.with_counts(corpus)


def _read(
    source: Any,
    tokenizer: Tokenizer,
    base: Base | None,
    table: Pairs | None,
    settings: Settings,
    runtime: Runtime,
) -> tuple[Corpus, Corpus | None, Base | None]:
    """The corpus, the topic corpus, and the base with its phrases spelt as the corpus has them."""
    known, keeps_rule = base.vocabulary if base else None, bool(base and base.parts)
    lemmatizer = _lemmatizer(settings, table, keeps_rule)
    reading = Reading.of(settings)
    other = replace(reading, metadata=None, fields=None)
    if settings.topic_corpus is not None:
        list_files(settings.topic_corpus, other)  # a missing file is an error before the work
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
        _check_contexts(corpus, settings.min_count, runtime.ranks)
        if base and not base.parts and settings.phrases:
            base = base.with_phrases(corpus.vocabulary)
            known = base.vocabulary
        if settings.phrases or (known and len(known.phrases)):
            phrases = cast(bool | tuple[str, ...], settings.phrases)  # as checking has left it
            corpus = with_phrases(
                corpus, phrases, settings.min_count, runtime.threads, known, runtime.ranks
            )
            if base and not base.parts:
                base = base.with_phrases_spelt_as(corpus.vocabulary)
        if settings.topic_corpus is None:
            return corpus, None, base
        common["vocabulary"] = corpus.vocabulary
        if settings.ids:
            return corpus, read_id_corpus(settings.topic_corpus, other, **common), base
        topic_corpus = read_corpus(settings.topic_corpus, corpus.tokenizer, other, **common)
        return corpus, with_known_phrases(topic_corpus, runtime.threads), base


def _check_contexts(corpus: Corpus, min_count: int, ranks: Ranks) -> None:
    """A word is learnt from its neighbours, so words that stand alone teach nothing."""
    tokens, documents = ranks.add(np.array([len(corpus.tokens), len(corpus.starts) - 1])).tolist()
    if documents > max(MAX_DOCUMENTS_PER_TOKEN * tokens, 1):
        raise InputError(
            f"{'no' if documents == tokens else 'almost no'} document has two words to learn "
            f"from ({tokens:,} tokens in {documents:,} documents, at min_count={min_count}); give "
            "whole texts or lists of their tokens. For a file with a word a line, use "
            "format='text' (--format text)"
        )


def _as_tagging(source: Any) -> Tagging | None:
    if isinstance(source, list) and len(source) == 1 and isinstance(source[0], os.PathLike):
        source = source[0]
    if isinstance(source, str | os.PathLike) and kind_of(source) not in (None, "index"):
        return Tagging.load(source)
    return source if isinstance(source, Tagging) else None


def _inherited(tagging: Tagging, asked: Settings, given: Collection[str]) -> Settings:
    """With the settings that the tagging has fixed. The user may only repeat those."""
    corpus, unused = tagging.corpus, asked.unused()
    fixed = {
        k: v for k, v in (tagging.settings | corpus.tokenizer.settings).items() if k not in unused
    }
    asked, inherited = (
        without_unused_entries(settings, corpus.tokenizer, corpus.vocabulary)
        for settings in (asked, replace(asked, **fixed, topic_corpus=None))
    )
    for name in given:
        if getattr(asked, name) not in (None, getattr(inherited, name)):
            raise InputError(f"the tagging has already fixed {name}; leave it out, or tag again")
    return inherited
