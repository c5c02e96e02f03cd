"""`ntsg.gensim` against gensim's own classes. bench/gensim_tests.py runs gensim's own tests."""

import gzip
import inspect
import pickle
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

gensim = pytest.importorskip("gensim")  # which Python 3.14 lacks

from gensim.models.callbacks import CallbackAny2Vec  # noqa: E402
from gensim.models.word2vec import LineSentence  # noqa: E402

from ntsg.backends.interner import DictInterner, Interner  # noqa: E402
from ntsg.errors import InputError  # noqa: E402
from ntsg.gensim import FastText, Word2Vec, reading  # noqa: E402

SMALL = {"vector_size": 20, "min_count": 0, "workers": 1, "sample": 0, "epochs": 3}
EXTRA = {Word2Vec: {}, FastText: {"bucket": 500}}
ORIGINAL = {Word2Vec: gensim.models.Word2Vec, FastText: gensim.models.FastText}
both_classes = pytest.mark.parametrize("kind", ORIGINAL)


def planted_sentences(count=600):
    """Each sentence draws its words, at unequal rates, from one of four groups of ten."""
    random, shares = np.random.default_rng(0), np.arange(3, 13) / 75
    words = ["".join(random.choice(list("abcdefghijklmnop"), 5)) for _ in range(40)]
    groups = np.reshape(words, (4, 10))
    return groups, [random.choice(groups[i % 4], 15, p=shares).tolist() for i in range(count)]


GROUPS, SENTENCES = planted_sentences()


def pair(kind, *corpus, **settings):
    settings = SMALL | EXTRA[kind] | settings
    return kind(*corpus, **settings), ORIGINAL[kind](*corpus, **settings)


def cosine(first, second):
    return np.vdot(first, second) / np.linalg.norm(first) / np.linalg.norm(second)


def separation(model):
    """How much nearer words are within their groups than between them."""
    units = np.array([model.wv.get_vector(word, norm=True) for word in GROUPS.ravel()])
    same = np.kron(np.eye(4), np.ones((10, 10))) > 0
    return (units @ units.T)[same].mean() - (units @ units.T)[~same].mean()


@pytest.fixture
def no_gensim_trainer(monkeypatch):
    for method in ("_train_epoch", "_train_epoch_corpusfile"):
        monkeypatch.setattr(gensim.models.Word2Vec, method, None)


@both_classes
def test_the_signatures_are_gensims(kind):
    assert inspect.signature(kind) == inspect.signature(ORIGINAL[kind])
    assert inspect.signature(kind.train) == inspect.signature(ORIGINAL[kind].train)


@given(
    st.lists(st.lists(st.sampled_from([*"abcdefghij", "", "a b", (1, 2)]))),
    st.fixed_dictionaries(
        {},
        optional={
            "min_count": st.integers(0, 3),
            "max_vocab_size": st.just(4),
            "max_final_vocab": st.just(3),
            "sorted_vocab": st.just(0),
            "ns_exponent": st.sampled_from([-0.5, 0, 1]),
            "sample": st.just(0.1),
        },
    ),
)
def test_the_vocabulary_its_tables_and_the_first_vectors_are_gensims(sentences, settings):
    ours, theirs = pair(Word2Vec, hs=1, **settings)
    for model in (ours, theirs):
        model.build_vocab(iter(sentences), keep_raw_vocab=True)
    assert list(ours.raw_vocab.items()) == list(theirs.raw_vocab.items())
    for name in ("corpus_count", "corpus_total_words"):
        assert getattr(ours, name) == getattr(theirs, name)
    assert ours.wv.index_to_key == theirs.wv.index_to_key
    assert np.array_equal(ours.wv.vectors, theirs.wv.vectors)
    np.testing.assert_allclose(ours.cum_table, theirs.cum_table, atol=1)
    for name, values in theirs.wv.expandos.items():
        assert all(map(np.array_equal, ours.wv.expandos[name], values)), name


@pytest.mark.parametrize("interner", [Interner, DictInterner])
@given(
    text=st.text(
        st.sampled_from("aSI's.-1 \t\r\n\0\x1c\x85\xa0\u3000\ufeffé😀")
        | st.characters(codec="utf-8")
    )
)
def test_a_file_gives_the_sentences_of_line_sentence(tmp_path_factory, interner, text):
    path = tmp_path_factory.getbasetemp() / "lines.txt"
    path.write_bytes(text.encode())
    lines, found = LineSentence(path, max_sentence_length=3), []
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(reading, "BATCH_BYTES", 20)
        patch.setattr(reading, "Interner", interner)
        for words, tokens, starts, _ in reading.Corpus(lines, keep=False).batches():
            found += [[words[i] for i in ids] for ids in np.split(tokens, starts)[1:-1]]
    assert found == list(lines)


