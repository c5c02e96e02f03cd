from dataclasses import fields
from pathlib import Path

import numpy as np
import pytest
import typer

import ntsg
from ntsg.cli.app import build_app
from ntsg.cli.demo import CONTEXTS, WORD

QUICK = ("--dim", 8, "--epochs", 1, "--threads", 1)


def test_every_setting_has_a_flag():
    parameters = typer.main.get_command(build_app()).commands["train"].params
    flags = {flag for parameter in parameters for flag in parameter.opts}
    names = {spec.name for spec in fields(ntsg.Settings)} - {"callback"}
    assert {"--" + name.replace("_", "-") for name in names} <= flags


def test_train_gives_the_librarys_model(cli, corpus_file):
    flags = "--sample", 0, "--no-lowercase", "--stopwords", "none", "--no-progress"
    assert cli("train", corpus_file, "-o", "m.ntsg", *QUICK, *flags) == (0, "", "")
    settings = {"sample": 0, "lowercase": False, "stopwords": None}
    expected = ntsg.train(corpus_file, dim=8, epochs=1, threads=1, **settings)
    trained = ntsg.load("m.ntsg")
    assert trained.settings.stored() == expected.settings.stored()
    np.testing.assert_array_equal(trained.vectors, expected.vectors)


def test_files_of_stop_words_and_of_topic_text(cli, corpus_file):
    Path("stop.txt").write_text("the\n\n of \n")
    flags = "--stopwords", "stop.txt", "--topic-corpus", corpus_file
    status, out, err = cli("train", corpus_file, "-o", "m.ntsg", *QUICK, *flags)
    assert (status, out) == (0, "") and "wrote m.ntsg" in err
    assert ntsg.load("m.ntsg").settings.stopwords == ("of", "the")


def test_a_tagging_passes_on_its_settings(cli, corpus_file):
    fixed = "--topics", 3, "--min-count", 2, "--no-lowercase"
    assert cli("lda", corpus_file, "-o", "t.tagging", *fixed).status == 0
    assert cli("train", "t.tagging", "-o", "m.ntsg", *QUICK).status == 0
    settings = ntsg.load("m.ntsg").settings
    assert (settings.topics, settings.min_count, settings.lowercase) == (3, 2, False)
    assert "topics" in cli("train", "t.tagging", "-o", "m.ntsg", "--topics", 5).refusal


def test_lda_imports_gibbslda(cli):
    Path("wordmap.txt").write_text("2\nRiver 0\nloan 1\n")
    Path("final.tassign").write_text("0:1 0:1 0:1 1:0\n0:1 1:0\n")
    files = "wordmap.txt", "final.tassign"
    assert cli("lda", "--gibbslda", *files, "-o", "t.tagging", "--min-count", 1).status == 0
    tagging = ntsg.Tagging.load("t.tagging")
    assert tagging.corpus.vocabulary.words == ["River", "loan"]
    assert tagging.tags.tolist() == [1, 1, 1, 0, 1, 0]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("train c.txt -o c.txt", "one of the inputs"),
        ("train . -o c.txt", "one of the inputs"),
        ("train c.txt -o notes.txt", "not an ntsg model"),
        ("train c.txt -o missing/m.ntsg", "cannot write"),
        ("train c.txt -o -", "standard output"),
        ("train c.txt missing.txt -o m.ntsg", "missing.txt"),
        ("train c.txt", "--output"),
        ("train c.txt -o m.ntsg --dim 0", "dim must be"),
        ("train c.txt -o m.ntsg --dim many", "--dim"),
        ("train c.txt -o m.ntsg --epoch 3", "--epochs"),
        ("train c.txt -o m.ntsg --model glove", "skipgram"),
        ("train c.txt -o m.ntsg --stopwords english", "auto, none or a file"),
        ("lda c.txt -o notes.txt", "not an ntsg tagging"),
        ("lda -o t.tagging", "--gibbslda"),
        ("demo -o notes.txt", "not an ntsg model"),
    ],
)
def test_mistakes_are_refused_before_the_work(cli, texts, arguments, cause):
    files = {"c.txt": "\n".join(texts[:20]), "notes.txt": "mine"}
    for name, text in files.items():
        Path(name).write_text(text)
    assert cause in cli(*arguments.split()).refusal
    assert {file.name: file.read_text() for file in Path().iterdir()} == files


def test_demo_tells_the_god_from_the_missions(cli):
    status, out, _ = cli("demo", "-o", "demo.ntsg")
    assert status == 0 and "ntsg train" in out.splitlines()[-1]
    model = ntsg.load("demo.ntsg")
    assert len({model.disambiguate(WORD, context).argmax() for context in CONTEXTS}) == 2
    god, missions = (dict(model.most_similar(WORD, context, 30)) for context in CONTEXTS)
    assert god.keys() & {"artemis", "zeus", "delphi", "leto"}
    assert missions.keys() & {"crew", "lunar", "spacecraft", "nasa"}
    assert next(iter(god)) in out and next(iter(missions)) in out


def test_the_rate_that_a_diverged_run_advises_works(cli, corpus_file):
    command = "train", corpus_file, "-o", "m", "--dim", 16, "--epochs", 1, "--no-progress", "--lr"
    assert cli(*command, cli(*command, 10).refusal.split()[-1]).status == 0


def test_a_listed_phrase_is_a_word_in_every_command(cli, texts):
    Path("c.txt").write_text("\n".join(f"{text} Of-the river1" for text in texts[:300]))
    Path("phrases.txt").write_bytes(b"\xef\xbb\xbfof the\r\n\r\n")
    cli("train", "c.txt", "-o", "m", "--phrase-list", "phrases.txt", "--dim", 8, "--epochs", 1)
    Path("one.txt").write_text("of  the river2")
    assert [token.split("/")[0] for token in cli("tag", "m", "one.txt").out.split()] == [
        "of_the",
        "river2",
    ]
    Path("one.txt").write_text("river3 Of-the river2")
    assert "[Of-the]" in cli("senses", "m", "of_the", "--corpus", "one.txt").out
    assert cli("info", "m", "--json").json["tokens"] == 300 * 63
