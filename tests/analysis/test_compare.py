"""Comparing groups of documents: planted change is found and dated, and chance is not."""

import csv
import json
import re
import shutil
import subprocess
from itertools import permutations

import numpy as np
import planted
import pytest
from hypothesis import given
from hypothesis import strategies as st
from ntsg.analysis.contrast import Table, contrast

import ntsg
from ntsg.analysis.groups import covering
from ntsg.analysis.shares import adjusted
from ntsg.backends import get_backend
from ntsg.cli.app import run
from ntsg.corpus.indexing import PIECE_LENGTH
from ntsg.io.marks import marked_kind
from ntsg.report.changes import TABLES, report_changes
from ntsg.report.passages import survey

TURN = 1962


def record(number, text):
    """From the turn on, a word of sport is one of music too; and in the East, one of money."""
    year, bloc = 1950 + number // 60, ["East", "West", "South"][number // 4 % 3]
    if year >= TURN:
        text = re.sub(r"\bmusic0\b", "sport0", text)
    if bloc == "East":
        text = re.sub(r"\bmoney1\b", "river1", text)
    return {"text": text, "date": f"{year}-{1 + number % 12:02}-15", "bloc": bloc}


RECORDS = [record(*numbered) for numbered in enumerate(planted.documents())]


def compare(model, corpus=RECORDS, *arguments, **keywords):
    return ntsg.compare(model, corpus, *arguments, progress=False, **keywords)


def significant(found):
    """But for the slight changes of the words in whose contexts a planted one stands."""
    return [change.word for change in found.changes if change.significant and change.score > 0.02]


@pytest.fixture(scope="module")
def model():
    return ntsg.train(RECORDS, dim=24, topics=4, threads=1, progress=False)


@pytest.fixture(scope="module")
def by_year(model):
    return compare(model, iter(RECORDS), "date:year")


@pytest.fixture(scope="module")
def files(model, tmp_path_factory):
    folder = tmp_path_factory.mktemp("compare")
    model.save(folder / "model.ntsg")
    (folder / "news.jsonl").write_text("\n".join(map(json.dumps, RECORDS)))
    return [str(folder / name) for name in ("model.ntsg", "news.jsonl")]


def test_a_planted_change_leads_and_is_dated(by_year):
    first, second, *_ = by_year.changes
    assert (first.word, first.when, first.significant) == ("sport0", str(TURN), True)
    assert second.high < first.low < first.score < first.high < 1
    assert significant(by_year) == ["sport0"]
    assert [group[1:] for group in by_year.groups] == [(60, 3600)] * 20


def test_the_account_says_what_changed(by_year):
    account = by_year.explain("SPORT0")
    assert [side.label for side in account.sides] == ["1950–1961", "1962–1969"]
    verdicts = {planted.theme_of(s.sense.neighbors[0]): s.verdict for s in account.senses[:-1]}
    assert verdicts == {"sport": "shifted", "music": "gained"}
    assert account.sides[1].rate > 1.5 * account.sides[0].rate
    assert max(d.value for d in account.drift[:12]) < 0.3 < min(d.value for d in account.drift[12:])
    for period in account.periods:
        is_late = int(period.label[:4]) >= TURN
        assert ("music" in map(planted.theme_of, period.neighbors + period.collocates)) == is_late
        for quote in period.passages:
            source = RECORDS[int(re.search(r"\d+", quote.origin)[0]) - 1]
            assert (quote.before + quote.word + quote.after).strip("… ") in source["text"]
            assert quote.fields["date"] == source["date"] and quote.group == source["date"][:4]


def test_a_word_with_one_sense_can_change_too():
    classic = ntsg.train(RECORDS, model="skipgram", dim=24, threads=1, progress=False)
    found = compare(classic, RECORDS, "date:year")
    assert significant(found) == ["sport0"] and found.topics == []
    assert len(found.explain("sport0").senses) == 2


def test_groups_in_no_order_name_the_one_that_stands_out(model):
    found = compare(model, RECORDS, "bloc")
    assert (found.changes[0].word, found.changes[0].where, found.changes[0].when) == (
        "river1",
        "East",
        None,
    )
    assert [side.label for side in found.explain("river1").sides] == ["the others", "East"]
    assert significant(compare(model, RECORDS, "bloc", between=["West", "South"])) == []


