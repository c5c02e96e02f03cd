"""The rows of a comparison's CSV files. tables.py has their headers."""

import json
from collections.abc import Callable, Iterable, Iterator
from itertools import chain

from ntsg.analysis.change.accounts import Account
from ntsg.analysis.change.comparison import Change, Comparison
from ntsg.analysis.tables import Row
from ntsg.report.tables import group_rows
from ntsg.senses.inventory import UNMATCHED_NAME


def _ranking_rows(words: list[Change], names: list[Change]) -> Iterator[Row]:
    for kind_of_word, changes in [("word", words), ("name or numeral", names)]:
        for change in changes:
            yield *change[:-3], kind_of_word, change.when_low, change.when_high, change.kind


def _shift_rows(account: Account) -> Iterator[Row]:
    first, second = (side.label for side in account.sides)
    for shift in account.senses:
        yield (
            account.word,
            shift.sense.label if shift.sense else UNMATCHED_NAME,
            ", ".join(shift.sense.neighbors if shift.sense else ()),
            first,
            *shift.first,
            second,
            *shift.second,
            shift.verdict,
            ", ".join(shift.first_collocates),
            ", ".join(shift.second_collocates),
        )


def _group_rows(account: Account) -> Iterator[Row]:
    senses = [shift.sense for shift in account.senses if shift.sense]
    return group_rows(account.word, senses, account.groups)


def _drift_rows(account: Account) -> Iterator[Row]:
    for group, drift in zip(account.groups, account.drift, strict=True):
        if drift:
            yield account.word, group.label, *drift


def _period_rows(account: Account) -> Iterator[Row]:
    for label, occurrences, neighbors, collocates, _ in account.periods:
        yield account.word, label, occurrences, ", ".join(neighbors), ", ".join(collocates)


def _quote_rows(account: Account) -> Iterator[Row]:
    for period in account.periods:
        for before, form, after, origin, group, fields in period.passages:
            cited = json.dumps(fields, default=str, ensure_ascii=False)
            yield account.word, period.label, group, before, form, after, origin, cited


def _topic_rows(found: Comparison) -> Iterator[Row]:
    for topic, change, _ in found.topics:
        yield topic, *change[:-1]  # a topic's change has no kind


def _topic_share_rows(found: Comparison) -> Iterator[Row]:
    for topic, _, shares in found.topics:
        for group, share in zip(found.groups, shares, strict=True):
            if share:
                yield topic, group.label, *share


_COMPARISON_TABLES: dict[str, Callable[[Comparison], Iterable[Row]]] = {
    "changes.csv": lambda found: _ranking_rows(found.changes, found.names),
    "frequency-changes.csv": lambda found: _ranking_rows(
        found.frequency_changes, found.name_frequency_changes
    ),
    "topics.csv": _topic_rows,
    "topic-shares.csv": _topic_share_rows,
    "sizes.csv": lambda found: found.groups,
}
_ACCOUNT_TABLES = {
    "shifts.csv": _shift_rows,
    "groups.csv": _group_rows,
    "drift.csv": _drift_rows,
    "periods.csv": _period_rows,
    "quotes.csv": _quote_rows,
}
TABLES = (*_COMPARISON_TABLES, *_ACCOUNT_TABLES)


def change_tables(found: Comparison, accounts: list[Account]) -> dict[str, Iterable[Row]]:
    tables = {name: rows_of(found) for name, rows_of in _COMPARISON_TABLES.items()}
    for name, account_rows in _ACCOUNT_TABLES.items():
        tables[name] = chain.from_iterable(map(account_rows, accounts))
    return tables
