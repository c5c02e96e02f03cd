"""Training: read the corpus, tag it with topics, embed words and topics, find the senses."""

from dataclasses import replace
from typing import Any

import numpy as np

from ntsg.arrays import Flags, Tags
from ntsg.context.absent import AbsentSpace
from ntsg.context.fitting import fit_space
from ntsg.context.space import ContextSpace
from ntsg.corpus import Corpus
from ntsg.embedding.embed import embed
from ntsg.errors import InputError
from ntsg.model import Model
from ntsg.parts import Learnt, Parts
from ntsg.runtime import Runtime
from ntsg.runtime.progress import Stopwatch
from ntsg.senses.induction import TokenTopics, find_senses
from ntsg.senses.inventory import Inventory
from ntsg.settings import Resolved, Settings, takes_keywords_of
from ntsg.settings.constants import CURRENT
from ntsg.sources.paths import Source
from ntsg.topics import Tagging, tag_corpus
from ntsg.topics.tagging import stop_word_mask
from ntsg.training.common_text import begin_sharing
from ntsg.training.further.base import Base
from ntsg.training.further.merger import Merger
from ntsg.training.preparation import Prepared, checked_request, prepare


@takes_keywords_of(Settings)
def train(corpus: Source | Tagging, **settings: Any) -> Model:
    """Learn word vectors, topics and senses from text, or vectors from sequences of ids.

    A setting left at None follows the model and the size of the corpus.

    Args:
        corpus: A path to a file or a folder, a list of `Path` objects, a data frame, an iterable
            of documents (each a string or a list of tokens), sequences of ids, or a `Tagging`.
        {settings}

    Example:
        >>> model = ntsg.train("corpus.txt", dim=32, epochs=2)
        >>> model.save("corpus.ntsg")
    """
    stopwatch = Stopwatch()
    corpus, asked = checked_request(corpus, settings, wants_topics=False)
    runtime = Runtime.of(asked)
    with runtime.running():
        prepared = prepare(corpus, asked, settings.keys(), runtime)
        stopwatch.lap("read")
        if prepared.base:
            learnt = _train_further(prepared, prepared.base, runtime, stopwatch)
        else:
            learnt = _train_anew(prepared, runtime, stopwatch)
    record = replace(prepared.settings.record, init=None, topic_corpus=None, callback=None)
    tokenizer, backend = prepared.corpus.tokenizer, runtime.backend.name
    parts = Parts(record, learnt.space.constants, tokenizer, *learnt, stopwatch.laps, backend)
    return Model(parts, asked.threads, asked.backend)


@takes_keywords_of(Settings)
def fit_topics(corpus: Source | Tagging, **settings: Any) -> Tagging:
    """Read a corpus and run LDA on it. Pass the result to `train` to pay for both once.

    Args:
        corpus: As for `train`.
        {settings}

    Example:
        >>> tagging = ntsg.fit_topics("corpus.txt", topics=16)
        >>> twe = ntsg.train(tagging, model="twe-1", dim=32, epochs=1)
    """
    corpus, asked = checked_request(corpus, settings, wants_topics=True)
    if not asked.preset.topic_role:
        raise InputError(f"model {asked.model!r} has no topics to fit; leave it out")
    if asked.init is not None or asked.mpi:
        raise InputError("init and mpi are for `train`, which runs LDA too")
    runtime = Runtime.of(asked)
    with runtime.running():
        encoded, topic_corpus, tagging, resolved, _ = prepare(
            corpus, asked, settings.keys(), runtime, only_lda=True
        )
        return tagging or tag_corpus(encoded, topic_corpus, resolved, runtime)


def _train_anew(prepared: Prepared, runtime: Runtime, stopwatch: Stopwatch) -> Learnt:
    corpus, topic_corpus, tagging, settings, _ = prepared
    if settings.topics and not tagging:
        tagging = tag_corpus(corpus, topic_corpus, settings, runtime)
    topics, tags = (tagging.topics, tagging.tags) if tagging else (None, None)
    content_words = topics.topical if topics else _content_words(corpus, settings, runtime)
    stopwatch.lap("topics")

    text_for_senses = begin_sharing(corpus, tags, settings, runtime.ranks)
    words, outputs, topic_vectors = embed(corpus, tags, settings, runtime)
    corpus, tags = text_for_senses()
    stopwatch.lap("embed")

    if settings.record.fits_contexts:
        space = fit_space(corpus, words, outputs, CURRENT, runtime)
    else:
        space = AbsentSpace.of(len(corpus.vocabulary), words.stride, CURRENT)
    inventory = _senses(corpus, tags, space, settings, runtime)
    stopwatch.lap("senses")

    return Learnt(corpus.vocabulary, content_words, topics, words, topic_vectors, space, inventory)


def _train_further(
    prepared: Prepared, base: Base, runtime: Runtime, stopwatch: Stopwatch
) -> Learnt:
    """The same stages, each started from the base and then merged with it."""
    corpus, topic_corpus, tagging, settings, _ = prepared
    with base.unchanged():
        merger, topics = Merger(base, corpus), None
        if settings.topics:
            tagging = tag_corpus(corpus, topic_corpus, settings, runtime, merger.earlier_topics())
            topics = merger.topics(tagging.topics, settings)
            content_words = topics.topical
        else:
            content_words = merger.content_words(_content_words(corpus, settings, runtime))
        stopwatch.lap("topics")

        # The base's subword vectors are kept, since the new vectors are rotated into its space.
        start = merger.earlier_vectors(settings, runtime.backend)
        tags = tagging.tags if tagging else None
        embedding = embed(corpus, tags, settings.changed(subwords=False), runtime, *start)
        words, topic_vectors = merger.vectors(embedding)
        stopwatch.lap("embed")

        space = merger.space(words, settings, runtime)
        found = _senses(merger.renumbered_corpus(), tags, space, settings, runtime)
        inventory = merger.inventory(found, space, runtime.backend)
        stopwatch.lap("senses")

    return Learnt(merger.vocabulary, content_words, topics, words, topic_vectors, space, inventory)


def _content_words(corpus: Corpus, settings: Resolved, runtime: Runtime) -> Flags:
    """For a model without LDA, which is the stage that otherwise finds the stop words."""
    if not settings.senses:
        return np.ones(len(corpus.vocabulary), np.uint8)
    return (~stop_word_mask(corpus, settings, runtime)).astype(np.uint8)


def _senses(
    corpus: Corpus,
    tags: Tags | None,
    space: ContextSpace,
    settings: Resolved,
    runtime: Runtime,
) -> Inventory:
    if not settings.senses:
        return Inventory.unexamined(space)
    topics = None if tags is None else TokenTopics(tags, settings.topics)
    return find_senses(corpus, space, runtime, topics)