def test_groups_are_crossed_filtered_merged_and_ordered(model):
    crossed = compare(model, RECORDS, ["bloc", "date:decade"], where={"bloc": ["East", "West"]})
    assert [g.label for g in crossed.groups] == [
        f"{b} / 19{d}0s" for b in ("East", "West") for d in "56"
    ]
    assert set(significant(crossed)) == {"sport0", "river1"} and crossed.left_out == 400
    spans = compare(model, RECORDS, "date:year", ["sport0"], between=["1962..", "..1955"])
    assert [group[:2] for group in spans.groups] == [("1962..", 480), ("..1955", 360)]
    line = compare(
        model, RECORDS, "bloc", ["river1"], between=["West", "South", "East"], ordered=True
    )
    assert line.changes[0].when == "East"
    months = compare(model, RECORDS, "date:month", ["sport0"], where={"date:year": "1960..1963"})
    assert len(months.groups) == 48 and months.changes[0].when[:4] in ("1961", "1962")


def test_a_short_period_beside_a_long_one_loses_no_word(model):
    groups = RECORDS[:16], RECORDS[16:]
    dated, named = (
        compare(model, dict(zip(two, groups, strict=True))) for two in (["1990", "2020"], "ab")
    )
    assert dated.ordered and {c.word for c in dated.changes} == {c.word for c in named.changes}


def test_a_long_document_counts_once(model):
    books = {
        name: [" ".join(r["text"] for r in RECORDS) + "." * n for n in range(5)] for name in "ab"
    }
    selection = compare(model, books, words=["bank"])._selection
    assert len(books["a"][0]) > PIECE_LENGTH and selection.document_frequencies.max() == 10


@given(*[st.decimals(-20, 20, places=2).map(lambda number: f"{number.normalize():f}")] * 3)
def test_a_range_of_numbers_holds_those_between_its_ends(first, label, last):
    is_within = float(first) <= float(label) <= float(last)
    assert bool(covering([f"{first}..{last}"], label)) == is_within


def test_a_dict_gives_what_a_field_gives(model):
    corpora = {bloc: [r for r in RECORDS if r["bloc"] == bloc] for bloc in ("West", "East")}
    ours, theirs = compare(model, corpora), compare(model, RECORDS, "bloc", between=list(corpora))
    assert ours.groups == theirs.groups and significant(ours) == significant(theirs) == ["river1"]


def test_threads_change_nothing(model, by_year):
    other = compare(ntsg.Model(model.parts, threads=3), RECORDS, "date:year")
    assert other.changes == by_year.changes


@pytest.mark.parametrize("chances", [[0.5, 0.5], [0.1, 0.9], [0.125] * 8])
@pytest.mark.parametrize("ordered", [False, True])
def test_chance_scores_nothing_even_if_documents_repeat_themselves(
    model, monkeypatch, chances, ordered
):
    monkeypatch.setattr("ntsg.analysis.selection._TOKENS_AT_ONCE", 20_000)
    labels = np.random.default_rng(0).choice(len(chances), len(RECORDS), p=chances)
    records = [
        {"text": f"{r['text']} " * 3, "group": int(g)} for r, g in zip(RECORDS, labels, strict=True)
    ]
    found = compare(model, records, "group", ordered=ordered)
    assert min(change.q for change in found.changes) > 0.05 and len(found.changes) > 140
    assert abs(np.mean([change.score for change in found.changes])) < 0.002


def test_names_and_numerals_are_ranked_apart():
    records = [
        {**r, "text": r["text"].replace("sport0", "Paris").replace("river1 ", "1984 ")}
        for r in RECORDS
    ]
    model = ntsg.train(records, model="skipgram", dim=16, threads=1, progress=False)
    found = compare(model, records, "date:year")
    assert [change.word for change in found.names[:1]] == ["paris"] and "1984" in str(found.names)
    assert significant(found) == []
    assert significant(compare(model, records, "date:year", ["Paris"])) == ["paris"]


