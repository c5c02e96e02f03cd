"""Reading raw text and a Wikipedia dump, each beside gensim's way to read it."""

import bz2
from pathlib import Path

import pytest

from bench import data

DUMP_COPIES = 5  # 30 MB of XML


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


@pytest.fixture(scope="module")
def wikipedia_dump(tmp_path_factory):
    """The small dump in gensim's test data, with its pages repeated."""
    from gensim.test.utils import datapath

    name = "enwiki-latest-pages-articles1.xml-p000000010p000030302-shortened.bz2"
    xml = bz2.decompress(Path(datapath(name)).read_bytes())
    first, end = xml.index(b"<page>"), xml.rindex(b"</mediawiki>")
    path = tmp_path_factory.mktemp("dump") / name
    path.write_bytes(bz2.compress(xml[:first] + xml[first:end] * DUMP_COPIES + xml[end:]))
    return path


@pytest.mark.parametrize("who", ["gensim", "ntsg"])
def test_reading_a_wikipedia_dump(often, record, wikipedia_dump, who):
    from gensim.corpora.wikicorpus import WikiCorpus

    if who == "ntsg":
        seconds = often(lambda: data.load_corpus([wikipedia_dump]), rounds=3)
        record("reading", "Wikipedia dump", who, seconds)
        return
    # With a dictionary given, gensim only makes the tokens. ntsg also counts and stores them.
    corpus = WikiCorpus(str(wikipedia_dump), processes=data.THREADS, dictionary={})
    seconds = often(lambda: sum(map(len, corpus.get_texts())), rounds=3)
    record("reading", "Wikipedia dump", "gensim's `WikiCorpus`", seconds, peer=True)
