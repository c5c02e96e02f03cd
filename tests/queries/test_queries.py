from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from itertools import count, islice

import numpy as np
import planted
import pytest
from hypothesis import given
from hypothesis import strategies as st
from interface_helpers import SHORT, ask_everything, assert_finite, train
from numpy.testing import assert_allclose, assert_array_equal

import ntsg
from ntsg.arrays import unit
from ntsg.backends import available_backends, get_backend
from ntsg.backends.checked import LIKELIEST_BLOCK
from ntsg.corpus import Encoder
from ntsg.corpus.targets import Targets
from ntsg.errors import InputError

RIVER = "river1 the river2 river3 bank of river4 river5 river6"
MONEY = RIVER.replace("river", "money")


def themes(words):
    return {planted.theme_of(word) for word in words}


def names(neighbors):
    return [word for word, _ in neighbors]


def test_words_are_counted_and_ordered(model, texts):
    counts = Counter(" ".join(texts).split())
    assert {word: model.count(word) for word in model} == counts
    assert [counts[word] for word in model.words] == sorted(counts.values(), reverse=True)
    assert model["bank"].dtype == np.float32
    assert_array_equal(model["bank"], model.vectors[model.words.index("bank")])
    assert 3 not in model


def test_changing_an_answer_leaves_the_model_alone(model, model_file):
    loaded = ntsg.load(model_file)
    loaded.words.sort()
    loaded["bank"][:] = 0
    assert loaded.most_similar("bank") == model.most_similar("bank")
    assert loaded.words == model.words and loaded.words is loaded.words
    with pytest.raises(ValueError, match="WRITEABLE"):
        model.vectors.flags.writeable = True


def test_the_planted_word_has_its_two_senses_and_others_have_one(model):
    senses = model.senses("bank")
    assert [themes(sense.neighbors) for sense in senses] == [{"money"}, {"river"}]
    assert [sense.share for sense in senses] == pytest.approx([0.7, 0.3], abs=0.08)
    for sense in senses:
        assert themes(names(model.topic_words(sense.topics[0]))) - {"bank"} == themes(
            sense.neighbors
        )
    others = [word for theme in planted.THEMES for word in planted.theme_words(theme)]
    assert {len(found) for found in model.senses_batch(others, topn=0)} == {1}


def test_context_picks_the_sense_and_the_neighbors(model):
    for sense, (theme, text) in enumerate([("money", MONEY), ("river", RIVER)]):
        assert model.disambiguate("bank", text)[sense] > 0.9
        assert model.disambiguate("bank", f"{theme}7 bank").argmax() == sense
        assert themes(names(model.most_similar("bank", text))) == {theme}
    river, again, money = model.vector_batch(["bank"] * 3, [RIVER, "river8 bank river9", MONEY])
    assert river @ again > river @ money


@pytest.mark.parametrize("context", ["", "bank", " ?! ", "xyzzy bank plugh", []])
def test_a_context_that_says_nothing_gives_the_shares(model, context):
    shares = [sense.share for sense in model.senses("bank")]
    assert_allclose(model.disambiguate("bank", context), shares, atol=1e-5)


def test_a_span_picks_the_occurrence_whatever_stands_there(model):
    text = f"{RIVER} {'xyzzy ' * 200}{MONEY}"
    start = text.rindex("bank")
    assert model.disambiguate("bank", text).argmax() == 1
    assert model.disambiguate("bank", text, (start, start + 4)).argmax() == 0
    start, expected = RIVER.index("bank"), model.vector("bank", RIVER)
    assert_allclose(
        model.vector("bank", RIVER.replace("bank", "Banks"), (start, start + 5)), expected
    )
    assert_allclose(model.vector("bank", RIVER.split(), (4, 5)), expected)
    assert_allclose(model.vector("bank", RIVER.split()), expected)
    assert_allclose(model.vector("“Bank”", RIVER.upper().replace(" ", " \u00a0")), expected)


def test_a_context_without_the_word_is_its_surroundings(model):
    assert model.disambiguate("bank", "river1 river2 river3").argmax() == 1
    assert model.disambiguate("bank", "river1 river2 " * 2000).argmax() == 1


