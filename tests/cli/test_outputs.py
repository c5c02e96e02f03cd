"""A command replaces its own earlier output, and any other file only by force."""

import gc
import os
import re
import subprocess
import sys
import zipfile
from io import BytesIO
from pathlib import Path

import numpy as np
import pytest
from scipy.sparse import load_npz, save_npz

import ntsg
from ntsg.cli.app import run
from ntsg.export import export
from ntsg.io.marks import MATRIX_COMMENT, marked_kind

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
    has_room_for_marks = command.startswith(("plot", "train", "lda")) or ".npz" in command
    assert all(marked_kind(tmp_path / name) for name in COMMANDS[command]) == has_room_for_marks
    assert run(arguments) == (0 if has_room_for_marks else 1)


@pytest.fixture
def folder(cli, model_file, texts):
    Path("c.txt").write_text("\n".join(texts[:40]))
    Path("m.ntsg").write_bytes(model_file.read_bytes())
    Path("m.toml").write_text("[bank.money]\nfrom = [0]\n")


@pytest.mark.usefixtures("folder")
def test_a_users_matrices_and_vectors_look_like_ours_but_are_kept(cli):
    assert cli("embed", "m.ntsg", "c.txt", "-o", "ours.npz").status == 0
    save_npz("bert.npz", load_npz("ours.npz"))
    np.save("bert.npy", np.ones((3, 4), "f4"))
    Path("theirs.vec").write_text("1 2\nbank 0.5 1\n")
    Path("table.tsv").write_text("1\t2\n3\t4\n")
    for command, name, reason in [
        ("embed m.ntsg c.txt", "bert.npz", "not an ntsg matrix"),
        ("embed m.ntsg c.txt", "bert.npy", "no room for a mark"),
        ("export m.ntsg", "bert.npy", "no room for a mark"),
        ("export m.ntsg", "theirs.vec", "no room for a mark"),
        ("export m.ntsg", "table.tsv", "no room for a mark"),
    ]:
        before = Path(name).read_bytes()
        assert reason in cli(*command.split(), "-o", name).refusal
        assert Path(name).read_bytes() == before


# Each command names the file `kept` as an input, and would write to OUT.
READERS = [
    "train kept -o OUT",
    "train c.txt --init kept -o OUT",
    "train c.txt --phrase-list kept -o OUT",
    "train c.txt --stopwords kept -o OUT",
    "train c.txt --metadata kept -o OUT",
    "train c.txt --topic-corpus kept -o OUT",
    "lda c.txt --phrase-list kept -o OUT",
    "lda c.txt --stopwords kept -o OUT",
    "lda --gibbslda c.txt kept -o OUT",
    "define m.ntsg kept -o OUT",
    "define m.ntsg m.toml --corpus c.txt --metadata kept -o OUT",
    "index m.ntsg c.txt --metadata kept -o OUT",
    "concordance m.ntsg bank --corpus c.txt --metadata kept --csv OUT",
    "senses m.ntsg bank --corpus c.txt --metadata kept --draft OUT",
    "embed m.ntsg c.txt --metadata kept -o OUT",
]


@pytest.mark.usefixtures("folder")
@pytest.mark.parametrize("command", READERS)
@pytest.mark.parametrize("link", [None, Path.symlink_to, Path.hardlink_to])
def test_not_even_force_replaces_an_input(cli, command, link):
    if link is Path.symlink_to and sys.platform == "win32":
        pytest.skip("symbolic links need a privilege")
    Path("kept").write_text("my only copy\n")
    if link:
        link(Path("link"), "kept")
    arguments = command.replace("OUT", "link" if link else "kept").split()
    assert "one of the inputs" in cli(*arguments, "--force").refusal
    assert Path("kept").read_text() == "my only copy\n"


@pytest.mark.usefixtures("folder")
@pytest.mark.parametrize(
    "command", ["report m.ntsg bank --corpus c.txt -o r.html", "compare m.ntsg c.txt --by year"]
)
def test_a_reports_tables_never_replace_the_metadata(cli, command):
    Path("groups.csv").write_text(table := "file,year\nc.txt,1950\n")
    flags = "--metadata", "groups.csv", "--csv", ".", "--force"
    assert "one of the inputs" in cli(*command.split(), *flags).refusal
    assert Path("groups.csv").read_text() == table


