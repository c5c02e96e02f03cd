"""Training: read the corpus, tag it with topics, embed words and topics, find the senses."""

from dataclasses import replace
from typing import Unpack

from ntsg.context.fitting import fit_space
from ntsg.corpus.sources import Source
from ntsg.embedding import embed
from ntsg.model import Model
from ntsg.parts import Parts
from ntsg.preparation import prepare
from ntsg.runtime import Runtime
from ntsg.runtime.progress import Stopwatch
from ntsg.senses.induction import find_senses
from ntsg.settings import Keywords, Settings, takes_settings
from ntsg.settings.constants import CURRENT
from ntsg.topics import Tagging, tag_corpus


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
        encoded, topic_corpus, tagging, resolved = prepare(corpus, asked, settings.keys(), runtime)
        stopwatch.lap("read")

        if resolved.topics and not tagging:
            tagging = tag_corpus(encoded, topic_corpus, resolved, runtime)
        stopwatch.lap("topics")

        words, outputs, topics = embed(
            encoded, tagging.tags if tagging else None, resolved, runtime
        )
        stopwatch.lap("embed")

        space = fit_space(encoded, words, outputs, CURRENT, runtime)
        inventory = find_senses(encoded, tagging, space, runtime)
        stopwatch.lap("senses")

    parts = Parts(
        settings=replace(resolved.record, topic_corpus=None, callback=None),
        constants=CURRENT,
        tokenizer=encoded.tokenizer,
        vocabulary=encoded.vocabulary,
        topics=tagging.topics if tagging else None,
        words=words,
        topic_vectors=topics,
        space=space,
        inventory=inventory,
        timings=stopwatch.laps,
        trained_with=runtime.backend.name,
    )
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
        raise ValueError(f"model {asked.model!r} has no topics to fit; leave it out")
    runtime = Runtime.of(asked)
    with runtime.running():
        encoded, topic_corpus, tagging, resolved = prepare(corpus, asked, settings.keys(), runtime)
        return tagging or tag_corpus(encoded, topic_corpus, resolved, runtime)
