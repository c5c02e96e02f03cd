"""The commands on a file of word vectors, and on a model of ids."""

from pathlib import Path


def test_the_commands_on_static_vectors_take_a_file_of_them(cli):
    Path("v.vec").write_bytes("café 1 0\ncafè 1 1\ntea 0 1\n".encode("latin-1"))
    Path("pairs.txt").write_text("café cafè 3\ncafé tea 1\ncafé café 4\n", encoding="utf-8")
    assert "--encoding" in cli("similar", "v.vec", "tea").refusal
    latin = "--encoding", "latin-1"
    assert cli("similar", "v.vec", "tea", *latin).rows[1] == ["cafè", "0.707"]
    assert cli("similarity", "v.vec", "tea", "café", *latin).rows == [["0.000"]]
    assert cli("info", "v.vec", "--json", *latin).json["words"] == 3
    scores = cli("eval", "v.vec", "pairs", "pairs.txt", "--no-intervals", "--json", *latin).json
    assert round(scores[0]["value"]) == 100
    assert cli("export", "v.vec", "-o", "v.bin", *latin).status == 0
    assert cli("similar", "v.bin", "tea").rows[1][0] == "cafè"
    assert "one of the inputs" in cli("export", "v.bin", "-o", "v.bin", "--force").refusal
    assert "static vectors alone" in cli("senses", "v.bin", "tea").refusal


def test_ids_are_spelt_in_decimal(cli):
    Path("walks.txt").write_text("7 -3 7 -3 -1\n" * 20)
    assert cli("train", "walks.txt", "--ids", "--dim", 8, "-o", "m").status == 0
    assert [row["word"] for row in cli("similar", "m", 7, "--json").json] == ["-3"]
