"""A table has no mark, so it must not be written where a later run would read it as text."""

from pathlib import Path

import pytest

from ntsg.cli.app import run


@pytest.fixture
def ntsg_command(model_file, texts, tmp_path, monkeypatch):
    """Runs a command in a folder that has the corpus `c`, and returns its exit status."""
    monkeypatch.chdir(tmp_path)
    Path("c/old").mkdir(parents=True)
    for number, text in enumerate(texts[:40]):
        Path(f"c/{1990 + number % 2}_{number}.txt").write_text(text)
    return lambda line: run([str(model_file) if word == "M" else word for word in line.split()])


@pytest.mark.parametrize(
    "line",
    [
        "concordance M bank --corpus c --csv c/uses.txt",
        "concordance M bank --corpus . --csv uses.csv",
        "concordance M bank --corpus c/old/.. --csv c/old/uses.csv",
        "compare M c --fields {year}_*.txt --by year --csv c",
        "report M bank --corpus c -o r.html --csv c/old",
        "report M bank --corpus c -o r.html --csv c/new",
    ],
)
def test_a_table_is_not_written_into_the_folder_that_is_read(ntsg_command, line, capsys):
    before = set(Path().rglob("*"))
    assert ntsg_command(line) == 1
    assert "within the corpus folder" in capsys.readouterr().err
    assert set(Path().rglob("*")) == before


@pytest.mark.parametrize(
    "rest",
    ["c --csv c.csv", "c/1990_0.txt --csv c/uses.csv", "c --force --csv c/uses.csv"],
    ids=["beside the folder", "beside a named file", "by force"],
)
def test_where_a_table_may_be_written(ntsg_command, rest):
    assert ntsg_command(f"concordance M bank --corpus {rest}") == 0
    assert Path(rest.split()[-1]).read_text("utf-8-sig").startswith("before,word,after")
