"""A comparison as a page, as tables and as charts."""

import json
from collections.abc import Iterable, Sequence
from itertools import chain
from pathlib import Path

from ntsg.analysis.change import constants
from ntsg.analysis.change.accounts import Account
from ntsg.analysis.change.comparison import Change, Comparison, TopicChange
from ntsg.io.replacement import PathLike
from ntsg.report.charts import Chart, Panel, word_chart
from ntsg.report.outputs import Outputs
from ntsg.report.style import color
from ntsg.report.tables import Row, group_rows
from ntsg.senses.inventory import UNMATCHED_NAME
from ntsg.version import __version__

TABLES = (
    *("changes.csv", "shifts.csv", "groups.csv", "drift.csv", "periods.csv", "quotes.csv"),
    *("topics.csv", "topic-shares.csv", "sizes.csv", "frequency-changes.csv"),
)
CHARTED_TOPICS = 6
LISTED = 500  # words on the page; the table has them all


def report_changes(
    found: Comparison,
    output: PathLike | None,
    *,
    top: int = 30,
    passages: int = 2,
    csv: PathLike | None = None,
    charts: PathLike | None = None,
    chart_format: str = "svg",
    force: bool = False,
    inputs: Sequence[Path] = (),
) -> None:
    """Write a page with the ranking, and an account of each of the `top` words.

    `csv` is a folder for the tables, and `charts` one for the charts as "svg", "pdf" or "png".
    Files that are not an earlier report's are replaced only with `force`, and `inputs` never.
    """
    outputs = Outputs(output, csv, charts, chart_format, force, inputs)
    outputs.check(TABLES)
    accounts = [found.explain(change.word, passages) for change in found.changes[:top]]
    drawn = {f"word {account.word}": _account_chart(account) for account in accounts}
    if found.topics:
        drawn["topics"] = _topic_chart(found, found.topics[:CHARTED_TOPICS])
    outputs.write(
        "changes.html",
        dict(zip(TABLES, _tables(found, accounts), strict=True)),
        drawn if output is not None or charts is not None else {},
        found=found,
        model=found.model,
        accounts=accounts,
        listed=LISTED,
        constants=constants,
        version=__version__,
    )


def _account_chart(account: Account) -> Chart:
    first, second = (side.label for side in account.sides)
    drift = Panel(
        f"Its contexts, where 0 is as in {first} and 1 as in {second}",
        account.drift,
        limits=(-1, 2),
    )
    senses = [change.sense for change in account.senses if change.sense]
    return word_chart(account.word, senses, account.groups, [drift] * any(account.drift))


def _topic_chart(found: Comparison, topics: list[TopicChange]) -> Chart:
    panels = [
        Panel(f"Topic {topic}: {change.word}", shares, color(place), is_share=True)
        for place, (topic, change, shares) in enumerate(topics)
    ]
    labels, documents, _ = map(list, zip(*found.groups, strict=True))
    return Chart.of("How much of the text each topic has.", labels, documents, panels)


def _tables(found: Comparison, accounts: list[Account]) -> list[Iterable[Row]]:
    def ranked(changes: list[Change], kind: str) -> Iterable[Row]:
        return ((*change[:-3], kind, *change[-3:]) for change in changes)

    labels = [group.label for group in found.groups]
    periods = [(account.word, period) for account in accounts for period in account.periods]
    return [
        chain(ranked(found.changes, "word"), ranked(found.names, "name or numeral")),
        (
            (
                *(account.word, sense.label if sense else UNMATCHED_NAME),
                ", ".join(sense.neighbors if sense else ()),
                *(account.sides[0].label, *first, account.sides[1].label, *second, verdict),
                *map(", ".join, collocates),
            )
            for account in accounts
            for sense, first, second, verdict, *collocates in account.senses
        ),
        chain.from_iterable(
            group_rows(a.word, [s.sense for s in a.senses if s.sense], a.groups) for a in accounts
        ),
        (
            (account.word, label, *drift)
            for account in accounts
            for label, drift in zip(labels, account.drift, strict=True)
            if drift
        ),
        (
            (w, p.label, p.occurrences, ", ".join(p.neighbors), ", ".join(p.collocates))
            for w, p in periods
        ),
        (
            (
                word,
                period.label,
                quote.group,
                *quote[:4],
                json.dumps(quote.fields, default=str, ensure_ascii=False),
            )
            for word, period in periods
            for quote in period.passages
        ),
        ((topic.topic, *topic.change[:-1]) for topic in found.topics),
        (
            (topic.topic, label, *share)
            for topic in found.topics
            for label, share in zip(labels, topic.shares, strict=True)
            if share
        ),
        found.groups,
        chain(
            ranked(found.frequency_changes, "word"),
            ranked(found.name_frequency_changes, "name or numeral"),
        ),
    ]
