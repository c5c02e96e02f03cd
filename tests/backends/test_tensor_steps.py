"""`Tensor.absorb` turns the kernel's change to the projections into true gradient steps."""

import numpy as np
import oracle
import pytest

from ntsg.embedding import tensor as tensor_module
from ntsg.embedding.tensor import MAX_PROJECTION_LENGTH, Tensor

DIM, TOPICS = 9, 6
shapes = pytest.mark.parametrize(("slices", "rank"), [(1, None), (1, 0), (3, 0), (1, 4), (3, 4)])


def start(slices, rank):
    """A tensor, topics, and a small change to their projections, in float64."""
    random = np.random.default_rng(0)
    tensor = Tensor(DIM, slices, rank, random)
    tensor.factors = [factor.astype(np.float64) for factor in tensor.factors]
    topics = random.normal(0, MAX_PROJECTION_LENGTH / 20, (TOPICS, DIM))
    return tensor, topics, random.normal(0, MAX_PROJECTION_LENGTH / 100, (slices, DIM, TOPICS))


@shapes
def test_projections_are_the_tensor_times_the_topics(slices, rank):
    tensor, topics, _ = start(slices, rank)
    expected = oracle.projections_of(tensor.factors, topics).transpose(1, 2, 0)
    np.testing.assert_allclose(tensor.projections(topics), expected)


@shapes
def test_small_steps_follow_the_gradients(slices, rank, monkeypatch):
    monkeypatch.setattr(tensor_module, "MAX_FACTOR_STEP", 1e-5)
    tensor, topics, change = start(slices, rank)
    before = [array.copy() for array in (*tensor.factors, topics)]
    gradients = oracle.tensor_gradients(tensor.factors, topics, change.transpose(2, 0, 1))
    projections = tensor.absorb(change, topics, topic_step=3e-5)
    for after, first, gradient in zip((*tensor.factors, topics), before, gradients, strict=True):
        expected = gradient * (3e-5 if after is topics else 1e-5)
        assert np.linalg.norm(after - first - expected) < 1e-3 * np.linalg.norm(expected)
    np.testing.assert_allclose(projections, tensor.projections(topics))


@shapes
def test_large_steps_are_cut_before_they_overshoot(slices, rank, monkeypatch):
    monkeypatch.setattr(tensor_module, "MAX_FACTOR_STEP", 1e6)
    tensor, topics, change = start(slices, rank)
    wanted = tensor.projections(topics) + change
    missed = tensor.absorb(change, topics, topic_step=1e6) - wanted
    assert np.linalg.norm(missed) < 0.9 * np.linalg.norm(change)


@shapes
def test_projections_stay_short(slices, rank):
    tensor, topics, change = start(slices, rank)
    for _ in range(20):
        projections = tensor.absorb(1e4 * change, topics, topic_step=1)
        assert np.linalg.norm(projections, axis=1).max() <= MAX_PROJECTION_LENGTH * (1 + 1e-6)


@shapes
def test_no_change_moves_nothing(slices, rank):
    tensor, topics, change = start(slices, rank)
    before = tensor.projections(topics).copy()
    np.testing.assert_allclose(tensor.absorb(0 * change, topics, topic_step=1), before)
