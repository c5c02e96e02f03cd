"""Training: read the corpus, tag it with topics, embed words and topics, find the senses."""

from dataclasses import replace
from typing import Unpack

from ntsg.context.fitting import fit_space
from ntsg.embedding import embed
from ntsg.errors import InputError
from ntsg.model import Model
from ntsg.parts import Learnt, Parts
from ntsg.runtime import Runtime
from ntsg.runtime.progress import Stopwatch
from ntsg.senses.induction import find_senses
from ntsg.settings import Keywords, Settings, takes_settings
from ntsg.settings.constants import CURRENT
from ntsg.sources.paths import Source
from ntsg.topics import Tagging, tag_corpus
from ntsg.training.further.base import Base
from ntsg.training.further.joining import Joining
from ntsg.training.preparation import Prepared, prepare


@takes_settings
def train(corpus: Source | Tagging, **settings: Unpack[Keywords]) -> Model:
    """Learn word vectors, topics and senses from text.

    A setting left at None follows the model and the size of the corpus.

    Args:
        corpus: A path to a file or a folder, a list of `Path`s, an iterable of documents (each a
            string or a list of tokens), or a `Tagging`.
        {settings}

    Example:
        >>> model = ntsg.train("corpus.txt", dim=32, epochs=2)
        >>> model.save("corpus.ntsg")
    """
    stopwatch, asked = Stopwatch(), Settings.from_keywords(settings)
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
    parts = Parts(record, CURRENT, tokenizer, *learnt, stopwatch.laps, backend)
    return Model(parts, asked.threads, asked.backend)


@takes_settings
def fit_topics(corpus: Source | Tagging, **settings: Unpack[Keywords]) -> Tagging:
    """Read a corpus and run LDA on it. Pass the result to `train` to pay for both once.

    Args:
        corpus: As for `train`.
        {settings}

    Example:
        >>> tagging = ntsg.fit_topics("corpus.txt", topics=16)
        >>> twe = ntsg.train(tagging, model="twe-1", dim=32, epochs=1)
    """
    asked = Settings.from_keywords(settings)
    if not asked.preset.topic_role:
        raise InputError(f"model {asked.model!r} has no topics to fit; leave it out")
    if asked.init is not None or asked.mpi:
        raise InputError("init and mpi are for `train`, which runs LDA too")
    runtime = Runtime.of(asked)
    with runtime.running():
        encoded, topic_corpus, tagging, resolved, _ = prepare(
            corpus, asked, settings.keys(), runtime
        )
        return tagging or tag_corpus(encoded, topic_corpus, resolved, runtime)


def _train_anew(prepared: Prepared, runtime: Runtime, stopwatch: Stopwatch) -> Learnt:
    corpus, topic_corpus, tagging, settings, _ = prepared
    if settings.topics and not tagging:
        tagging = tag_corpus(corpus, topic_corpus, settings, runtime)
    stopwatch.lap("topics")

    words, outputs, topic_vectors = embed(
        corpus, tagging.tags if tagging else None, settings, runtime
    )
    stopwatch.lap("embed")

    space = fit_space(corpus, words, outputs, CURRENT, runtime)
    inventory = find_senses(corpus, tagging, space, runtime)
    stopwatch.lap("senses")

    topics = tagging.topics if tagging else None
    return Learnt(corpus.vocabulary, topics, words, topic_vectors, space, inventory)


def _train_further(
    prepared: Prepared, base: Base, runtime: Runtime, stopwatch: Stopwatch
) -> Learnt:
    """The same stages, each started from the base and joined to it."""
    corpus, topic_corpus, tagging, settings, _ = prepared
    with base.unchanged():
        joining, topics = Joining(base, corpus), None
        if settings.topics:
            tagging = tag_corpus(corpus, topic_corpus, settings, runtime, joining.earlier_topics())
            topics = joining.topics(tagging.topics, settings)
        stopwatch.lap("topics")

        # The base's subwords stay as they are, since its space does.
        start, tags = joining.earlier_vectors(runtime.backend), tagging.tags if tagging else None
        embedding = embed(corpus, tags, replace(settings, subwords=False), runtime, start)
        words, topic_vectors = joining.vectors(embedding)
        stopwatch.lap("embed")

        space = joining.space(words, runtime)
        found = find_senses(joining.renumbered_corpus(), tagging, space, runtime)
        inventory = joining.inventory(found, space, runtime.backend)
        stopwatch.lap("senses")

    return Learnt(joining.vocabulary, topics, words, topic_vectors, space, inventory)
