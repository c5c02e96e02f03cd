"""Stanford's Contextual Word Similarities (Huang, Socher, Manning and Ng, 2012)."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import cast

import numpy as np

from ntsg.errors import InputError
from ntsg.evaluation.measures import spearman
from ntsg.evaluation.occurrences import (
    Occurrence,
    Occurrences,
    Similarity,
    contextual_cosines,
    occurrence_between,
    pair_similarities,
)
from ntsg.evaluation.pairs import static_cosines
from ntsg.evaluation.parsing import parse_lines, rating, tab_fields, whole_number
from ntsg.evaluation.protocol import ContextualVectors, TopicalVectors
from ntsg.evaluation.scores import Score, estimate
from ntsg.io.replacement import PathLike


@dataclass(frozen=True)
class Scws:
    ids: np.ndarray
    first: Occurrences
    second: Occurrences
    ratings: np.ndarray


def read_scws(path: PathLike) -> Scws:
    """Read ratings.txt, or the folder that holds it."""
    file = Path(path, "ratings.txt") if Path(path).is_dir() else path
    ids, first, second, ratings = zip(*parse_lines(file, _parse), strict=True)
    return Scws(np.array(ids), Occurrences.of(first), Occurrences.of(second), np.array(ratings))


def _parse(line: str) -> tuple[int, Occurrence, Occurrence, float]:
    number, word1, _, word2, _, context1, context2, mean_rating = tab_fields(line, 8)
    first, second = _marked_occurrence(word1, context1), _marked_occurrence(word2, context2)
    return whole_number(number), first, second, rating(mean_rating)


def _marked_occurrence(word: str, context: str) -> Occurrence:
    left, _, rest = context.partition("<b>")
    _, closed, right = rest.partition("</b>")
    if not closed:
        raise InputError(f"the context of {word!r} marks no word with <b> and </b>")
    return occurrence_between(left, word, right)


def _by_topics(
    model: ContextualVectors, first: Occurrences, second: Occurrences, method: str
) -> np.ndarray:
    return cast(TopicalVectors, model).topic_similarity_batch(first, second, method=method)


def _without_context(
    model: ContextualVectors, first: Occurrences, second: Occurrences
) -> np.ndarray:
    return static_cosines(model, first.words, second.words)


READOUTS: dict[str, Similarity] = {
    "contextual": contextual_cosines,
    "AvgSimC": partial(_by_topics, method="avg"),
    "MaxSimC": partial(_by_topics, method="max"),
    "context ignored": _without_context,
}


def score_scws(
    model: ContextualVectors,
    scws: Scws,
    *,
    readouts: Iterable[str] | None = None,
    intervals: bool = True,
) -> list[Score]:
    """Spearman's correlation for the named `READOUTS`, by default all that the model has."""
    if readouts is None:
        readouts = READOUTS if model.has_topics else ["contextual", "context ignored"]
    scores = []
    for readout in readouts:
        if readout not in READOUTS:
            raise InputError(f"unknown read-out {readout!r}; choose from {', '.join(READOUTS)}")
        similarities, known = pair_similarities(model, scws.first, scws.second, READOUTS[readout])
        scores += score_scws_similarities(scws, readout, similarities, known, intervals=intervals)
    return scores


def score_scws_similarities(
    scws: Scws, measure: str, similarities: np.ndarray, known: np.ndarray, *, intervals: bool = True
) -> list[Score]:
    """Score given similarities on all rows, and on each half, so that one can serve for tuning."""
    even = scws.ids % 2 == 0
    subsets = {"SCWS": np.ones_like(even), "SCWS even ids": even, "SCWS odd ids": ~even}
    scores = []
    for name, rows in subsets.items():
        if rows.any():
            columns = similarities[rows], scws.ratings[rows]
            scores.append(
                estimate(name, measure, spearman, *columns, known=known[rows], intervals=intervals)
            )
    return scores
