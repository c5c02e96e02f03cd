"""The epoch loop: Hogwild SGD over shuffled segments of the corpus."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from ntsg.arrays import Offsets, Tags, indices_in_ranges, offsets_of
from ntsg.backends.jobs import MAX_SEGMENT, Loss, LossSample, SgdJob, Tables
from ntsg.corpus import Corpus
from ntsg.embedding import sampling
from ntsg.embedding.constants import (
    FIXED_GROUP_RATE,
    GROUP_RATE,
    MAX_RATE_FACTOR,
    MAX_TASK_SHARE,
    MIN_RATE_SHARE,
    RATE_POWER_OF_RANKS,
    SLICE_WEIGHT_RATE,
)
from ntsg.embedding.hot_rows import HotRows
from ntsg.embedding.precision import values_of
from ntsg.embedding.replicas import Replicas
from ntsg.embedding.state import TrainingState, check_not_diverged
from ntsg.embedding.subwords import subword_rows
from ntsg.embedding.workload import expected_updates, tokens_per_task
from ntsg.runtime import Runtime
from ntsg.settings import Resolved
from ntsg.settings.constants import CURRENT


class Epoch(NamedTuple):
    """What `callback` is given after each epoch.

    Attributes:
        number, epochs: This epoch's number, counted from 1, and how many there are.
        loss: The mean loss for a pair of word and context, over a sample of windows.
        words: The vocabulary, as strings or as integer ids.
        vectors: A copy of the words' input vectors.

    Example:
        >>> watch = lambda epoch: print(epoch.number, epoch.epochs, epoch.loss)
        >>> model = ntsg.train("corpus.txt", dim=32, epochs=2, callback=watch)
    """

    number: int
    epochs: int
    loss: float | None
    words: list[Any]
    vectors: np.ndarray


class Task(NamedTuple):
    position: int  # tokens that the run has covered once this task is done
    size: int
    ranges: Offsets


def run_epochs(
    state: TrainingState,
    corpus: Corpus,
    tags: Tags | None,
    runtime: Runtime,
) -> None:
    """Train `state` in place. Every rank ends with the same."""
    settings, ranks, tokens = state.settings, runtime.ranks, len(corpus.tokens)
    epochs, lr = settings.epochs, settings.lr
    job = make_job(corpus, tags, state.tables, settings)
    train = runtime.backend.trainer(job, state.tables)
    total, segments = epochs * tokens, corpus.segments(MAX_SEGMENT)
    first_rate = lr * min(ranks.size**RATE_POWER_OF_RANKS, MAX_RATE_FACTOR)
    task_tokens = min(tokens_per_task(job, state.tables), total * MAX_TASK_SHARE)
    updates = expected_updates(corpus.vocabulary.free_counts, job, state.tables)
    hot_rows = HotRows(state.tables, updates, runtime.threads)

    def work(task: Task) -> tuple[Task, LossSample]:
        progress = (task.position - task.size / 2) / total  # at the middle of the task
        rate = first_rate * max(1 - progress, MIN_RATE_SHARE)
        with hot_rows.private_copy(rate, task_tokens) as own:
            loss = train(own, task.ranges, rate, runtime.kernel_seed("sgd", task.position))
            check_not_diverged(own, lr)
        return task, loss

    replicas = Replicas(state, updates, first_rate, runtime)
    done = replicas.resume(total)
    with runtime.progress.stage("embed", total, done=done) as meter:
        for epoch in range(done // tokens, epochs):
            tasks = (t for t in _tasks(segments, epoch, task_tokens, runtime) if t.position > done)
            losses = LossSample(0.0, 0)
            for count, (task, loss) in enumerate(runtime.map(work, tasks), 1):
                if count % runtime.threads == 0:
                    state.update_tensor(runtime.random("tensor step", task.position))
                replicas.advance(task.position, total)
                losses = LossSample(losses.total + loss.total, losses.terms + loss.terms)
                meter.advance(task.size, loss.mean)
                runtime.checkpoints.offer("embed", task.position, replicas.arrays())
            if (callback := settings.record.callback) and ranks.rank == 0:
                vocabulary = corpus.vocabulary
                words = list(vocabulary.integers if settings.ids else vocabulary.words)
                vectors = values_of(state.tables.inputs[: len(words), : settings.dim].copy())
                callback(Epoch(epoch + 1, epochs, losses.mean, words, vectors))
        check_not_diverged(state.tables, lr)
        runtime.checkpoints.offer("embed", total, replicas.arrays(), final=True)


def make_job(
    corpus: Corpus,
    tags: Tags | None,
    tables: Tables,
    settings: Resolved,
) -> SgdJob:
    preset, counts = settings.preset, corpus.vocabulary.free_counts
    loss = Loss[settings.loss.upper()]
    paths = subwords = np.empty(0, np.int64), np.empty(0, np.int32)
    if loss == Loss.HIERARCHICAL:
        paths = sampling.huffman_paths(counts)
    if settings.subwords:
        buckets = len(tables.inputs) - len(counts)
        subwords = subword_rows(
            corpus.vocabulary.words, len(counts), buckets, own=True, constants=CURRENT
        )
    return SgdJob(
        corpus.tokens,
        np.empty(0, np.uint16) if tags is None else tags,
        sampling.thresholds(sampling.keep_probabilities(counts, settings.sample)),
        sampling.alias_table(sampling.noise_probabilities(counts, settings.noise_exponent)),
        *paths,
        *subwords,
        slices=settings.slices,
        window=settings.window,
        negative=settings.negative,
        loss=int(loss),
        topic_role=int(preset.topic_role),
        cbow=preset.cbow,
        tied=preset.tied,
        biased=preset.biased,
        topic_share=preset.topic_share,
        topic_rate=preset.topic_rate,
        tensor_rate=preset.tensor_rate,
        weight_rate=SLICE_WEIGHT_RATE,
        l2=settings.l2,
        group_rate=FIXED_GROUP_RATE if tables.inputs.dtype == np.int16 else GROUP_RATE,
    )


def _tasks(segments: Offsets, epoch: int, task_tokens: float, runtime: Runtime) -> Iterator[Task]:
    """An epoch's segments in a random order, since a corpus is usually sorted by something."""
    # Short documents move in batches, so that the corpus is still read a page at a time.
    batches = np.unique(np.searchsorted(segments, np.arange(0, segments[-1], MAX_SEGMENT)))
    batches = np.append(batches[batches < len(segments) - 1], len(segments) - 1)
    order = runtime.random("order", epoch).permutation(len(batches) - 1)
    covered = offsets_of(np.diff(segments[batches])[order])
    for first, last in runtime.split(covered, task_tokens):
        chosen = order[first:last]
        _, indices = indices_in_ranges(batches[chosen], batches[chosen + 1] - batches[chosen])
        ranges = np.stack([segments[indices], segments[indices + 1]], axis=1)
        position = epoch * int(segments[-1]) + int(covered[last])
        yield Task(position, int(covered[last] - covered[first]), ranges)
