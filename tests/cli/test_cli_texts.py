import json
from pathlib import Path

import numpy as np
import pytest
from scipy.sparse import load_npz


@pytest.fixture
def lines(cli, texts):
    """Enough for several batches, with blank and unknown texts among them."""
    lines = ["", "Bank, zzz!", "zzz", *texts[:600], " "]
    Path("in.txt").write_text("\n".join(lines) + "\n")
    return lines


def test_tag_keeps_a_line_for_each_text(cli, model, model_file, lines):
    tagged = cli("tag", model_file, "in.txt", "--json").out.splitlines()
    assert list(map(json.loads, tagged)) == [
        {"origin": f"in.txt:{line}", "tokens": [token._asdict() for token in tokens]}
        for line, tokens in enumerate(model.tag_batch(lines), 1)
    ]
    rows, bank = cli("tag", model_file, "in.txt").rows, model.tag(lines[1])[0]
    assert len(rows) == len(lines)
    assert rows[:2] == [[], [f"Bank/{bank.topic}/{bank.sense}", "zzz/-/-"]]


def test_embed_writes_the_librarys_rows(cli, model, model_file, lines):
    assert cli("embed", model_file, "in.txt", "-o", "v.npy").rows == []
    np.testing.assert_array_equal(np.load("v.npy"), model.document_vectors(lines), strict=True)
    assert cli("embed", model_file, "in.txt", "-o", "v.npz").status == 0
    blocks = model.document_vectors(lines, "blocks")
    np.testing.assert_array_equal(load_npz("v.npz").toarray(), blocks.toarray(), strict=True)
    assert sorted(file.name for file in Path().iterdir()) == ["in.txt", "v.npy", "v.npz"]


@pytest.mark.parametrize(("name", "load"), [("v.npy", np.load), ("v.npz", load_npz)])
def test_no_texts_give_no_rows(cli, model_file, name, load):
    Path("empty.txt").touch()
    assert cli("embed", model_file, "empty.txt", "-o", name).status == 0
    assert load(name).shape[0] == 0


def test_a_late_error_leaves_the_earlier_output(cli, model_file, texts):
    Path("in.txt").write_bytes("\n".join([*texts, "café"]).encode("latin-1"))
    Path("v.npy").write_text("earlier")
    command = "embed", model_file, "in.txt", "-o", "v.npy", "--force"
    assert f"in.txt:{len(texts) + 1}" in cli(*command).refusal
    assert Path("v.npy").read_text() == "earlier" and len(list(Path().iterdir())) == 2
    assert cli(*command, "--encoding", "latin-1").status == 0


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("embed m.npy in.npy -o in.npy", "one of the inputs"),
        ("embed m.npy in.npy -o link.npy", "one of the inputs"),
        ("embed m.npy in.npy -o m.npy", "one of the inputs"),
        ("embed m.npy in.npy -o other.npy", "holds an ntsg model"),
        ("embed m.npy in.npy -o v.npy --method blocks", ".npz"),
        ("export m.npy -o m.npy", "one of the inputs"),
    ],
)
def test_outputs_that_are_refused(cli, model_file, arguments, cause):
    files = dict.fromkeys(["m.npy", "other.npy"], model_file.read_bytes()) | {"in.npy": b"bank"}
    for name, content in files.items():
        Path(name).write_bytes(content)
    Path("link.npy").hardlink_to("in.npy")
    assert cause in cli(*arguments.split()).refusal
    assert all(Path(name).read_bytes() == content for name, content in files.items())


def test_export(cli, model_file):
    assert cli("export", model_file, "-o", "v", "--format", "numpy", "--senses").rows == []
    assert "bank#0" in Path("v.vocab.txt").read_text().split()


def test_a_skipped_file_is_named(cli, model_file):
    Path("scans").mkdir()
    Path("scans/a.txt").write_text("bank")
    Path("scans/b.png").write_bytes(b"\0\0")
    outcome = cli("tag", model_file, "scans")
    assert len(outcome.rows) == 1 and "b.png" in outcome.err


def test_json_passes_a_records_fields_through(cli, model_file):
    Path("in.jsonl").write_text('{"id": 7, "tags": ["a"], "text": "bank"}')
    tagged = cli("tag", model_file, "in.jsonl", "--json").json
    assert tagged.pop("tokens")[0]["text"] == "bank"
    assert tagged == {"origin": "in.jsonl:1", "id": 7, "tags": ["a"]}

    Path("in.jsonl").write_text('{"origin": "Peru", "tokens": 1, "text": "bank"}')
    tagged = cli("tag", model_file, "in.jsonl", "--json").json
    assert tagged.pop("tokens")[0]["text"] == "bank"
    assert tagged == {"text origin": "in.jsonl:1", "origin": "Peru", "field tokens": 1}


def test_a_folders_reader_passes_over_our_own_outputs(cli, model_file):
    Path("a.txt").write_text("the river1 bank " * 5)
    expected = cli("tag", model_file, ".").out
    assert cli("report", model_file, "the", "-o", "r.html").status == 0
    for _ in range(2):
        assert cli("train", ".", "-o", "m", "--model", "skipgram", "--epochs", 1).status == 0
    status, out, err = cli("tag", model_file, ".")
    assert (status, out) == (0, expected) and "passed over 2 files" in err
    assert cli("tag", model_file, *Path().iterdir()).out == expected
    assert "m is an ntsg model" in cli("tag", model_file, "m").refusal
