"""What people pass to `train` and to queries from Python, and the words that they ask about."""

import io

import numpy as np
import planted
import pytest
from interface_helpers import SHORT, train

import ntsg
from ntsg.evaluation import evaluate


def tiny(corpus, **settings):
    return ntsg.train(corpus, model="skipgram", dim=4, epochs=1, progress=False, **settings)


def containers(texts):
    pandas, polars = pytest.importorskip("pandas"), pytest.importorskip("polars")
    columns = {"id": list(range(len(texts))), "Text": texts}
    frame = pandas.DataFrame(columns, index=columns["id"][::-1])
    yield from (frame, frame[["Text"]], frame[["Text"]].values, frame.to_dict("records"))
    yield from (frame["Text"], list(frame["Text"].astype("string")), frame["Text"].values)
    yield frame[["Text"]].set_axis([0], axis=1)
    yield from (polars.DataFrame(columns), polars.LazyFrame(columns), polars.Series(texts))
    table = pytest.importorskip("pyarrow").table(columns)
    yield from (table, table.to_batches()[0], table.to_batches(2), texts)
    yield from ([frame[:1], frame[1:1], frame[1:]], {1: frame[:2], 2: frame[2:]}.values())


def streams_of_frames(texts):
    pandas, polars = pytest.importorskip("pandas"), pytest.importorskip("polars")
    columns = {"id": list(range(len(texts))), "text": texts}
    yield pandas.read_csv(io.StringIO(pandas.DataFrame(columns).to_csv()), chunksize=2)
    yield polars.DataFrame(columns).iter_slices(2)
    yield pytest.importorskip("pyarrow").table(columns).to_reader(2)


def test_a_stream_of_frames_gives_its_rows(model):
    texts = ["river1 bank", "bank river1", "money1 bank"]
    for frames in streams_of_frames(texts):
        assert tiny(frames, min_count=1).words == ["bank", "river1", "money1"]
    for frames in streams_of_frames(texts):
        assert np.array_equal(model.document_vectors(frames), model.document_vectors(texts))
    for frames in streams_of_frames(texts):
        found = model.vector_batch(["bank"] * 3, frames)
        assert np.array_equal(found, model.vector_batch(["bank"] * 3, texts))


def test_a_frame_among_texts_is_refused(model):
    frame = pytest.importorskip("pandas").DataFrame({"id": [1], "text": ["river1 bank"]})
    for mixed in (["river1 bank", frame], [frame, "river1 bank"]):
        for call in (tiny, model.document_vectors):
            with pytest.raises(ValueError, match=r"DataFrame|only frames"):
                call(mixed)


def test_every_container_gives_a_row_for_each_text(model):
    texts = ["river1 bank", None, "money1 bank"]
    plain = [text or "" for text in texts]
    for given in containers(texts):
        assert np.array_equal(model.document_vectors(given), model.document_vectors(plain))
        assert list(model.tag_batch(given)) == list(model.tag_batch(plain))
        assert np.array_equal(
            model.vector_batch(["bank"] * 3, given), model.vector_batch(["bank"] * 3, texts)
        )
        assert tiny(given, min_count=1).words == ["bank", "money1", "river1"]


def test_a_query_takes_the_path_of_a_corpus(model, texts, corpus_file):
    assert np.array_equal(model.document_vectors(corpus_file), model.document_vectors(texts))


@pytest.mark.parametrize(
    "corpus",
    [
        ("a self-made man sat on the river bank " + "and so on " * 5).split() * 9,
        [["red apple pie"]] * 9,
        [[f"red apple pie {number}"] for number in range(9)],
        [("red apple pie", "food"), ("old river bank", "place")] * 9,
        [{"text": ["The pie is red.", "It has apples in it."]}] * 9,
    ],
)
def test_a_corpus_without_two_words_together_is_refused(corpus):
    with pytest.raises(ValueError, match="no document has two words"):
        tiny(corpus)


def test_products_may_have_several_words():
    assert len(tiny([["Organic Whole Milk", "Bag of Organic Bananas"]] * 5)) == 2


def test_stop_words_need_topics():
    with pytest.raises(ValueError, match="no use for stopwords"):
        tiny(SHORT, stopwords=["the"])


def test_a_query_never_answers_for_another_word():
    model = tiny(["c net co 5 bank C#"] * 5)
    assert all(word in model for word in ("C#", "Bank", "“bank,”", "bank's", " bank\n"))
    assert not any(word in model for word in ("C++", ".NET", "CO₂", "5%", "$5", "#bank", "c*"))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Işık ışık IŞIK", ["ışık"]),
        ("STRASSE Straße", ["straße"]),
        ("ΟΔΟΣ οδός", ["οδός"]),
        ("Maße Masse MASSE", ["masse", "maße"]),
        ("Italy " * 30 + "ıtaly", ["italy", "ıtaly"]),
        ("❤\ufe0f ❤\ufe0f ❤", ["❤\ufe0f"]),
        ("CO₂ CO₂ CO2", ["co₂"]),
        ("น้ำ น้ำ น้\u0e4d\u0e32", ["น้ำ"]),
    ],
)
def test_spellings_join_the_word_that_the_corpus_has(text, words):
    model = tiny([text] * 5)
    assert model.words == words
    assert np.bincount(model.token_ids(text)).tolist() == [model.count(w) // 5 for w in words]
    assert all(word in model for word in text.split())


def test_given_tokens_are_found_in_raw_text_and_an_exact_one_wins():
    model = tiny([["apple", "Apple", "pie", "U.S.", "SKU-9", "10", "Paris"]] * 5)
    text = "Apple APPLE (pie). U.S., sku-9! SKU-10 apple-pie's PARIS"
    found = [model.words[i] if i >= 0 else None for i in model.token_ids(text)]
    assert found == ["Apple", "apple", "pie", "U.S.", "SKU-9", None, "apple", "pie", "Paris"]
    assert [token.text for token in model.tag(text)][2:5] == ["pie", "U.S.", "sku-9"]


def test_a_word_that_the_topic_corpus_lacks_keeps_topics_and_senses(texts):
    other = [text.replace("bank", "").replace("river1 ", "") for text in texts]
    model = train(texts, topic_corpus=other, topics=4, dim=24, epochs=5)
    river = " ".join(planted.theme_words("river")[:12])
    assert len(model.senses("bank")) > 1
    assert (
        model.topic_posterior("river1").argmax() == model.topic_posterior("river2", river).argmax()
    )


def test_evaluation_ignores_case(tmp_path):
    model = tiny([["paris", "france", "Rome", "italy", "ITALY"]] * 5)
    (tmp_path / "analogies").write_text("Paris France rome Italy\n")
    (tmp_path / "pairs").write_text("Paris France 1\nrome Paris 2\nItaly Paris 3\n")
    assert evaluate(model, "analogies", tmp_path / "analogies", intervals=False)[0].value == 100
    assert evaluate(model, "pairs", tmp_path / "pairs", intervals=False)[0].coverage == 1


def test_a_model_holds_no_metadata(tmp_path):
    (tmp_path / "secret_1.txt").write_text("a b " * 5)
    model = tiny(tmp_path, fields="secret_{n}.txt", include="secret*")
    model.save(tmp_path / "model")
    assert b"secret" not in (tmp_path / "model").read_bytes()
