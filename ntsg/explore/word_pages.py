"""The first page, the search, and a word's page.

A word's chart and collocates together take longer than the rest of its page. So they have
addresses of their own, from which the page fetches them once it is shown.
"""

from io import BytesIO

from flask import Blueprint, Response, jsonify, render_template

from ntsg.explore.addresses import download, number_argument, text_argument
from ntsg.explore.words import Word
from ntsg.explore.workspace import current

MAX_TABLE_ROWS = 200

pages = Blueprint("words", __name__)


@pages.get("/")
def home() -> str:
    return render_template("home.html", corrected=current().corrections.words())


@pages.get("/completions")
def completions() -> Response:
    return jsonify(current().completions(text_argument("word")))


@pages.get("/word")
def word_page() -> str:
    word = _asked_word()
    branches = current().corrections.branches(word.uses.word, word.senses)
    return render_template("word.html", word=word, branches=branches)


@pages.get("/collocates")
def collocates() -> str:
    word, place = _asked_word(), number_argument("sense")
    label = next((sense.label for sense in word.senses if sense.id == place), None)
    found = word.collocates(place)
    return render_template("collocates.html", word=word.uses.word, sense=label, found=found)


@pages.get("/chart")
def chart_with_table() -> str:
    from ntsg.explore.plots import chart_of, plot_of  # matplotlib would delay the first page

    word, by = _asked_word(), text_argument("by")
    groups = word.groups(current().selection(by))
    chart = chart_of(word.uses.word, word.senses, groups)
    largest = sorted(range(len(groups)), key=lambda place: -groups[place].occurrences)
    return render_template(
        "chart.html",
        word=word,
        by=by,
        groups=groups,
        chart=chart,
        plots=[plot_of(chart, panel) for panel in chart.panels],
        listed=[groups[place] for place in sorted(largest[:MAX_TABLE_ROWS])],
    )


@pages.get("/chart.svg")
def chart_file() -> Response:
    from ntsg.explore.plots import chart_of, svg_file

    word, by = _asked_word(), text_argument("by")
    title = f"{word.uses.word}, by {by}" + " (estimated shares)" * (len(word.senses) > 1)
    chart = chart_of(title, word.senses, word.groups(current().selection(by)))
    return download(BytesIO(svg_file(chart)), "image/svg+xml", word.uses.word, ".svg")


def _asked_word() -> Word:
    return current().word(text_argument("word"))
