"""The training step of every model: a few input rows against a few output rows.

    z[s] = w . (M[s] t) + V[c][s] . (w (+) t) + b[c][s]

An output's row holds V's word half for each slice, then its topic half unless the two are tied,
then the biases. Rows are stepped in the order of csrc/step.h.
"""

from typing import NamedTuple

import numpy as np

from ntsg.arrays import LANES, Floats, Offsets, aligned_zeros, padded
from ntsg.backends.jobs import MAX_OUTPUTS, MAX_SUBWORDS, Loss, SgdJob, Tables, TopicRole
from ntsg.backends.numba_kernels.jit import inner
from ntsg.backends.numba_kernels.loss import ONE, ZERO, Block, logistic_loss, margin_loss, squash
from ntsg.backends.numba_kernels.rows import (
    FLOAT,
    add_mix,
    add_scaled,
    address,
    clear,
    dot,
    dots,
    row,
    set_scaled,
)
from ntsg.backends.numba_kernels.simd import Row, lane, load


class Window(NamedTuple):
    """A thread's rate, its own small tables, and room for one window."""

    rate: np.float32
    own: Tables
    scores: Floats  # (slice, input, column); a column for each output, then a corrupted topic's
    topic_scores: Floats
    truth: Floats  # for each column, 1 if its triplets are true
    inputs: Offsets  # rows, as are the next two
    outputs: Offsets
    topics: Offsets  # distinct, since neighbours often share a topic
    topic_ids: Offsets
    repeats: Floats  # how many inputs have each of `topics`
    tags: Offsets  # each input's topic
    slots: Offsets  # and that topic's place in `topics`
    seen: Floats  # the inputs as they were before their step
    seen_rows: Offsets
    ones: Floats
    slice_steps: Floats  # of u or of one row of biases; zero between uses

    @classmethod
    def allocate(cls, job: SgdJob, own: Tables, rate: float) -> "Window":
        inputs, columns = 2 * job.window + 1, padded(MAX_OUTPUTS + 1)
        seen = aligned_zeros(inputs, own.inputs.shape[1])
        return cls(
            rate=np.float32(rate),
            own=own,
            scores=aligned_zeros(job.slices, inputs, columns),
            topic_scores=aligned_zeros(job.slices, inputs, columns),
            truth=np.eye(1, columns, dtype=np.float32)[0],
            inputs=np.empty(inputs, np.int64),
            outputs=np.empty(columns, np.int64),
            topics=np.empty(inputs, np.int64),
            topic_ids=np.empty(inputs, np.int64),
            repeats=np.empty(inputs, np.float32),
            tags=np.empty(inputs, np.int64),
            slots=np.empty(inputs, np.int64),
            seen=seen,
            seen_rows=seen.ctypes.data + seen.strides[0] * np.arange(inputs),
            ones=np.ones(max(inputs, MAX_SUBWORDS), np.float32),
            slice_steps=aligned_zeros(LANES),
        )


@inner
def train_window(
    job: SgdJob, w: Window, inputs: Offsets, outputs: Offsets, role: int, wrong: int, measure: bool
) -> float:
    """Set each triplet against the negatives and, in NTSG, against itself under topic `wrong`.

    `role` is the topics' part in this window. The loss is only right if `measure` is set.
    """
    stride, joint = w.seen.shape[1], role == TopicRole.JOINT
    slices = job.slices if joint else 1
    topic_half = slices * stride if joint and not job.tied else 0
    topics = w.topics[: find_topics(w, len(inputs), wrong if joint else -1) if role else 0]
    b = Block(w.scores, slices, len(inputs), len(outputs) + joint)
    t = Block(w.topic_scores, slices, len(topics), len(outputs))

    score(b, inputs, outputs, 0, stride)
    score(t, topics, outputs, topic_half, stride)
    if joint:
        add_terms(job, w, b, t, inputs, outputs, wrong)
    loss = apply_loss(job, w, b, w.ones, measure)
    if joint:
        share_steps(job, w, b, t, inputs, outputs, wrong)
    elif role:  # TWE-1: each token's topic predicts the outputs on its own, as its word does
        apply_loss(job, w, t, w.repeats, measure)
    update(b, inputs, 1.0, outputs, 0, w.seen_rows, stride)
    if role:
        update(t, topics, job.topic_rate, outputs, topic_half, w.seen_rows, stride)

    if job.l2 > 0:  # on the rows that the step touched, each at its own rate
        shrink = 2 * job.l2 * w.rate
        for x in inputs:
            set_scaled(x, 1 - shrink, x, stride)
        for x in outputs:
            set_scaled(x, 1 - shrink, x, w.own.outputs.shape[1])
        for k, x in enumerate(topics):
            set_scaled(x, 1 - shrink * job.topic_rate, x, stride)
            if joint:
                fits = row(w.own.fits, w.topic_ids[k])
                set_scaled(fits, 1 - shrink * job.tensor_rate, fits, slices * stride)
    return loss


