"""Comparing groups of documents: planted change is found and dated, and chance is not."""

import csv
import json
import re
import shutil
import subprocess

import change_reference as reference
import numpy as np
import planted
import pytest
from hypothesis import given
from hypothesis import strategies as st

import ntsg
from ntsg.analysis.change.constants import SOFTENING
from ntsg.analysis.groups import covering
from ntsg.analysis.shares import adjusted
from ntsg.cli.app import run
from ntsg.io.marks import marked_kind
from ntsg.report.change_tables import TABLES
from ntsg.report.changes import report_changes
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
    return [change.word for change in found.changes if change.significant]


def beyond(found, *themes):
    """The significant words, but for those that stand beside a planted word: their contexts have
    really changed. They are the words of its texts' theme, and those that every theme has."""
    beside = {*planted.FUNCTION_WORDS, *(w for theme in themes for w in planted.theme_words(theme))}
    return [word for word in significant(found) if word not in beside]


def by_word(changes):
    return {change.word: change for change in changes}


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
    assert beyond(by_year, "music") == ["sport0"] and first.kind == "meaning"
    assert TURN - 1 <= int(first.when_low) <= TURN <= int(first.when_high) <= TURN + 1
    assert [group[1:] for group in by_year.groups] == [(60, 3600)] * 20


def test_changes_that_are_not_significant_are_ranked_by_their_lower_ends_too(by_year):
    for ranking in by_year.changes, by_year.frequency_changes:
        lows = [change.low for change in ranking if not change.significant]
        assert len(set(lows)) > 2 and lows == sorted(lows, reverse=True)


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
    assert beyond(found, "music") == ["sport0"] and found.topics == []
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
    assert set(significant(crossed)[:2]) == {"sport0", "river1"} and crossed.left_out == 400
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


def test_a_long_document_is_one_piece_of_evidence(model):
    books = [" ".join(planted.documents(800, seed=seed)) for seed in range(10)]
    (change,) = compare(model, {"a": books[:5], "b": books[5:]}, words=["bank"]).changes
    assert change.documents == 10 and not change.significant


@pytest.mark.parametrize("step", [3, 1], ids=["few uses", "enough for a wording to count twice"])
def test_the_score_and_the_date_are_those_of_the_plain_version(model, step):
    records = RECORDS[::step]
    index = ntsg.index(model, records)
    found = compare(model, index, "date:year", ["sport0"])
    means = reference.document_means(model, index, "sport0", found._measurer.usage._centre)
    vectors, weights = map(np.array, zip(*means.values(), strict=True))
    years = np.array([int(records[document]["date"][:4]) for document in means])
    turn = reference.best_split(vectors, weights, years)
    assert (found.changes[0].when, found.changes[0].documents) == (str(turn), len(means))
    expected = reference.score(vectors, weights, years >= turn, SOFTENING)
    assert found.changes[0].score == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("words", [["sport0"], ["the"], ["river3", "the", "bank", "sport0"]])
def test_a_word_has_one_score_and_one_date_however_it_is_asked_for(model, by_year, words):
    found = compare(model, RECORDS, "date:year", words)
    for name in ("changes", "frequency_changes"):
        for ours in getattr(found, name):
            theirs = by_word(getattr(by_year, name))[ours.word]
            same = "score", "high", "when", "when_low", "when_high", "documents"
            assert [getattr(ours, field) for field in same] == [getattr(theirs, f) for f in same]
    assert found.explain("river7").sides == by_year.explain("river7").sides


@pytest.mark.parametrize("fdr", [0.001, 0.05, 0.6])
def test_significance_intervals_and_verdicts_agree(model, fdr):
    found = compare(model, RECORDS, "date:year", fdr=fdr)
    for change in [*found.changes, *found.frequency_changes, *(t.change for t in found.topics)]:
        assert change.significant == (change.low > 0) == (change.q <= fdr)
        assert change.low <= change.score <= change.high
    for change in found.changes[::7]:
        for shift in found.explain(change.word, passages=0).senses:
            is_apart = shift.first.high < shift.second.low or shift.second.high < shift.first.low
            assert (shift.verdict != "steady") == (is_apart and change.significant)


def test_four_documents_are_too_few_however_often_they_have_the_word(model):
    few = [" ".join(["sport0", *text.split()[:9]] * 5) for text in planted.documents(16)[::4]]
    many = [text for text in planted.documents() if "sport0" in text]
    (change,) = compare(model, {"few": few * 3, "many": many}, words=["sport0"]).changes
    assert (change.documents, change.significant) == (0, False)


