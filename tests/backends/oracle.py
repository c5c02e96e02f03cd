"""The model in plain float64 NumPy, written from its formulas. The kernels are held to this.

    z[s] = w . M[s] t + V[c][s] . (w (+) t) + b[c][s]        g = sum_s u[s] sigmoid(z[s])

Parameters are in the kernels' layout, in which M t is a table of its own, `projections`.
"""

from functools import reduce
from typing import NamedTuple

import numpy as np
import replay

from ntsg.backends.jobs import Loss, Tables, TopicRole
from ntsg.embedding.precision import values_of


class Outcome(NamedTuple):
    loss: float
    gradients: Tables  # those of `inputs` are for the window's inputs, not for the table's rows
    clearance: float  # from the margin loss's nearest kink


def sigmoid(z):
    return 1 / (1 + np.exp(-z))


def output_parts(job, outputs, stride):
    """Views of V's word half and topic half, as (words, slices, stride), and of the biases."""
    halves = 1 if job.tied else 2
    width = halves * job.slices * stride
    v = outputs[:, :width].reshape(len(outputs), halves, job.slices, stride)
    biases = outputs[:, width:] if job.biased else np.zeros((len(outputs), job.slices))
    return v[:, 0], v[:, -1], biases[:, : job.slices]


def plain_scores(tables, x, outputs):
    """Skip-gram's scores, as (inputs, outputs, 1)."""
    return (x @ tables.outputs[outputs, : x.shape[1]].T)[..., None]


def joint_scores(job, tables, w, topics, outputs):
    """NTSG's z, as (inputs, outputs, slices). `topics` has one for each input and output."""
    v_word, v_topic, b = (part[outputs] for part in output_parts(job, tables.outputs, w.shape[1]))
    projections = tables.projections.reshape(len(tables.projections), job.slices, -1)
    return (
        np.einsum("id,ijsd->ijs", w, projections[topics])
        + np.einsum("jsd,id->ijs", v_word, w)
        + np.einsum("jsd,ijd->ijs", v_topic, tables.topics[topics])
        + b
    )


def block_loss(job, z, truth, u):
    """The loss, its gradients by z and by u, and its distance from a kink."""
    p, slices = sigmoid(z), z.shape[2]
    if job.loss == Loss.MARGIN:
        g = p @ u[:slices]
        shortfall = 1 - g[:, :1] + g[:, 1:]
        short = (shortfall > 0).astype(float)
        by_g = np.column_stack([-short.sum(axis=1), short])
        by_z = by_g[..., None] * u[:slices] * p * (1 - p)
        by_u = np.einsum("ij,ijs->s", by_g, p)
        return (shortfall * short).sum(), by_z, by_u, np.abs(shortfall).min(initial=np.inf)
    right = np.where(truth, p.mean(axis=2), 1 - p.mean(axis=2))
    by_z = (np.where(truth, -1, 1) / right)[..., None] * p * (1 - p) / slices
    return -np.log(right).sum(), by_z, np.zeros(slices), np.inf


def evaluate(job, tables, window):
    """One window's loss and gradients."""
    w = window.mix @ tables.inputs
    gradients = Tables(*map(np.zeros_like, tables._replace(inputs=w)))
    if window.role == TopicRole.JOINT:
        loss, clearance = _joint(job, tables, window, w, gradients)
    else:
        loss, clearance, gradients.inputs[:] = _plain(job, tables, window, w, gradients)
    if window.role == TopicRole.SEPARATE:
        more, other, by_t = _plain(job, tables, window, tables.topics[window.tags], gradients)
        np.add.at(gradients.topics, window.tags, by_t)
        loss, clearance = loss + more, min(clearance, other)
    return Outcome(loss + _penalty(job, tables, window, w, gradients), gradients, clearance)


def _plain(job, tables, window, x, gradients):
    z, stride = plain_scores(tables, x, window.outputs), x.shape[1]
    loss, by_z, by_u, clearance = block_loss(job, z, window.truth, tables.weights[0])
    gradients.weights[0, :1] += by_u
    np.add.at(gradients.outputs[:, :stride], window.outputs, by_z[..., 0].T @ x)
    return loss, clearance, by_z[..., 0] @ tables.outputs[window.outputs, :stride]


