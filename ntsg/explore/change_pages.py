"""The ranking of the words that differ most between groups of documents."""

from concurrent.futures import wait
from typing import Any

from flask import Blueprint, render_template

from ntsg.errors import InputError, NtsgError
from ntsg.explore.addresses import condition_arguments, page_argument, text_argument
from ntsg.explore.comparisons import Question
from ntsg.explore.workspace import current

WORDS_PER_PAGE = 100
# The attributes of a comparison that are rankings, and their headings.
RANKINGS = {
    "changes": "Use",
    "frequency_changes": "Frequency",
    "names": "Names, by use",
    "name_frequency_changes": "Names, by frequency",
}
_WAIT_SECONDS = 0.2  # for a result, so that a mistake in the question is shown at once

pages = Blueprint("changes", __name__)


@pages.get("/changes")
def ranking_page() -> tuple[str, int]:
    between = tuple(filter(None, map(text_argument, ("first", "second"))))
    question = Question(
        text_argument("by"), between, text_argument("within"), condition_arguments()
    )
    shown: dict[str, Any] = {"found": None, "is_working": False, "problem": None}
    # A link to this page brings the reader's field along, and only the button starts the work.
    if question.by and text_argument("ranking"):
        try:
            shown |= _answer(question)
        except NtsgError as error:
            shown["problem"] = str(error)
    page = render_template("ranking.html", question=question, rankings=RANKINGS, **shown)
    return page, 400 if shown["problem"] else 200


def _answer(question: Question) -> dict[str, Any]:
    if (ranking := text_argument("ranking")) not in RANKINGS:
        raise InputError(f"ranking must be one of {', '.join(RANKINGS)}")
    if len(question.between) == 1:
        raise InputError("name both of the groups to compare, or neither to compare them all")
    result = current().comparisons.result(question)
    if result is None or not wait([result], _WAIT_SECONDS).done:
        return {"is_working": True, "is_queued": result is None}
    changes = getattr(result.result(), ranking)
    page = page_argument(len(changes), WORDS_PER_PAGE)
    return {"found": result.result(), "ranking": ranking, "changes": changes, "page": page}
