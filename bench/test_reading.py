"""Reading raw text, beside gensim's vocabulary pass over text that is already tokenised."""

import pytest

from bench import data


@pytest.mark.parametrize("who", ["gensim", "ntsg"])
@pytest.mark.parametrize("corpus", data.CORPORA)
def test_reading(often, record, corpus, who):
    from gensim.models import Word2Vec

    file = data.CORPORA[corpus]()
    if who == "ntsg":
        record("reading", corpus, who, often(lambda: data.load_corpus([file])))
        return
    tokens = str(data.peer_input([file]))

    def count():
        # One dimension, so that the time is the pass's and not that of filling vectors.
        Word2Vec(vector_size=1, min_count=data.MIN_COUNT).build_vocab(corpus_file=tokens)

    record("reading", corpus, "gensim's `build_vocab`", often(count, rounds=1), peer=True)
