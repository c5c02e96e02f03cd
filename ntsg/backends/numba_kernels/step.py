"""The training step of each model, on one window: score, take the loss, update.

It follows csrc/step.h. An output's row holds V's word half for each slice, then its topic half
unless the two are tied, then the biases.
"""

from typing import Any

import numpy as np

from ntsg.arrays import LANES, Floats, Offsets
from ntsg.backends.jobs import MAX_OUTPUTS, MAX_SLICES, MAX_WINDOW, Loss, SgdJob, Tables
from ntsg.backends.numba_kernels.jit import inline
from ntsg.backends.numba_kernels.loss import logistic_loss, margin_loss
from ntsg.backends.numba_kernels.memory import Address, address, floats_at
from ntsg.backends.numba_kernels.rows import ONE, ZERO, add_rows, add_scaled, dot, scale, set_scaled

FLOAT = 4  # bytes
_INPUTS, _COLUMNS = 2 * MAX_WINDOW + 1, MAX_OUTPUTS + 1  # each with a corrupted topic

# A record, because Numba passes it as one pointer. It would count references to a tuple's arrays.
Window = Any
WINDOW = np.dtype(
    [
        ("word_scores", "f4", MAX_SLICES * _INPUTS * _COLUMNS),
        ("topic_scores", "f4", MAX_SLICES * _INPUTS * _COLUMNS),
        ("margin_scores", "f4", _INPUTS * _COLUMNS),
        ("labels", "f4", _COLUMNS),  # 1 for a true triplet
        ("uses", "f4", _INPUTS),  # how many inputs have each of `topics`
        ("inputs", "i8", _INPUTS),  # addresses, as are the next three
        ("outputs", "i8", _COLUMNS),
        ("topics", "i8", _INPUTS),  # distinct, since neighbours often share a topic
        ("spare_rows", "i8"),  # room for the inputs as they were before their update
        ("tags", "i8", _INPUTS),  # each input's topic
        ("slots", "i8", _INPUTS),  # and that topic's index in `topics`
        *((name, "i8") for name in ("topic_table", "mt_table", "u")),  # addresses
        *((name, "i8") for name in ("input_count", "output_count", "topic_count", "measure")),
        *((name, "i8") for name in ("stride", "output_width", "slices", "loss", "tied", "biased")),
        ("in_turn", "i8"),  # whether an input's step sees those of the inputs before it
        *((name, "f4") for name in ("rate", "topic_rate", "tensor_rate", "u_rate", "l2")),
    ],
    align=True,
)


@inline
def prepare(w: Window, job: SgdJob, own: Tables, spare_rows: Address, rate: float) -> None:
    w.stride, w.output_width = own.inputs.shape[1], own.outputs.shape[1]
    w.slices, w.loss, w.tied, w.biased = job.slices, job.loss, job.tied, job.biased
    w.rate, w.topic_rate, w.tensor_rate = rate, job.topic_rate, job.tensor_rate
    w.u_rate, w.l2 = job.weight_rate, job.l2
    w.topic_table, w.u = address(own.topics, 0), address(own.weights, 0)
    w.mt_table = address(own.projections, 0) if len(own.projections) else 0
    w.spare_rows, w.in_turn = spare_rows, len(job.subword_starts) == 0


@inline
def skipgram_step(w: Window) -> float:
    """Skip-gram, and CBOW with the window's mean as its one w:  z = V[c] . w"""
    words = w.inputs[: w.input_count]
    z = linear_forward(w, w.word_scores, words, 1, w.output_count, 0)
    loss = apply_loss(w, z)
    linear_backward(w, z, words, ONE, 0)
    return loss


@inline
def twe_step(w: Window) -> float:
    """TWE-1, where a token's topic predicts the outputs as its word does:  z = V[c] . t"""
    topics = w.topics[: list_topics(w)]
    z = linear_forward(w, w.topic_scores, topics, 1, w.output_count, 0)
    apply_loss(w, z)
    for k in range(len(topics)):
        scale(z[0, k], w.uses[k])
    loss = skipgram_step(w)
    linear_backward(w, z, topics, w.topic_rate, 0)
    return loss


