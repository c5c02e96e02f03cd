"""SemEval-2013 and pseudo-words."""

import numpy as np
import pytest
from evaluation_fakes import compass, values, write

from ntsg.evaluation import evaluate, read_semeval
from ntsg.evaluation.pseudowords import balanced_accuracy


def write_semeval(folder, key="all.key", contexts="contexts"):
    """For "bank", the next word gives away the top sense. The fifth instance has no label."""
    cues = ["east", "east", "west", "west", "far"]
    senses = ["a/4", "b/2 a/4", "b/3 a/3", "b"]
    keys = []
    for word in ("bank", "gone"):
        instances = [
            f'<instance id="{word}.n.{i}" lemma="{word}" tokenStart="2" tokenEnd="7">'
            f"&amp; {word}s {cue}</instance>"
            for i, cue in enumerate(cues)
        ]
        write(folder / contexts / f"{word}.n.xml", "<instances>", *instances, "</instances>")
        keys += [f"{word}.n {word}.n.{i} {sense}" for i, sense in enumerate(senses)]
    write(folder / key, *keys)


@pytest.mark.parametrize("layout", [(), ("keys/gold/all.key", "contexts/xml-format")])
def test_semeval_averages_over_words_with_an_unknown_one_at_zero(tmp_path, layout):
    write_semeval(tmp_path, *layout)
    score, _ = evaluate(compass(), "semeval", tmp_path)
    assert (score.value, score.coverage, score.items) == (50, 0.5, 2)


@pytest.mark.parametrize(
    ("file", "lines", "message"),
    [
        ("all.key", ["bank.n bank.n.0"], "all.key, line 1: expected a word"),
        ("all.key", ["bank.n bank.n.0 a/high"], "all.key, line 1: expected a rating"),
        ("all.key", ["bank.n bank.n.9 a/4"], "all.key, line 1: no instance 'bank.n.9'"),
        ("contexts/x.xml", ["<a>", "</b>"], "x.xml, line 2: malformed XML"),
        ("contexts/x.xml", ['<instance id="x.1" lemma="x"/>'], "x.xml, instance 'x.1'"),
    ],
)
def test_semeval_refuses_bad_files(tmp_path, file, lines, message):
    write_semeval(tmp_path)
    write(tmp_path / file, *lines)
    with pytest.raises(ValueError, match=message):
        read_semeval(tmp_path)


def test_pseudowords_average_a_perfect_word_with_one_at_chance(tmp_path):
    rows = [("river", "east"), ("money", "west")] * 3
    lines = [f"{word}\t{source}\t\t{cue}" for word in ("bank", "gone") for source, cue in rows]
    scores = evaluate(compass(), "pseudowords", write(tmp_path / "report.tsv", *lines))
    assert values(scores) == {
        ("report", "balanced accuracy"): 75,
        ("report", "ARI"): 50,
        ("report", "senses"): 3,
    }


def test_a_sense_maps_to_the_word_over_represented_in_it_not_to_its_majority():
    gold = np.repeat([0, 0, 1], [12, 4, 2])
    induced = np.repeat([0, 1, 1], [12, 4, 2])
    assert balanced_accuracy(gold, induced) == (12 / 16 + 1) / 2


def test_a_sense_for_every_occurrence_earns_nothing():
    assert balanced_accuracy(np.repeat([0, 1], [14, 6]), np.arange(20)) == 0.5
