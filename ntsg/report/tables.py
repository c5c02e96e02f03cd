"""Tables as CSV files, which a spreadsheet opens as UTF-8 and never takes for formulas."""

import csv
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from pathlib import Path

from ntsg.analysis.surveys import Group, WordSurvey
from ntsg.io.formats import TABLES
from ntsg.io.replacement import PathLike, replacing
from ntsg.queries.senses import Sense
from ntsg.report.style import legible
from ntsg.senses.inventory import NONE_NAME

Row = tuple[str | float | None, ...]

# Where the decimal mark is a comma, a spreadsheet also begins a cell after each semicolon.
_BEFORE_FORMULA = re.compile(r'(?:^(?=\s*[=+\-@＝＋－＠])|(?<=;)(?="*[=+\-@＝＋－＠]))')


def write_tables(tables: Mapping[str, Iterable[Row]], folder: PathLike) -> None:
    """Each is named as in `TABLES`."""
    Path(folder).mkdir(exist_ok=True)
    for name, rows in tables.items():
        with (
            replacing(Path(folder, name)) as partial,
            partial.open("w", encoding="utf-8-sig", newline="") as file,
        ):
            writer = csv.writer(file)
            writer.writerow(TABLES[name].split(","))
            writer.writerows(map(_cell, row) for row in rows)


def survey_tables(surveys: Sequence[WordSurvey]) -> dict[str, Iterable[Row]]:
    return {
        "senses.csv": chain.from_iterable(map(_sense_rows, surveys)),
        "passages.csv": chain.from_iterable(map(_passage_rows, surveys)),
        "groups.csv": chain.from_iterable(
            group_rows(s.word, [use.sense for use in s.senses], s.groups) for s in surveys
        ),
    }


def group_rows(word: str, senses: Sequence[Sense], groups: Sequence[Group]) -> Iterator[Row]:
    """The rate is the whole word's."""
    labels = [sense.label for sense in senses] + [NONE_NAME] * any(g.unmatched for g in groups)
    for group in groups:
        sizes = group.documents, group.words, group.rate, *group.rate_interval
        for label, count, share in zip(
            labels, [*group.counts, group.unmatched], group.estimates, strict=False
        ):
            yield word, group.label, label, count, *share, *sizes


def _cell(value: str | float | None) -> str | float | None:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return float(f"{value:.5g}")
    return _BEFORE_FORMULA.sub("'", legible(value)) if isinstance(value, str) else value


def _sense_rows(survey: WordSurvey) -> Iterator[Row]:
    whole = survey.whole
    size = whole.words, whole.rate, *whole.rate_interval
    for (sense, count, share, _), bounds in zip(survey.senses, whole.share_intervals, strict=False):
        about = sense.share, ", ".join(sense.neighbors), " ".join(map(str, sense.topics))
        yield survey.word, sense.label, count, share, *about, sense.examined, *bounds, *size
    if whole.unmatched:
        counted = whole.unmatched, whole.unmatched_share
        yield survey.word, NONE_NAME, *counted, *[None] * 4, *whole.share_intervals[-1], *size


def _passage_rows(survey: WordSurvey) -> Iterator[Row]:
    for found in survey.senses:
        for passage in found.passages:
            yield survey.word, found.sense.label, *passage
    for passage in survey.unmatched_passages:
        yield survey.word, NONE_NAME, *passage
