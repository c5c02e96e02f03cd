"""Bad input gets one line, and a bug of ours gets its traceback."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

PLANTED = """
import ntsg.cli, ntsg.io.stored

def planted_bug(*arguments, **keywords):
    raise {error}("planted")

ntsg.io.stored.Stored.part = planted_bug
ntsg.cli.main()
"""


@pytest.mark.parametrize("error", ["ValueError", "AttributeError"])
def test_a_bug_shows_its_traceback(model_file, error):
    command = [sys.executable, "-c", PLANTED.format(error=error), "info", model_file]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 1 and "in planted_bug" in done.stderr
    assert done.stderr.splitlines()[-1] == f"{error}: planted"


XML = '<?xml version="1.0" encoding="{}"?><a/>'
INFINITE = '{"word": "a", "sense": 1, "text": "a", "start": 0, "end": 1e999}'


@pytest.mark.parametrize(
    ("name", "path", "files", "cause"),
    [
        ("scws", "s", {"s": "x\ta\tn\tb\tn\t<b>a</b>\t<b>b</b>\t1"}, "line 1"),
        ("wic", ".", {"train/train.data.txt": "a\tN\tx-1\ta b\ta b"}, "line 1"),
        ("pairs", "s", {"s": "a,b,1\rc,d,2\r"}, "line 1"),
        ("pairs", "s", {"s": "# nothing"}, "no rated pairs"),
        ("semeval", ".", {"contexts/a.xml": XML.format("nonesuch")}, "a.xml"),
        ("semeval", ".", {"contexts/a.xml": XML.format("shift_jis")}, "a.xml"),
        ("senses", "s.jsonl", {"s.jsonl": INFINITE}, "s.jsonl"),
        ("classification", "s", {"s/train/a/1": "bank", "s/test/a/1": "the"}, "two classes"),
    ],
)
def test_a_malformed_set_gets_one_line(cli, model_file, name, path, files, cause):
    for file, text in files.items():
        Path(file).parent.mkdir(parents=True, exist_ok=True)
        Path(file).write_bytes(text.encode())
    assert cause in cli("eval", model_file, name, path).refusal


def test_a_malformed_vector_gets_one_line(cli, model_file):
    np.save("records.npy", np.zeros(24, "f4,f4"))
    np.save("good.npy", np.ones(24))
    Path("header.npy").write_bytes(Path("good.npy").read_bytes().replace(b"}", b"("))
    Path("empty.npy").touch()
    for name in ("records.npy", "header.npy", "empty.npy"):
        assert "not a .npy file" in cli("similar", model_file, "--vector", name).refusal


def test_vectors_with_a_word_for_a_number_get_one_line(cli, corpus_file):
    Path("v.vec").write_text("a 1 2\nb one 2\n")
    assert "'one'" in cli("train", corpus_file, "--init", "v.vec", "-o", "m").refusal
