"""`ntsg senses`."""

from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

import ntsg
from ntsg.analysis.passages import Passage
from ntsg.cli import options
from ntsg.cli.flags import given_reading, with_reading
from ntsg.cli.inputs import input_files
from ntsg.cli.output import note, print_json, print_line, print_table
from ntsg.cli.sense_records import word_record
from ntsg.errors import InputError
from ntsg.io.outputs import check_output
from ntsg.io.replacement import replacing
from ntsg.queries.senses import descendants, in_groups
from ntsg.report.style import (
    collocate_list,
    percent,
    rate_range,
    rate_with_interval,
    rounded,
    share_with_interval,
)
from ntsg.senses.inventory import UNMATCHED_NAME

if TYPE_CHECKING:
    from ntsg.report.passages import WordSurvey

DraftPath = Annotated[
    Path | None, Option(metavar="FILE", help="Also write the senses as TOML, for `ntsg define`.")
]


@with_reading
def senses(
    path: options.ModelPath,
    words: options.Words,
    topn: options.Topn = 8,
    corpus: options.CorpusOption = None,
    by: options.By = None,
    passages: options.Passages = 3,
    granularity: options.Granularity = None,
    draft: DraftPath = None,
    force: options.Force = False,
    json: options.Json = False,
    **flags: Any,
) -> None:
    """List each word's senses and, given a corpus, their collocates, uses and shares by group."""
    if by and not corpus:
        raise InputError("--by groups the records of a corpus; add --corpus")
    reading = given_reading(flags)
    if draft:  # an earlier draft may hold its user's edits, so it is replaced only by force
        if draft.is_file() and not force:
            raise FileExistsError(
                f"{draft} exists; choose another path, or replace it with --force"
            )
        check_output(draft, "draft", force, input_files(flags, corpus, path))
    model = ntsg.load(path).with_senses(granularity=granularity)
    inventories = model.senses_batch(words, topn)
    surveys: Sequence[WordSurvey | None] = [None] * len(words)
    if corpus or draft:
        from ntsg.report.passages import survey

        found = survey(model, words, corpus or [], reading=reading, by=by, passages=passages)
        surveys = found if corpus else surveys
        if draft:
            _write_draft(model, found, draft)

    results = list(zip(words, inventories, surveys, strict=True))
    if json:
        return print_json([word_record(*result) for result in results])
    for number, (word, inventory, surveyed) in enumerate(results):
        if number:
            print_line()
        print_senses(word, model.count(word), inventory)
        if surveyed:
            _print_passages(surveyed)
            _print_groups(surveyed, " / ".join(by or ()))


def _write_draft(model: ntsg.Model, surveys: "list[WordSurvey]", path: Path) -> None:
    from ntsg.report.drafts import draft_of

    with replacing(path) as partial:
        text = draft_of(model, list({found.word: found for found in surveys}.values()))
        partial.write_text(text, "utf-8", "backslashreplace")
    note(f"wrote {path}; edit it, then run `ntsg define`")


def print_senses(word: str, count: int, inventory: list[ntsg.Sense]) -> None:
    remark = "" if inventory[0].examined else "; not examined for senses"
    print_line(f"{word} (seen {count:,} times in training{remark})")
    rows = [
        row
        for group in in_groups(inventory)
        for sense in group
        for row in _sense_rows(sense, related_to=None if sense is group[0] else group[0])
    ]
    table = [["sense", "share", "note", "neighbours"], *rows]
    columns = [0, 1, 2, 3] if any(row[2] for row in rows) else [0, 1, 3]
    header, *rows = ([row[column] for column in columns] for row in table)
    print_table(header, rows, "<><<"[: len(columns)])


def _sense_rows(sense: ntsg.Sense, related_to: ntsg.Sense | None) -> Iterator[list[str]]:
    """A sense's row, and then its sub-senses', which are indented."""
    for each in (sense, *descendants(sense)):
        notes = ["name"] * each.is_name
        if related_to and each is sense:
            notes.append(f"near {related_to.label}")
        indent = "  " * len(each.parents)
        neighbors = indent + ", ".join(each.neighbors)
        yield [indent + each.label, percent(each.share), ", ".join(notes), neighbors]


def _print_passages(surveyed: "WordSurvey") -> None:
    from ntsg.report.passages import subsense_summary

    if not (total := surveyed.occurrences):
        return print_line(f"{surveyed.word} does not occur in the corpus")
    whole = surveyed.whole
    rate = f"{rounded(whole.rate)} a million ({rate_range(whole.rate_interval)})"
    in_phrases = f"; {whole.in_phrases:,} of them are within phrases" * bool(whole.in_phrases)
    print_line(f"{total:,} uses in {whole.words:,} words: {rate}{in_phrases}")
    for found in chain.from_iterable(surveyed.related_senses):
        print_line()
        title = found.sense.title + ", a name" * found.sense.is_name
        share = f"estimated share {share_with_interval(whole.estimates[found.sense.id])}"
        print_line(f"{title}: {found.occurrences:,} of {total:,} in the corpus; {share}")
        for side, collocates in found.collocates._asdict().items():
            if collocates:
                print_line(f"  collocates to the {side}: {collocate_list(collocates)}")
        _print_uses(found.passages, found.random_passages)
        for branch in found.subsenses:
            indent = "  " * len(branch.sense.parents)
            print_line(indent + subsense_summary(branch, total))
            for before, word, after, origin, _ in branch.passages:
                print_line(f"{indent:12}{before}[{word}]{after}  ({origin})")
    if surveyed.unmatched:
        print_line()
        share = share_with_interval(whole.estimates[-1])
        print_line(f"{UNMATCHED_NAME}: {surveyed.unmatched:,} of {total:,} in the corpus; {share}")
        _print_uses(surveyed.unmatched_passages, surveyed.unmatched_random_passages)


def _print_uses(clearest: list[Passage], random: list[Passage]) -> None:
    for kind, passages in [("clearest", clearest), ("random", random)]:
        for before, word, after, origin, _ in passages:
            print_line(f"  {kind:8}  {before}[{word}]{after}  ({origin})")


def _print_groups(surveyed: "WordSurvey", by: str) -> None:
    if not surveyed.groups:
        return
    has_phrases = bool(surveyed.whole.in_phrases)
    header = [by, "count", *["in phrases"] * has_phrases, "words", "a million"]
    header += [*(found.sense.title for found in surveyed.senses), UNMATCHED_NAME]
    rows = []
    for group in surveyed.groups:
        counts = [group.occurrences, *[group.in_phrases] * has_phrases, group.words]
        by_sense = zip([*group.counts, group.unmatched], group.estimates, strict=True)
        senses = [f"{count:,}; {share_with_interval(share)}" for count, share in by_sense]
        rate = rate_with_interval(group)
        rows.append([group.label, *(f"{count:,}" for count in counts), rate, *senses])
    print_line()
    print_line("Each sense has its count, and then its estimated share with a 95% interval.")
    print_table(header, rows, "<".ljust(len(header), ">"))
