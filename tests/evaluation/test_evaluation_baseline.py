"""The baselines in bench/, since every comparison rests on them."""

import numpy as np
import pytest

from ntsg.arrays import unit
from ntsg.corpus import read_corpus

REASON = "bench/ is importable only from the root of the repository"
baseline = pytest.importorskip("bench.baseline", reason=REASON)
data = pytest.importorskip("bench.data", reason=REASON)

TEXTS = ["river bank", "money bank", "blood bank", "river shore"] * 2


@pytest.fixture(scope="module")
def model():
    corpus = read_corpus(TEXTS, min_count=1, threads=1)
    return baseline.Baseline(corpus, np.eye(len(corpus.vocabulary), dtype=np.float32))


@pytest.mark.parametrize(
    ("context", "span"), [("money zzz Bank river", None), ("money zzz banks river", (10, 15))]
)
def test_a_vector_is_the_word_and_half_a_weighted_bag(model, context, span):
    bank, money, river = (model[word] - 1 / 5 for word in ("bank", "money", "river"))
    bag = money / (0.001 + 2 / 16) / np.sqrt(2) + river / (0.001 + 4 / 16)
    (vector,) = model.vector_batch(["bank"], [context], [span])
    assert vector == pytest.approx(unit(bank) + 0.5 * unit(bag), abs=1e-6)


def test_three_kinds_of_context_make_three_senses(model):
    contexts = [*TEXTS[:3], "bank river"]
    senses = np.argmax(model.disambiguate_batch(["bank"] * 4, contexts, [None] * 4), axis=1)
    assert sorted(senses[:3]) == [0, 1, 2]
    assert senses[3] == senses[0]


def test_tfidf_windows_stay_within_documents(model):
    rows = baseline.tfidf_vectors(model.corpus, np.array([model.words.index("bank")]))
    expected = np.log(2) * model["river"] + np.log(4) * (model["money"] + model["blood"])
    assert rows.toarray()[0] == pytest.approx(unit(expected))


def test_a_broken_run_leaves_nothing_in_the_cache(tmp_path, monkeypatch):
    def fail(path):
        path.write_text("half")
        raise OSError("disk full")

    monkeypatch.setenv("NTSG_BENCH_CACHE", str(tmp_path))
    with pytest.raises(OSError, match="disk full"):
        data.cached("file", fail)
    assert list(tmp_path.iterdir()) == []
    data.cached("file", lambda path: path.write_text("whole"))
    assert data.cached("file", fail).read_text() == "whole"
