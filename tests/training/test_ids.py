"""Training on sequences of integer ids, and querying the result."""

import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import ntsg
from ntsg.corpus.building import read_id_corpus
from ntsg.errors import InputError, UnknownWordError
from ntsg.export import export
from ntsg.sources import id_sequences

QUIET = {"dim": 16, "threads": 1, "progress": False}
# Four communities of ten nodes. A node's community is its id's tens.
WALKS = np.random.default_rng(0).integers(10, size=(400, 20)) + np.arange(400)[:, None] % 4 * 10


def sequences_of(corpus):
    ids = np.array(corpus.vocabulary.integers, object)[corpus.tokens]
    return [part.tolist() for part in np.split(ids, corpus.starts[1:-1])]


@pytest.fixture(scope="module")
def graph():
    return ntsg.train(WALKS, **QUIET)


@given(st.sampled_from(["i1", "u1", ">i2", "i4", "i8", "u8"]), st.booleans(), st.data())
@settings(max_examples=60)
def test_a_matrix_is_read_as_its_rows_without_the_padding(dtype, is_dense, data):
    limits = np.iinfo(dtype)
    low = data.draw(st.sampled_from([limits.min, max(-2, limits.min), limits.max - 3]))
    ids = st.integers(low, low + 3) if is_dense else st.integers(limits.min, limits.max)
    rows = data.draw(st.lists(st.lists(ids, min_size=4, max_size=4), max_size=6))
    rows.append([low, low + 2, low + 2, low + 3])
    expected = list(filter(None, [[id_ for id_ in row if id_ != -1] for row in rows]))
    matrix = np.array(rows, dtype)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(id_sequences, "BLOCK_TOKENS", 8)
        for source in (
            matrix,
            np.asfortranarray(matrix),
            rows,
            iter(matrix),
            map(iter, [[], *rows]),
        ):
            corpus = read_id_corpus(source)
            assert sequences_of(corpus) == expected
            assert_array_equal(np.bincount(corpus.tokens), corpus.vocabulary.counts)


def test_masked_entries_and_huge_ids():
    assert sequences_of(read_id_corpus(np.ma.masked_equal([[1, 2, 0], [3, 0, 0]], 0))) == [
        [1, 2],
        [3],
    ]
    assert sequences_of(read_id_corpus([[2**70, -5], (2**63,)])) == [[2**70, -5], [2**63]]


def test_every_form_of_the_corpus_gives_the_same_model(graph, tmp_path):
    padded = np.pad(WALKS, [(0, 0), (0, 3)], constant_values=-1)
    np.savetxt(tmp_path / "walks.txt", padded, "%d")
    for model in (
        ntsg.train(padded, **QUIET),
        ntsg.train((row.tolist() for row in WALKS), **QUIET),
        ntsg.train(tmp_path / "walks.txt", ids=True, **QUIET),
    ):
        assert model.words == graph.words
        assert_array_equal(model.vectors, graph.vectors)


