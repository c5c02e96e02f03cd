"""`ntsg index` and `ntsg concordance`, and the other commands on an index."""

import csv
import json
import tomllib
from pathlib import Path

import pytest
from rich.cells import cell_len

import ntsg


@pytest.fixture
def corpus(cli, model_file, texts):
    """news.jsonl, and its index news.index."""
    records = [
        {"text": text, "year": 1950 + number // 100, "email": "someone@example.org"}
        for number, text in enumerate(texts[:400])
    ]
    Path("news.jsonl").write_text("\n".join(map(json.dumps, records)))
    assert cli("index", model_file, "news.jsonl", "-o", "news.index").status == 0
    return records


def test_the_table_the_json_and_the_csv_have_the_librarys_uses(cli, model, model_file, corpus):
    flags = "--sense", 0, "--where", "year=1951..", "--sample", 9, "--seed", 3, "--sort", "right"
    line = "concordance", model_file, "Bank", "--corpus", "news.index", *flags
    uses = ntsg.concordance(
        model, "news.jsonl", "bank", 0, {"year": "1951.."}, 9, seed=3, sort="right"
    )
    unset = dict.fromkeys(["name", "phrase", "subsense"])
    assert cli(*line, "--json").json == [use._asdict() | unset for use in uses]
    table = cli(*line)
    assert [row[-2:] for row in table.rows[1:]] == [[u.origin, str(u.fields["year"])] for u in uses]
    assert "a random sample of 9" in table.err
    assert cli(*line, "--csv", "uses.csv").rows == []
    with Path("uses.csv").open(encoding="utf-8-sig", newline="") as file:
        assert [row["before"] for row in csv.DictReader(file)] == [use.before for use in uses]
    assert "--force" in cli(*line, "--csv", "uses.csv").refusal


def test_lines_align_on_the_word_and_stay_text(cli, model_file):
    Path("a.txt").write_text(f"bank\n日本語 \x1b[2J bank x\n{'é' * 99} the bank\n", "utf-8")
    lines = cli("concordance", model_file, "bank", "--corpus", "a.txt").out.splitlines()[1:]
    assert [cell_len(line.partition("[bank]")[0]) for line in lines] == [45] * 3
    assert "\x1b" not in "".join(lines)
    assert cli("concordance", model_file, "river1", "--corpus", "a.txt", "--json").json == []


def test_commands_print_the_same_from_an_index_and_no_unnamed_field(cli, model_file, corpus):
    def outputs(source):
        draft, page = Path(f"{source}.toml"), Path(f"{source}.html")
        printed = [
            cli("concordance", model_file, "bank", "--corpus", source, "--json"),
            cli("senses", model_file, "bank", "--corpus", source, "--by", "year", "--draft", draft),
            cli("senses", model_file, "bank", "--corpus", source, "--by", "year", "--json"),
            cli("define", model_file, draft, "--corpus", source, "-o", "new"),
            cli("compare", model_file, source, "--by", "year", "--word", "bank"),
            cli("report", model_file, "bank", "--corpus", source, "-o", page),
        ]
        assert [outcome.status for outcome in printed] == [0] * len(printed)
        return [*(o.out for o in printed), draft.read_text("utf-8"), page.read_text("utf-8")]

    expected = outputs("news.jsonl")
    assert outputs("news.index") == expected and "example.org" not in "".join(expected)


def test_an_output_never_replaces_an_input(cli, model_file, corpus):
    assert "inputs" in cli("index", model_file, "news.jsonl", "-o", "news.jsonl", "--force").refusal
    line = "concordance", model_file, "bank", "--corpus", "news.index"
    assert "inputs" in cli(*line, "--csv", "news.index", "--force").refusal
    assert "--corpus" in cli(*line[:3]).refusal


def test_a_draft_names_a_sense_after_its_collocation_and_marks_random_uses(cli, model_file):
    lines = [f"river{n} river{n + 1} river{n + 2}. Bank river39" for n in range(30)]
    Path("a.txt").write_text("\n".join(lines).replace("river39", "of"))
    assert cli("senses", model_file, "bank", "--corpus", "a.txt", "--draft", "s.toml").status == 0
    draft = Path("s.toml").read_text("utf-8")
    assert tomllib.loads(draft)["bank"]["bank of"]["from"] == [1]
    assert "bank of (30)" in draft and draft.count("# Random uses:") == 1
