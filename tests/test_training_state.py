from interface_helpers import SHORT, quick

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


def test_what_an_exchange_writes_is_trained_on():
    def silence(state):
        for array in state.arrays().values():
            array[...] = 0

    state, runtime = initial(WORDS)
    run_epochs(state, CORPUS, None, runtime, exchange=silence)
    assert not state.tables.inputs.any() and not state.tables.outputs.any()
