"""A command replaces its own earlier output, and any other file only by force."""

import pytest

from ntsg.cli.app import run
from ntsg.io.marks import marked_kind

COMMANDS = {
    "export MODEL -o v.vec": ["v.vec"],
    "export MODEL -o v.bin": ["v.bin"],
    "export MODEL -o v.tsv": ["v.tsv", "v.labels.tsv"],
    "export MODEL -o v.npy --senses": ["v.npy", "v.vocab.txt"],
    "embed MODEL c.txt -o v.npy": ["v.npy"],
    "embed MODEL c.txt -o v.npz": ["v.npz"],
    "plot MODEL bank -n 2 -o p.png": ["p.png"],
    "plot MODEL bank -n 2 -o p.svg": ["p.svg"],
    "plot MODEL bank -n 2 -o p.pdf": ["p.pdf"],
    "report MODEL the -o r.html --csv .": ["r.html", "groups.csv"],
    "train c.txt -o m --model skipgram --dim 4 --epochs 1": ["m"],
    "lda c.txt -o t --topics 2": ["t"],
}


@pytest.mark.parametrize("command", COMMANDS)
def test_only_force_replaces_a_file_of_the_users(command, model_file, texts, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "c.txt").write_text("\n".join(texts[:40]))
    arguments = [str(model_file) if word == "MODEL" else word for word in command.split()]
    for name in COMMANDS[command]:
        (tmp_path / name).write_text("id\ttext\n1\tmine\n")
        assert run(arguments) == 1
        assert "mine" in (tmp_path / name).read_text()
        assert run([*arguments, "--force"]) == 0
    has_room_for_marks = command.startswith(("plot", "train", "lda"))
    assert all(marked_kind(tmp_path / name) for name in COMMANDS[command]) == has_room_for_marks
    assert run(arguments) == (0 if has_room_for_marks else 1)


@pytest.mark.parametrize(
    "text",
    ["1 2\nbuckle my shoe\n", "1\t2\n3\t4\n", "3/4/21 5/6/22\n", "<!doctype html><title>Words"],
)
def test_a_users_text_is_not_taken_for_an_output(tmp_path, text):
    (tmp_path / "file").write_text(text)
    assert marked_kind(tmp_path / "file") is None
