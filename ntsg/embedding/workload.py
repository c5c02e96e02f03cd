"""Estimates of the work in an SGD job: how long a task may be, and how often it updates a row."""

import numpy as np

from ntsg.backends.jobs import Loss, SgdJob, Tables, TopicRole
from ntsg.embedding import sampling

# A task should take some tens of milliseconds. These only estimate its cost.
TASK_WORK = 1.2e9  # multiply-adds in a task, before subsampling
MAX_TASK_WORK = 4 * TASK_WORK
WORK_PER_COPIED_NUMBER = 5000  # so that copying the tensor's rows is a small part of a task
TYPICAL_PATH_LENGTH = 12  # nodes above a word in the Huffman tree
TYPICAL_SUBWORD_WORK = 12  # what a token's subwords cost, in pairs of an input and an output
SAMPLED_TAGS = 100_000  # enough to estimate how common each topic is


def tokens_per_task(job: SgdJob, tables: Tables) -> float:
    # Each task copies the tensor's rows, so a large tensor needs longer tasks.
    work = min(max(TASK_WORK, WORK_PER_COPIED_NUMBER * tables.projections.size), MAX_TASK_WORK)
    inputs = 2 if job.cbow else job.window + 1
    outputs = TYPICAL_PATH_LENGTH if job.loss == Loss.HIERARCHICAL else job.negative + 1
    pairs = inputs * outputs + (TYPICAL_SUBWORD_WORK if len(job.subwords) else 0)
    return work / (pairs * tables.outputs.shape[1])


def expected_updates(counts: np.ndarray, job: SgdJob, tables: Tables) -> list[np.ndarray]:
    """How many updates each row of each table can expect from one token of the corpus.

    An update at a fraction of the learning rate counts as that fraction.
    """
    kept = counts * (job.keep / 2**32) / counts.sum()
    windows = kept.sum()
    if job.loss == Loss.HIERARCHICAL:
        # Nodes are numbered by falling count, and the nth is on about one path in n.
        outputs = windows / np.arange(1, len(counts) + 1)
    else:
        outputs = kept + windows * job.negative * sampling.alias_probabilities(job.noise)
    if len(job.subwords):
        kept = np.bincount(
            job.subwords, kept.repeat(np.diff(job.subword_starts)), len(tables.inputs)
        )
    every = max(len(job.tags) // SAMPLED_TAGS, 1)
    sampled = np.bincount(job.tags[::every], minlength=len(tables.topics))
    topic_updates = sampled / max(sampled.sum(), 1) * windows * job.topic_share
    projection_updates = topic_updates if job.topic_role == TopicRole.JOINT else topic_updates[:0]
    return [
        kept,
        outputs,
        topic_updates * job.topic_rate,
        projection_updates * job.tensor_rate,
        np.array([windows * job.weight_rate]),
    ]
