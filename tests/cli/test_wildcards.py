import pytest

from ntsg.cli.wildcards import expand_wildcards


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ("train part-*.txt -o m", "train part-1.txt part-2.txt -o m"),
        ("train part-?.txt [old]*", "train part-1.txt part-2.txt [old].txt"),
        ("train . --include *.txt --exclude part-*", "train . --include *.txt --exclude part-*"),
        ("similar m why? part-[12].txt", "similar m why? part-[12].txt"),
    ],
)
def test_only_patterns_that_name_files_are_expanded(given, expected, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("part-2.txt", "part-1.txt", "[old].txt"):
        (tmp_path / name).touch()
    assert expand_wildcards(given.split()) == expected.split()
