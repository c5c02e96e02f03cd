"""How the ranks' changes travel and combine, and what that costs."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from interface_helpers import SHORT
from numpy.testing import assert_allclose, assert_array_equal
from thread_ranks import train_on_ranks

from ntsg.embedding.changes import Changes, Combiner
from ntsg.embedding.replicas import Replicas
from ntsg.io import checkpoints

RATES = np.full(200, 0.05, np.float32)


def noise(ranks, size, seed=0):
    return np.random.default_rng(seed).normal(0, size, (ranks, 200, 64)).astype(np.float32)


def combined(changes):
    combiner = Combiner(64)
    return [combiner.combine(changes, RATES) for _ in range(3)][-1]


@settings(max_examples=20)
@given(st.integers(0, 99), st.sampled_from([0, 1e-6, 1, 1e4]))
def test_a_change_arrives_within_a_fourteenth_of_its_largest_entry(seed, size):
    rows = noise(1, size, seed)[0, : seed + 1]
    packed = Changes.of(rows.copy())
    assert packed.pairs.nbytes == rows.size / 2
    assert (np.abs(packed.rows() - rows) <= np.abs(rows).max(axis=1)[:, None] / 13.99).all()


@pytest.mark.parametrize("ranks", [2, 8])
def test_small_changes_are_summed_and_converged_ones_are_averaged(ranks):
    small, large = noise(ranks, 1e-3), noise(ranks, 100)
    assert_allclose(combined(small), small.sum(axis=0), atol=1e-5)
    assert np.median(np.abs(combined(large) - large.mean(axis=0))) < 1e-3


def test_a_change_that_only_one_rank_made_is_kept_whole():
    changes = noise(4, 1)
    changes[1:] = 0
    assert_allclose(combined(changes), changes[0], atol=0.01)


def test_a_converged_direction_is_averaged_while_the_others_are_summed():
    changes, axis = noise(8, 1e-3), np.full(64, 1 / 8, np.float32)
    changes -= (changes @ axis)[..., None] * axis
    assert_allclose(combined(changes + axis), changes.sum(axis=0) + axis, atol=1e-3)


def test_traffic_follows_the_model_and_neither_the_text_nor_the_ranks():
    random = np.random.default_rng(0)
    ids = random.zipf(1.2, (400, 100)) % 3000

    def copies(ranks, repeats):
        text = np.tile(ids, (repeats, 1))
        models, sent = train_on_ranks(ranks, text, model="skipgram", dim=256, epochs=1, min_count=1)
        for model in models:
            assert_array_equal(model.vectors, models[0].vectors)
        return max(sent) / (2 * models[0].vectors.nbytes)

    few = copies(4, 1)
    assert copies(4, 8) == pytest.approx(few, rel=0.05)
    assert max(few, copies(12, 1)) < 4


def test_a_resumed_run_keeps_every_ranks_unmerged_changes(tmp_path, monkeypatch):
    monkeypatch.setattr(checkpoints, "SECONDS_BETWEEN_SAVES", 0)
    monkeypatch.setattr(checkpoints, "GREATEST_SHARE_OF_TIME", 1e9)
    advance, resume, saved, resumed = Replicas.advance, Replicas.resume, {}, {}

    def unmerged(replicas):
        arrays = replicas.arrays()
        return arrays["word.inputs"] - arrays["merged.0"], arrays["merged.0"].copy()

    def stop_midway(self, done, total):
        if done > total / 2:
            self._runtime.ranks.gather(None)  # so that both have saved
            raise KeyboardInterrupt
        advance(self, done, total)
        saved[self._runtime.ranks.rank] = unmerged(self)

    def note(self, total):
        done = resume(self, total)
        resumed[self._runtime.ranks.rank] = unmerged(self)
        return done

    text = [document for document in SHORT for _ in range(2)]  # the two shares are as long
    run = {"model": "skipgram", "dim": 16, "epochs": 4, "checkpoint": tmp_path}
    monkeypatch.setattr(Replicas, "advance", stop_midway)
    with pytest.raises(KeyboardInterrupt):
        train_on_ranks(2, text, **run)
    monkeypatch.setattr(Replicas, "advance", advance)
    monkeypatch.setattr(Replicas, "resume", note)
    train_on_ranks(2, text, **run)
    for rank in (0, 1):
        assert saved[rank][0].any()
        assert_allclose(resumed[rank], saved[rank], atol=1e-6)