@pytest.mark.parametrize(
    "query",
    [
        lambda model, word: model[word],
        lambda model, word: model.count(word),
        lambda model, word: model.senses(word),
        lambda model, word: model.most_similar(word, RIVER),
        lambda model, word: model.most_similar(positive="bank", negative=[word]),
        lambda model, word: model.vector_batch(["bank"] * 600 + [word]),
    ],
)
def test_an_unknown_word_gets_near_spellings(model, query):
    with pytest.raises(KeyError, match="did you mean 'bank'"):
        query(model, "Bannk")
    with pytest.raises(KeyError, match="several words"):
        query(model, "river1 bank")
    with pytest.raises(KeyError):
        query(model, "")


def test_subwords_place_an_unseen_word():
    model = train(SHORT * 3, subwords=True)
    assert "riverx" not in model and model.knows("riverx") and not model.knows("?")
    assert model.count("riverx") == 0
    assert themes(names(model.most_similar("Riverx"))) == {"river"}
    text = RIVER.replace("bank", "riverx")
    start = text.index("riverx")
    assert_allclose(model.vector("riverx", text), model.vector("riverx", text, (start, start + 6)))
    assert_finite(ask_everything(model, "riverx", text))


@pytest.mark.parametrize(
    ("query", "named"),
    [
        (lambda model: model.vector("bank", "a bank", (2, 7)), "span"),
        (lambda model: model.vector("bank", "a bank", (4, 2)), "span"),
        (lambda model: model.vector("bank", "a bank", 2), "span"),
        (lambda model: model.vector("bank", None, (0, 4)), "span"),
        (lambda model: model.vector("bank", b"a bank"), "text"),
        (lambda model: model.vector("bank", "a bank", topic=0), "not both"),
        (lambda model: model.vector(3), "word"),
        (lambda model: model.most_similar(), "give a word"),
        (lambda model: model.most_similar(3), "words"),
        (lambda model: model.most_similar("bank", topn=-1), "topn"),
        (lambda model: model.most_similar("bank", "a bank", negative="the"), "one of"),
        (lambda model: model.most_similar("bank", topn=True), "topn"),
        (lambda model: model.topic_words(True), "topic"),
        (lambda model: model.topic_words(99), "topic"),
        (lambda model: model.topic_words(-1), "topic"),
        (lambda model: model.vector_batch("bank"), "words"),
        (lambda model: model.vector_batch(None), "words"),
        (lambda model: model.vector_batch(["bank"], ["a", "b"]), "one length"),
        (lambda model: model.vector_batch(iter(["bank"]), ["a", "b"]), "words ended first"),
        (lambda model: model.vector_batch(["bank", "the"], iter(["a"])), "contexts ended first"),
        (lambda model: model.tag(3), "text"),
        (lambda model: model.tag_batch("a bank"), "texts"),
        (lambda model: model.tag_arrays("a bank"), "texts"),
        (lambda model: model.document_vectors("a bank"), "texts"),
        (lambda model: model.document_vectors([1.5]), "string"),
        (lambda model: model.document_vectors([], "sum"), "method"),
        (lambda model: model.topic_similarity("bank", "the"), "word, context"),
        (lambda model: model.topic_similarity_batch((["a"], [""]), ([], [])), "one length"),
    ],
)
def test_a_malformed_query_is_explained(model, query, named):
    with pytest.raises(InputError, match=named):
        query(model)


def test_topn_and_topic_may_be_numpys_integers(model):
    one, three = np.uint8(1), np.uint8(3)
    assert model.topic_words(one, three) == model.topic_words(1, 3)
    found = model.most_similar("bank", topic=one, topn=three)
    assert found == model.most_similar("bank", topic=1, topn=3)


def test_a_token_shows_the_name_of_its_sense(model):
    token = model.with_senses({"bank": {"lender": [0], "shore": [1]}}).tag(RIVER)[4]
    fields = f"text='bank', start=25, end=29, topic={token.topic}, sense=1, name='shore'"
    assert repr(token) == f"Token({fields})"


