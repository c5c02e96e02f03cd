"""The page on which uses are labelled one by one, and the buttons that change the draft."""

import re

from flask import Blueprint, abort, redirect, render_template, request
from werkzeug import Response

from ntsg.analysis.accuracy import checked_count, cross_validate
from ntsg.analysis.constants import MIN_CHECKED_USES
from ntsg.errors import InputError
from ntsg.explore.addresses import link, number_argument, text_argument
from ntsg.explore.offers import doubtful_use, random_use
from ntsg.explore.words import use_at
from ntsg.explore.workspace import current

CONTEXT_WORDS = 40  # on each side of the use that is to be labelled

pages = Blueprint("corrections", __name__)


@pages.get("/label")
def labelling_page() -> str:
    uses, corrections = current().uses_of(text_argument("word")), current().corrections
    if not (sampled := current().sampled_word(uses.word)).senses:
        raise InputError(f"{uses.word!r} is not in the model's vocabulary, so it has no senses")
    is_random, skipped = text_argument("pick") == "random", number_argument("skipped")
    if is_random:
        place = random_use(uses, corrections, skipped)
    else:
        place = doubtful_use(sampled, corrections, skipped)
    return render_template(
        "label.html",
        word=uses.word,
        senses=sampled.senses,
        shares=sampled.whole.shares,
        place=place,
        use=None if place is None else use_at(uses, place).with_context(CONTEXT_WORDS)[0],
        is_random=is_random,
        skipped=skipped,
    )


@pages.get("/accuracy")
def accuracy() -> str:
    """The labelling page fetches this once it is shown, since it fits the word ten more times."""
    fit = current().corrections.fit(text_argument("word"))
    return render_template(
        "accuracy.html",
        validation=cross_validate(*fit) if fit else None,
        needed=MIN_CHECKED_USES - (checked_count(fit.word) if fit else 0),
    )


@pages.post("/label")
def label() -> Response:
    uses, place = current().uses_of(text_argument("word")), number_argument("place")
    use_at(uses, place)  # raises if the word is not there
    is_new = "sense" not in request.form
    sense = text_argument("name") if is_new else request.form["sense"]
    current().corrections.label(uses.word, place, sense, is_new, text_argument("pick") == "random")
    return _back()


@pages.post("/sense")
def change_sense() -> Response:
    corrections, word = current().corrections, text_argument("word")
    sense, into = request.form["sense"], request.form.get("into", "")
    match text_argument("change"):
        case "rename":
            corrections.rename(word, sense, text_argument("name"))
        case "merge":
            corrections.merge(word, sense, into)
        case "drop":
            corrections.drop(word, sense)
        case "move":
            corrections.move_branch(word, sense, into)
        case _:
            abort(400)
    return _back()


@pages.post("/undo")
def undo() -> Response:
    current().corrections.file.undo()
    return _back()


@pages.post("/model")
def write_model() -> str:
    return render_template("written.html", path=str(current().corrections.write_model()))


def _back() -> Response:
    """Redirect to the page that the form names, or home if that is not a local address."""
    address = text_argument("back")
    return redirect(address if re.fullmatch(r"/\w*([?#][!-~]*)?", address) else link(""), 303)
