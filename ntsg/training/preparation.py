"""The first stage: read the corpus, resolve the settings, and check that the run will fit."""

import os
from collections.abc import Collection, Mapping, Sized
from dataclasses import replace
from typing import Any, NamedTuple

from ntsg.backends import get_backend
from ntsg.corpus import Corpus
from ntsg.corpus.listed_entries import without_unused_entries
from ntsg.errors import InputError
from ntsg.io.container import crc32, kind_of
from ntsg.runtime import Runtime
from ntsg.runtime.budget import check_budget
from ntsg.settings import FILE_SETTINGS, Reading, Resolved, Settings, Trait
from ntsg.settings.ids import with_id_keywords, with_id_schedule
from ntsg.settings.options import ALPHA_ADVICE, TABLE_OF_LEMMAS
from ntsg.sources.id_sequences import detect_ids
from ntsg.topics import Tagging
from ntsg.training.corpora import lemma_table, read_corpora
from ntsg.training.further.base import Base, read_base
from ntsg.training.memory import estimate


class Prepared(NamedTuple):
    corpus: Corpus
    topic_corpus: Corpus | None
    tagging: Tagging | None  # if the source was one, and the model has topics
    settings: Resolved
    base: Base | None


def checked_request(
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
        table, asked = lemma_table(asked), replace(asked, lemmas=TABLE_OF_LEMMAS)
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
    else:
        corpus, topic_corpus, base = read_corpora(source, base, table, asked, runtime)
    tokens = sum(runtime.ranks.gather(len(corpus.tokens)))
    earlier_tokens = int(base.vocabulary.counts.sum()) if base else 0
    vocabularies = [corpus.vocabulary, *([base.vocabulary] if base else [])]
    asked = without_unused_entries(asked, corpus.tokenizer, *vocabularies)
    if asked.ids:
        asked = with_id_schedule(asked, tokens, len(corpus.vocabulary))
    settings = Resolved.of(replace(asked, **corpus.tokenizer.settings), tokens, earlier_tokens)
    ranks = f"{runtime.ranks.size} ranks of " if asked.mpi else ""
    runtime.progress.log(
        f"{tokens:,} tokens, {len(corpus.vocabulary):,} words; {ranks}"
        f"{runtime.threads} thread{'s' * (runtime.threads > 1)}, back end {runtime.backend.name}"
    )
    prepared = Prepared(corpus, topic_corpus, tagging, settings, base)
    if asked.checkpoint is not None:
        _claim_checkpoints(prepared, runtime)
    _check_memory_and_disk(prepared, runtime)
    return prepared if settings.topics else prepared._replace(tagging=None)


def _check_alpha_is_meant(asked: Settings, tagging: Tagging | None, base: Base | None) -> None:
    """In gensim, alpha is the learning rate. So it is taken as LDA's prior only if another setting
    shows that the user means that."""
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