def test_batches_equal_single_queries(model_file, texts):
    model, contexts = ntsg.load(model_file, threads=3), [*texts[:600], "", None, RIVER.split()]
    words = [model.words[i % 20] for i in range(len(contexts) - 3)] + ["bank"] * 3
    chosen = [*range(0, 600, 37), 600, 601, 602]
    for query in ("vector", "disambiguate", "topic_posterior"):
        batch = getattr(model, f"{query}_batch")(iter(words), iter(contexts))
        assert len(batch) == len(words)
        for i in chosen:
            assert_allclose(batch[i], getattr(model, query)(words[i], contexts[i]), atol=1e-5)
    similar, senses = model.most_similar_batch(words, contexts), model.senses_batch(words)
    for i in chosen:
        assert dict(similar[i]) == pytest.approx(
            dict(model.most_similar(words[i], contexts[i])), abs=1e-5
        )
        assert senses[i] == model.senses(words[i])
    mixed = [*texts[:300], "", RIVER.split()]
    assert list(model.tag_batch(mixed))[::43] == [model.tag(text) for text in mixed[::43]]


def test_empty_batches_and_extreme_topn(model):
    assert model.vector_batch([]).shape == (0, len(model.vector("bank")))
    assert model.most_similar_batch([]) == model.senses_batch([]) == list(model.tag_batch([])) == []
    assert model.document_vectors([]).shape == (0, 48)
    assert model.document_vectors([], "blocks").shape[0] == 0
    assert model.most_similar("bank", topn=0) == []
    assert sorted(names(model.most_similar("bank", topn=10**6))) == sorted(set(model) - {"bank"})


def test_tagging_streams(model):
    endless = (f"bank river{i % 40}" for i in count())
    assert len(list(islice(model.tag_batch(endless), 3))) == 3


def test_tags_point_at_their_tokens_and_agree_with_disambiguate(model, texts):
    text = "😀 “BANK”, café\u00a0xyzzy\r\n" + ". ".join(texts[:13])
    tokens = model.tag(text)
    assert [token.text for token in tokens[:4]] == ["😀", "BANK", "café", "xyzzy"]
    assert tokens[3][3:] == (None, None)
    assert all(text[token.start : token.end] == token.text for token in tokens)
    banks = [token for token in tokens if token.text.lower() == "bank"]
    assert {token.sense for token in banks} == {0, 1}
    for token in banks:
        assert token.sense == model.disambiguate("bank", text, (token.start, token.end)).argmax()


@pytest.mark.parametrize("backend", available_backends())
def test_every_tag_is_the_sense_with_the_greatest_posterior(model, texts, backend):
    parts, backend = model.parts, get_backend(backend)
    mixed = [" ".join(np.random.default_rng(0).permutation(" ".join(texts[:40]).split())), *texts]
    ids, marks, starts = Encoder(parts.tokenizer, parts.vocabulary).encode(mixed[:60])
    targets = Targets.in_texts(ids, marks, starts, np.arange(len(ids)))
    contexts = parts.space.encode(backend, targets)
    senses = parts.inventory.posteriors(backend, ids, contexts, targets.cases()).senses
    best = parts.inventory.likeliest(backend, parts.space, targets)
    assert len(best) > 2 * LIKELIEST_BLOCK and {-1, 0, 1} <= set(best.tolist())
    assert_allclose(senses[np.arange(len(best)), best], senses.max(axis=1), atol=1e-4)


def as_rows(columns):
    assert list(columns) == ["text", "start", "end", "word", "topic", "sense"]
    return np.column_stack(list(columns.values())).tolist()


def rows_of_tokens(model, texts):
    ids = {word: place for place, word in enumerate(model.words)}
    return [
        [place, token.start, token.end, ids.get(token.text.lower(), -1)]
        + [-1 if label is None else label for label in token[3:]]
        for place, text in enumerate(texts)
        for token in model.tag(text)
    ]


