import numpy as np
import pytest
from interface_helpers import SHORT, quick
from numpy.testing import assert_array_equal

from ntsg.corpus import read_corpus
from ntsg.embedding.sgd import run_epochs
from ntsg.embedding.state import TrainingState
from ntsg.runtime import Runtime
from ntsg.settings import Resolved, Settings

CORPUS = read_corpus(SHORT)
WORDS = len(CORPUS.vocabulary)


def initial(words, **settings):
    asked = Settings(**quick("skipgram", **settings))
    runtime = Runtime.of(asked)
    return TrainingState.initial(words, Resolved.of(asked, len(CORPUS.tokens)), runtime), runtime


@pytest.mark.parametrize("subwords", [False, True])
def test_a_grown_state_keeps_its_rows_under_their_new_ids_and_trains(subwords):
    state, runtime = initial(30, subwords=subwords)
    state.tables.outputs[:, :16] = 0.01 * np.arange(30)[:, None]
    ids = np.random.default_rng(0).permutation(WORDS)[:30]
    grown = state.grown(ids, WORDS, runtime)
    assert_array_equal(grown.tables.inputs[ids], state.tables.inputs[:30])
    assert_array_equal(grown.tables.inputs[WORDS:], state.tables.inputs[30:])
    assert_array_equal(grown.tables.outputs[ids], state.tables.outputs)
    assert grown.tables.inputs.any(axis=1).all()
    run_epochs(grown, CORPUS, None, runtime)
    assert grown.tables.outputs.any(axis=1).all()


def test_what_an_exchange_writes_is_trained_on():
    def silence(state):
        for array in state.arrays().values():
            array[...] = 0

    state, runtime = initial(WORDS)
    run_epochs(state, CORPUS, None, runtime, exchange=silence)
    assert not state.tables.inputs.any() and not state.tables.outputs.any()
