"""The embedding stage, and what is kept of its parameters."""

from typing import NamedTuple

import numpy as np

from ntsg.arrays import Floats, Tags, aligned_zeros, padded, unit
from ntsg.corpus import Corpus
from ntsg.embedding.parameters import Parameters
from ntsg.embedding.sgd import train_parameters
from ntsg.embedding.subwords import compose
from ntsg.embedding.vectors import WordVectors, centre
from ntsg.run import Run

# Beside the mean word. At their trained length, topics drown the words in w (+) t.
TOPIC_LENGTH = 0.4


class Embedding(NamedTuple):
    words: WordVectors
    outputs: Floats  # (words, stride): a word's vector as another word's context
    topics: Floats  # (topics + 1, stride), or no rows
    fits: Floats  # (topics + 1, stride): the direction of the words that fit each topic, M t


def embed(corpus: Corpus, tags: Tags | None, run: Run) -> Embedding:
    settings, counts = run.settings, corpus.vocabulary.counts
    nothing = aligned_zeros(0, padded(settings.dim))
    if not settings.preset.trained:
        from ntsg.embedding.ppmi import factorize

        vectors, outputs = factorize(corpus, run)
        return Embedding(WordVectors.of(vectors, nothing), outputs, nothing, nothing)

    parameters = train_parameters(corpus, tags, run)
    tables = parameters.tables
    vectors, ngrams = np.split(tables.inputs, [len(counts)])
    if settings.subwords:
        vectors = compose(
            corpus.vocabulary.words, tables.inputs, len(counts), run.backend, own=True
        )
    # Under a hierarchical softmax the output rows are the tree's nodes, not words.
    outputs = vectors if settings.loss == "hierarchical" else tables.outputs[:, : vectors.shape[1]]
    if tags is None:  # the classic models' vectors stay as word2vec leaves them
        return Embedding(WordVectors.of(vectors, ngrams), outputs, nothing, nothing)

    offset = centre(vectors, counts)
    ngrams -= offset
    vectors -= offset
    words = WordVectors.of(vectors, ngrams)
    return Embedding(words, outputs, *_topic_directions(parameters, words, counts))


def _topic_directions(
    parameters: Parameters, words: WordVectors, counts: np.ndarray
) -> tuple[Floats, Floats]:
    topics, fits = parameters.tables.topics, parameters.tables.fits
    typical = np.average(words.lengths, weights=np.sqrt(counts))
    scale = TOPIC_LENGTH * typical / np.linalg.norm(topics, axis=1).mean()
    # A model without a tensor has only the topics themselves to say which words fit them.
    fits = fits.reshape(len(topics), -1, topics.shape[1]).sum(axis=1) if len(fits) else topics
    return topics * np.float32(scale), unit(fits - fits.mean(axis=0))
