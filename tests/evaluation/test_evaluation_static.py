"""Word pairs, analogies, and the rules that all sets share."""

import numpy as np
import pytest
from evaluation_fakes import FakeModel, compass, values, write

from ntsg.evaluation import analogies, evaluate, read_pairs


@pytest.mark.parametrize(
    "text",
    [
        "sun moon 9.5\ncat dog 3\n",
        "sun-n moon-n 9.5\ncat-v dog-j 3",
        "\ufeffsun,moon,9.5\r\n\r\ncat,dog,3\r\n",
        'Word 1,Word 2,Human (mean),1,2\n"sun", moon,9.5,9,10\ncat,dog,3,2,4\n',
        "# a comment\nw1\tw2\tPOS\tSimLex999\tSD\nsun\tmoon\tN\t9.5\t1\ncat\tdog\tN\t3\t2\n",
    ],
)
def test_published_forms_of_pairs_read_alike(tmp_path, text):
    (tmp_path / "pairs").write_bytes(text.encode())
    pairs = read_pairs(tmp_path / "pairs")
    assert (pairs.first, pairs.second) == (["sun", "cat"], ["moon", "dog"])
    assert pairs.ratings.tolist() == [9.5, 3]


def test_a_word_that_only_looks_tagged_is_kept(tmp_path):
    assert read_pairs(write(tmp_path / "pairs", "type-n dog 3")).first == ["type-n"]


def test_an_unknown_pair_has_similarity_zero(tmp_path):
    path = write(tmp_path / "men.txt", "East near 4", "east far 3", "east gone 2", "east west 1")
    (score,) = evaluate(compass(), "pairs", path)
    assert (score.set, score.coverage, score.items) == ("men", 0.75, 4)
    assert score.value == pytest.approx(100)


def test_a_set_with_no_known_word_scores_zero(tmp_path):
    (score,) = evaluate(compass(), "pairs", write(tmp_path / "pairs", "a b 1", "c d 2"))
    assert (score.value, score.low, score.high, score.coverage) == (0, 0, 0, 0)


def test_analogies_exclude_the_given_words_and_count_unknown_ones_as_wrong(tmp_path):
    # b - a + c is nearest to "king" itself.
    model = FakeModel(
        man=[1, 0, 0], woman=[1, 0.1, 0], king=[1, 0, 1], queen=[1, 1, 1], x=[-1, 0, 0]
    )
    lines = ": family", "Man Woman King Queen", ": gram1", "man woman king x", "man woman king y"
    assert values(evaluate(model, "analogies", write(tmp_path / "q", *lines))) == {
        ("analogies", "accuracy"): 33.3,
        ("analogies semantic", "accuracy"): 100,
        ("analogies syntactic", "accuracy"): 0,
        ("analogies covered", "accuracy"): 50,
    }


def test_analogies_match_gensim(tmp_path, monkeypatch):
    gensim = pytest.importorskip("gensim")
    monkeypatch.setattr(analogies, "CANDIDATES", 8)
    monkeypatch.setattr(analogies, "QUESTIONS_AT_ONCE", 7)
    random = np.random.default_rng(0)
    model = FakeModel(**{word: random.normal(size=5) for word in "abcdefghij"})
    questions = [" ".join(random.permutation(model.words)[:4]) for _ in range(300)]
    path = write(tmp_path / "questions", ": all", *questions)
    peer = gensim.models.KeyedVectors(5)
    peer.add_vectors(model.words, model.vectors)
    expected, _ = peer.evaluate_word_analogies(str(path), restrict_vocab=8)
    assert evaluate(model, "analogies", path)[-1].value == pytest.approx(100 * expected)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("pairs", b"a b 1\n\nc d 2\ne f nan\n", "bad.txt, line 4: expected a rating"),
        ("pairs", b"a b 1\nc d\n", "bad.txt, line 2: expected two words"),
        ("pairs", b"a b 1\ncaf\xe9 d 2\n", "bad.txt, line 2: not text in the encoding utf-8"),
        ("pairs", b"# nothing\n", "bad.txt: no rated pairs"),
        ("pairs", b"\n", "bad.txt: the file is empty"),
        ("analogies", b": family\na b c\n", "bad.txt, line 2: expected four words"),
        ("analogies", b": family\n", "bad.txt: no questions"),
        ("scws", b"1\ta\tn\n", "bad.txt, line 1: expected 8 tab-separated fields"),
        ("scws", b"1\ta\tn\tb\tn\t<b> a </b>\tb\t5\n", "bad.txt, line 1: the context of 'b'"),
        ("pseudowords", b"ab\ta\tleft\n", "bad.txt, line 1: expected 4"),
        ("pseudowords", b"ab\ta\tleft\tright\n", "bad.txt: 'ab' needs two or more"),
        ("classification", b"plain text", "bad.txt: expected a folder"),
        ("sts", b"", "unknown set 'sts'; choose from scws, wic"),
    ],
)
def test_a_bad_file_is_named_with_its_line(tmp_path, name, content, message):
    (tmp_path / "bad.txt").write_bytes(content)
    with pytest.raises(ValueError, match=message):
        evaluate(compass(), name, tmp_path / "bad.txt")


def test_an_option_of_another_set_is_refused(tmp_path):
    with pytest.raises(ValueError, match="'wic' has no option 'method'"):
        evaluate(compass(), "wic", tmp_path, method="blocks")
