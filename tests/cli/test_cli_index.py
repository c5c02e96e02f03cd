"""An index's path stands for its corpus in the commands that read whole texts."""

import json
from pathlib import Path

import numpy as np
import pytest
from interface_helpers import assert_same_parameters, train

import ntsg


@pytest.fixture
def corpus_and_index(cli, model_file, texts):
    records = [{"text": text, "id": number} for number, text in enumerate(["", *texts[:200]])]
    Path("corpus.jsonl").write_text("\n".join(map(json.dumps, records)))
    assert cli("index", model_file, "corpus.jsonl", "-o", "corpus.index").status == 0
    return "corpus.jsonl", "corpus.index"


@pytest.mark.parametrize(
    "arguments", [("tag",), ("tag", "--json"), ("perplexity",), ("topics", "--json", "--corpus")]
)
def test_a_command_prints_the_same(cli, model_file, corpus_and_index, arguments):
    command, *flags = arguments
    ours, theirs = (cli(command, model_file, *flags, path) for path in corpus_and_index)
    assert ours.status == theirs.status == 0 and ours.out == theirs.out != ""


def test_embed_writes_the_same(cli, model_file, corpus_and_index):
    for path in corpus_and_index:
        assert cli("embed", model_file, path, "-o", f"{path}.npy").status == 0
    np.testing.assert_array_equal(*(np.load(f"{path}.npy") for path in corpus_and_index))


def test_training_gives_the_same_model(cli, corpus_and_index):
    assert_same_parameters(*map(train, corpus_and_index))
    assert cli("train", "corpus.index", "-o", "m", "--model", "skipgram", "--epochs", 1).status == 0


def conllu(sentence):
    pairs = [word.split("/") for word in sentence.split()]
    rows = [f"{n}\t{form}\t{lemma}" + "\t_" * 7 for n, (form, lemma) in enumerate(pairs, 1)]
    return "\n".join(rows) + "\n\n"


def test_an_index_of_conllu_gives_the_corpus_answers_and_lemmas(cli):
    sentences = ["Two/two dogs/dog ran/run home/home ./.", "The/the dog/dog runs/run ./."] * 5
    corpus, index = paths = Path("corpus.conllu"), Path("corpus.index")
    corpus.write_text(
        "".join(f"# newdoc id = d{n % 3}\n{conllu(text)}" for n, text in enumerate(sentences))
    )
    model = train(corpus, model="skipgram", lemmas="corpus")
    model.save("model")
    ntsg.index(model, corpus).save(index)
    ours, theirs = (ntsg.concordance(model, path, "run") for path in paths)
    assert ours == theirs and [use.word for use in ours] == ["ran", "runs"] * 5
    assert ours[0][:3] == ("Two dogs ", "ran", " home .")
    ours, theirs = (cli("tag", "model", path, "--json").out for path in paths)
    assert ours == theirs != ""
    again = train(index, model="skipgram", lemmas="corpus")
    assert_same_parameters(model, again)
    assert again.count("ran") == 10
