"""Tables as CSV files, which a spreadsheet opens as UTF-8 and never takes for formulas."""

import csv
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from pathlib import Path

from ntsg.io.replacement import PathLike, replacing
from ntsg.queries.senses import Sense
from ntsg.report.passages import Group, WordSurvey
from ntsg.report.style import legible
from ntsg.senses.inventory import UNMATCHED_NAME

# The header of each CSV file that ntsg writes.
_COUNTED = "word,group,sense,occurrences,share"
TABLES = {
    "senses.csv": "word,sense,occurrences,share,training_share,neighbors,topics,examined,"
    "share_low,share_high,words,rate,rate_low,rate_high",
    "passages.csv": "word,sense,before,form,after,origin,probability",
    "groups.csv": f"{_COUNTED},share_low,share_high,documents,words,rate,rate_low,rate_high",
    "changes.csv": "word,score,low,high,significant,when,where,q,documents,kind",
    "shifts.csv": "word,sense,neighbors,first,first_share,first_low,first_high,"
    "second,second_share,second_low,second_high,verdict",
    "drift.csv": "word,group,drift,low,high",
    "periods.csv": "word,period,occurrences,neighbors,collocates",
    "quotes.csv": "word,period,group,before,form,after,origin,fields",
    "topics.csv": "topic,words,score,low,high,significant,when,where,q,documents",
    "topic-shares.csv": "topic,group,share,low,high",
    "sizes.csv": "group,documents,words",
}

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
    labels = [sense.label for sense in senses] + [UNMATCHED_NAME] * any(g.unmatched for g in groups)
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
        yield survey.word, UNMATCHED_NAME, *counted, *[None] * 4, *whole.share_intervals[-1], *size


def _passage_rows(survey: WordSurvey) -> Iterator[Row]:
    for found in survey.senses:
        for passage in found.passages:
            yield survey.word, found.sense.label, *passage
    for passage in survey.unmatched_passages:
        yield survey.word, UNMATCHED_NAME, *passage