@inner
def find_topics(w: Window, inputs: int, wrong: int) -> int:
    """List the inputs' distinct topics, then `wrong` unless it is negative. Returns how many."""
    count = 0
    for i in range(inputs):
        slot = count
        for k in range(count):
            slot = k if w.topic_ids[k] == w.tags[i] else slot
        w.repeats[count] = 0
        w.repeats[slot] += ONE
        w.slots[i], w.topic_ids[slot] = slot, w.tags[i]
        count += slot == count
    w.topic_ids[count] = wrong
    count += wrong >= 0
    for k in range(count):
        w.topics[k] = row(w.own.topics, w.topic_ids[k])
    return count


@inner
def score(b: Block, inputs: Offsets, outputs: Offsets, offset: int, stride: int) -> None:
    for s in range(b.slices):
        for i, x in enumerate(inputs):
            dots(b.z[s, i], x, outputs, offset + s * stride, stride)


@inner
def apply_loss(job: SgdJob, w: Window, b: Block, repeats: Floats, measure: bool) -> float:
    squash(b)
    if job.loss != Loss.MARGIN:
        return logistic_loss(b, w.truth, repeats, w.rate, measure)
    u = w.own.weights[0]
    loss = margin_loss(b, w.rate, u, w.slice_steps)
    for s in range(b.slices):
        u[s] += job.weight_rate * w.slice_steps[s]
        w.slice_steps[s] = 0
    return loss


@inner
def update(
    b: Block,
    inputs: Offsets,
    rate: float,
    outputs: Offsets,
    offset: int,
    seen: Offsets,
    stride: int,
) -> None:
    for s in range(b.slices):
        part = offset + s * stride
        for i, x in enumerate(inputs):
            set_scaled(seen[i], 1.0, x, stride)
            add_mix(x, rate, b.z[s, i], outputs, part, stride)
        for j, y in enumerate(outputs):
            add_mix(y + FLOAT * part, 1.0, b.z[s, :, j], seen[: b.inputs], 0, stride)


@inner
def fit_row(w: Window, topic: int, s: int) -> Row:
    return row(w.own.fits, topic) + FLOAT * s * w.seen.shape[1]


@inner
def biases(w: Window, output: Row) -> Row:
    return output + FLOAT * (w.own.outputs.shape[1] - LANES)


@inner
def add_terms(
    job: SgdJob, w: Window, b: Block, t: Block, inputs: Offsets, outputs: Offsets, wrong: int
) -> None:
    """Add the topic's and the tensor's terms to the words' scores, and score (w, wrong, centre)."""
    stride = w.seen.shape[1]
    for s in range(b.slices):
        if job.biased:
            for j, y in enumerate(outputs):
                for k in range(t.inputs):
                    t.z[s, k, j] += lane(load(biases(w, y), 0), s)
        for i, x in enumerate(inputs):
            z, fit = b.z[s, i], dot(x, fit_row(w, w.tags[i], s), stride)
            z[t.columns] = z[0] + t.z[s, t.inputs - 1, 0] + dot(x, fit_row(w, wrong, s), stride)
            for j in range(t.columns):
                z[j] += t.z[s, w.slots[i], j] + fit


@inner
def share_steps(
    job: SgdJob, w: Window, b: Block, t: Block, inputs: Offsets, outputs: Offsets, wrong: int
) -> None:
    """The reverse: hand each step to the terms that its score was the sum of."""
    stride, seen = w.seen.shape[1], w.seen_rows[0]
    for s in range(b.slices):
        for k in range(t.inputs):
            clear(row(t.z[s], k), t.columns)
        for i, x in enumerate(inputs):
            steps, fit_step, corrupted = b.z[s, i], ZERO, b.z[s, i, t.columns]
            for j in range(t.columns):
                t.z[s, w.slots[i], j] += steps[j]
                fit_step += steps[j]
            steps[0] += corrupted
            t.z[s, t.inputs - 1, 0] += corrupted
            set_scaled(seen, job.tensor_rate, x, stride)
            for topic, step in ((w.tags[i], fit_step), (wrong, corrupted)):
                add_scaled(x, step, fit_row(w, topic, s), stride)
                add_scaled(fit_row(w, topic, s), step, seen, stride)
    if job.biased:
        for j, y in enumerate(outputs):
            for s in range(b.slices):
                for k in range(t.inputs):
                    w.slice_steps[s] += t.z[s, k, j]
            add_scaled(biases(w, y), 1.0, address(w.slice_steps), LANES)
            clear(address(w.slice_steps), LANES)
