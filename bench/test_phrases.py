"""Finding and joining phrases, beside gensim's `Phrases` on the same tokens."""

import pytest

from bench import data
from bench.test_training import quality_of, train_ntsg
from ntsg.corpus import with_phrases


@pytest.mark.parametrize("who", ["gensim", "ntsg"])
@pytest.mark.parametrize("corpus", ["English", "German"])
def test_phrases(once, record, corpus, who):
    from gensim.models.phrases import Phrases

    file = data.CORPORA[corpus]()
    if who == "ntsg":
        read = data.load_corpus([file])
        joined, seconds = once(with_phrases, read, True, data.MIN_COUNT, data.THREADS)
        result = f"{len(joined.vocabulary.phrases):,} phrases"
        if corpus == "English":
            pair = (train_ntsg(corpus, 100, 5, phrases=phrases) for phrases in (True, False))
            result += "; {} with them, {} without".format(*(quality_of(corpus, m) for m in pair))
        record("phrases", corpus, who, seconds, result)
        return
    texts = [line.split() for line in data.peer_input([file]).open(encoding="utf-8")]

    def join():
        frozen = Phrases(texts).freeze()
        for text in texts:
            frozen[text]
        return len(frozen.phrasegrams)

    count, seconds = once(join)
    record("phrases", corpus, "gensim's `Phrases`", seconds, f"{count:,} phrases", peer=True)
