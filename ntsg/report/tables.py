"""Surveys as CSV files, which a spreadsheet opens as UTF-8 and never takes for formulas."""

import csv
import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from ntsg.analysis.surveys import WordSurvey
from ntsg.io.formats import TABLES
from ntsg.io.replacement import PathLike, replacing
from ntsg.report.style import printable
from ntsg.senses.inventory import NONE_NAME

Row = tuple[str | float, ...]

# Where the decimal mark is a comma, a spreadsheet also begins a cell after each semicolon.
_BEFORE_FORMULA = re.compile(r'(?:^(?=\s*[=+\-@＝＋－＠])|(?<=;)(?="*[=+\-@＝＋－＠]))')


def table_paths(folder: PathLike) -> list[Path]:
    return [Path(folder, name) for name in _ROWS]


def write_tables(surveys: Sequence[WordSurvey], folder: PathLike) -> None:
    """Write senses.csv, passages.csv and groups.csv."""
    Path(folder).mkdir(exist_ok=True)
    for name, rows in _ROWS.items():
        with (
            replacing(Path(folder, name)) as partial,
            partial.open("w", encoding="utf-8-sig", newline="") as file,
        ):
            writer = csv.writer(file)
            writer.writerow(TABLES[name].split(","))
            writer.writerows(map(_cell, row) for survey in surveys for row in rows(survey))


def _cell(value: str | float) -> str | float:
    return _BEFORE_FORMULA.sub("'", printable(value)) if isinstance(value, str) else round(value, 4)


def _sense_rows(survey: WordSurvey) -> Iterator[Row]:
    for sense, occurrences, share, _ in survey.senses:
        neighbors, topics = ", ".join(sense.neighbors), " ".join(map(str, sense.topics))
        examined = "yes" if sense.examined else "no"
        yield survey.word, sense.label, occurrences, share, sense.share, neighbors, topics, examined
    if survey.unmatched:
        yield (
            survey.word,
            NONE_NAME,
            survey.unmatched,
            survey.unmatched / survey.occurrences,
            "",
            "",
            "",
            "",
        )


def _passage_rows(survey: WordSurvey) -> Iterator[Row]:
    for found in survey.senses:
        for passage in found.passages:
            yield survey.word, found.sense.label, *passage
    for passage in survey.unmatched_passages:
        yield survey.word, NONE_NAME, *passage


def _group_rows(survey: WordSurvey) -> Iterator[Row]:
    for group in survey.groups:
        for found, count, share in zip(survey.senses, group.counts, group.shares, strict=True):
            yield survey.word, group.label, found.sense.label, count, share
        if survey.unmatched:
            yield survey.word, group.label, NONE_NAME, group.unmatched, group.unmatched_share


_ROWS: dict[str, Callable[[WordSurvey], Iterator[Row]]] = {
    "senses.csv": _sense_rows,
    "passages.csv": _passage_rows,
    "groups.csv": _group_rows,
}
