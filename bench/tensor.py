"""Can the tensor earn its place if a token's tag is its sense? `python -m bench.tensor`

A first model's prototypes are grouped into as many classes as it has topics, and every token is
tagged with the class of its likeliest. A second model is trained on those tags, so that
the term w' M t sees senses. Its vectors in context are then scored with and without M t.
"""

from dataclasses import replace
from unittest.mock import patch

import numpy as np
from sklearn.cluster import KMeans

import ntsg
from bench import data, models, pseudowords, senses
from bench.tables import publish, table
from ntsg.context.places import Places
from ntsg.queries.contextual import InContext
from ntsg.runtime import Runtime
from ntsg.settings import Resolved, Settings
from ntsg.settings.presets import PRESETS

BLOCK = 2048  # tokens
SHARE = 0.5  # of the windows, which have the tag
LENGTHS = (0.1, 0.25)  # of M t, beside the meaning


class SenseClasses:
    def __init__(self, model: ntsg.Model) -> None:
        self.model, self.count = model, model.settings.topics
        directions = model.parts.inventory.prototypes.directions()
        classes = KMeans(self.count, random_state=0, max_iter=15).fit_predict(directions)
        self.classes = classes.astype(np.uint16)

    def of(self, places: Places) -> np.ndarray:
        """The class at each place, or one past the last for a word that was not examined."""
        mixture = InContext(self.model.parts, self.model.backend, places).mixture
        examined = np.flatnonzero(np.diff(mixture.starts))
        best = np.maximum.reduceat(mixture.weights, mixture.starts[examined])
        likeliest = mixture.weights == np.repeat(best, np.diff(mixture.starts)[examined])
        tags = np.full(len(places.at), self.count, np.uint16)
        tags[mixture.owners[likeliest]] = self.classes[mixture.rows[likeliest]]
        return tags


class WithTensor:
    """A model whose vectors in context are moved along M t."""

    def __init__(self, model, classes: SenseClasses, projections: np.ndarray, length: float):
        self.model, self.classes, self.shifts = model, classes, length * projections

    def __getattr__(self, name: str):
        return getattr(self.model, name)

    def __getitem__(self, word: str) -> np.ndarray:
        return self.model[word]

    def vector_batch(self, words, contexts, spans) -> np.ndarray:
        vectors = self.model.vector_batch(words, contexts, spans)
        tags = self.classes.of(self.model._lookup.places(words, contexts, spans))
        vectors[:, : self.shifts.shape[1]] += self.shifts[tags]
        return vectors


def main() -> None:
    first = ntsg.load(models.pseudoword_model())
    classes, corpus = SenseClasses(first), data.load_corpus([pseudowords.pseudoword_corpus()])
    settings = replace(first.settings, threads=data.THREADS, checkpoint=None)
    runtime = Runtime.of(Settings(threads=data.THREADS))

    def tag(begin: int) -> np.ndarray:
        at = np.arange(begin, min(begin + BLOCK, len(corpus.tokens)))
        return classes.of(Places.in_corpus(corpus, at))

    with runtime.running():
        tags = np.concatenate(list(runtime.map(tag, range(0, len(corpus.tokens), BLOCK))))
    tagging = ntsg.Tagging.of(corpus, tags, Resolved.of(settings, len(tags)), runtime)

    rows = [senses.small_row("topics as tags, as shipped", senses.measure_small(first))]
    with patch.dict(PRESETS, ntsg=replace(PRESETS["ntsg"], topic_share=SHARE)):
        model = ntsg.train(tagging, dim=settings.dim, epochs=settings.epochs)
    rows.append(senses.small_row("senses as tags", senses.measure_small(model)))
    projections = model.parts.topic_vectors.projections[:, : settings.dim]
    for length in LENGTHS:
        found = senses.in_context(WithTensor(model, classes, projections, length))
        rows.append(senses.small_row(f"the same, plus `M t` at length {length}", found))
    publish("results.md", "tensor", table(senses.SMALL_HEADER, rows))


if __name__ == "__main__":
    main()
