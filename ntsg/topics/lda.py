"""Collapsed Gibbs LDA: sweeps over the corpus until every token has a fitting topic."""

from functools import partial

import numpy as np
from numpy.typing import NDArray

from ntsg.arrays import Ids, Offsets, Tags, padded
from ntsg.backends.jobs import LossSample
from ntsg.corpus import Corpus, scratch_array
from ntsg.runtime import Runtime
from ntsg.settings import Resolved
from ntsg.settings.constants import CURRENT
from ntsg.topics.constants import EARLY_SWEEP_SHARE, MIN_EARLY_BETA
from ntsg.topics.counts import SamplerCounts
from ntsg.topics.model import TopicModel

TASK_WORK = 4e8  # tokens times topics: some tens of milliseconds
MIN_TASK_WORK = 6e7  # with less, many threads would queue for the GIL between tasks
TOKEN_OVERHEAD = 200  # the fixed cost of sampling a token, as a number of topics
INFER_TASK_WORK = 1 << 26  # tokens times padded topics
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
    words, fixed = len(stopwords), earlier.counts(beta) if earlier else None
    counts = SamplerCounts(tokens, tags, words, topics, runtime, fixed)
    token_work = topics + TOKEN_OVERHEAD
    tasks = runtime.split(starts, TASK_WORK / token_work, int(MIN_TASK_WORK / token_work))

    def resample(sweep: int, first_seed: int, task: tuple[int, int]) -> tuple[int, LossSample]:
        first, last = task
        # Making a seed for each task would hold the GIL. The kernel's generator gives unrelated
        # streams from seeds that differ in any bit, so each task varies the sweep's seed.
        segments, seed = starts[first : last + 1], first_seed ^ int(first)
        is_early = not earlier and sweep < int(sweeps * EARLY_SWEEP_SHARE)
        priors = alpha, max(beta, MIN_EARLY_BETA) if is_early else beta
        with counts.own_copies() as own:
            loss = runtime.backend.gibbs(
                tokens, tags, segments, counts.keep, counts.table, *own, *priors, seed
            )
        return int(segments[-1] - segments[0]), loss

    with runtime.progress.stage("topics", sweeps * len(tokens), done=done * len(tokens)) as meter:
        for sweep in range(done, sweeps):
            resample_task = partial(resample, sweep, runtime.kernel_seed("gibbs", sweep, 0))
            for part in counts.shared.rounds(sweep, tasks) if counts.shared else [tasks]:
                for size, loss in runtime.map(resample_task, part):
                    meter.advance(size, loss.mean)
            runtime.checkpoints.offer(
                "topics", sweep + 1, {"text.topic_ids": tags}, final=sweep + 1 == sweeps
            )
    return tags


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