def test_a_file_that_is_not_utf8_is_refused_as_in_gensim(tmp_path):
    (tmp_path / "latin").write_bytes(b"caf\xe9 au lait\n")
    with pytest.raises(UnicodeDecodeError):
        Word2Vec(corpus_file=str(tmp_path / "latin"))


@both_classes
@pytest.mark.parametrize("sg", [0, 1])
@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"hs": 1, "negative": 0},
        {"hs": 1},
        {"shrink_windows": False, "window": 2},
        {"ns_exponent": -0.5, "sample": 0.01},
        {"alpha": 0.01, "min_alpha": 0.01},
    ],
    ids=str,
)
def test_training_ends_where_gensims_does(kind, sg, settings, caplog):
    ours, theirs = pair(kind, SENTENCES, sg=sg, batch_words=500, **settings)
    assert "own trainer" not in caplog.text
    assert cosine(ours.wv.vectors, theirs.wv.vectors) > 0.8
    assert separation(ours) > separation(theirs) - 0.1
    for name in {"syn1", "syn1neg"} & vars(theirs).keys():
        assert cosine(getattr(ours, name), getattr(theirs, name)) > 0.8
    assert vars(ours).keys() == vars(theirs).keys()
    assert ours.wv.vectors.shape == (40, 20) and ours.wv.vectors.flags.c_contiguous


def test_a_file_has_gensims_slower_fall_of_the_rate(tmp_path):
    (tmp_path / "a.txt").write_text("\n".join(map(" ".join, SENTENCES)))
    model = Word2Vec(corpus_file=str(tmp_path / "a.txt"), **SMALL | {"workers": 2, "epochs": 1})
    assert model.alpha / 2 < model.min_alpha_yet_reached < 0.6 * model.alpha


@pytest.mark.parametrize("ngrams", [{}, {"min_n": 9, "max_n": 9}, {"max_n": 0}], ids=str)
def test_fasttexts_vectors_have_the_bits_that_gensim_computes(ngrams):
    learnt = FastText([*SENTENCES, ["a", "extraordinarily"]], bucket=500, **SMALL, **ngrams).wv
    ours = learnt.vectors.copy()
    type(learnt).adjust_vectors(learnt)
    assert np.array_equal(ours, learnt.vectors) and "adjust_vectors" not in vars(learnt)


@pytest.mark.parametrize("settings", [{}, {"shrink_windows": False}, {"hs": 1}, {"sg": 0}], ids=str)
def test_the_loss_and_the_tallies_are_gensims(settings):
    results = []
    for model in pair(Word2Vec, **{"sg": 1, "sample": 0.01, "batch_words": 500} | settings):
        model.build_vocab(SENTENCES)
        tallies = model.train(SENTENCES, total_examples=600, epochs=2, compute_loss=True)
        results.append([*tallies, model.get_latest_training_loss()])
    np.testing.assert_allclose(results[0][:2], results[1][:2], rtol=0.02)
    # Our loss is a little higher, since a group of inputs is scored before any of them is trained.
    assert results[0][2] == pytest.approx(results[1][2], rel=0.1)


@pytest.mark.usefixtures("no_gensim_trainer")
@pytest.mark.parametrize("limits", [{}, {"MAX_KEPT_TOKENS": 10}], ids=str)
def test_every_form_of_a_corpus_gives_the_same_vectors(tmp_path, monkeypatch, limits):
    class Reusing:
        def __iter__(self):
            buffer = []
            for buffer[:] in SENTENCES:
                yield buffer

    for name, value in limits.items():
        monkeypatch.setattr(reading, name, value)
    text = "\n".join(map(" ".join, SENTENCES)).encode()
    (tmp_path / "a.txt").write_bytes(text)
    (tmp_path / "a.gz").write_bytes(gzip.compress(text))
    numbers = {word: 100 - i for i, word in enumerate(GROUPS.ravel())}
    as_numbers = [[numbers[word] for word in sentence] for sentence in SENTENCES]
    settings = SMALL | {"hs": 1, "min_count": 150}
    expected = Word2Vec(SENTENCES, **settings).wv.vectors
    assert 0 < len(expected) < 40
    for corpus in (Reusing(), LineSentence(tmp_path / "a.gz"), as_numbers, np.array(as_numbers)):
        assert np.array_equal(Word2Vec(corpus, **settings).wv.vectors, expected)
    from_file = Word2Vec(corpus_file=str(tmp_path / "a.txt"), **settings)
    assert np.array_equal(from_file.wv.vectors, expected)


