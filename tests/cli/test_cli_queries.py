import json
from dataclasses import asdict
from pathlib import Path

import numpy as np
import planted
import pytest

import ntsg
from ntsg.cli.evaluating import SET_HELP
from ntsg.cli.output import print_table
from ntsg.evaluation import SETS, evaluate

RIVER = "river1 river2 bank river3 river4"


def test_info(cli, model, model_file):
    facts = cli("info", model_file, "--json").json
    assert facts["words"] == len(model) and facts["timings"] == model.timings
    assert facts["tokens"] == sum(map(model.count, model))
    assert facts["backend"] == facts["trained_with"] == model.backend.name
    shown = cli("info", model_file)
    assert ["dim", "24"] in shown.rows and model.backend.name in shown.out


def test_info_finds_a_flipped_bit(cli, model_file):
    content = bytearray(model_file.read_bytes())
    content[len(content) // 2] ^= 1
    Path("m.ntsg").write_bytes(content)
    assert "checksum" in cli("info", "m.ntsg").refusal


def test_topics(cli, model, model_file):
    topics = cli("topics", model_file, "-n", 3, "--json").json
    assert [list(t["words"].items()) for t in topics] == [model.topic_words(t, 3) for t in range(4)]
    assert sum(topic["share"] for topic in topics) == pytest.approx(1)
    assert [row[-1] for row in cli("topics", model_file, "-n", 1).rows[1:]] == [
        next(iter(topic["words"])) for topic in topics
    ]


@pytest.mark.parametrize(
    ("arguments", "query"),
    [
        (["Bank"], {"word": "bank"}),
        (["bank", "--context", RIVER], {"word": "bank", "context": RIVER}),
        (["bank", "--topic", 0], {"word": "bank", "topic": 0}),
        (
            ["--positive", "bank", "--positive", "music1", "--negative", "money1"],
            {"positive": ["bank", "music1"], "negative": ["money1"]},
        ),
    ],
)
def test_similar(cli, model, model_file, arguments, query):
    expected = model.most_similar(**query, topn=4)
    command = "similar", model_file, "-n", 4, *arguments
    assert [(row["word"], row["cosine"]) for row in cli(*command, "--json").json] == expected
    assert cli(*command).rows[1:] == [[word, f"{cosine:.3f}"] for word, cosine in expected]


def test_similarity(cli, model, model_file):
    cosine = float(cli("similarity", model_file, "bank", "river1").out)
    assert cosine == pytest.approx(model.similarity("bank", "river1"), abs=1e-3)


def test_senses(cli, model, model_file):
    words = ["bank", "music1"]

    def record(sense):
        nested = {"parents": list(sense.parents), "subsenses": list(map(record, sense.subsenses))}
        return sense._asdict() | nested | {"label": sense.label}

    listed = cli("senses", model_file, *words, "-n", 3, "--json").json
    assert listed == [
        {"word": word, "senses": list(map(record, model.senses(word, 3)))} for word in words
    ]
    assert {"is_name", "group", "label", "subsenses"} <= set(listed[0]["senses"][0])
    shown = cli("senses", model_file, "bank", "-n", 3).out
    assert all(", ".join(sense.neighbors) in shown for sense in model.senses("bank", 3))


def test_senses_in_a_corpus_by_group(cli, texts, model_file):
    themes = planted.THEMES * 50
    records = [{"body": text, "theme": theme} for text, theme in zip(texts, themes, strict=False)]
    Path("c.jsonl").write_text("\n".join(map(json.dumps, records)))
    command = "senses", model_file, "bank", "--corpus", "c.jsonl", "--text-field", "body"
    (bank,) = cli(*command, "--by", "theme", "--passages", 2, "--json").json
    assert bank["occurrences"] == " ".join(texts[:200]).split().count("bank")
    assert [group["label"] for group in bank["groups"]] == ["money", "river"]
    assert len(bank["senses"][0]["passages"]) == 2
    shown = cli(*command, "--by", "theme")
    assert "[bank]" in shown.out and "(c.jsonl:" in shown.out
    assert [row[:2] for row in shown.rows[-2:]] == [
        [group["label"], str(sum(group["counts"]))] for group in bank["groups"]
    ]


def test_eval(cli, model, model_file):
    pairs = [f"river{i} river{i + 1} 9\nriver{i} sport{i} 1" for i in range(7)]
    Path("pairs.txt").write_text("\n".join([*pairs, "no such 5", "nor this 5"]))
    (score,) = evaluate(model, "pairs", "pairs.txt")
    command = "eval", model_file, "pairs", "pairs.txt"
    assert cli(*command, "--json").json == [asdict(score)]
    figures = f"{score.value:.1f} {score.low:.1f} to {score.high:.1f} 87.5% 16"
    assert cli(*command).rows[1][-6:] == figures.split()
    assert cli(*command, "--no-intervals").rows[1][-3] == "-"
    assert all(name in SET_HELP for name in SETS)


@pytest.mark.parametrize(
    ("command", "arguments", "cause"),
    [
        ("similar", ["bamk"], "did you mean 'bank'"),
        ("similar", [], "give a word"),
        ("similar", ["bank", "--topic", 99], "topic must be"),
        ("similar", ["bank", "-n", -1], "--topn"),
        ("senses", ["bank", "nothing"], "'nothing'"),
        ("senses", ["bank", "--by", "year"], "--corpus"),
        ("eval", ["glue", "."], "scws"),
        ("eval", ["pairs", "missing.txt"], "missing.txt"),
        ("export", ["-o", "v.xyz"], "--format"),
    ],
)
def test_mistakes_get_one_line(cli, model_file, command, arguments, cause):
    assert cause in cli(command, model_file, *arguments).refusal


def test_what_is_not_a_model_gets_one_line(cli, corpus_file):
    assert "not an ntsg file" in cli("topics", corpus_file).refusal
    assert r"no\x1b[2J\nfile" in cli("topics", "no\x1b[2J\nfile").refusal


def test_a_corpus_cannot_command_the_terminal(cli):
    words = ["\x1b[31mred", "[bold]x[/bold]", ":smile:", "\x9b2J", "a\u202eb", "two\nlines", "bank"]
    Path("c.jsonl").write_text(json.dumps({"text": words * 10, "\x1b[": "\x07"}))
    ntsg.train([words * 200], dim=8, topics=2, epochs=1, progress=False).save("m.ntsg")
    shown = [r"\x1b[31mred", "[bold]x[/bold]", ":smile:", r"\x9b2J", r"a\u202eb"]
    for command in (
        ["similar", "m.ntsg", "bank"],
        ["topics", "m.ntsg"],
        ["tag", "m.ntsg", "c.jsonl"],
        ["senses", "m.ntsg", "bank", "--corpus", "c.jsonl", "--by", "\x1b["],
    ):
        out = cli(*command).out
        assert all(word in out for word in shown)
        assert out.replace("\n", "").isprintable()
    found = cli("similar", "m.ntsg", "bank", "--json").json
    assert {row["word"] for row in found} == set(words) - {"bank"}


def test_wide_characters_keep_columns_straight(capsys):
    print_table(("word", "n"), [("銀行", 1), ("e\u0301", 22)], "<>")
    assert capsys.readouterr().out == "word   n\n銀行   1\ne\u0301     22\n"


def test_help_and_version(cli):
    assert "demo" in cli().out
    assert cli("--version").rows == [["ntsg", ntsg.__version__]]
    assert "--lda-iterations" in cli("train", "-h").out


def test_topics_are_scored_on_a_corpus(cli, model, model_file, corpus_file):
    topics = cli("topics", model_file, "--corpus", corpus_file, "--json").json
    assert [topic["coherence"] for topic in topics] == model.coherence(corpus_file).tolist()
    shown = cli("topics", model_file, "--corpus", corpus_file).rows
    assert shown[1][2] == f"{topics[0]['coherence']:.3f}"
    found = cli("perplexity", model_file, corpus_file, "--json").json
    assert found == {"perplexity": model.perplexity(corpus_file)}


def test_a_text_gets_its_topics_and_its_nearest_among_some_words(cli, model, model_file):
    Path("text.txt").write_text(RIVER)
    Path("words.txt").write_bytes(b"\xef\xbb\xbfmoney1\r\n\r\nRiver9 \r\n")
    cli("embed", model_file, "text.txt", "-o", "topics.npy", "--method", "topics")
    assert np.array_equal(np.load("topics.npy"), model.document_topics([RIVER]))
    cli("embed", model_file, "text.txt", "-o", "mean.npy")
    found = cli("similar", model_file, "--vector", "mean.npy", "--among", "words.txt")
    assert [row[0] for row in found.rows[1:]] == ["river9", "money1"]
    assert "text.txt is not a .npy" in cli("similar", model_file, "--vector", "text.txt").refusal
