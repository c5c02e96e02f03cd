"""The oracle against the formulas, and its gradients against finite differences."""

from itertools import islice

import numpy as np
import oracle
import pytest
import replay
from sgd_cases import MODELS, NTSG, PAPER

from ntsg.arrays import LANES

FACTORS = {"identity": [], "full": [(LANES, LANES)], "factorized": [(LANES, 3), (3, LANES)]}


def assert_is_gradient(gradient, loss, array, random):
    """Compare slopes along random directions, which every element has a part in."""
    start, step = array.copy(), 1e-6
    for direction in random.normal(size=(2, *array.shape)):
        array[:] = start + step * direction
        above = loss()
        array[:] = start - step * direction
        slope = (above - loss()) / (2 * step)
        assert np.vdot(gradient, direction) == pytest.approx(slope, rel=1e-5, abs=1e-6)
    array[:] = start


def with_tensor(kind, random):
    """A problem in float64 with unpadded rows, and the factors of a tensor for it."""
    slices = 1 if kind == "identity" else 3
    problem = PAPER.but(dim=LANES, slices=slices).problem()
    factors = [random.normal(0, 0.3, (slices, *shape)) for shape in FACTORS[kind]]
    return problem._replace(tables=oracle.in_float64(problem.tables)), factors


def refitted(tables, factors):
    return tables._replace(
        projections=oracle.projections_of(factors, tables.topics).reshape(tables.projections.shape)
    )


def test_stream_is_splitmix64():
    assert list(islice(replay.split_mix(0), 2)) == [0xE220A8397B1DCDAF, 0x6E789E6AA1B965F4]


@pytest.mark.parametrize("name", MODELS)
def test_gradients(name):
    problem, random = MODELS[name].problem(), np.random.default_rng(0)
    job, tables = problem.job, oracle.in_float64(problem.tables)
    for window in islice(problem.windows(), 2, 6):
        gradients = oracle.evaluate(job, tables, window).gradients
        gradients = gradients._replace(inputs=window.mix.T @ gradients.inputs)
        for table, gradient in zip(tables, gradients, strict=True):
            assert_is_gradient(
                gradient, lambda w=window: oracle.evaluate(job, tables, w).loss, table, random
            )


@pytest.mark.parametrize("kind", FACTORS)
def test_gradients_through_the_tensor(kind):
    random = np.random.default_rng(0)
    problem, factors = with_tensor(kind, random)
    tables, window = problem.tables, next(problem.windows())

    def evaluate():
        return oracle.evaluate(problem.job, refitted(tables, factors), window)

    direct = evaluate().gradients
    by_projections = direct.projections.reshape(len(tables.projections), -1, LANES)
    gradients = oracle.tensor_gradients(factors, tables.topics, by_projections)
    gradients[-1] += direct.topics
    for array, gradient in zip([*factors, tables.topics], gradients, strict=True):
        assert_is_gradient(gradient, lambda: evaluate().loss, array, random)


@pytest.mark.parametrize("kind", FACTORS)
def test_loss_is_the_papers(kind):
    problem, factors = with_tensor(kind, np.random.default_rng(0))
    job, tables = problem.job._replace(l2=0), refitted(problem.tables, factors)
    k, m = job.slices, oracle.tensor_of(factors, LANES)

    def g(w, topic, context):
        t, row = tables.topics[topic], tables.outputs[context].reshape(-1, LANES)
        v, b = np.hstack([row[:k], row[k : 2 * k]]), row[-1, :k]
        return tables.weights[0, :k] @ oracle.sigmoid(w @ m @ t + v @ np.append(w, t) + b)

    for window in islice(problem.windows(), 5):
        centre, *negatives = window.outputs
        expected = sum(
            max(0, 1 - g(w, tag, centre) + g(w, *corrupted))
            for w, tag in zip(window.mix @ tables.inputs, window.tags, strict=True)
            for corrupted in [(window.wrong, centre), *((tag, c) for c in negatives)]
        )
        assert oracle.evaluate(job, tables, window).loss == pytest.approx(expected)


@pytest.mark.parametrize("model", ["skipgram", "twe-1"])
def test_simpler_scores_are_special_cases(model):
    """With one slice, no tensor and no bias, V = c (+) 0 is skip-gram and V = c (+) c is TWE-1."""
    job, tables, *_ = NTSG.but(dim=LANES, tied=False).problem()
    tables = oracle.in_float64(tables)
    w, t, c = tables.inputs[: len(tables.topics)], tables.topics, tables.outputs[:, :LANES]
    tables.projections[:] = 0
    tables.outputs[:, LANES:] = c if model == "twe-1" else 0
    outputs = list(range(len(c)))
    topics = np.arange(len(t))[:, None].repeat(len(c), axis=1)
    z = oracle.joint_scores(job, tables, w, topics, outputs)
    np.testing.assert_allclose(
        z, oracle.plain_scores(tables, w + t if model == "twe-1" else w, outputs)
    )