@pytest.mark.usefixtures("folder")
@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's /dev/stdin")
@pytest.mark.parametrize(
    "arguments", ["train - -o", "index m.ntsg - -o", "senses m.ntsg bank --corpus - --draft"]
)
def test_a_file_on_standard_input_is_an_input(arguments):
    command = [sys.executable, "-m", "ntsg", *arguments.split(), "c.txt", "--force"]
    environment = os.environ | {"PYTHONPATH": str(Path(ntsg.__file__).parents[1])}
    with Path("c.txt").open() as corpus:
        done = subprocess.run(
            command, stdin=corpus, capture_output=True, env=environment, check=False
        )
    assert b"one of the inputs" in done.stderr


@pytest.mark.usefixtures("folder")
@pytest.mark.parametrize(
    ("name", "command"),
    [
        ("v.bin", "export v.bin -o v.bin"),
        ("v.vocab.txt", "export v.vocab.txt -o v.npy"),
        ("v.labels.tsv", "export v.labels.tsv -o v.tsv"),
        ("v.npy", "embed v.npy c.txt -o v.npy"),
        ("p.png", "plot p.png bank -o p.png"),
        ("r.html", "report r.html bank -o r.html"),
        ("groups.csv", "report groups.csv bank -o r.html --csv ."),
    ],
)
def test_the_model_is_an_input(cli, name, command):
    Path("m.ntsg").rename(name)
    assert "one of the inputs" in cli(*command.split(), "--force").refusal
    assert marked_kind(Path(name)) == "model"


def test_a_model_is_protected_in_python_for_as_long_as_it_is_loaded(model, tmp_path):
    model.save(tmp_path / "m.bin")
    loaded = ntsg.load(tmp_path / "m.bin")
    with pytest.raises(FileExistsError, match="one of the inputs"):
        export(loaded, tmp_path / "m.bin", force=True)
    del loaded
    gc.collect()
    export(model, tmp_path / "m.bin", force=True)


@pytest.mark.usefixtures("folder")
@pytest.mark.parametrize(
    "command", ["train c.txt --init m.ntsg --epochs 1", "define m.ntsg --granularity fine"]
)
def test_a_model_gives_way_to_its_next_version(cli, command):
    before = Path("m.ntsg").read_bytes()
    assert cli(*command.split(), "-o", "m.ntsg").status == 0
    assert Path("m.ntsg").read_bytes() != before


GENERATOR = '<meta name="generator" content="ntsg">'


@pytest.mark.parametrize(
    "text",
    [
        "1 2\nbuckle my shoe\n",
        "1\t2\n3\t4\n",
        "3/4/21 5/6/22\n",
        "<!doctype html><title>ntsg</title>",
        f"<!doctype html><html><head><!-- {GENERATOR} -->",
        f"<!doctype html><html><head></head><body><xmp>{GENERATOR}</xmp>",
        "Notes\n# Word senses, drafted by ntsg.\n",
    ],
)
def test_a_users_text_is_not_taken_for_an_output(tmp_path, text):
    (tmp_path / "file").write_text(text)
    assert marked_kind(tmp_path / "file") is None


def drawn(format, **metadata):
    from matplotlib.figure import Figure

    Figure((1, 1)).savefig(picture := BytesIO(), format=format, metadata=metadata)
    return picture.getvalue()


def test_a_file_that_mentions_ntsg_or_embeds_our_output_is_the_users(tmp_path):
    ours = drawn("pdf", Creator="ntsg")
    with zipfile.ZipFile(archive := BytesIO(), "w") as members:
        members.writestr("notes.txt", MATRIX_COMMENT)
        members.comment = b"Not: " + MATRIX_COMMENT
    for content in [
        drawn("svg", Title="ntsg"),
        drawn("png", Software="ntsg-viewer"),
        drawn("png", Title="ntsg"),
        drawn("pdf", Title="ntsg"),
        re.sub(rb"/Info \d+", b"/Info 99", ours),  # as a paper keeps its figure's metadata
        ours + b"99 0 obj\n<< /Subtype /Highlight >>\nendobj\n%%EOF\n",  # annotated since
        archive.getvalue(),
    ]:
        (tmp_path / "file").write_bytes(content)
        assert marked_kind(tmp_path / "file") is None
    (tmp_path / "file").write_bytes(ours)
    assert marked_kind(tmp_path / "file") == "picture"
