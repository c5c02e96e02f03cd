"""When SGD trains in fixed point, and that it then learns what it learns on floats."""

from itertools import product
from string import ascii_lowercase

import numpy as np
import planted
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import ntsg
from ntsg.arrays import unit
from ntsg.backends import available_backends, get_backend
from ntsg.backends.jobs import FIXED_ONE
from ntsg.corpus import read_corpus
from ntsg.embedding import precision
from ntsg.embedding.precision import add_values, convert_saved, entry_type, values_of
from ntsg.embedding.state import table_shapes
from ntsg.errors import InputError
from ntsg.io.checkpoints import Checkpoints
from ntsg.settings import Resolved, Settings

needs_c = pytest.mark.skipif(available_backends() == ["numba"], reason="needs the C extension")
QUIET = {"threads": 1, "progress": False, "dim": 64}
WORDS = ["".join(letters) for letters in product(ascii_lowercase, repeat=3)]


@pytest.fixture
def always_fixed(monkeypatch):
    force_fixed_point(monkeypatch)


def force_fixed_point(monkeypatch):
    monkeypatch.setattr(precision, "FIXED_MIN_ENTRIES", 0)
    monkeypatch.setattr(precision, "_is_language", lambda vocabulary: True)  # they have digits


@settings(derandomize=True, max_examples=50, deadline=None)
@given(st.lists(st.tuples(st.integers(-32767, 32767), st.floats(-20, 20)), min_size=1))
def test_a_sum_is_the_nearest_number_that_fits(pairs):
    entries, change = zip(*pairs, strict=True)
    table = np.array(entries, np.int16)
    exact = (values_of(table) + np.array(change)).clip(-32767 / FIXED_ONE, 32767 / FIXED_ONE)
    add_values(table, np.array(change))
    assert np.abs(values_of(table) - exact).max() <= 0.51 / FIXED_ONE


def test_a_small_change_is_right_on_average():
    table = np.zeros(100_000, np.int16)
    add_values(table, np.full(len(table), -0.1 / FIXED_ONE), np.random.default_rng(0))
    assert table.mean() == pytest.approx(-0.1, abs=0.005)


@needs_c
@pytest.mark.parametrize(
    ("words", "chosen", "expected"),
    [
        (WORDS, {}, np.int16),
        (WORDS, {"model": "ntsg-4"}, np.int16),
        (WORDS[:1000], {}, np.float32),
        (WORDS, {"dim": 63}, np.float32),
        (WORDS, {"model": "cbow"}, np.float32),
        (WORDS, {"subwords": True}, np.float32),
        (WORDS, {"lr": 0.001}, np.float32),
        (list(map(str, range(len(WORDS)))), {"model": "skipgram"}, np.float32),
        ([f"item{i}" for i in range(len(WORDS))], {}, np.float32),
    ],
)
def test_fixed_point_is_for_large_skipgrams_of_language(words, chosen, expected):
    vocabulary = read_corpus([list(words)], min_count=1).vocabulary
    resolved = Resolved.of(Settings(**chosen), 10**7)
    assert entry_type(vocabulary, resolved, get_backend("c")) == expected


@needs_c
@pytest.mark.parametrize("model", ["ntsg", "skipgram", "twe-1", "ntsg-3"])
def test_fixed_point_learns_what_floats_learn(monkeypatch, model):
    def loss_and_cosines():
        epochs, chosen = [], {"model": model, "epochs": 5, "senses": False}
        learnt = ntsg.train(planted.documents(100), callback=epochs.append, **chosen, **QUIET)
        vectors = unit(np.array([learnt[word] for word in learnt.words]))
        return epochs[-1].loss, (vectors @ vectors.T).ravel()

    float_loss, float_cosines = loss_and_cosines()
    force_fixed_point(monkeypatch)
    loss, cosines = loss_and_cosines()
    assert loss != float_loss and loss == pytest.approx(float_loss, rel=0.05)
    assert np.corrcoef(cosines, float_cosines)[0, 1] > 0.98


@needs_c
@pytest.mark.usefixtures("always_fixed")
@pytest.mark.parametrize("threads", [1, 2])
def test_divergence_is_noticed_though_entries_are_bounded(texts, threads):
    with pytest.raises(InputError, match="diverged"):
        ntsg.train(texts, model="skipgram", lr=5, **QUIET | {"threads": threads})


@needs_c
@pytest.mark.usefixtures("always_fixed")
def test_the_callback_gets_the_vectors_as_floats(texts):
    epochs = []
    model = ntsg.train(texts, model="skipgram", epochs=1, callback=epochs.append, **QUIET)
    assert epochs[0].vectors[3] == pytest.approx(model[model.words[3]], abs=1e-3)


@needs_c
@pytest.mark.parametrize("limits", [(0, np.inf), (np.inf, 0)])
def test_a_checkpoint_resumes_in_the_other_type(texts, tmp_path, monkeypatch, limits):
    """As when a run of the C goes on with Numba, which has only floats, or the other way round."""
    force_fixed_point(monkeypatch)
    chosen, vectors = {"model": "ntsg-3", "epochs": 1, "senses": False, "dim": 72}, []
    for limit in limits:
        monkeypatch.setattr(precision, "FIXED_MIN_ENTRIES", limit)
        vectors.append(ntsg.train(texts, checkpoint=tmp_path, **QUIET | chosen).vectors)
    assert vectors[1] == pytest.approx(vectors[0], abs=2 / FIXED_ONE)


def test_conversion_moves_every_vector_and_bias_to_its_place():
    resolved = Resolved.of(Settings(model="ntsg-3", dim=72), 10**7)
    floats, fixed = (
        np.ones(table_shapes(3, resolved, np.dtype(dtype))[1], dtype) for dtype in ("f4", "i2")
    )
    fixed[...] = np.arange(fixed.shape[1])
    convert_saved(floats, fixed, dim=72)
    *vectors, biases = np.split(floats[0] * FIXED_ONE, range(80, 400, 80))
    for number, vector in enumerate(vectors):
        assert vector.tolist() == [*range(96 * number, 96 * number + 72), *[0] * 8]
    assert biases.tolist() == [*range(384, 392), *[0] * 8]


@needs_c
@pytest.mark.usefixtures("always_fixed")
def test_a_resumed_run_equals_an_unbroken_one(texts, tmp_path, monkeypatch):
    def interrupt(epoch):
        monkeypatch.setattr(Checkpoints, "is_due", lambda self: False)
        raise KeyboardInterrupt

    chosen = QUIET | {"epochs": 2, "senses": False}
    monkeypatch.setattr(Checkpoints, "is_due", lambda self: True)
    with pytest.raises(KeyboardInterrupt):
        ntsg.train(texts[:40], checkpoint=tmp_path, callback=interrupt, **chosen)
    assert Checkpoints(tmp_path).load("embed")[1]["word.inputs"].dtype == np.int16
    resumed = ntsg.train(texts[:40], checkpoint=tmp_path, **chosen)
    assert np.array_equal(resumed.vectors, ntsg.train(texts[:40], **chosen).vectors)
