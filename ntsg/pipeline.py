"""Training: read the corpus, tag it with topics, embed words and topics, find the senses."""

import time
from dataclasses import replace
from typing import Any

from ntsg.embedding import embed
from ntsg.model import Model
from ntsg.parallel import single_threaded_blas
from ntsg.parts import Parts
from ntsg.preparation import prepare
from ntsg.run import Run
from ntsg.senses.contexts import ContextSpace
from ntsg.senses.induction import find_senses
from ntsg.settings import Settings
from ntsg.topics import Tagging, tag_corpus


def train(corpus: Any, **settings: Any) -> Model:
    """Train a model.

    `corpus` is a path to a file or a folder, a list of `Path`s, an iterable of documents (each a
    string or a list of tokens), or a `Tagging`. The settings are the fields of `Settings`.
    """
    clock = Clock()
    run = Run(Settings.from_keywords(settings))
    with single_threaded_blas():
        text, topic_text, tagging = prepare(corpus, run, given=settings.keys())
        clock.lap("read")

        if run.settings.topics and not tagging:
            tagging = tag_corpus(text, run, topic_text)
        clock.lap("topics")

        words, outputs, topic_vectors, fits = embed(text, tagging.tags if tagging else None, run)
        clock.lap("embed")

        space = ContextSpace.build(words, outputs, text.vocabulary.counts, run.settings.dim)
        inventory = find_senses(tagging, words, space, run)
        clock.lap("senses")

    parts = Parts(
        settings=replace(run.settings, topic_corpus=None, callback=None),
        tokenizer=text.tokenizer,
        vocabulary=text.vocabulary,
        words=words,
        topics=tagging.topics if tagging else None,
        topic_vectors=topic_vectors,
        topic_fits=fits,
        space=space,
        inventory=inventory,
        timings=clock.laps,
        trained_with=run.backend.name,
    )
    return Model(parts, run.settings.threads, run.settings.backend)


def fit_topics(corpus: Any, **settings: Any) -> Tagging:
    """The first two stages alone. Pass the result to `train` to pay for LDA once."""
    run = Run(Settings.from_keywords(settings))
    if not run.settings.preset.topic_role:
        raise ValueError(f"model {run.settings.model!r} has no topics to fit; leave it out")
    with single_threaded_blas():
        text, topic_text, tagging = prepare(corpus, run, given=settings.keys())
        return tagging or tag_corpus(text, run, topic_text)


class Clock:
    def __init__(self) -> None:
        self.laps: dict[str, float] = {}
        self._last = time.perf_counter()

    def lap(self, stage: str) -> None:
        now = time.perf_counter()
        self.laps[stage], self._last = now - self._last, now
