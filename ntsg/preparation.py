"""The first stage: read what the user gave, and settle all that depends on it."""

import os
from collections.abc import Collection
from dataclasses import asdict, replace
from typing import Any

from ntsg import storage
from ntsg.budget import check_budget
from ntsg.corpus import Corpus, Reading, Tokenizer, list_files, read_corpus
from ntsg.run import Run
from ntsg.settings import TOPIC_SETTINGS
from ntsg.topics import Tagging

# A run may resume with other values of these.
FREE_ON_RESUME = ("threads", "backend")


def prepare(
    source: Any, run: Run, given: Collection[str]
) -> tuple[Corpus, Corpus | None, Tagging | None]:
    """The corpus, the topic corpus if there is one, and the tagging if `source` is one.

    Also resolves `run.settings`, of which the user has chosen those named in `given`.
    """
    tagging = _as_tagging(source)
    if tagging:
        corpus, topic_corpus = tagging.corpus, None
        _inherit(tagging, run, given)
    else:
        corpus, topic_corpus = _read(source, run)
    settings = replace(run.settings, **asdict(corpus.tokenizer))
    run.settings = settings = settings.resolved(len(corpus.tokens))
    run.progress.say(
        f"{len(corpus.tokens):,} tokens, {len(corpus.vocabulary):,} words; "
        f"{run.threads} threads, back end {run.backend.name}"
    )
    if settings.checkpoint is not None:
        fixed = {k: v for k, v in settings.stored().items() if k not in FREE_ON_RESUME}
        run.checkpoints.claim(
            corpus=corpus.digest(),
            topic_corpus=topic_corpus and topic_corpus.digest(),
            tagging=tagging and storage.checksum({}, {"tags": tagging.tags}),
            **fixed,
        )
    check_budget(corpus, topic_corpus, run)
    return corpus, topic_corpus, tagging if settings.topics else None


def _read(source: Any, run: Run) -> tuple[Corpus, Corpus | None]:
    settings = run.settings
    tokenizer = Tokenizer(settings.lowercase, settings.tokenized)
    reading = Reading(settings.encoding, settings.text_field, settings.shards)
    if settings.topic_corpus is not None:
        list_files(settings.topic_corpus)  # a missing file is an error now, not after the reading
    with run.progress.stage("read", None) as meter:
        common: dict[str, Any] = {"threads": run.threads, "advance": meter.advance}
        corpus = read_corpus(source, tokenizer, reading, min_count=settings.min_count, **common)
        if settings.topic_corpus is None:
            return corpus, None
        return corpus, read_corpus(
            settings.topic_corpus, corpus.tokenizer, reading, vocabulary=corpus.vocabulary, **common
        )


def _as_tagging(source: Any) -> Tagging | None:
    if isinstance(source, list) and len(source) == 1 and isinstance(source[0], os.PathLike):
        source = source[0]
    if isinstance(source, str | os.PathLike) and storage.kind_of(source):
        return Tagging.load(source)
    return source if isinstance(source, Tagging) else None


def _inherit(tagging: Tagging, run: Run, given: Collection[str]) -> None:
    fixed = tagging.settings | asdict(tagging.corpus.tokenizer)
    if not run.settings.preset.topic_role:
        fixed = {name: value for name, value in fixed.items() if name not in TOPIC_SETTINGS}
    inherited = replace(run.settings, **fixed, topic_corpus=None)
    for name in given:
        if getattr(run.settings, name) is not None and getattr(inherited, name) != getattr(
            run.settings, name
        ):
            raise ValueError(f"the tagging has already fixed {name}; leave it out, or tag again")
    run.settings = inherited
