"""`ntsg compare`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

import ntsg
from ntsg.analysis.change.accounts import Account
from ntsg.cli import options
from ntsg.cli.flags import given_reading, with_reading
from ntsg.cli.inputs import input_files
from ntsg.cli.output import note, print_json, print_line, print_table
from ntsg.errors import InputError
from ntsg.report.style import (
    cited,
    rate_with_interval,
    share_with_interval,
    turning_point,
)
from ntsg.senses.inventory import UNMATCHED_NAME

_RANKINGS = ["changes", "names", "frequency_changes", "name_frequency_changes"]

Between = Annotated[
    tuple[str, str] | None,
    Option(metavar="A B", help="Compare only these two groups. A range, 1946..1989, is one group."),
]
Groups = Annotated[
    list[str] | None,
    Option("--group", metavar="NAME", help="A group to compare; repeat it for each, in order."),
]
Within = Annotated[
    list[str] | None,
    Option(metavar="FIELD", help="Compare within each value of this field, such as date:decade."),
]
Ordered = Annotated[
    bool | None, Option(help="Whether the groups are in order of time. By default, dates are.")
]
Word = Annotated[
    list[str] | None,
    Option("--word", "-w", help="Compare and explain only this word; repeat it for more."),
]


@with_reading
def compare(
    path: options.ModelPath,
    corpus: options.CorpusPaths,
    by: options.By = None,
    between: Between = None,
    group: Groups = None,
    where: options.Where = None,
    within: Within = None,
    ordered: Ordered = None,
    word: Word = None,
    topics: Annotated[
        bool, Option("--topics", help="Print the topics in place of the words.")
    ] = False,
    frequency: Annotated[
        bool, Option("--frequency", help="Print the words that arrive or fade instead.")
    ] = False,
    topn: options.Topn = 30,
    passages: Annotated[int, Option(min=0, help="Passages for each period.")] = 2,
    fdr: Annotated[float, Option(metavar="X", help="The false discovery rate.")] = 0.05,
    output: Annotated[Path | None, Option("--output", "-o", help="Write an .html page.")] = None,
    csv: options.Csv = None,
    charts: options.Charts = None,
    chart_format: options.ChartFormat = "svg",
    json: options.Json = False,
    force: options.Force = False,
    threads: options.Threads = None,
    **flags: Any,
) -> None:
    """Rank the words whose meaning differs between groups of documents, or over time."""
    if between and group:
        raise InputError("give --between or --group, not both")
    if topics and frequency:
        raise InputError("give --topics or --frequency, not both")
    reading, written = given_reading(flags), [p for p in (output, csv, charts) if p]
    inputs = input_files(flags, corpus, path)
    if written:
        from ntsg.report.change_tables import TABLES
        from ntsg.report.changes import report_changes
        from ntsg.report.outputs import Outputs

        Outputs(output, csv, charts, chart_format, force, inputs).check(TABLES)
    model = ntsg.load(path, threads=threads)
    if topics and not model.has_topics:
        raise InputError(f"the model {model.settings.model!r} has no topics; leave --topics out")
    found = ntsg.compare(
        model,
        corpus,
        by,
        word or None,
        between=between or group or None,
        where=options.conditions_of(where),
        within=within,
        ordered=ordered,
        fdr=fdr,
        reading=reading,
    )
    _note_omissions(found)
    shown = len(found.changes) if word else topn
    if written:
        report_changes(
            found,
            output,
            top=shown,
            passages=passages,
            csv=csv,
            charts=charts,
            chart_format=chart_format,
            force=force,
            inputs=inputs,
        )
        note(f"wrote {', '.join(map(str, written))}")

    accounts = [found.explain(change.word, passages) for change in found.changes] if word else []
    if json:
        names = ["groups", "left_out", "lacking", "copies", *(["topics"] if topics else _RANKINGS)]
        fields = {name: getattr(found, name) for name in names}
        return print_json(_plain({**fields, "accounts": accounts}))
    if topics:
        _print_ranking("topic", [each.change for each in found.topics[:topn]], found.ordered)
    else:
        changes = found.frequency_changes if frequency else found.changes
        _print_ranking("word", changes[:shown], found.ordered)
    for account in accounts:
        _print_account(account)


def _plain(value: Any) -> Any:
    """The value with its named tuples as dicts, which JSON writes as objects."""
    if hasattr(value, "_asdict"):
        value = value._asdict()
    if isinstance(value, dict):
        return {name: _plain(item) for name, item in value.items()}
    return list(map(_plain, value)) if isinstance(value, list | tuple) else value


def _note_omissions(found: ntsg.Comparison) -> None:
    total = sum(group.documents for group in found.groups) + found.left_out + found.copies
    fields = " or ".join([*found.settings["by"], *found.settings["within"]])
    if found.lacking:
        note(f"left out {found.lacking:,} of {total:,} documents, with no clear value for {fields}")
    if found.copies:
        note(f"{found.copies:,} of {total:,} documents are copies of others, and were not counted")


def _print_ranking(subject: str, changes: list[ntsg.Change], ordered: bool) -> None:
    place = "from" if ordered else "in" if any(change.where for change in changes) else ""
    kind = "kind" if any(change.kind for change in changes) else ""
    rows = [
        [
            change.word,
            f"{change.score:z.2f}",
            f"{change.low:z.2f} to {change.high:z.2f}",
            "yes" if change.significant else "no",
            turning_point(change) if ordered else change.where or "",
            change.kind or "",
        ]
        if change.documents
        else [change.word, "", "too rare", "", "", ""]
        for change in changes
    ]
    print_table([subject, "score", "95% interval", "significant", place, kind], rows, "<>>><<")


def _print_account(account: Account) -> None:
    print_line()
    rows = [["uses in a million words", *map(rate_with_interval, account.sides), ""]]
    for sense, first, second, verdict, *collocates in account.senses:
        title = f"{sense.title}: {', '.join(sense.neighbors[:4])}" if sense else UNMATCHED_NAME
        rows.append([title, share_with_interval(first), share_with_interval(second), verdict])
        if any(collocates):
            rows.append(["  beside", *(", ".join(words[:3]) for words in collocates), ""])
    print_table([account.word, *(side.label for side in account.sides), ""], rows, "<>><")
    for period in account.periods:
        print_line()
        print_line(f"{period.label}: {period.occurrences:,} uses")
        print_line(f"  neighbours: {', '.join(period.neighbors)}")
        print_line(f"  collocates: {', '.join(period.collocates)}")
        for quote in period.passages:
            source = "; ".join(filter(None, [quote.origin, cited(quote.fields)]))
            print_line(f"  {quote.before}[{quote.word}]{quote.after}  ({source})")