def _joint(job, tables, window, w, gradients):
    # The last column is the centre again, under the corrupted topic.
    outputs, truth = [*window.outputs, window.outputs[0]], [*window.truth, 0]
    topics = np.array([[tag] * len(window.outputs) + [window.wrong] for tag in window.tags])
    z = joint_scores(job, tables, w, topics, outputs)
    loss, by_z, by_u, clearance = block_loss(job, z, truth, tables.weights[0])

    stride, shape = w.shape[1], (len(tables.projections), job.slices, -1)
    v_word, v_topic, _ = (part[outputs] for part in output_parts(job, tables.outputs, stride))
    by_v_word, by_v_topic, by_b = output_parts(job, gradients.outputs, stride)
    gradients.inputs[:] = np.einsum(
        "ijs,ijsd->id", by_z, tables.projections.reshape(shape)[topics] + v_word
    )
    gradients.weights[0, : job.slices] = by_u
    np.add.at(gradients.topics, topics, np.einsum("ijs,jsd->ijd", by_z, v_topic))
    np.add.at(gradients.projections.reshape(shape), topics, np.einsum("ijs,id->ijsd", by_z, w))
    np.add.at(by_v_word, outputs, np.einsum("ijs,id->jsd", by_z, w))
    np.add.at(by_v_topic, outputs, np.einsum("ijs,ijd->jsd", by_z, tables.topics[topics]))
    np.add.at(by_b, outputs, by_z.sum(axis=0))
    return loss, clearance


def _penalty(job, tables, window, w, gradients):
    """L2 on the rows in use: each input and output, each distinct topic and the corrupted one."""
    joint = window.role == TopicRole.JOINT
    topics = [*set(window.tags), *[window.wrong] * joint]
    outputs = window.outputs * window.is_last_group
    used = Tables(list(range(len(w))), outputs, topics, topics * joint, [])
    total, l2 = 0, job.l2 * window.decays
    for table, gradient, rows in zip(tables._replace(inputs=w), gradients, used, strict=True):
        total += l2 * (table[rows] ** 2).sum()
        np.add.at(gradient, rows, 2 * l2 * table[rows])
    return total


def sgd(job, tables, windows, rate):
    """The tables after one step for each group of inputs, and the least clearance on the way."""
    tables, clearance = in_float64(tables), np.inf
    rates = Tables(1, 1, job.topic_rate, job.tensor_rate, job.weight_rate)
    for window in (group for whole in windows for group in replay.groups(job, whole, rate)):
        _, gradients, distance = evaluate(job, tables, window)
        # As in word2vec and fastText, each row of a mean takes the mean's whole step.
        gradients = gradients._replace(inputs=window.spread.T @ gradients.inputs)
        for table, gradient, multiple in zip(tables, gradients, rates, strict=True):
            table -= rate * multiple * gradient
        clearance = min(clearance, distance)
    return tables, clearance


def skipgram_in_order(job, tables, windows, rate):
    """Skip-gram to every order in the rate: a group is scored at once, and then each of its inputs
    in turn takes a step together with the outputs."""
    tables = in_float64(tables)
    for window in windows:
        for group in replay.groups(job, window, rate):
            z = plain_scores(tables, group.mix @ tables.inputs, group.outputs)[..., 0]
            for row, g in zip(
                group.mix.argmax(axis=1), rate * (group.truth - sigmoid(z)), strict=True
            ):
                x = tables.inputs[row].copy()
                tables.inputs[row] += g @ tables.outputs[group.outputs]
                np.add.at(tables.outputs, group.outputs, np.outer(g, x))
    return tables


def in_float64(tables):
    return Tables(*(values_of(table).astype(np.float64) for table in tables))


def tensor_of(factors, dim):
    """M, as (slices, dim, dim), from no factors (the identity), from itself, or from P and Q."""
    return reduce(np.matmul, factors, np.eye(dim)[None])


def projections_of(factors, topics):
    """M t, as (topics, slices, dim)."""
    return np.einsum("sde,te->tsd", tensor_of(factors, topics.shape[1]), topics)


def tensor_gradients(factors, topics, by_projections):
    """The chain rule from the gradient of M t to those of each factor and of the topics."""
    by_m = np.einsum("tsd,te->sde", by_projections, topics)
    by_topics = np.einsum("tsd,sde->te", by_projections, tensor_of(factors, topics.shape[1]))
    if len(factors) == 2:
        p, q = factors
        return [by_m @ q.mT, p.mT @ by_m, by_topics]
    return [*[by_m] * len(factors), by_topics]
