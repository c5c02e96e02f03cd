"""One epoch of a gensim model in ntsg's kernels, in gensim's order and at its learning rates."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from queue import Queue
from time import perf_counter
from typing import NamedTuple

import numpy as np
from gensim.models import Word2Vec
from gensim.models.word2vec import MAX_WORDS_IN_BATCH

from ntsg.arrays import Ids, Offsets, cut_evenly, group_bounds
from ntsg.backends import get_backend
from ntsg.backends.checked import Trainer
from ntsg.backends.jobs import MAX_SEGMENT
from ntsg.embedding.constants import MAX_TASK_SHARE
from ntsg.embedding.hot_rows import HotRows
from ntsg.embedding.state import has_diverged
from ntsg.embedding.workload import expected_updates, tokens_per_task
from ntsg.gensim.parameters import Parameters
from ntsg.gensim.reading import EncodedBatch
from ntsg.runtime.threads import available_cores, ordered_map, single_threaded_blas

MIN_TASK_TOKENS = 4096  # a shorter task would spend much of its time in Python


class DivergedError(Exception):
    """The weights have grown without bound. The model's own are as they were before the epoch."""


class Task(NamedTuple):
    trainers: list[Trainer]  # one for each objective
    tokens: Ids
    ranges: Offsets
    rate: float
    seed: int


@dataclass
class Epoch:
    model: Word2Vec
    number: int  # from 0
    # What the caller expects of the corpus. One of the two is given, and sets the learning rates.
    total_examples: int | None
    total_words: int | None
    is_file: bool  # whether the corpus was given as `corpus_file`
    # What has been handed to the threads so far.
    examples: int = 0
    raw_words: int = 0

    def run(self, batches: Iterable[EncodedBatch], report_delay: float) -> tuple[int, int, int]:
        """Train the model. As gensim does, return the number of words that were left after
        subsampling, the number before, and the number of tasks."""
        model, began = self.model, perf_counter()
        parameters, threads = Parameters(model), max(min(model.workers, available_cores()), 1)
        counts = np.maximum(model.wv.expandos["count"], 1)
        hot_rows = [
            HotRows(tables, expected_updates(counts, job, tables), threads)
            for job, tables, _ in parameters.objectives
        ]
        kept_share = parameters.objectives[0].job.keep / (2**32 - 1)

        def work(task: Task) -> tuple[float, float]:
            loss = 0.0
            for train, rows in zip(task.trainers, hot_rows, strict=True):
                with rows.private_copy(task.rate, len(task.tokens)) as own:
                    loss += train(own, task.ranges, task.rate, task.seed).total
                    if has_diverged(own):
                        raise DivergedError
            return loss, kept_share.take(task.tokens).sum()

        tasks = (task for batch in batches for task in self._tasks(batch, parameters))
        loss, kept, task_count, next_report = 0.0, 0.0, 0, report_delay
        with single_threaded_blas():
            for task_loss, task_kept in ordered_map(work, tasks, threads):
                loss, kept, task_count = loss + task_loss, kept + task_kept, task_count + 1
                if (seconds := perf_counter() - began) >= next_report:
                    model._log_progress(None, Queue(), *self._log_fields(kept, seconds))
                    next_report = seconds + report_delay
        if any(has_diverged(objective.tables) for objective in parameters.objectives):
            raise DivergedError
        parameters.write_to_model()

        if model.compute_loss:
            model.running_training_loss += loss
        seconds = perf_counter() - began
        model.total_train_time += seconds
        model._log_epoch_end(*self._log_fields(kept, seconds), self.is_file)
        return round(kept), self.raw_words, task_count

    def _tasks(self, batch: EncodedBatch, parameters: Parameters) -> Iterator[Task]:
        model, examples = self.model, len(batch.starts) - 1
        if len(batch.tokens):
            trainers = [
                get_backend().trainer(job._replace(tokens=batch.tokens), tables)
                for job, tables, _ in parameters.objectives
            ]
            # The shares of the epoch that came before this batch, and that are in it.
            if self.total_examples:
                before, share = self.examples / self.total_examples, examples / self.total_examples
            else:
                total = self.total_words or batch.raw_words
                before, share = self.raw_words / total, batch.raw_words / total
            # On a file, each of gensim's workers divides its own part by the whole, so the rate
            # falls more slowly within an epoch. A run of one epoch learns much more for that.
            slowing = max(model.workers, 1) if self.is_file else 1
            segments = cut_evenly(batch.starts, MAX_SEGMENT)
            size = self._task_size(parameters, len(batch.tokens) / share * model.epochs)
            for first, last in pairwise(group_bounds(segments, size)):
                bounds = segments[first : last + 1]
                middle = (bounds[0] + bounds[-1]) / 2 / len(batch.tokens)
                yield Task(
                    trainers,
                    batch.tokens[bounds[0] : bounds[-1]],
                    np.stack([bounds[:-1], bounds[1:]], axis=1),
                    model._get_next_alpha((before + share * float(middle)) / slowing, self.number),
                    int.from_bytes(model.random.bytes(8)),
                )
        self.examples += examples
        self.raw_words += batch.raw_words

    def _task_size(self, parameters: Parameters, run_tokens: float) -> int:
        usual = min(tokens_per_task(job, tables) for job, tables, _ in parameters.objectives)
        size = max(int(min(usual, run_tokens * MAX_TASK_SHARE)), MIN_TASK_TOKENS)
        # gensim's default `batch_words` is merely its own trainer's limit, so only a lower value,
        # which the user has chosen, limits our tasks.
        wanted = self.model.batch_words
        return max(min(size, wanted), 1) if wanted < MAX_WORDS_IN_BATCH else size

    def _log_fields(self, kept: float, seconds: float) -> tuple:
        done = self.examples, self.total_examples, self.raw_words, self.total_words
        return self.number, *done, round(kept), seconds
