"""The report on a comparison: its page and its charts."""

from collections.abc import Sequence
from pathlib import Path

from ntsg.analysis.arguments import whole_number
from ntsg.analysis.change import constants
from ntsg.analysis.change.accounts import Account
from ntsg.analysis.change.comparison import Comparison, TopicChange
from ntsg.io.replacement import PathLike
from ntsg.report.change_tables import TABLES, change_tables
from ntsg.report.charts import Chart, Panel, word_chart
from ntsg.report.outputs import Outputs
from ntsg.report.style import color
from ntsg.version import __version__

CHARTED_TOPICS = 6
LISTED_WORDS = 500  # on the page; the CSV file has them all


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
    top, passages = whole_number("top", top), whole_number("passages", passages)
    outputs = Outputs(output, csv, charts, chart_format, force, inputs)
    outputs.check(TABLES)
    accounts = [found.explain(change.word, passages) for change in found.changes[:top]]
    drawn = {f"word {account.word}": _account_chart(account) for account in accounts}
    if found.topics:
        drawn["topics"] = _topic_chart(found, found.topics[:CHARTED_TOPICS])
    outputs.write(
        "changes.html",
        change_tables(found, accounts),
        drawn if output is not None or charts is not None else {},
        found=found,
        model=found.model,
        accounts=accounts,
        listed=LISTED_WORDS,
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