def test_a_word_that_is_too_rare_says_so(model):
    found = compare(model, {"a": ["the bank"] * 9, "b": ["the end"] * 9}, words=["bank", "river5"])
    assert [change[1:] for change in found.changes] == [(0, 0, 1, False, None, None, 1, 0)] * 2
    assert found.explain("river5").periods == [] and found.explain("bank").sides[0].occurrences == 9


def test_topics_are_compared_in_the_same_way(model):
    records = [r for r in RECORDS if "money" not in r["text"] or r["date"] < "1958"]
    first, *others = compare(model, records, "date:year", ["bank"]).topics
    assert "money" in first.change.word and first.change.when == "1958"
    assert first.change.significant and first.change.score > 5 * others[0].change.score
    assert first.shares[0].low < 0.25 < first.shares[0].high and first.shares[-1].high < 0.05


@pytest.mark.parametrize(
    ("asked", "cause"),
    [
        ({"by": None}, "name the groups"),
        ({"by": "paper"}, "no record has a value for 'paper'"),
        ({"between": ["East", "North"]}, "no document is in the group 'North'.*'South', 'West'"),
        ({"where": {"bloc": "East"}}, "two groups.*'East'"),
        ({"where": {"block": "East"}}, "no record has a value for 'block'"),
        ({"by": "date:year", "between": ["..1960", "1955.."]}, "lies in both"),
        ({"fdr": 5}, "fdr must be"),
        ({"corpus": RECORDS[:8]}, "no word is in 5 documents"),
    ],
)
def test_what_cannot_be_compared_is_refused(model, asked, cause):
    with pytest.raises(ValueError, match=cause):
        compare(model, **{"by": "bloc"} | asked)


def contrast_of(rows, groups, ordered=False):
    rows = np.pad(np.asarray(rows, np.float32), ((0, 0), (0, 16 - np.shape(rows)[1])))
    return contrast(
        Table(rows, np.zeros(len(rows), int), np.array(groups)),
        np.ones_like,
        ordered,
        get_backend(),
    )


@given(st.integers(0, 2**32), st.integers(5, 9), st.integers(5, 30))
def test_the_score_is_the_mean_over_pairs_of_different_documents(seed, first, second):
    rows = np.random.default_rng(seed).normal(1, 1, (first + second, 3))
    a, b = rows[:first], rows[first:]
    within = sum(np.mean([x @ y for x, y in permutations(side, 2)]) for side in (a, b))
    (score,) = contrast_of(rows, [0] * first + [1] * second).scores
    assert score == pytest.approx(within - 2 * (a @ b.T).mean(), abs=1e-4)


def test_the_p_value_and_the_error_are_those_of_resampling():
    random, groups = np.random.default_rng(0), [0] * 40 + [1] * 80
    rows = random.normal(size=(120, 8)) + 0.2 * np.array(groups)[:, None]
    found = contrast_of(rows, groups)
    shuffled = [contrast_of(random.permutation(rows), groups).scores[0] for _ in range(1500)]
    assert 0.002 < found.p[0] == pytest.approx(np.mean(shuffled >= found.scores), rel=0.6)
    fresh = [
        contrast_of(random.normal(size=(120, 8)) + 0.5 * np.array(groups)[:, None], groups)
        for _ in range(300)
    ]
    assert np.mean([abs(f.scores[0] - 2) < 1.98 * f.errors[0] for f in fresh]) == pytest.approx(
        0.95, abs=0.04
    )


def test_a_groups_shares_can_differ_from_the_training_texts():
    # Every use favours the rare sense three to one, which its prior of a tenth would overrule.
    priors, odds = (
        np.array([0.9, 0.1], "f4"),
        np.array([[0.9, 0.3, 0]] * 40 + [[2.7, 0.1, 0]] * 40, "f4"),
    )
    posteriors = adjusted(odds / odds.sum(axis=1, keepdims=True), priors, np.repeat([0, 1], 40))
    assert posteriors.argmax(axis=1).tolist() == [1] * 40 + [0] * 40


