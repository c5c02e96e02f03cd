"""The headers of every report's CSV files, and the rows of those on senses."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from pathlib import Path

from ntsg.analysis.shares import Group
from ntsg.analysis.tables import Row, write_csv
from ntsg.io.replacement import PathLike
from ntsg.queries.senses import Sense
from ntsg.report.passages import WordSurvey
from ntsg.senses.inventory import UNMATCHED_NAME

_SHARE_METHOD = "estimated"  # tells a reader that a share is not simply count / total
_CHANGE_COLUMNS = (
    "word,score,low,high,significant,when,where,q,documents,kind,when_low,when_high,kind_of_change"
)
_HEADERS = {
    "senses.csv": "word,sense,occurrences,share,training_share,neighbors,topics,examined,"
    "share_low,share_high,words,rate,rate_low,rate_high,word_in_phrases,share_method",
    "passages.csv": "word,sense,before,form,after,origin,probability,chosen",
    "collocates.csv": "word,sense,side,collocate,occurrences,log_dice,phrase",
    "groups.csv": "word,group,sense,occurrences,share,share_low,share_high,"
    "documents,words,rate,rate_low,rate_high,word_in_phrases,share_method",
    "changes.csv": _CHANGE_COLUMNS,
    "frequency-changes.csv": _CHANGE_COLUMNS,
    "shifts.csv": "word,sense,neighbors,first,first_share,first_low,first_high,"
    "second,second_share,second_low,second_high,verdict,"
    "first_collocates,second_collocates",
    "drift.csv": "word,group,drift,low,high",
    "periods.csv": "word,period,occurrences,neighbors,collocates",
    "quotes.csv": "word,period,group,before,form,after,origin,fields",
    "topics.csv": "topic,words,score,low,high,significant,when,where,q,documents,"
    "when_low,when_high",
    "topic-shares.csv": "topic,group,share,low,high",
    "sizes.csv": "group,documents,words",
}


def write_tables(tables: Mapping[str, Iterable[Row]], folder: PathLike) -> None:
    Path(folder).mkdir(exist_ok=True)
    for name, rows in tables.items():
        write_csv(Path(folder, name), _HEADERS[name].split(","), rows)


def survey_tables(surveys: Sequence[WordSurvey]) -> dict[str, Iterable[Row]]:
    return {
        "senses.csv": chain.from_iterable(map(_sense_rows, surveys)),
        "passages.csv": chain.from_iterable(map(_passage_rows, surveys)),
        "collocates.csv": chain.from_iterable(map(_collocate_rows, surveys)),
        "groups.csv": chain.from_iterable(
            group_rows(s.word, [use.sense for use in s.senses], s.groups) for s in surveys
        ),
    }


def group_rows(word: str, senses: Sequence[Sense], groups: Sequence[Group]) -> Iterator[Row]:
    """The rate and the count within phrases are the whole word's."""
    labels = [sense.label for sense in senses] + [UNMATCHED_NAME] * any(g.unmatched for g in groups)
    for group in groups:
        sizes = (
            group.documents,
            group.words,
            group.rate,
            *group.rate_interval,
            group.in_phrases,
            _SHARE_METHOD,
        )
        for label, count, share in zip(
            labels, [*group.counts, group.unmatched], group.estimates, strict=False
        ):
            yield word, group.label, label, count, *share, *sizes


def _sense_rows(survey: WordSurvey) -> Iterator[Row]:
    whole = survey.whole
    size = whole.words, whole.rate, *whole.rate_interval, whole.in_phrases, _SHARE_METHOD
    for found, interval in zip(survey.senses, whole.share_intervals, strict=False):
        sense, figures = found.sense, (found.occurrences, found.share)
        about = sense.share, ", ".join(sense.neighbors), " ".join(map(str, sense.topics))
        yield survey.word, sense.label, *figures, *about, sense.examined, *interval, *size
    if whole.unmatched:
        figures = whole.unmatched, whole.unmatched_share
        yield survey.word, UNMATCHED_NAME, *figures, *[None] * 4, *whole.share_intervals[-1], *size


def _passage_rows(survey: WordSurvey) -> Iterator[Row]:
    listed = [(found.sense.label, found.passages, found.random_passages) for found in survey.senses]
    listed.append((UNMATCHED_NAME, survey.unmatched_passages, survey.unmatched_random_passages))
    for label, clearest, random in listed:
        yield from ((survey.word, label, *passage, "clearest") for passage in clearest)
        yield from ((survey.word, label, *passage, "random") for passage in random)


def _collocate_rows(survey: WordSurvey) -> Iterator[Row]:
    for found in survey.senses:
        for side, collocates in found.collocates._asdict().items():
            yield from ((survey.word, found.sense.label, side, *each) for each in collocates)