def test_cutting_the_text_into_other_documents_hardly_changes_the_scores(model, by_year):
    books = {}
    for number, each in enumerate(RECORDS):  # a year's texts go into one long book and ten short
        books.setdefault((each["date"][:4], min(number % 60, 10)), []).append(each["text"])
    gap = " unknown" * 20 + " "  # so that no context reaches from one text into the next
    joined = [{"date": year, "text": gap.join(texts)} for (year, _), texts in books.items()]
    ours, theirs = by_word(compare(model, joined, "date").changes), by_word(by_year.changes)
    assert ours["sport0"].when == theirs["sport0"].when
    assert ours["sport0"].score == pytest.approx(theirs["sport0"].score, rel=0.15)
    # Twenty books are less evidence than 1,200 texts, so scores move within their intervals.
    shifts = [abs(ours[word].score - theirs[word].score) for word in ours]
    assert np.median(shifts) < 0.01 and np.quantile(shifts, 0.95) < 0.04
    assert all(ours[word].low <= theirs[word].score <= ours[word].high for word in ours)


def test_repeating_documents_changes_nothing(model, by_year):
    found = compare(model, RECORDS + RECORDS[::2] * 2, "date:year")
    assert (found.copies, by_year.copies, found.groups) == (1200, 0, by_year.groups)
    assert found.changes == by_year.changes and found.frequency_changes == by_year.frequency_changes


@pytest.mark.parametrize("heading", ["", "money{0} river{0} "])
def test_copies_are_no_evidence_even_under_other_headings(model, heading):
    random = np.random.default_rng(0)
    records = [
        {"text": heading.format(30 + copy) + text, "group": int(group)}
        for text, group in zip(planted.documents(600), random.integers(2, size=600), strict=True)
        for copy in range(3)
    ]
    found = compare(model, records, "group")
    assert found.copies == (0 if heading else 1200) and len(found.changes) > 140
    assert not any(change.significant for change in found.changes + found.frequency_changes)


def test_a_text_does_not_differ_from_itself(model):
    """Each document counts once, in a random group. At the default false discovery rate, one such
    split in twenty has a significant word by chance, and this one is near that line."""
    found = compare(model, {"1990": RECORDS, "2020": RECORDS}, fdr=0.005)
    assert significant(found) == [] and len(found.changes) > 140
    assert np.mean([change.score for change in found.changes]) == pytest.approx(0, abs=1e-3)


def test_within_compares_like_with_like(model):
    """One party is mostly early and the other late, and they speak alike at any one time."""
    is_usual = np.random.default_rng(0).random(len(RECORDS)) < 0.85
    records = [
        {**r, "party": "Whig" if (r["date"] < str(TURN)) == usual else "Labour"}
        for r, usual in zip(RECORDS, is_usual, strict=True)
    ]
    assert "sport0" in significant(compare(model, records, "party"))
    found = compare(model, records, "party", within="date:year")
    assert not any(change.significant for change in found.changes + found.frequency_changes)
    assert set(found.explain("sport0").periods[0].passages[0].fields) == {"party", "date"}
    assert beyond(compare(model, records, "bloc", within="date:year"), "money") == ["river1"]


def test_words_that_arrive_or_fade_are_ranked_and_dated(model):
    def edited(each):
        old = "river9" if each["date"] < "1957" else "no word"
        return {**each, "text": each["text"].replace(old, "unknown")}

    found = compare(model, list(map(edited, RECORDS)), "date:year").frequency_changes
    assert {(change.word, change.kind, change.when) for change in found if change.significant} == {
        ("river9", "arrives", "1957"),
        ("music0", "fades", str(TURN)),
        ("sport0", "rises", str(TURN)),
    }
    assert found[2].word == "sport0" and found[2].low < 1 < found[2].high  # it doubles
    first = compare(model, RECORDS, "bloc").frequency_changes[0]
    assert (first.word, first.kind, first.where) == ("money1", "rarer", "East")