@pytest.mark.usefixtures("no_gensim_trainer")
@pytest.mark.parametrize("total", [{"total_examples": 600}, {"total_words": 9000}], ids=str)
def test_the_rate_falls_evenly_from_start_to_end_over_many_batches(monkeypatch, total):
    class Watched(Word2Vec):
        def _get_next_alpha(self, *progress):
            rates.append(super()._get_next_alpha(*progress))
            return rates[-1]

    monkeypatch.setattr(reading, "BATCH_TOKENS", 960)
    rates, model = [], Watched(**SMALL | {"workers": 2})
    model.build_vocab(SENTENCES)
    model.train(SENTENCES, epochs=2, start_alpha=0.05, end_alpha=0.01, **total)
    np.testing.assert_allclose(rates, np.linspace(0.049, 0.011, 20))


@pytest.mark.usefixtures("no_gensim_trainer")
def test_a_generator_and_the_tail_of_a_long_sentence_are_trained():
    sentence, model = ["a", "b"] * 6000 + ["x", "y"] * 50, Word2Vec(**SMALL, seed=None)
    model.build_vocab(iter([sentence]))
    before = model.wv["x"].copy()
    assert model.train((s for s in [[], sentence]), total_words=12100, epochs=1) == (12100, 12100)
    assert not np.array_equal(model.wv["x"], before)


@pytest.mark.usefixtures("no_gensim_trainer")
def test_callbacks_see_and_may_change_the_model_and_the_corpus(tmp_path):
    class Meddler(CallbackAny2Vec):
        def on_epoch_end(self, model):
            model.save(str(tmp_path / "model"))
            seen.append(Word2Vec.load(str(tmp_path / "model")).wv.vectors)
            model.wv.vectors[:] = 0.5
            sentences[:] = [[] for _ in sentences]

    seen, sentences = [], list(SENTENCES)
    Word2Vec(sentences, callbacks=[Meddler()], **SMALL)
    assert len(seen) == 3 and np.abs(seen[0]).max() > 0.1 and (seen[1] == 0.5).all()


@both_classes
@pytest.mark.parametrize("settings", [{"cbow_mean": 0}, {"window": 500}, {"negative": 70}], ids=str)
def test_other_settings_go_to_gensim_and_say_so(kind, settings, caplog):
    ours, theirs = pair(kind, SENTENCES[:50], **settings)
    np.testing.assert_allclose(ours.wv.vectors, theirs.wv.vectors, atol=1e-5)
    assert caplog.text.count("gensim's own trainer") == 1


def test_locked_vectors_stay(caplog):
    model = Word2Vec(**SMALL)
    model.build_vocab(SENTENCES)
    model.wv.vectors_lockf, before = np.float32(np.arange(40) > 0), model.wv.vectors.copy()
    model.train(SENTENCES, total_examples=600, epochs=1)
    assert (model.wv.vectors == before).all(axis=1).tolist() == [True] + [False] * 39
    assert "vectors_lockf" in caplog.text


def test_a_rate_that_diverges_goes_to_gensim(caplog):
    model = Word2Vec(SENTENCES, sg=1, alpha=2, **SMALL)
    assert np.isfinite(model.wv.vectors).all() and "diverged" in caplog.text
    with pytest.raises(InputError, match="lower alpha"):
        model.train(iter(SENTENCES), total_examples=600, epochs=1)


@both_classes
def test_files_pass_between_the_classes_and_training_goes_on(kind, tmp_path, request):
    ours, theirs = pair(kind, [s for i, s in enumerate(SENTENCES) if i % 4], sg=1, hs=1)
    ours.save(str(tmp_path / "ours"))
    theirs.save(str(tmp_path / "theirs"))
    assert type(ours) is kind and b"ntsg." not in (tmp_path / "ours").read_bytes()
    assert type(ORIGINAL[kind].load(str(tmp_path / "ours"))) is ORIGINAL[kind]
    request.getfixturevalue("no_gensim_trainer")
    for model in (kind.load(str(tmp_path / "theirs")), pickle.loads(pickle.dumps(ours))):
        model.build_vocab(SENTENCES, update=True)
        model.train(SENTENCES, total_examples=600, epochs=3)
        assert type(model) is kind and len(model.wv) == 40 and separation(model) > 0.5


def test_the_class_may_take_the_place_of_gensims_in_its_package(monkeypatch, tmp_path):
    monkeypatch.setattr(gensim.models, "Word2Vec", Word2Vec)
    gensim.models.Word2Vec(SENTENCES, **SMALL).save(str(tmp_path / "model"))
    assert type(gensim.models.Word2Vec.load(str(tmp_path / "model"))) is Word2Vec


def test_gensim_is_imported_only_on_request_and_its_absence_names_the_extra():
    program = (
        "import sys, ntsg; assert 'gensim' not in sys.modules;"
        "sys.modules['gensim'] = None; import ntsg.gensim"
    )
    errors = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stderr
    assert "MissingExtraError" in errors and "pip install 'ntsg[gensim]'" in errors
