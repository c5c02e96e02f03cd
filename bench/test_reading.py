"""Reading and encoding text, beside gensim's vocabulary pass and tokeniser."""

import lzma
import os
from itertools import islice

import pytest

from bench.data import MIN_COUNT, THREADS, cached, data_path, peer_input, wikipedia_part
from ntsg.corpus import Encoder, read_corpus

pytestmark = pytest.mark.skipif("NTSG_DATA" not in os.environ, reason="NTSG_DATA is not set")


def german():
    packed = data_path("wikipedia/german.txt.xz")
    return cached("german.txt", lambda path: path.write_bytes(lzma.decompress(packed.read_bytes())))


@pytest.fixture(params=["english", "german"])
def text_file(request, benchmark):
    benchmark.group = f"reading {request.param}"
    return wikipedia_part(1) if request.param == "english" else german()


@pytest.mark.parametrize("threads", [1, THREADS])
def test_read_raw_text(benchmark, text_file, threads):
    settings = {"min_count": MIN_COUNT, "threads": threads}
    corpus = benchmark.pedantic(read_corpus, (text_file,), settings, rounds=3)
    benchmark.extra_info["tokens"] = len(corpus.tokens)


def test_gensim_counts_tokenized_text(benchmark, text_file):
    from gensim.models import Word2Vec

    tokens = str(peer_input([text_file]))

    def build_vocab():
        # One dimension, so that the time is the pass's and not that of filling vectors.
        model = Word2Vec(vector_size=1, min_count=MIN_COUNT, workers=THREADS)
        model.build_vocab(corpus_file=tokens)
        return model

    benchmark.extra_info["tokens"] = benchmark.pedantic(build_vocab, rounds=2).corpus_total_words


@pytest.fixture(scope="module")
def encoder():
    corpus = read_corpus(wikipedia_part(1), min_count=MIN_COUNT, threads=THREADS)
    return Encoder(corpus.tokenizer, corpus.vocabulary)


@pytest.fixture(params=["phrase", "articles"])
def texts(request, benchmark):
    benchmark.group = f"encoding {request.param}"
    if request.param == "phrase":
        return ["fishing from the bank"]
    with wikipedia_part(2).open(encoding="utf-8") as lines:
        return list(islice(lines, 50))


@pytest.mark.benchmark(max_time=0.2)
@pytest.mark.parametrize("method", ["encode", "locate"])
def test_encode(benchmark, encoder, texts, method):
    benchmark.extra_info["tokens"] = len(encoder.encode(texts).ids)
    benchmark(getattr(encoder, method), texts)


@pytest.mark.benchmark(max_time=0.2)
def test_gensim_encodes(benchmark, encoder, texts):
    from gensim.utils import tokenize

    find = encoder.vocabulary.index.get
    benchmark(lambda: [[find(word) for word in tokenize(text, lower=True)] for text in texts])
