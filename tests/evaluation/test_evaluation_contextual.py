"""SCWS and WiC."""

import numpy as np
import pytest
from evaluation_fakes import compass, values, write

from ntsg.evaluation import evaluate, read_scws, read_wic
from ntsg.evaluation.wic import best_threshold


@pytest.fixture
def scws(tmp_path):
    """Ratings follow the words after the targets, and run against the targets themselves."""
    rows = [("west", "east", 9), ("far", "near", 7), ("near", "far", 5), ("east", "west", 1)]
    lines = [
        f"{number}\tEast\tn\t{word}\tn\tthe <b> Easts </b> east\t<b> {word} </b> {cue}\t{mean}\t0"
        for number, (word, cue, mean) in enumerate(rows, start=1)
    ]
    write(tmp_path / "ratings.txt", *lines)
    return tmp_path


def test_scws_spans_mark_the_words(scws):
    for side in (read_scws(scws).first, read_scws(scws / "ratings.txt").second):
        for word, context, (start, end) in zip(*side, strict=True):
            assert context[start:end] == word
            assert "<" not in context


def test_scws_scores_each_readout_on_all_rows_and_on_both_halves(scws):
    assert values(evaluate(compass(), "scws", scws)) == {
        (name, readout): value
        for name in ("SCWS", "SCWS even ids", "SCWS odd ids")
        for readout, value in [("contextual", 100), ("context ignored", -100)]
    }


def test_scws_adds_the_papers_measures_for_a_model_with_topics(scws):
    model = compass()
    model.has_topics = True
    similarities = {"avg": [1, 4, 2, 3], "max": [4, 3, 2, 1]}
    model.topic_similarity_batch = lambda first, second, method: similarities[method]
    scores = values(evaluate(model, "scws", scws))
    assert scores["SCWS", "MaxSimC"] == 100
    assert (scores["SCWS even ids", "AvgSimC"], scores["SCWS odd ids", "AvgSimC"]) == (100, -100)


def test_scws_readouts_can_be_chosen(scws):
    scores = evaluate(compass(), "scws", scws, readouts=["contextual"])
    assert {score.measure for score in scores} == {"contextual"}
    with pytest.raises(ValueError, match="unknown read-out 'best'"):
        evaluate(compass(), "scws", scws, readouts=["best"])


def write_wic(folder, split, *rows):
    lines = [f"{word}\tN\t1-0\tThe {word}s east .\tForms {cue} ." for word, cue, _ in rows]
    write(folder / split / f"{split}.data.txt", *lines)
    write(folder / split / f"{split}.gold.txt", *(label for *_, label in rows))


@pytest.fixture
def wic(tmp_path):
    write_wic(tmp_path, "train", ("bank", "near", "T"), ("bank", "far", "F"), ("gone", "far", "T"))
    dev = ("bank", "east", "T"), ("bank", "west", "F"), ("bank", "far", "T"), ("gone", "far", "T")
    write_wic(tmp_path, "dev", *dev)
    return tmp_path


def test_wic_puts_the_lemma_at_the_index(wic):
    first = read_wic(wic).train.first
    assert (first.words[0], first.contexts[0][slice(*first.spans[0])]) == ("bank", "banks")


def test_wic_fits_on_train_and_calls_unknown_words_the_same(wic):
    scores = evaluate(compass(), "wic", wic)
    assert values(scores) == {("WiC dev", "accuracy"): 75, ("WiC train", "AUC"): 100}
    assert scores[0].coverage == 0.75


def test_wic_test_is_scored_where_it_has_labels(wic):
    write_wic(wic, "test", ("bank", "west", "F"))
    assert values(evaluate(compass(), "wic", wic))["WiC test", "accuracy"] == 100


@pytest.mark.parametrize(
    ("file", "lines", "message"),
    [
        ("dev.gold.txt", ["T", "yes"], "dev.gold.txt, line 2: expected T or F"),
        ("dev.gold.txt", ["T"], "dev.gold.txt: 1 labels for the 4 lines"),
        ("dev.data.txt", ["a\tN\t0-2\ta\tb a"], "dev.data.txt, line 1: no token 2"),
    ],
)
def test_wic_refuses_bad_files(wic, file, lines, message):
    write(wic / "dev" / file, *lines)
    with pytest.raises(ValueError, match=message):
        read_wic(wic)


@pytest.mark.parametrize("seed", range(10))
def test_no_threshold_beats_the_best(seed):
    random = np.random.default_rng(seed)
    similarities, same = random.integers(5, size=15), random.random(15) < seed / 9
    best = max(np.mean((similarities >= cut) == same) for cut in range(6))
    assert np.mean((similarities >= best_threshold(similarities, same)) == same) == best