WORDS = st.sampled_from(["bank", "Bank", "river1", "money2", "the", "xyzzy", "café", "\ud800"])
PIECES = st.tuples(WORDS, st.sampled_from([" ", ", ", ".\n", "\r\n", " “"])).map("".join)


@given(st.lists(st.lists(PIECES).map("".join) | st.lists(WORDS.map(str.lower)), max_size=5))
def test_tag_arrays_are_the_tags_of_each_text(model, texts):
    assert as_rows(model.tag_arrays(texts)) == rows_of_tokens(model, texts)


@pytest.mark.parametrize("settings", [{}, {"model": "skipgram"}, {"phrases": ["the bank"]}])
def test_tag_arrays_agree_with_tag_batch_over_many_batches(texts, settings, monkeypatch):
    monkeypatch.setattr("ntsg.model.TEXTS_AT_ONCE", 30)
    model, many = train(texts, **settings), [*texts, "", "the bank xyzzy"] * 2
    model.threads = 2
    columns, tagged = model.tag_arrays(iter(many)), list(model.tag_batch(many))
    tokens = [token for own in tagged for token in own]
    assert np.bincount(columns["text"]).tolist() == list(map(len, tagged))
    for name in ("start", "end", "topic", "sense"):
        expected = [getattr(token, name) for token in tokens]
        assert columns[name].tolist() == [-1 if value is None else value for value in expected]
    words = [*model.words, "xyzzy"]
    assert [words[word] for word in columns["word"]] == [token.text for token in tokens]


def test_queries_from_several_threads_agree(model, model_file):
    fresh, contexts = ntsg.load(model_file), [RIVER, MONEY] * 8
    with ThreadPoolExecutor(8) as pool:
        answers = list(pool.map(lambda text: ask_everything(fresh, "bank", text), contexts))
    assert answers == [ask_everything(model, "bank", text) for text in contexts[:2]] * 8


@pytest.mark.parametrize(
    "query", [{"positive": ["bank"]}, {"positive": ["bank", "river1"], "negative": ["money1"]}]
)
def test_neighbors_are_gensims(model, query):
    pytest.importorskip("gensim")
    keyed = model.to_gensim()
    ours, theirs = model.most_similar(**query), keyed.most_similar(**query)
    assert dict(ours) == pytest.approx(dict(theirs), abs=1e-5)
    assert [cosine for _, cosine in ours] == sorted(dict(ours).values(), reverse=True)
    assert model.similarity("bank", "the") == pytest.approx(
        keyed.similarity("bank", "the"), abs=1e-5
    )
    assert keyed.get_vecattr("bank", "count") == model.count("bank")


@pytest.mark.parametrize("second", [("bank", "money1 river1 bank"), ("music3", ""), ("the", RIVER)])
def test_avgsimc_and_maxsimc_follow_their_definitions(model, second):
    first = ("bank", RIVER)
    p, q = (model.topic_posterior(*side) for side in (first, second))
    a, b = (
        unit(np.array([model.vector(w, topic=t) for t in range(5)])) for w, _ in (first, second)
    )
    assert (p.sum(), q.sum()) == pytest.approx((1, 1))
    assert model.topic_similarity(first, second) == pytest.approx(p @ (a @ b.T) @ q, abs=1e-5)
    best = a[p.argmax()] @ b[q.argmax()]
    assert model.topic_similarity(first, second, "max") == pytest.approx(best, abs=1e-5)


def test_topics_are_distributions_that_follow_the_context(model):
    topic = int(model.topic_posterior("bank", RIVER).argmax())
    assert sum(dict(model.topic_words(topic, len(model))).values()) == pytest.approx(1, abs=1e-4)
    assert themes(names(model.topic_words(topic))) <= {"river", "bank"}


def test_neighbors_under_a_topic_are_ranked_by_the_papers_vectors(model):
    topic = int(model.topic_posterior("bank", RIVER).argmax())
    query = unit(model.vector("bank", topic=topic))
    found = dict(model.most_similar("bank", topic=topic, topn=len(model)))
    assert set(found) == set(planted.theme_words("river"))
    for word, cosine in found.items():
        assert cosine == pytest.approx(query @ unit(model.vector(word, topic=topic)), abs=1e-5)
    assert list(found.values()) == sorted(found.values(), reverse=True)


