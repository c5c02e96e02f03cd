import pickle
import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from corpus_helpers import decoded, seeded
from hypothesis import given
from hypothesis import strategies as st

import ntsg
from ntsg.corpus import Encoder, read_corpus
from ntsg.errors import InputError, MissingExtraError
from ntsg.sources import Document
from ntsg.text.lemmatizers import AnnotationLemmatizer, TableLemmatizer

QUICK = {"dim": 8, "epochs": 1, "threads": 1, "progress": False}
TEXTS = ["The dog runs home", "Two dogs ran home", "They run with dogs"] * 5
TABLE = {"runs": "run", "Ran": "Run", "dogs": "dog", "running": "run", "alices": "alice"}


def train(texts=TEXTS, **settings):
    return ntsg.train(texts, **{"model": "skipgram"} | QUICK | settings)


@pytest.fixture
def simplemma():
    return pytest.importorskip("simplemma")


@pytest.fixture(params=["language", "mapping", "file"])
def lemmas(request, tmp_path):
    if request.param == "language":
        request.getfixturevalue("simplemma")
        return "en"
    path = tmp_path / "private-name.tsv"
    path.write_text("".join(f"{form}\t{lemma}\n" for form, lemma in TABLE.items()))
    return TABLE if request.param == "mapping" else str(path)


def test_forms_are_one_word_in_every_query(lemmas, tmp_path, monkeypatch):
    train(lemmas=lemmas, model="ntsg", topics=2).save(tmp_path / "model")
    monkeypatch.setitem(sys.modules, "simplemma", None)
    loaded = ntsg.load(tmp_path / "model")
    for model in (loaded, pickle.loads(pickle.dumps(loaded))):
        assert "run" in model.words and not {"runs", "ran"} & set(model.words)
        for form in ("run", "runs", "Ran", "RUNS,"):
            assert model.count(form) == 15 and np.array_equal(model[form], model["run"])
            assert model.senses(form) == model.senses("run")
        for text in ("Dogs ran", ["dogs", "ran"]):
            tags = model.tag(text)
            assert [token.text.lower() for token in tags] == ["dogs", "ran"]
            assert [(t.topic, t.sense) for t in tags] == [
                (t.topic, t.sense) for t in model.tag("dog run")
            ]
            assert np.array_equal(model.vector("runs", text), model.vector("run", "dog run"))
    uses = ntsg.concordance(loaded, TEXTS, "runs")
    assert Counter(use.word for use in uses) == {"run": 5, "runs": 5, "ran": 5}


def test_only_a_public_dictionary_gives_forms_that_the_corpus_lacks(lemmas, tmp_path):
    model = train(lemmas=lemmas)
    model.save(tmp_path / "model")
    assert ("running" in model) == (lemmas == "en")
    assert model.settings.lemmas == ("en" if lemmas == "en" else "table")
    stored = (tmp_path / "model").read_bytes()
    assert b"alice" not in stored and b"private-name" not in stored


def test_the_commoner_case_chooses_the_lemma(simplemma):
    texts = ["Wir sehen die Arme der Banken und Straßen", "Heute messen wir die Messe am Arm"] * 5
    model = train([*texts, "Messe ich es"], lemmas="de")
    assert [model.count(word) for word in ("arm", "Bänke", "messe", "messen")] == [10, 5, 6, 5]
    assert model.count("STRASSEN") == model.count("straße") == 5
    assert train(["Das messe ich heute"] * 5, lemmas="de").count("messen") == 5
    assert "us" in train(["We saw the US today"] * 5, lemmas="en").words


@pytest.mark.parametrize(
    ("saws", "words"), [(1, ["see", "see", "saws"]), (20, ["saw", "see", "saw"])]
)
def test_a_word_is_either_a_form_or_a_lemma(saws, words):
    table = TableLemmatizer([("saw", "see"), ("saws", "saw")])
    corpus = read_corpus(["saw see"] * 50 + ["saws"] * saws, min_count=1, lemmatizer=table)
    assert corpus.tokenizer.words("saw see saws") == words


@seeded
@given(
    st.dictionaries(*[st.sampled_from("abcdeA")] * 2),
    st.lists(st.lists(st.sampled_from([*"abcdeAB", "a-\nb"]), min_size=1), min_size=1, max_size=9),
    st.booleans(),
)
def test_queries_read_a_corpus_as_training_did(table, documents, as_lists):
    texts = documents if as_lists else list(map(" ".join, documents))
    corpus = read_corpus(texts, min_count=1, lemmatizer=TableLemmatizer(table.items()))
    vocabulary = corpus.vocabulary
    assert np.array_equal(Encoder(corpus.tokenizer, vocabulary).encode(texts).ids, corpus.tokens)
    assert np.array_equal(np.bincount(corpus.tokens), vocabulary.counts)
    assert corpus.tokenizer.words(vocabulary.words) == vocabulary.words


def test_an_annotated_form_takes_its_commonest_lemma():
    lemmatizer, tokens = AnnotationLemmatizer(), ["Rivers", "rose", "fast"]
    for verb in ("rise", "rose", "rise"):
        lemmatizer.note(Document(" ".join(tokens), {}, "a", 1, lemmas=["river", verb, "fast"]))
    corpus = read_corpus([tokens], min_count=1, lemmatizer=lemmatizer)
    assert decoded(corpus) == [["river", "rise", "fast"]]
    assert -1 not in Encoder(corpus.tokenizer, corpus.vocabulary).encode(["Rivers Rose."]).ids


