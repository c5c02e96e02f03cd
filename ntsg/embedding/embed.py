"""The embedding stage, and what is kept of its parameters."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ntsg.arrays import Floats, Tags, aligned_empty, aligned_zeros, blocks, padded
from ntsg.backends.jobs import Parameters
from ntsg.corpus import Corpus, Vocabulary
from ntsg.embedding.constants import TOPIC_LENGTH
from ntsg.embedding.precision import entry_type, values_of
from ntsg.embedding.sgd import run_epochs
from ntsg.embedding.state import BLOCK, TrainingState
from ntsg.embedding.subwords import compose
from ntsg.embedding.vectors import WordVectors, centre
from ntsg.runtime import Runtime
from ntsg.settings import Resolved
from ntsg.settings.constants import CURRENT


class Embedding(NamedTuple):
    words: WordVectors
    outputs: Floats  # (words, stride): a word's vector as another word's context
    topics: Floats


def embed(
    corpus: Corpus,
    tags: Tags | None,
    settings: Resolved,
    runtime: Runtime,
    start: Floats | None = None,
    start_outputs: Floats | None = None,
) -> Embedding:
    """Learn the vectors. `start` may give each word a vector to begin with, or zeros for none.

    With `start_outputs`, the two are an earlier run's parameters, and are taken as they are.
    """
    counts, stride = corpus.vocabulary.counts, padded(settings.dim)
    no_rows = aligned_zeros(0, stride)
    if not settings.preset.trained:
        from ntsg.embedding.ppmi import factorize

        vectors, outputs = factorize(corpus, settings, runtime)
        _include_uses_in_phrases(corpus.vocabulary, vectors, outputs)
        return Embedding(WordVectors.of(vectors, no_rows), outputs, no_rows)

    entries = entry_type(corpus.vocabulary, settings, runtime.backend)
    state = TrainingState.initial(len(counts), settings, runtime, entries)
    if start is not None and start_outputs is not None:
        state.continue_from(start, start_outputs)
    elif start is not None:
        state.start_from(start, counts)
    run_epochs(state, corpus, tags, runtime)
    inputs, outputs, topics = (_floats(table[:, :stride], runtime) for table in state.tables[:3])
    del state  # if it is in fixed point, this frees its memory
    vectors, ngrams = np.split(inputs, [len(counts)])
    if settings.subwords:
        vectors = compose(
            corpus.vocabulary.words,
            inputs,
            len(counts),
            runtime.backend,
            own=True,
            constants=CURRENT,
        )
    # Under a hierarchical softmax the output rows are the tree's nodes, not words.
    outputs = vectors if settings.loss == "hierarchical" else outputs
    _include_uses_in_phrases(corpus.vocabulary, vectors, outputs)
    kept_outputs = np.ascontiguousarray(outputs) if settings.keep_outputs else no_rows
    if tags is None:  # the classic models' vectors stay as word2vec leaves them
        words = replace(WordVectors.of(vectors, ngrams), outputs=kept_outputs)
        return Embedding(words, outputs, no_rows)

    kept_inputs = vectors.copy() if settings.keep_outputs else no_rows
    if settings.output_share:
        vectors += np.float32(settings.output_share) * outputs
    # Remove the offset that all the vectors share, which makes every two of them look alike.
    offset = centre(vectors, counts)
    ngrams -= offset
    vectors -= offset
    words = replace(WordVectors.of(vectors, ngrams), inputs=kept_inputs, outputs=kept_outputs)
    return Embedding(words, outputs, _topic_vectors(topics, words, counts))


def _floats(table: Parameters, runtime: Runtime) -> Floats:
    """Fixed point is converted on every thread, since most of that time goes to new memory."""
    if table.dtype == np.float32:
        return values_of(table)
    floats = aligned_empty(*table.shape)
    parts = blocks(len(table), BLOCK)
    runtime.each(lambda part: np.copyto(floats[part], values_of(table[part])), parts)
    return floats


def _include_uses_in_phrases(vocabulary: Vocabulary, *tables: Floats) -> None:
    """Give each word the mean vector of all its uses, those within phrases too. Otherwise
    "angeles", which hardly occurs alone, would mean nothing."""
    words, phrases = vocabulary.memberships
    parts, counts = np.unique(words), vocabulary.counts
    share_alone = vocabulary.free_counts[parts] / counts[parts]
    share_in_phrase = (counts[phrases] / counts[words]).astype(np.float32)
    distinct_tables = {id(table): table for table in tables}.values()  # one may be given twice
    for table in distinct_tables:
        table[parts] *= share_alone[:, None]
        np.add.at(table, words, table[phrases] * share_in_phrase[:, None])


def _topic_vectors(topics: Floats, words: WordVectors, counts: np.ndarray) -> Floats:
    mean_word_length = np.average(words.lengths, weights=np.sqrt(counts))
    return topics * np.float32(
        TOPIC_LENGTH * mean_word_length / np.linalg.norm(topics, axis=1).mean()
    )
