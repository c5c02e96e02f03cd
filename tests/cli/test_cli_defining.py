import tomllib
from pathlib import Path

import pytest

RIVER = "river1 river2 river3 bank river4 river5 river6"
MUSIC = RIVER.replace("river", "music")


@pytest.fixture
def draft(cli, model_file, corpus_file):
    assert (
        cli("senses", model_file, "bank", "--corpus", corpus_file, "--draft", "s.toml").status == 0
    )
    return Path("s.toml")


def test_a_draft_left_as_it_is_only_names_the_senses(cli, model_file, draft):
    names = list(tomllib.loads(draft.read_text())["bank"])
    assert cli("define", model_file, draft, "-o", "new").status == 0
    (before,), (after,) = (
        cli("senses", path, "bank", "--json").json for path in (model_file, "new")
    )
    assert [sense["name"] for sense in after["senses"]] == names
    for key in ("id", "share", "neighbors", "topics", "is_name"):
        assert [s[key] for s in after["senses"]] == [s[key] for s in before["senses"]]


def test_an_edited_draft_reaches_tags_and_can_be_drafted_again(cli, model_file, corpus_file, draft):
    text = draft.read_text().replace('  # "', '  "')  # every passage becomes an example
    text += '[bank."brass band"]\ncues = ["music7", "music8", "music9"]\n'
    draft.write_bytes(
        b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode()
    )  # as Notepad may save it
    status, out, _ = cli("define", model_file, draft, "--corpus", corpus_file, "-o", "new")
    assert (
        status == 0 and "accuracy is unknown" in out and "clearest  " in out and "random    " in out
    )
    Path("texts.txt").write_text(f"{MUSIC}\n{RIVER.replace('river', 'sport')} xyzzy")
    assert cli("senses", "new", "bank", "--draft", "again.toml").status == 0
    assert cli("define", "new", "again.toml", "-o", "newer").status == 0
    music, sport = cli("tag", "newer", "texts.txt").rows
    assert music[3].endswith("/brass_band") and sport[3].endswith("/?") and sport[-1] == "xyzzy/-/-"


def test_a_draft_is_never_replaced_unasked(cli, model_file, draft):
    assert "--force" in cli("senses", model_file, "bank", "--draft", draft).refusal
    assert cli("senses", model_file, "the", "--draft", draft, "--force").status == 0


def test_granularity_alone_needs_no_file(cli, model_file):
    assert cli("define", model_file, "--granularity", "fine", "-o", "fine").status == 0
    assert cli("senses", "fine", "bank", "--draft", "s.toml").status == 0
    assert '_granularity = "fine"' in Path("s.toml").read_text()
    assert "--granularity" in cli("define", model_file, "-o", "same").refusal


@pytest.mark.parametrize(
    ("text", "line", "cure"),
    [
        ('[bank.a]\nexamples = [\n"river1 bank"\n"river2 bank"]', 4, "commas"),
        ("[bank.a]\nexamples = [“river1 bank”]", 2, "straight quotes"),
        ("[bank.a]\nfrom = [0]\n[bank.a]\nfrom = [1]", 3, "name of its own"),
        (
            '[bank.a]\nfrom = [0]\n\n[bank.b]\nexample = ["x"]',
            5,
            "use from, examples, checked, cues",
        ),
        ("[bank.a]\nfrom = [0]\n[bank.b]\n\nfrom = [5]", 5, "the last is 1"),
        ('[bank.a]\nexamples = [\n"river1 bank",\n"xyzzy bank"]', 4, "longer example"),
        ('[bank.a]\nfrom = [0]\nexamples = [\n"in [[river1]] the [[bank]]"]', 4, "twice"),
        ("[bank.a]\nfrom = [0.5]", 2, "numbers"),
        ("[bank.a]\nfrom = [0]\n[bank.b]\n", 3, "an example"),
        ("\n[bannk.a]\nfrom = [0]", 2, "did you mean 'bank'"),
        ("\n[bank]\nfrom = [0]", 2, "[bank.name]"),
        ('_model = "0"\n[bank.a]\nfrom = [0]', 3, "another model"),
    ],
)
def test_a_mistake_gets_its_line_and_a_cure(cli, model_file, text, line, cure):
    Path("s.toml").write_text(text, "utf-8")
    refusal = cli("define", model_file, "s.toml", "-o", "new").refusal
    assert f"s.toml:{line}: " in refusal and cure in refusal
    assert not Path("new").exists()


def test_the_offered_uses_once_checked_give_the_accuracy(cli, model_file, corpus_file):
    tables = {"money": "from = [0]\nchecked = [\n", "river": "from = [1]\nchecked = [\n"}

    def define():
        Path("s.toml").write_text("".join(f"[bank.{n}]\n{t}]\n" for n, t in tables.items()))
        return cli("define", model_file, "s.toml", "--corpus", corpus_file, "-o", "new").out

    first = define()
    assert "accuracy is unknown" in first
    for line in first.partition("Random uses to check")[2].splitlines():
        if "[[" in line:
            tables["money" if "money" in line else "river"] += line + "\n"
    assert "About 100% of uses get the right sense (95% interval 84" in define()
