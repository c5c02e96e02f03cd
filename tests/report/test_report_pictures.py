"""Plots, the page and its tables, from Python and from the command line."""

import csv
import json
import re
from base64 import b64encode
from hashlib import sha256
from html.parser import HTMLParser
from itertools import combinations

import numpy as np
import planted
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg

import ntsg
from ntsg.analysis.shares import Estimate
from ntsg.cli import app
from ntsg.report.charts import MAX_ROWS, Chart, Panel
from ntsg.report.figures import plot
from ntsg.report.labels import place_labels
from ntsg.report.maps import Point, WordMap, sense_map, topic_map
from ntsg.report.page import report
from ntsg.settings import Reading

ODD_WORDS = ["=SUM(1)", "<script>x</script>", r"$\oops{$", "a;=1+1", "\x1b[31m", "größe", "銀行"]


@pytest.fixture(scope="module")
def odd_model():
    """No topics, and words that other programs would act on."""
    corpus = [[*ODD_WORDS, "bank"]] * 20
    return ntsg.train(corpus, model="skipgram", dim=8, epochs=1, threads=1, progress=False)


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.links, self.text = set(), [], ""
        self.source = path.read_text(encoding="utf-8")
        self.feed(self.source)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.links += [value for name, value in attributes if name in ("href", "src", "style")]

    def handle_data(self, data):
        self.text += data


def read_table(path):
    assert path.read_bytes().startswith(b"\xef\xbb\xbf")
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def run(*arguments):
    assert app.run(list(map(str, arguments))) == 0


def test_a_sense_lies_among_its_own_neighbours(model):
    _, _, points, positions = sense_map(model, "bank")
    senses = len(model.senses("bank"))
    assert [point.is_sense for point in points].count(True) == senses
    nearest = np.linalg.norm(positions[:, None] - positions[:senses], axis=2).argmin(axis=1)
    assert np.mean(nearest == [point.group for point in points]) > 0.8


def test_words_take_the_colour_of_their_topic(model):
    topics = [3, 1]
    for point in topic_map(model, topics, topn=4).points:
        assert point.text in dict(model.topic_words(topics[point.group], planted.WORDS_PER_THEME))


@pytest.mark.parametrize("word", ["bank", "river1", None])
def test_drawn_labels_stay_apart_and_in_the_frame(model, word):
    figure = plot(model, word)
    renderer, (axes,) = FigureCanvasAgg(figure).get_renderer(), figure.axes
    boxes = [text.get_window_extent(renderer) for text in axes.texts]
    assert len(boxes) > 15
    assert not any(first.overlaps(second) for first, second in combinations(boxes, 2))
    assert all(axes.bbox.contains(*corner) for box in boxes for corner in box.corners())


def test_type_shrinks_until_a_crowd_fits():
    crowd = WordMap("", [], [Point("crowded", 0)] * 40, np.zeros((40, 2)))
    labels = place_labels(crowd, 200, 100, 14)
    assert len(labels) == 40 and labels[0].size < 14
    for a, b in combinations(labels, 2):
        assert abs(a.x - b.x) >= a.width or abs(a.y - b.y) >= a.height


@pytest.mark.parametrize("word", [ODD_WORDS[2], None])
def test_odd_words_are_drawn_as_they_are(odd_model, tmp_path, word):
    plot(odd_model, word, tmp_path / "map.svg")
    drawn = Page(tmp_path / "map.svg")
    assert all(word in drawn.text for word in ODD_WORDS if word.isprintable())
    assert "script" not in drawn.tags and "\x1b" not in drawn.source


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"output": "map.txt"}, r"\.png"),
        ({"word": "bank", "topics": [1]}, "not both"),
        ({"topics": [99]}, "topic must be"),
        ({"word": "bank", "topn": 0}, "topn"),
    ],
)
def test_bad_plots_are_refused(model, arguments, message):
    with pytest.raises(ValueError, match=message):
        plot(model, **arguments)


