"""The memory and disk that the stages of a run will need."""

from math import prod

import numpy as np

from ntsg.arrays import padded
from ntsg.backends import Backend
from ntsg.corpus import Corpus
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
    vectors, word_topic = FLOAT * words * padded(settings.dim), FLOAT * words * padded(topics)
    tags = TAG * sum(len(text.tokens) for text in (corpus, topic_corpus) if text and topics)
    if settings.preset.trained:
        dtype = entry_type(corpus.vocabulary, settings, backend)
        tables = [dtype.itemsize * prod(shape) for shape in table_shapes(words, settings, dtype)]
        side = settings.dim if settings.rank == 0 else 2 * (settings.rank or 0)
        tensor = FLOAT * settings.slices * settings.dim * side
        state, scratch = sum(tables) + tensor, float(tags)
        ngrams = FLOAT * settings.subwords * bucket_count(words) * padded(settings.dim)
        per_topic = (tables[2] + tables[3]) * FLOAT // dtype.itemsize
        # Vectors are finished while the parameters still live, and tasks copy the topics' rows.
        embedding = state + 2 * vectors + ngrams + 2 * tensor + (4 + 2 * threads) * per_topic
        embedding += vectors * (dtype != np.float32)  # the outputs as floats
        embedding += 2 * vectors * settings.keep_outputs
        merged = (tables[0] + tables[1]) * (ranks > 1)  # as the ranks last agreed on them
        state, embedding = state + merged, embedding + 1.5 * merged  # with the changes on their way
    else:
        kept = counts * keep_probabilities(counts, settings.sample)
        state, scratch = 0, _counts_on_disk(kept, len(corpus.starts), settings.window)
        sorting = 16 * min(kept.sum(), cooccurrence.POSITIONS_PER_PASS)
        embedding = max(sorting, 2 * FLOAT * words * ppmi.basis_width(settings.dim) + vectors)
    if not earlier_words and is_text_cheaper(counts, settings, ranks):
        scratch += (TOKEN + TAG) * int(counts.sum())
    sampled = min(np.minimum(counts, uses.quotas(counts)).sum(), uses.POSITIONS_PER_PASS)
    sampled *= settings.senses
    embedding = max(embedding, 2 * vectors + PER_USE * sampled)
    joined = earlier_words * (2 * FLOAT * padded(settings.dim) + FLOAT * padded(topics) + PER_WORD)
    joined += earlier_words * 4 * FLOAT * padded(settings.dim) * settings.keep_outputs
    memory = {
        "dim": embedding + PER_WORD * words + joined,
        # Counts and probabilities coexist as LDA ends, before the embedding needs its share.
        "topics": word_topic + max(word_topic - embedding, 0),
        "threads": PER_THREAD * threads,
    }
    # A checkpoint stays until the next one is whole.
    checkpoints = 0 if settings.record.checkpoint is None else tags + state + max(tags, state)
    return ResourceNeeds(memory, scratch, checkpoints)


def _counts_on_disk(kept: np.ndarray, documents: int, window: int) -> float:
    # Contexts repeat, and some have no positive PMI, which leaves about half.
    cells = np.minimum(2 * window * kept, min(len(kept), ppmi.MAX_CONTEXTS)).sum() / 2
    return float(4 * (kept.sum() + window * documents) + 8 * cells)
