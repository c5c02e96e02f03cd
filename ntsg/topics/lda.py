"""Collapsed Gibbs LDA: sweeps over the corpus until every token has a fitting topic."""

import numpy as np
from numpy.typing import NDArray

from ntsg.arrays import Ids, Offsets, Tags, aligned_zeros, padded
from ntsg.backends.jobs import LossSample
from ntsg.corpus import Corpus, scratch_array
from ntsg.runtime import Runtime
from ntsg.runtime.threads import ordered_map
from ntsg.settings import Resolved
from ntsg.settings.constants import CURRENT
from ntsg.topics.constants import EARLY_SWEEP_SHARE, MIN_EARLY_BETA
from ntsg.topics.model import TopicModel, WordTopicEntries
from ntsg.topics.shared_counts import SharedCounts

TASK_WORK = 2e8  # tokens times topics: some tens of milliseconds
TOKEN_OVERHEAD = 100  # the fixed cost of sampling a token, as a number of topics
INFER_TASK_WORK = 1 << 26  # tokens times padded topics
MIN_TASK_TOKENS = 1 << 15  # tokens; less would cost more to hand out than to sample
BLOCK = 1 << 19  # tokens that NumPy handles at a time


def sample_tags(
    corpus: Corpus,
    stopwords: NDArray[np.bool_],
    settings: Resolved,
    runtime: Runtime,
    earlier: TopicModel | None = None,
) -> Tags:
    """A topic for each token. Stop words get the background topic, one past the last.

    With `earlier`, the counts behind those topics are added to the corpus's, and stay fixed.
    """
    topics, sweeps = settings.topics, settings.lda_iterations
    alpha, beta = settings.alpha, settings.beta
    tokens, starts = corpus.tokens, corpus.segments(CURRENT.topic_segment)
    tags = scratch_array(len(tokens), np.uint16)
    done = runtime.checkpoints.restore("topics", {"text.topic_ids": tags})
    if not done and earlier:
        infer_tags(tokens, tags, starts, earlier, runtime)
    elif not done:
        _draw_initial_tags(tokens, tags, stopwords, topics, runtime)
    # Sampling can resume from the tags of any sweep, so the ranks may have saved different ones.
    done = min(runtime.ranks.gather(done))
    word_topic = count_tags(tokens, tags, len(stopwords), topics, runtime.threads)
    totals = word_topic.sum(axis=0, dtype=np.int64)[:topics]
    if earlier:
        counts = earlier.counts(beta)
        word_topic[counts.words, counts.topics] += counts.values.astype(np.int32)
        totals += earlier.sizes
    tasks = runtime.split(starts, TASK_WORK / (topics + TOKEN_OVERHEAD), MIN_TASK_TOKENS)

    def count_own() -> WordTopicEntries:
        return WordTopicEntries.of(
            count_tags(tokens, tags, len(stopwords), topics, runtime.threads)
        )

    def add_counts(entries: WordTopicEntries) -> None:
        cells = entries.words, entries.topics
        # The threads' lost updates could leave a count negative.
        word_topic[cells] = np.maximum(word_topic[cells] + entries.values, 0)
        np.add.at(totals, entries.topics, entries.values.astype(np.int64))

    shared = SharedCounts(count_own, add_counts, runtime.ranks)

    def resample(task: tuple[int, int, int]) -> tuple[int, np.ndarray, LossSample]:
        sweep, first, last = task
        # Every draw changes the totals, so a task works on its own copy and reports the change.
        before = totals.copy()
        own, segments = before.copy(), starts[first : last + 1]
        seed = runtime.kernel_seed("gibbs", sweep, first)
        is_early = not earlier and sweep < int(sweeps * EARLY_SWEEP_SHARE)
        sweep_beta = max(beta, MIN_EARLY_BETA) if is_early else beta
        loss = runtime.backend.gibbs(
            tokens, tags, segments, word_topic, own, alpha, sweep_beta, seed
        )
        return int(segments[-1] - segments[0]), own - before, loss

    with runtime.progress.stage("topics", sweeps * len(tokens), done=done * len(tokens)) as meter:
        for sweep in range(done, sweeps):
            this_sweep = [(sweep, *task) for task in tasks]
            shared.before_sweep(sweep, sweeps)
            for size, change, loss in runtime.map(resample, this_sweep):
                totals += change
                meter.advance(size, loss.mean)
            runtime.checkpoints.offer(
                "topics", sweep + 1, {"text.topic_ids": tags}, final=sweep + 1 == sweeps
            )
    return tags


def count_tags(tokens: Ids, tags: Tags, words: int, topics: int, threads: int) -> Ids:
    """How often each word has each topic, in padded rows.

    Threads share these counts without locks as they sample, and so lose a rare update; counting
    again at the end makes them exact.
    """
    stride = padded(topics)
    counts = aligned_zeros(words, stride, dtype=np.int32)
    cell_type = "i4" if counts.size < 2**31 else "i8"  # the narrower sorts twice as fast

    def count_block(begin: int) -> tuple[np.ndarray, np.ndarray]:
        block = slice(begin, begin + BLOCK)
        cells = tokens[block].astype(cell_type) * stride + tags[block]
        return np.unique(cells.compress(tags[block] < topics), return_counts=True)

    for cells, found in ordered_map(count_block, range(0, len(tokens), BLOCK), threads):
        np.add.at(counts.reshape(-1), cells, found.astype(np.int32))
    return counts


def infer_tags(
    tokens: Ids, tags: Tags, segments: Offsets, topics: TopicModel, runtime: Runtime
) -> None:
    """Write each token's likeliest topic into `tags`."""

    def infer(task: tuple[int, int]) -> int:
        first, last = task
        starts = segments[first : last + 1]
        span = slice(starts[0], starts[-1])
        tags[span] = topics.tags(runtime.backend, tokens[span], starts - starts[0])
        return int(starts[-1] - starts[0])

    tasks = runtime.split(segments, INFER_TASK_WORK / padded(topics.count))
    with runtime.progress.stage("tag", len(tokens)) as meter:
        for size in runtime.map(infer, tasks):
            meter.advance(size)


def _draw_initial_tags(
    tokens: Ids, tags: Tags, stopwords: NDArray[np.bool_], topics: int, runtime: Runtime
) -> None:
    """Give each token a random topic, and each stop word the background topic."""
    min_tags = np.where(stopwords, topics, 0).astype(np.uint16)

    def draw_block(begin: int) -> None:
        block = slice(begin, begin + BLOCK)
        drawn = runtime.random("scatter", begin).integers(topics, size=len(tags[block]), dtype="u2")
        np.maximum(drawn, min_tags.take(tokens[block]), out=tags[block])

    runtime.each(draw_block, range(0, len(tokens), BLOCK))