def test_a_time_axis_keeps_its_gaps_and_leaves_out_the_undated():
    labels = ["1900s", "1910s", "1920s", "1960s", "(missing)"]
    estimates = [Estimate(0.5, 0.2, 0.7)] * 5
    chart = Chart.of("bank", labels, [1] * 5, [Panel("share", estimates)])
    (axes,) = chart.draw().axes
    np.testing.assert_array_equal(axes.lines[0].get_xdata(), [1905, 1915, 1925, np.nan, 1965])
    (band,) = (path for path in axes.collections[0].get_paths() if len(path) > 6)
    assert set(band.vertices[:, 1]) == {0.2, 0.7}


def test_a_chart_of_many_groups_keeps_the_largest():
    sizes = list(range(MAX_ROWS + 2))
    assert Chart.of("bank", list(map(str, sizes)), sizes, []).shown == sizes[2:]


def test_corpus_text_stays_text_in_the_page_and_the_tables(odd_model, tmp_path):
    records = [{"text": [*ODD_WORDS, "bank", "\ud800"], "paper": word} for word in ODD_WORDS]
    corpus, output = tmp_path / "odd.jsonl", tmp_path / "odd.html"
    corpus.write_text("\n".join(map(json.dumps, records)))
    report(odd_model, ODD_WORDS[:2], output, corpus=corpus, by="paper", csv=tmp_path)

    page = Page(output)
    assert "script" not in page.tags and ODD_WORDS[1] in page.text and "\x1b" not in page.source
    for name in ("senses.csv", "passages.csv", "groups.csv"):
        cells = [cell for row in read_table(tmp_path / name) for cell in row.values()]
        assert "'=SUM(1)" in cells and any("größe" in cell for cell in cells)
        assert not any(re.search(r"(^\s*|;)[=+@-]", cell) for cell in cells)


def test_the_page_loads_nothing_and_its_policy_allows_its_style(model, tmp_path):
    report(model, ["bank", "river1"], tmp_path / "page.html")
    page = Page(tmp_path / "page.html")
    assert page.links == ["#word-1", "#word-2"]
    sheet = re.search("<style>(.*)</style>", page.source, re.DOTALL)[1]
    digest = b64encode(sha256(sheet.encode()).digest()).decode()
    assert f"default-src 'none'; img-src data:; style-src 'sha256-{digest}'" in page.source


def test_outputs_never_replace_the_corpus_or_its_metadata(model, corpus_file, tmp_path):
    corpus = tmp_path / "senses.csv"
    corpus.write_text("text\nbank\n")
    with pytest.raises(FileExistsError, match="one of the inputs"):
        report(model, ["bank"], tmp_path / "page.html", corpus=corpus, csv=tmp_path)
    with pytest.raises(ValueError, match=r"\.html"):
        report(model, ["bank"], corpus)
    keywords = {"reading": Reading(metadata=corpus), "csv": tmp_path, "force": True}
    with pytest.raises(FileExistsError, match="one of the inputs"):
        report(model, ["bank"], tmp_path / "page.html", corpus=corpus_file, **keywords)
    assert list(tmp_path.iterdir()) == [corpus] and corpus.read_text() == "text\nbank\n"


def test_the_commands_write_a_picture_a_page_and_matching_tables(model_file, texts, tmp_path):
    run("plot", model_file, "bank", "-o", tmp_path / "bank.png")
    assert (tmp_path / "bank.png").read_bytes().startswith(b"\x89PNG")

    corpus, output, tables = tmp_path / "news.csv", tmp_path / "bank.html", tmp_path / "tables"
    rows = [f"{1900 + number // 10}-01-02,{text}" for number, text in enumerate(texts[:300])]
    corpus.write_text("\n".join(["date,body", *rows]))
    flags = "--corpus", corpus, "--text-field", "body", "--by", "date:decade", "--csv", tables
    run("report", model_file, "bank", "-o", output, *flags)
    text, count = Page(output).text, " ".join(texts[:300]).split().count("bank")
    assert f"{count} occurrences" in text and "By date:decade" in text and "1920s" in text
    for name in ("senses.csv", "groups.csv"):
        assert sum(int(row["occurrences"]) for row in read_table(tables / name)) == count
    passages = read_table(tables / "passages.csv")
    assert passages and all(row["before"] + row["form"] + row["after"] in text for row in passages)