@inline
def ntsg_step(w: Window, corrupted: int) -> float:
    """NTSG, for each slice s:  z[s] = w . (M[s] t) + V[c][s] . (w (+) t) + b[c][s]

    The last column sets each triplet against itself with the corrupted topic.
    """
    w.topics[list_topics(w)] = topic_row(w, corrupted)
    w.topic_count += 1
    words, topics = w.inputs[: w.input_count], w.topics[: w.topic_count]
    half, last, outputs = 0 if w.tied else w.slices, len(topics) - 1, w.output_count

    z = linear_forward(w, w.word_scores, words, w.slices, outputs + 1, 0)  # V[c][s] . w
    topic_z = linear_forward(w, w.topic_scores, topics, w.slices, outputs, half)  # V[c][s] . t
    for s in range(w.slices):
        for j in range(outputs if w.biased else 0):
            for k in range(len(topics)):
                topic_z[s, k, j] += biases(w, j)[s]  # b[c][s]
        for i in range(len(words)):
            word = vector(w, words[i], 0)
            z[s, i, outputs] = z[s, i, 0] + topic_z[s, last, 0] + dot(word, mt(w, topics[last], s))
            tensor_z = dot(word, mt(w, topics[w.slots[i]], s))  # w . (M[s] t)
            for j in range(outputs):
                z[s, i, j] += topic_z[s, w.slots[i], j] + tensor_z

    loss = apply_loss(w, z)

    # A term's gradient is the sum of those of the scores that it is part of.
    g, topic_g, before = z, topic_z, vector(w, w.spare_rows, 0)
    topic_g.ravel()[:] = 0
    for i in range(len(words)):
        word = vector(w, words[i], 0)
        set_scaled(before, w.tensor_rate, word)
        for s in range(w.slices):
            tensor_g, corrupted_g = ZERO, g[s, i, outputs]
            for j in range(outputs):
                topic_g[s, w.slots[i], j] += g[s, i, j]
                tensor_g += g[s, i, j]
            g[s, i, 0] += corrupted_g
            topic_g[s, last, 0] += corrupted_g
            for k, gradient in ((w.slots[i], tensor_g), (last, corrupted_g)):
                add_scaled(word, gradient, mt(w, topics[k], s))
                add_scaled(mt(w, topics[k], s), gradient, before)
    for s in range(w.slices):
        for j in range(outputs if w.biased else 0):
            for k in range(len(topics)):
                biases(w, j)[s] += topic_g[s, k, j]
    linear_backward(w, g, words, ONE, 0)
    linear_backward(w, topic_g, topics, w.topic_rate, half)
    return loss


@inline
def weight_decay(w: Window, steps: int, with_outputs: bool) -> None:
    """Apply the L2 decay of `steps` steps to the rows that this step touched."""
    shrink = -np.expm1(-2 * w.l2 * w.rate * steps)
    for word in w.inputs[: w.input_count]:
        scale(vector(w, word, 0), 1 - shrink)
    for output in w.outputs[: w.output_count if with_outputs else 0]:
        scale(floats_at(output, w.output_width), 1 - shrink)
    for topic in w.topics[: w.topic_count]:
        scale(vector(w, topic, 0), 1 - shrink * w.topic_rate)
        for s in range(w.slices if w.mt_table else 0):
            scale(mt(w, topic, s), 1 - shrink * w.tensor_rate)


@inline
def linear_forward(
    w: Window, scratch: Floats, rows: Offsets, slices: int, columns: int, half: int
) -> Floats:
    """z[s, i, c] = V[c][half + s] . rows[i]"""
    z = floats_at(address(scratch, 0), (slices, len(rows), columns))
    for s in range(slices):
        for i in range(len(rows)):
            for j in range(w.output_count):
                z[s, i, j] = dot(vector(w, rows[i], 0), vector(w, w.outputs[j], half + s))
    return z


@inline
def linear_backward(w: Window, g: Floats, rows: Offsets, rate: float, half: int) -> None:
    """row += rate * g V and V += g.T row, for each row in turn or for all of them at once.
    csrc/sgd_rows.h has the reasons."""
    outputs, at_once = w.outputs[: w.output_count], 1 if w.in_turn else len(rows)
    for s in range(len(g)):
        for first in range(0, len(rows), at_once):
            for k in range(at_once):
                x = vector(w, rows[first + k], 0)
                set_scaled(vector(w, w.spare_rows, k), ONE, x)
                add_rows(x, rate, g[s, first + k], outputs, FLOAT * w.stride * (half + s))
            for k in range(at_once):
                before = vector(w, w.spare_rows, k)
                for j in range(len(outputs)):
                    add_scaled(vector(w, outputs[j], half + s), g[s, first + k, j], before)


@inline
def apply_loss(w: Window, z: Floats) -> float:
    if w.loss == Loss.MARGIN:
        return margin_loss(z, floats_at(w.u, w.slices), w.rate, w.u_rate, w.margin_scores)
    return logistic_loss(z, w.labels, w.rate, w.measure)


@inline
def list_topics(w: Window) -> int:
    count = 0
    for i in range(w.input_count):
        topic, slot = topic_row(w, w.tags[i]), count
        for k in range(count):
            slot = k if w.topics[k] == topic else slot
        w.uses[count] = 0
        w.uses[slot] += ONE
        w.slots[i], w.topics[slot] = slot, topic
        count += slot == count
    w.topic_count = count
    return count


@inline
def vector(w: Window, row: Address, index: int) -> Floats:
    return floats_at(row + FLOAT * w.stride * index, w.stride)


@inline
def topic_row(w: Window, topic: int) -> Address:
    return w.topic_table + FLOAT * w.stride * topic


@inline
def mt(w: Window, topic: Address, s: int) -> Floats:
    """M[s] t. Its table has the topics' order, and a vector for each slice."""
    return vector(w, w.mt_table + (topic - w.topic_table) * w.slices, s)


@inline
def biases(w: Window, output: int) -> Floats:
    return floats_at(w.outputs[output] + FLOAT * (w.output_width - LANES), LANES)