def test_intervals_cover_when_uses_share_documents(model):
    random = np.random.default_rng(0)
    sentences = [
        " ".join(planted.theme_words(theme)[2:26]) + " bank " for theme in ("money", "river")
    ]
    records = [
        {
            "text": sentences[int(random.random() < 0.3)] * random.integers(1, 9),
            "group": number % 150,
        }
        for number in range(3000)
    ]
    (found,) = survey(model, ["bank"], records, by="group", passages=0)
    bounds = np.array([group.share_intervals[1] for group in found.groups])
    assert ((bounds[:, 0] < 0.3) & (bounds[:, 1] > 0.3)).mean() == pytest.approx(0.955, abs=0.04)
    assert all(g.rate_interval[0] < g.rate == 40_000 < g.rate_interval[1] for g in found.groups)


def test_the_command_prints_and_writes_the_same_findings(files, by_year, tmp_path, capsys):
    page, tables, charts = (str(tmp_path / name) for name in ("page.html", "tables", "charts"))
    line = ["compare", *files, "--by", "date:year", "-n", "2"]
    for _ in range(2):
        assert (
            run(
                [
                    *line,
                    "-o",
                    page,
                    "--csv",
                    tables,
                    "--charts",
                    charts,
                    "--chart-format",
                    "pdf",
                    "--force",
                ]
            )
            == 0
        )
        assert capsys.readouterr().out.splitlines()[1].split()[::6] == ["sport0", str(TURN)]
    for name in TABLES:
        with (tmp_path / "tables" / name).open(encoding="utf-8-sig", newline="") as file:
            rows = list(csv.reader(file))
        assert len(rows) > 1 and {len(row) for row in rows} == {len(rows[0])}
    assert [marked_kind(path) for path in (tmp_path / "charts").iterdir()] == ["picture"] * 3

    assert run([*line, "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["changes"] == [c._asdict() for c in by_year.changes]
    assert (
        run(["compare", *files, "--by", "bloc", "--between", "West", "East", "-w", "river1"]) == 0
    )
    assert re.search(r"sense \d: money.* gained", capsys.readouterr().out)


def test_corpus_text_stays_text(model, tmp_path):
    odd = {"East": "<script>x</script>", "West": "=1+1", "South": r"$\oops{$"}
    records = [{**r, "bloc": odd[r["bloc"]], "<b>": "<i>"} for r in RECORDS]
    found = compare(model, records, "bloc", ["river1"])
    report_changes(found, tmp_path / "page.html", csv=tmp_path, charts=tmp_path)
    assert not re.search("<script|<i>", (tmp_path / "page.html").read_text(encoding="utf-8"))
    assert all("<script" not in path.read_text(encoding="utf-8") for path in tmp_path.glob("*.svg"))
    assert not any(
        re.search("(?m)(^|,)=", path.read_text("utf-8-sig")) for path in tmp_path.glob("*.csv")
    )


PROBE = """<iframe src="page.html" width="380" onload="const page = this.contentDocument;
document.body.textContent = JSON.stringify({
  font: getComputedStyle(page.querySelector('h2')).fontFamily,
  drawn: [...page.images].map(image => image.naturalWidth > 0),
  overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
  broken: [...page.links].filter(link => !page.querySelector(link.hash)).length,
  open: page.querySelectorAll('details[open]').length})"></iframe>"""


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
def test_the_page_works_in_a_browser_as_narrow_as_a_phone(by_year, tmp_path):
    report_changes(by_year, tmp_path / "page.html", top=2)
    (tmp_path / "probe.html").write_text(PROBE)
    flags = "--headless", "--no-sandbox", "--allow-file-access-from-files", "--dump-dom"
    line = [
        "chromium",
        *flags,
        f"--user-data-dir={tmp_path / 'profile'}",
        (tmp_path / "probe.html").as_uri(),
    ]
    shown = subprocess.run(line, capture_output=True, text=True, check=True, timeout=120).stdout
    seen = json.loads(re.search(r"<body>(.*?)\s*</body>", shown, re.DOTALL)[1])
    assert "Georgia" in seen.pop("font")
    assert seen == {"drawn": [True] * 3, "overflow": 0, "broken": 0, "open": 0}
