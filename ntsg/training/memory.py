"""The memory and disk that the stages of a run will need."""

from math import prod
from typing import NamedTuple

import numpy as np

from ntsg.arrays import padded
from ntsg.backends import Backend
from ntsg.corpus import Corpus, Vocabulary
from ntsg.embedding import cooccurrence, ppmi
from ntsg.embedding.precision import entry_type
from ntsg.embedding.sampling import keep_probabilities
from ntsg.embedding.state import table_shapes
from ntsg.embedding.subwords import bucket_count
from ntsg.runtime.budget import ResourceNeeds
from ntsg.senses import uses
from ntsg.settings import Resolved
from ntsg.training.common_text import is_text_cheaper

# Sizes in bytes
FLOAT, TAG, TOKEN = 4, 2, 5
PER_WORD = 1500  # its spelling, its sampling tables and its rows for contexts
PER_USE = 48  # a use sampled for senses: its position, document and weight, and their copies
PER_THREAD = 40e6  # a task's temporary arrays


class _EmbeddingNeeds(NamedTuple):
    memory: float  # at the peak
    checkpoint: float  # what one checkpoint saves
    scratch: float


def estimate(
    corpus: Corpus,
    topic_corpus: Corpus | None,
    settings: Resolved,
    threads: int,
    backend: Backend,
    ranks: int = 1,
    earlier_words: int = 0,
) -> ResourceNeeds:
    """For one of the `ranks`. `earlier_words` are those of `init`, whose vectors are in memory."""
    counts, words, topics = corpus.vocabulary.counts, len(corpus.vocabulary), settings.topics
    vector, topic_row = FLOAT * padded(settings.dim), FLOAT * padded(topics)
    if settings.preset.trained:
        embedding = _sgd_needs(corpus.vocabulary, settings, threads, backend, ranks)
    else:
        embedding = _ppmi_needs(corpus, settings)
    sampled_uses = min(np.minimum(counts, uses.quotas(counts)).sum(), uses.POSITIONS_PER_PASS)
    peak = max(embedding.memory, 2 * words * vector + PER_USE * sampled_uses * settings.senses)
    per_earlier_word = (2 + 4 * settings.keep_outputs) * vector + topic_row + PER_WORD
    memory = {
        "dim": peak + PER_WORD * words + per_earlier_word * earlier_words,
        # Counts and probabilities coexist as LDA ends, before the embedding needs its share.
        "topics": words * topic_row + max(words * topic_row - peak, 0),
        "threads": PER_THREAD * threads,
    }

    tags = TAG * sum(len(text.tokens) for text in (corpus, topic_corpus) if text and topics)
    scratch = tags + embedding.scratch
    if not earlier_words and is_text_cheaper(counts, settings, ranks):
        scratch += (TOKEN + TAG) * int(counts.sum())
    # The previous checkpoint stays until the next one is complete.
    checkpoints = tags + embedding.checkpoint + max(tags, embedding.checkpoint)
    return ResourceNeeds(memory, scratch, 0 if settings.checkpoint is None else checkpoints)


def _sgd_needs(
    vocabulary: Vocabulary, settings: Resolved, threads: int, backend: Backend, ranks: int
) -> _EmbeddingNeeds:
    words, vector = len(vocabulary), FLOAT * padded(settings.dim)
    dtype = entry_type(vocabulary, settings, backend)
    inputs, outputs, *topic_tables = map(prod, table_shapes(words, settings, dtype))
    word_bytes, topic_entries = dtype.itemsize * (inputs + outputs), sum(topic_tables)
    side = settings.dim if settings.rank == 0 else 2 * (settings.rank or 0)
    tensor = FLOAT * settings.slices * settings.dim * side
    parameters = word_bytes + dtype.itemsize * topic_entries + tensor

    # The finished vectors are made while the parameters are still in memory. There are more copies
    # if the outputs must be converted to floats, or are to be kept.
    copies = 2 + (dtype != np.float32) + 2 * settings.keep_outputs
    finished = vector * (copies * words + settings.subwords * bucket_count(words))
    private_copies = 2 * tensor + (4 + 2 * threads) * FLOAT * topic_entries
    # Under MPI, a rank also has the rows as they were last merged, and the changes being sent.
    last_merged = word_bytes * (ranks > 1)
    memory = parameters + finished + private_copies + 1.5 * last_merged
    return _EmbeddingNeeds(memory, parameters + last_merged, 0)


def _ppmi_needs(corpus: Corpus, settings: Resolved) -> _EmbeddingNeeds:
    counts = corpus.vocabulary.counts
    kept = counts * keep_probabilities(counts, settings.sample)
    sorting = 16 * min(kept.sum(), cooccurrence.POSITIONS_PER_PASS)
    factoring = FLOAT * len(counts) * (2 * ppmi.basis_width(settings.dim) + padded(settings.dim))
    scratch = _counts_on_disk(kept, len(corpus.starts), settings.window)
    return _EmbeddingNeeds(max(sorting, factoring), 0, scratch)


def _counts_on_disk(kept: np.ndarray, documents: int, window: int) -> float:
    # Contexts repeat, and some have no positive PMI, which leaves about half.
    cells = np.minimum(2 * window * kept, min(len(kept), ppmi.MAX_CONTEXTS)).sum() / 2
    return float(4 * (kept.sum() + window * documents) + 8 * cells)
