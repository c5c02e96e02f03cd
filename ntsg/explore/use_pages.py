"""The concordance, its download, and a use within its document."""

from pathlib import Path
from shutil import copyfileobj
from tempfile import TemporaryDirectory, TemporaryFile

from flask import Blueprint, Response, render_template, request

from ntsg.analysis.concordance.listing import COLUMNS
from ntsg.explore.addresses import (
    condition_arguments,
    download,
    number_argument,
    page_argument,
    text_argument,
)
from ntsg.explore.choices import Choice
from ntsg.explore.words import use_at
from ntsg.explore.workspace import current

USES_PER_PAGE = 50
MAX_DOCUMENT_WORDS = 20_000  # on each side of a use; a browser is slow to lay out more

pages = Blueprint("uses", __name__)


@pages.get("/uses")
def concordance_page() -> str:
    choice = _asked_choice()
    uses = current().uses_of(text_argument("word"), choice)
    if text_argument("place"):
        uses = use_at(current().uses_of(uses.word), number_argument("place"))
    page = page_argument(len(uses), USES_PER_PAGE)
    shown = uses[page.items]
    values = [row[len(COLUMNS) :] for row in shown.rows()]
    sampled = current().sampled_word(uses.word)
    labels = current().corrections.labels_at(uses.word, shown.places)
    return render_template(
        "uses.html",
        uses=uses,
        senses=sampled.senses,
        shares=sampled.whole.shares,
        choice=choice,
        rows=list(zip(shown.places.tolist(), shown, values, labels, strict=True)),
        page=page,
    )


@pages.get("/uses.csv")
def concordance_file() -> Response:
    uses = current().uses_of(text_argument("word"), _asked_choice())
    nameless = TemporaryFile()  # noqa: SIM115 - the response closes it, and so removes it
    with TemporaryDirectory() as folder:
        uses.to_csv(path := Path(folder, "uses.csv"))
        with path.open("rb") as written:
            copyfileobj(written, nameless)
    nameless.seek(0)
    return download(nameless, "text/csv", uses.word, ".csv")


@pages.get("/document")
def document_page() -> str:
    alone = use_at(current().uses_of(text_argument("word")), number_argument("place"))
    alone = alone.with_fields(_asked_fields())
    (excerpt,) = alone.corpus.excerpts(alone.places, MAX_DOCUMENT_WORDS, alone.last_places)
    (row,) = alone.rows()
    fields = zip(alone.keys, row[len(COLUMNS) :], strict=True)
    return render_template(
        "document.html", word=alone.word, use=alone[0], excerpt=excerpt, fields=list(fields)
    )


def _asked_fields() -> tuple[str, ...]:
    return tuple(filter(None, request.args.getlist("show")))


def _asked_choice() -> Choice:
    return Choice(
        text_argument("sense"),
        text_argument("branch"),
        bool(text_argument("in_phrases")),
        condition_arguments(),
        text_argument("collocate"),
        text_argument("side"),
        number_argument("sample"),
        number_argument("seed"),
        text_argument("sort"),
        _asked_fields(),
    )