def test_ids_stay_integers(graph, tmp_path):
    graph.save(tmp_path / "model")
    further = ntsg.train([[17, 18, 99]] * 3, init=tmp_path / "model", threads=1, progress=False)
    assert 99 in further.words
    for model in (graph, ntsg.load(tmp_path / "model"), pickle.loads(pickle.dumps(graph)), further):
        assert {type(word) for word in [*model.words, *model]} == {int}
        assert 17 in model and np.uint8(17) in model and 40 not in model and True not in model
        assert model.count(12) == (WALKS == 12).sum()
        assert_array_equal(model[17], model.vectors[model.words.index(17)])
        assert_array_equal(model[np.array([3, 17])], [model[3], model[17]])
        assert {near // 10 for near, _ in model.most_similar(22, topn=9)} == {2}
        with pytest.raises(UnknownWordError, match="the id 40 "):
            model.most_similar(40)
    export(graph, tmp_path / "v.vec")
    assert ntsg.load(tmp_path / "v.vec").words == list(map(str, graph.words))
    assert set(ntsg.train(WALKS[:9], init=tmp_path / "v.vec", progress=False)) == set(graph)


def test_gensim_gets_integer_keys_and_gives_them_back(graph):
    pytest.importorskip("gensim")
    keyed = graph.to_gensim()
    assert keyed.index_to_key == graph.words
    assert_array_equal(keyed[17], graph[17])
    assert set(ntsg.train(WALKS[:9], init=keyed, progress=False)) == set(graph)


def test_integers_are_a_basket_and_other_numbers_a_vector(graph, model):
    vector = graph[3] + graph[17]
    queries = [3, [3, 17], np.array([3, 17, -1]), vector, vector.tolist()]
    batch = graph.most_similar_batch(queries, topn=40)
    for query, found in zip(queries, batch, strict=True):
        assert dict(found) == pytest.approx(dict(graph.most_similar(query, topn=40)), abs=1e-5)
    assert list(map(len, batch)) == [39, 38, 38, 40, 40]
    assert [row[0][0] for row in graph.most_similar_batch(graph.vectors)] == graph.words
    skipping = graph.most_similar_batch([[3, 99], [99], [], None], topn=40, skip_unknown=True)
    assert skipping == [batch[0], [], [], []]
    assert model.most_similar([1] * 24) == model.most_similar(np.ones(24))
    assert_allclose(graph.document_vectors(np.array([[3, 17, -1]]))[0], vector / 2, atol=1e-5)


def test_ids_get_only_what_is_asked_for(graph):
    assert (graph.settings.model, graph.settings.min_count) == ("skipgram", 1)
    assert not graph.has_topics and graph.parts.space.size == 0
    for query in (
        lambda: graph.senses(3),
        lambda: graph.tag([3, 4]),
        lambda: graph.vector(3, [3, 4]),
        lambda: graph.disambiguate(3, [3, 4]),
        lambda: graph.most_similar_batch([3], [[3, 4]]),
        lambda: graph.with_senses(granularity="fine"),
    ):
        with pytest.raises(InputError, match="senses=True"):
            query()
    topical = ntsg.train(WALKS, topics=4, stopwords=None, **QUIET)
    assert topical.parts.space.size == 0 and isinstance(topical.topic_words(0)[0][0], int)
    assert topical.document_topics(WALKS[:2]).shape == (2, 4) and topical.perplexity(WALKS) < 40
    tagged = ntsg.train(ntsg.fit_topics(WALKS, threads=1, progress=False), **QUIET)
    assert tagged.has_topics and tagged.words == graph.words
    for init in (None, graph):
        with_senses = ntsg.train(WALKS, senses=True, init=init, **QUIET)
        assert with_senses.senses(3)[0].examined and len(with_senses.disambiguate(3, [4, 3, 5]))


@pytest.mark.parametrize(
    ("corpus", "more", "cause"),
    [
        (WALKS.astype(float), {}, "must hold integers"),
        (WALKS[0], {}, "one flat sequence"),
        ([[1, 2], [3, 4.5]], {}, "not an integer id"),
        ([[1, 2], ["a", "b"]], {}, "not an integer id"),
        ([["a", "b"], [1, 2]], {}, "or else all be integers"),
        (np.full((3, 3), -1), {}, "no word occurs"),
        (WALKS[:0], {}, "no words"),
        (WALKS, {"subwords": True}, "no subwords"),
    ],
)
def test_what_is_no_corpus_of_ids_is_refused(corpus, more, cause):
    with pytest.raises(InputError, match=cause):
        ntsg.train(corpus, **more, **QUIET)


def test_ids_and_words_do_not_mix_through_init(graph, model, texts):
    with pytest.raises(InputError, match="init has words such as"):
        ntsg.train(WALKS, init=model, progress=False)
    with pytest.raises(InputError, match="not an integer id"):
        ntsg.train(texts, init=graph, progress=False)


def test_alpha_is_the_prior_only_where_the_call_shows_it(texts):
    for corpus, more in [(texts, {}), (texts, {"model": "skipgram"}), (WALKS, {})]:
        with pytest.raises(InputError, match="lr="):
            ntsg.train(corpus, alpha=0.025, **more, **QUIET)
    tagging = ntsg.fit_topics(texts[:99], alpha=0.5, threads=1, progress=False)
    for corpus, more in [(texts[:99], {"topics": 2}), (texts[:99], {"lr": 0.05}), (tagging, {})]:
        assert ntsg.train(corpus, alpha=0.5, epochs=1, **more, **QUIET).settings.alpha == 0.5