def test_a_mean_document_vector_is_the_mean_over_its_tags(model, texts):
    text = " xyzzy ".join(texts[:7])
    rows = [model.vector(t.text, topic=t.topic) for t in model.tag(text) if t.topic is not None]
    vectors = model.document_vectors(["", text, "xyzzy", text.split()])
    assert_allclose(vectors[[1, 3]], [np.mean(rows, axis=0)] * 2, atol=1e-5)
    assert not vectors[[0, 2]].any()


def test_block_vectors_tell_themes_apart(model, texts):
    rows = model.document_vectors([*texts[:8], "xyzzy"], "blocks").toarray()
    assert_allclose(np.linalg.norm(rows, axis=1), [1] * 8 + [0], atol=1e-5)
    assert (rows[:4] @ rows[4:8].T).argmax(axis=1).tolist() == [0, 1, 2, 3]


def test_gensims_second_argument_is_not_taken_for_a_context(model):
    with pytest.raises(ValueError, match="negative="):
        model.most_similar(["bank"], ["river1"])


def test_a_batch_can_skip_its_unknown_words(model):
    words, contexts = ["xyzzy", "bank", None], [RIVER] * 3
    for query in (model.most_similar_batch, model.disambiguate_batch):
        first, second, third = query(words, contexts, skip_unknown=True)
        assert len(first) == len(third) == 0 and len(second) == len(query(["bank"], [RIVER])[0])
    assert model.senses_batch(words, skip_unknown=True) == [[], model.senses("bank"), []]
    for query in (model.vector_batch, model.topic_posterior_batch):
        rows = query(words, contexts, skip_unknown=True)
        assert not rows[::2].any()
        np.testing.assert_allclose(rows[1], query(["bank"], [RIVER])[0], atol=1e-5)


@pytest.mark.parametrize("form", [np.asarray, list, lambda v: [v], lambda v: 1e30 * v[None]])
def test_a_vector_has_its_words_neighbors_and_the_word_itself(model, form):
    first, *rest = model.most_similar(form(model["river1"].astype(float)), topn=6)
    assert first == ("river1", pytest.approx(1))
    assert dict(rest) == pytest.approx(dict(model.most_similar("river1", topn=5)), abs=1e-5)


def test_vectors_in_context_and_of_texts_can_be_searched_from(model):
    for vector in model.vector("river1", RIVER), model.document_vectors([RIVER])[0]:
        assert themes(names(model.most_similar(vector, topn=3))) <= {"river", "bank"}


@pytest.mark.parametrize("vector", [np.ones(5), np.zeros(24), np.full(24, np.nan)])
def test_a_vector_without_a_direction_among_the_words_is_refused(model, vector):
    with pytest.raises(ValueError, match="a vector must"):
        model.most_similar(vector)


@pytest.mark.parametrize("query", [{}, {"context": RIVER}, {"negative": "money2"}])
@pytest.mark.parametrize("size", [0, 1, 7, 60])
def test_a_search_among_words_is_the_whole_search_without_the_others(model, query, size):
    among = [*np.random.default_rng(size).choice(model.words, size).tolist(), *["bank"] * size]
    whole = model.most_similar("bank", topn=len(model), **query)
    expected = [pair for pair in whole if pair[0] in among][:5]
    found = model.most_similar("bank", topn=5, among=iter(among), **query)
    assert names(found) == names(expected)
    assert dict(found) == pytest.approx(dict(expected), abs=1e-5)


def test_the_words_to_search_among_are_known_ones_of_any_topic(model):
    found = model.most_similar("bank", topic=0, among=["river1", "Money1", "bank"])
    assert sorted(names(found)) == ["money1", "river1"]
    with pytest.raises(KeyError, match="rivr1"):
        model.most_similar("bank", among=["river1", "rivr1"])
    with pytest.raises(ValueError, match="among must be a list"):
        model.most_similar("bank", among="river1")