def test_phrases_and_stop_words_are_of_lemmas():
    model = train(lemmas=TABLE, phrases=["dogs ran"], stopwords=["runs"], senses=True)
    assert model.count("dog runs") == model.count("dogs_ran") == 10
    assert [token.text for token in model.tag("Dogs ran home")] == ["Dogs ran", "home"]
    assert model.settings.stopwords == ("runs",)
    assert not model.parts.content_words[model.words.index("run")]


def test_further_training_keeps_the_table_and_adds_to_it():
    base, texts = train(lemmas=TABLE), ["Cats ran home while running"] * 5
    assert train(texts, init=base).count("runs") == 20
    model = train(
        texts, init=base, lemmas={"cats": "cat", "ran": "rain", "home": "house", "running": "ran"}
    )
    assert [model.count(word) for word in ("dogs", "cat", "run", "home")] == [15, 5, 25, 15]
    with pytest.raises(InputError, match="already fixed lemmas"):
        train(init=train(), lemmas=TABLE)


def test_a_tagging_and_a_checkpoint_keep_the_table(tmp_path):
    tagging = ntsg.fit_topics(TEXTS, lemmas=TABLE, topics=2, topic_corpus=TEXTS, progress=False)
    tagging.save(tmp_path / "tagging")
    assert train(tmp_path / "tagging").count("ran") == 15
    with pytest.raises(InputError, match="already fixed lemmas"):
        train(tagging, lemmas={"ran": "rain"})
    for _ in range(2):
        assert train(lemmas=TABLE, checkpoint=tmp_path / "checkpoints").count("ran") == 15


@pytest.mark.parametrize(
    "content",
    [
        "\ufeffruns\trun\r\nran\trun\r\n\r\n",
        '"runs","run"\nran, run',
        '"runs"\t"run"\t\n"ran"\t"run"\t\n"\t"\t\n',
        "My lemmas,\nlemma,form\nrun,runs\n,\nrun,ran\n",
        "runs run\nran   run\n",
        "Lemma;tag;Form\nrun;V;runs\nrun;V;ran\n",
    ],
)
def test_tables_as_people_save_them(tmp_path, content):
    (tmp_path / "table").write_bytes(content.encode())
    assert train(lemmas=tmp_path / "table").count("run") == 15


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no lemmas"),
        ("run\truns\nrun\tran\n", "lemma before its form"),
        ("a\tb\nc\n", ":2 has 1"),
    ],
)
def test_unclear_tables_are_refused(tmp_path, content, message):
    (tmp_path / "table").write_text(content)
    with pytest.raises(InputError, match=message):
        train(lemmas=tmp_path / "table")


@pytest.mark.parametrize("value", ["german", "xx", "corpus", "table", True, {"runs": 1}])
def test_what_gives_no_lemmas_is_refused(simplemma, value):
    with pytest.raises(InputError, match="lemmas"):
        train(lemmas=value)


def test_a_language_names_the_missing_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "simplemma", None)
    with pytest.raises(MissingExtraError, match=r"ntsg\[lemmas\]"):
        train(lemmas="en")


def test_the_command_never_replaces_the_table(tmp_path):
    (tmp_path / "a.txt").write_text("\n".join(TEXTS))
    (tmp_path / "t.tsv").write_text("ran\trun\n")
    command = [sys.executable, "-m", "ntsg", "train", tmp_path / "a.txt", "--model", "skipgram"]
    command += ["--lemmas", tmp_path / "t.tsv", "--force", "-o"]
    assert subprocess.run([*command, tmp_path / "t.tsv"], capture_output=True).returncode == 1
    subprocess.run([*command, tmp_path / "model"], capture_output=True, check=True)
    assert ntsg.load(tmp_path / "model").count("ran") == 10


def test_ranks_choose_the_lemmas_that_one_process_does(simplemma, tmp_path):
    pytest.importorskip("mpi4py")
    if not (mpiexec := shutil.which("mpiexec", path=Path(sys.executable).parent)):
        pytest.skip("needs mpiexec")
    # By its own share alone, the first rank would take "messe" for the noun.
    texts = ["Wir sehen die Messe"] * 8 + ["Heute messe ich Banken"] * 16
    (tmp_path / "a.txt").write_text("\n".join(texts))
    flags = "--model", "skipgram", "--threads", "1", "--lemmas", "de", "--mpi"
    command = [mpiexec, "-n", "2", sys.executable, "-m", "ntsg", "train", tmp_path / "a.txt"]
    subprocess.run([*command, *flags, "-o", tmp_path / "model"], timeout=120, check=True)
    model, expected = ntsg.load(tmp_path / "model"), train(texts, lemmas="de")
    assert model.tokenizer == expected.tokenizer and model.count("messen") == 24


def test_an_annotated_file_gives_its_own_lemmas(tmp_path):
    sentence = "<s>\nRivers\tNNS\triver\nrose\tVBD\trise\n</s>\n"
    (tmp_path / "a.vrt").write_text(f'<text id="a">\n{sentence * 5}</text>\n')
    model = train(tmp_path / "a.vrt", lemmas="corpus")
    assert sorted(model.words) == ["rise", "river"] and model.count("Rivers") == 5
    assert {use.word for use in ntsg.concordance(model, tmp_path / "a.vrt", "rise")} == {"rose"}


def test_an_annotated_file_follows_the_word_rule_unless_it_is_taken_as_tokenized(tmp_path):
    sentence = "<s>\nRivers\tNNS\triver\n,\t,\t,\nrivers\tNNS\triver\nrose\tVBD\trise\n</s>\n"
    (tmp_path / "a.vrt").write_text(f'<text id="a">\n{sentence * 5}</text>\n')
    assert train(tmp_path / "a.vrt").words == ["rivers", "rose"]
    assert set(train(tmp_path / "a.vrt", tokenized=True).words) == {"Rivers", ",", "rivers", "rose"}
