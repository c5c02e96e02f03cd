"""The epoch loop: Hogwild SGD over shuffled pieces of the corpus."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ntsg.arrays import Offsets, Tags, offsets_of, ragged_places
from ntsg.backends.jobs import MAX_PIECE, Loss, LossSample, SgdJob, Tables, TopicRole
from ntsg.corpus import Corpus
from ntsg.embedding import sampling
from ntsg.embedding.hot_rows import HOT_WORDS, HotRows
from ntsg.embedding.parameters import Parameters, check_sane
from ntsg.embedding.subwords import subword_rows
from ntsg.parallel import ordered_map
from ntsg.run import Run

TASK_WORK = 1.2e9  # multiply-adds, before subsampling: some tens of milliseconds
MOST_TASK_SHARE = 1 / 200  # of the whole run, so that the rate falls smoothly
LAST_RATE = 1e-3  # as a share of the first
WEIGHT_RATE = 1e-5  # u is stepped by every triplet


class Epoch(NamedTuple):
    """What `callback` is given after each epoch."""

    number: int  # from 1
    epochs: int
    loss: float | None  # the mean for a pair of word and context, over a sample of windows
    words: list[str]
    vectors: np.ndarray  # the words' own input rows, which training goes on to change


class Task(NamedTuple):
    position: int  # tokens that the run has covered once this task is done
    size: int
    ranges: Offsets


def train_parameters(corpus: Corpus, tags: Tags | None, run: Run) -> Parameters:
    settings = run.settings
    epochs, lr = settings.epochs, settings.lr
    assert epochs and lr
    parameters = Parameters(len(corpus.vocabulary), run)
    job = make_job(corpus, tags, parameters.tables, run)
    train = run.backend.trainer(job, parameters.tables)
    total, pieces = epochs * len(corpus.tokens), corpus.pieces(MAX_PIECE)
    task_tokens = min(_task_tokens(job, parameters.tables), total * MOST_TASK_SHARE)
    hot_rows = HotRows(parameters.tables, _visits(corpus, job, task_tokens, run), run.threads)

    def work(task: Task) -> tuple[Task, LossSample]:
        rate = lr * max(1 - (task.position - task.size / 2) / total, LAST_RATE)
        with hot_rows.borrowed(rate) as own:
            loss = train(own, task.ranges, rate, run.kernel_seed("sgd", task.position))
            check_sane(own, lr)
        return task, loss

    done = run.checkpoints.restore("embed", parameters.arrays())
    with run.progress.stage("embed", total, done=done) as meter:
        for epoch in range(done // len(corpus.tokens), epochs):
            tasks = (t for t in _tasks(pieces, epoch, task_tokens, run) if t.position > done)
            losses = LossSample(0.0, 0)
            for count, (task, loss) in enumerate(ordered_map(work, tasks, run.threads), 1):
                if count % run.threads == 0:
                    parameters.settle()
                losses = LossSample(losses.total + loss.total, losses.terms + loss.terms)
                meter.advance(task.size, loss.mean)
                run.checkpoints.offer("embed", task.position, parameters.arrays())
            if settings.callback:
                words = corpus.vocabulary.words
                vectors = parameters.tables.inputs[: len(words), : settings.dim]
                settings.callback(Epoch(epoch + 1, epochs, losses.mean, words, vectors))
        check_sane(parameters.tables, lr)
        run.checkpoints.offer("embed", total, parameters.arrays(), final=True)
    return parameters


def make_job(corpus: Corpus, tags: Tags | None, tables: Tables, run: Run) -> SgdJob:
    settings, preset, counts = run.settings, run.settings.preset, corpus.vocabulary.counts
    assert settings.loss and settings.negative is not None
    loss = Loss[settings.loss.upper()]
    paths = subwords = np.empty(0, np.int64), np.empty(0, np.int32)
    if loss == Loss.HIERARCHICAL:
        paths = sampling.huffman_paths(counts)
    if settings.subwords:
        buckets = len(tables.inputs) - len(counts)
        subwords = subword_rows(corpus.vocabulary.words, len(counts), buckets, own=True)
    return SgdJob(
        corpus.tokens,
        np.empty(0, np.uint16) if tags is None else tags,
        sampling.thresholds(sampling.keep_probabilities(counts, settings.sample or 0)),
        sampling.alias_table(sampling.noise_probabilities(counts)),
        *paths,
        *subwords,
        slices=settings.slices or 1,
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
        weight_rate=WEIGHT_RATE,
        l2=settings.l2 or 0.0,
    )


def _tasks(pieces: Offsets, epoch: int, task_tokens: float, run: Run) -> Iterator[Task]:
    """An epoch's pieces in a random order, since a corpus is usually sorted by something."""
    # Short documents move in runs, so that the corpus is still read a page at a time.
    runs = np.unique(np.searchsorted(pieces, np.arange(0, pieces[-1], MAX_PIECE)))
    runs = np.append(runs[runs < len(pieces) - 1], len(pieces) - 1)
    order = run.random("order", epoch).permutation(len(runs) - 1)
    covered = offsets_of(np.diff(pieces[runs])[order])
    for first, last in run.split(covered, task_tokens):
        chosen = order[first:last]
        which, place = ragged_places(runs[chosen + 1] - runs[chosen])
        places = runs[chosen][which] + place
        ranges = np.stack([pieces[places], pieces[places + 1]], axis=1)
        position = epoch * int(pieces[-1]) + int(covered[last])
        yield Task(position, int(covered[last] - covered[first]), ranges)


def _task_tokens(job: SgdJob, tables: Tables) -> float:
    # Each task copies the tensor's rows, so a large tensor needs longer tasks.
    work = min(max(TASK_WORK, 5000 * tables.fits.size), 4 * TASK_WORK)
    inputs = 2 if job.cbow else job.window + 1
    outputs = 12 if job.loss == Loss.HIERARCHICAL else job.negative + 1
    return work / ((inputs * outputs + 12 * bool(len(job.subwords))) * tables.outputs.shape[1])


def _visits(corpus: Corpus, job: SgdJob, task_tokens: float, run: Run) -> list[np.ndarray]:
    """For each table's rows that a task will copy, the full-rate steps that it will give them."""
    counts, topics = corpus.vocabulary.counts, run.settings.topics
    kept = counts * (job.keep / 2**32) * (task_tokens / len(corpus.tokens))
    windows, hot = kept.sum(), HOT_WORDS if run.threads > 1 else 0
    if job.loss == Loss.HIERARCHICAL:
        outputs = windows / np.arange(1, len(counts) + 1)
    else:
        outputs = kept + windows * job.negative * sampling.noise_probabilities(counts)
    every = max(len(job.tags) // 100_000, 1)
    sampled = np.bincount(job.tags[::every], minlength=topics + 1 if topics else 0)
    topic_visits = sampled / max(sampled.sum(), 1) * windows * job.topic_share
    fit_visits = topic_visits if job.topic_role == TopicRole.JOINT else topic_visits[:0]
    return [
        kept[:hot],
        outputs[:hot],
        topic_visits * job.topic_rate,
        fit_visits * job.tensor_rate,
        np.array([windows * job.weight_rate]),
    ]