def test_a_gradual_change_has_no_date(model):
    random = np.random.default_rng(0)
    records = [
        {"year": 1950 + number // 200, "text": text}
        for number, text in enumerate(planted.documents(4000))
    ]
    for each in records:  # sport1 gives way to sport2, while music1 takes its place and its name
        if random.random() < (each["year"] - 1950) / 19:
            each["text"] = re.sub(
                r"\bmusic1\b", "sport1", re.sub(r"\bsport1\b", "sport2", each["text"])
            )
    found = compare(model, records, "year", ["sport1", "music1"])
    for change in (found.changes[0], found.frequency_changes[0]):
        assert (
            change.significant and (change.when, change.when_low, change.when_high) == (None,) * 3
        )


def test_the_kind_of_a_change_is_told():
    late = {"music2": "sport2 cup", "music3": "Sport3", "music4": "sport4 ing", "music5": "sport5"}

    def edited(number, text):
        text = " ".join(late.get(word, word) if number >= 600 else word for word in text.split())
        return (
            f"The {text} of London and {'sport4ing' if number % 9 == 0 else 'a'} river{number % 40}"
        )

    texts = [edited(*numbered) for numbered in enumerate(planted.documents(length=30))]
    model = ntsg.train(texts, model="skipgram", dim=24, threads=1, progress=False)
    found = compare(model, {"1950": texts[:600], "1960": texts[600:]}).changes
    kinds = [by_word(found)[f"sport{number}"].kind for number in range(2, 6)]
    assert kinds == ["set phrase", "name", "spelling", "meaning"] and found[0].word == "sport5"


def test_an_earlier_meaning_that_the_model_lacks_is_unmatched_and_described_by_its_own_uses(model):
    early = [re.sub(r"\briver5\b", "money7", t) for t in planted.documents(400, seed=1)[::4]]
    account = compare(model, {"1800": early, "2000": RECORDS}, words=["money7"]).explain("money7")
    *senses, unmatched = account.senses
    assert unmatched.first.value > 0.9 > 0.2 > unmatched.second.value
    assert {planted.theme_of(word) for word in unmatched.first_collocates} == {"river"}
    assert not any("money" in word for word in account.periods[0].neighbors)
    assert {planted.theme_of(word) for word in senses[0].second_collocates} <= {"money", "bank"}


@pytest.mark.parametrize(
    ("asked", "sizes"),
    [
        ({"by": "date:year", "between": ["1950s..1950s", "1960s..1970s"]}, [600, 600]),
        ({"by": "date:month", "between": ["..June 1950", "7/1950..1951"]}, [30, 90]),
        ({"by": "date:year", "where": {"date": "1/1/1960..12/31/1961"}}, [60, 60]),
        ({"by": "date:year", "where": {"date": "19600716..19610215"}}, [25, 10]),
    ],
)
def test_ranges_compare_dates_and_not_strings(model, asked, sizes):
    assert [group.documents for group in compare(model, words=["bank"], **asked).groups] == sizes


def test_documents_without_a_date_are_left_out_and_the_command_says_so(
    model, files, tmp_path, capsys
):
    years = [[r["date"][:4], "n.d.", None, r["date"][:4]][n % 4] for n, r in enumerate(RECORDS)]
    records = [{"text": r["text"], "year": year} for r, year in zip(RECORDS, years, strict=True)]
    found = compare(model, records, "year", ["sport0"], between=["..1959", "1960.."])
    assert [group.documents for group in found.groups] == [300, 300] and found.left_out == 600
    (path := tmp_path / "undated.jsonl").write_text("\n".join(map(json.dumps, records * 2)))
    assert run(["compare", files[0], str(path), "--by", "year:decade", "--json"]) == 0
    printed = capsys.readouterr()
    assert "left out 1,200 of 2,400 documents" in printed.err and "600 of 2,400" in printed.err
    assert [json.loads(printed.out)[key] for key in ("lacking", "copies")] == [1200, 600]


@pytest.mark.parametrize("per_day", [1, 2])
def test_groups_that_are_too_small_are_refused_with_advice(model, per_day):
    days = np.datetime64("1950-01-01") + np.arange(len(RECORDS)) // per_day
    records = [{**r, "date": str(day)} for r, day in zip(RECORDS, days, strict=True)]
    with pytest.raises(ValueError, match=r"groups are too small.*date:year"):
        compare(model, records, "date")


@given(*[st.decimals(-20, 20, places=2).map(lambda number: f"{number.normalize():f}")] * 3)
def test_a_range_of_numbers_holds_those_between_its_ends(first, label, last):
    is_within = float(first) <= float(label) <= float(last)
    assert bool(covering([f"{first}..{last}"], label)) == is_within


def test_a_dict_gives_what_a_field_gives(model):
    corpora = {bloc: [r for r in RECORDS if r["bloc"] == bloc] for bloc in ("West", "East")}
    ours, theirs = (
        compare(model, corpora, fdr=0.001),
        compare(model, RECORDS, "bloc", between=list(corpora), fdr=0.001),
    )
    assert ours.groups == theirs.groups and beyond(ours, "money") == beyond(theirs, "money") == [
        "river1"
    ]


def test_threads_change_nothing(model, by_year):
    other = compare(ntsg.Model(model.parts, threads=3), RECORDS, "date:year")
    assert other.changes == by_year.changes


@pytest.mark.parametrize("chances", [[0.5, 0.5], [0.1, 0.9], [0.125] * 8])
@pytest.mark.parametrize("ordered", [False, True])
def test_chance_scores_nothing_even_if_documents_repeat_themselves(model, chances, ordered):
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
    assert beyond(found, "music") == []
    assert significant(compare(model, records, "date:year", ["Paris"])) == ["paris"]


def test_a_word_that_is_too_rare_says_so(model):
    found = compare(model, {"a": ["the bank"] * 9, "b": ["the end"] * 9}, words=["bank", "river5"])
    assert [change[1:9] for change in found.changes] == [(0, 0, 1, False, None, None, 1, 0)] * 2
    assert found.explain("river5").periods == [] and found.explain("bank").sides[0].occurrences == 1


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
        ({"by": "date:decade", "between": ["1950..1964", "1965..1989"]}, "only a part of '1960s'"),
        ({"where": {"date": "3/4/1960.."}}, "two different days"),
        ({"within": "bloc"}, "no value of within"),
        ({"fdr": 5}, "fdr must be"),
        ({"corpus": RECORDS[:8]}, "no word is in 5 documents"),
    ],
)
def test_what_cannot_be_compared_is_refused(model, asked, cause):
    with pytest.raises(ValueError, match=cause):
        compare(model, **{"by": "bloc"} | asked)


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
    outputs = ["-o", page, "--csv", tables, "--charts", charts, "--chart-format", "pdf"]
    for _ in range(2):
        assert run([*line, *outputs, "--force"]) == 0
        assert capsys.readouterr().out.splitlines()[1].split()[::6] == ["sport0", str(TURN)]
    for name in TABLES:
        with (tmp_path / "tables" / name).open(encoding="utf-8-sig", newline="") as file:
            rows = list(csv.reader(file))
        assert len(rows) > 1 and {len(row) for row in rows} == {len(rows[0])}
    assert [marked_kind(path) for path in (tmp_path / "charts").iterdir()] == ["picture"] * 3
    (tmp_path / "charts" / "07-mine.svg").write_text("<svg/>")
    assert run([*line, "-w", "bank", "--charts", charts]) == 0
    left = sorted(path.name for path in (tmp_path / "charts").iterdir())
    assert left == ["01-word-bank.svg", "02-topics.svg", "07-mine.svg"]
    capsys.readouterr()
    assert run([*line, "--frequency", "--within", "bloc"]) == 0
    assert re.match(r"music0 .* 1962 .*fades", capsys.readouterr().out.splitlines()[1])

    assert run([*line, "--topics"]) == 0
    header = capsys.readouterr().out.splitlines()[0].split()
    assert header == ["topic", "score", "95%", "interval", "significant", "from"]
    assert run([*line, "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["changes"] == [c._asdict() for c in by_year.changes]
    assert (
        run(["compare", *files, "--by", "bloc", "--between", "West", "East", "-w", "river1"]) == 0
    )
    assert re.search(r"sense \d: money.* gained", capsys.readouterr().out)


def test_corpus_text_stays_text(model, tmp_path):
    odd = {"East": "<script>x</script>", "West": "=1+1", "South": r"$\oops{$"}
    records = [
        {**r, "bloc": odd[r["bloc"]], "<b>": "<i>", "email": "ann@example.org"} for r in RECORDS
    ]
    found = compare(model, records, "bloc", ["river1"])
    report_changes(found, tmp_path / "page.html", csv=tmp_path, charts=tmp_path)
    assert not re.search("<script|<i>", (tmp_path / "page.html").read_text(encoding="utf-8"))
    assert not any(b"ann@example" in path.read_bytes() for path in tmp_path.iterdir())
    assert all("<script" not in path.read_text(encoding="utf-8") for path in tmp_path.glob("*.svg"))
    assert not any(
        re.search("(?m)(^|,)=", path.read_text("utf-8-sig")) for path in tmp_path.glob("*.csv")
    )


PROBE = """<iframe src="page.html" width="380" onload="const page = this.contentDocument;
document.body.textContent = JSON.stringify({
  font: getComputedStyle(page.querySelector('h2')).fontFamily,
  drawn: [...page.images].map(image => image.naturalWidth > 0),
  overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
  scrolling: [...page.querySelectorAll('.scrolls')].filter(box => box.scrollWidth > box.clientWidth
    && !box.closest('details')).length,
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
    assert seen == {"drawn": [True] * 3, "overflow": 0, "scrolling": 0, "broken": 0, "open": 0}
