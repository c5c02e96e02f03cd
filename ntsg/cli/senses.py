"""`ntsg senses`."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import ntsg
from ntsg.cli import options
from ntsg.cli.flags import given_reading, with_reading
from ntsg.cli.output import print_json, print_line, print_table

if TYPE_CHECKING:
    from ntsg.analysis.surveys import WordSurvey


@with_reading
def senses(
    path: options.ModelPath,
    words: options.Words,
    topn: options.Topn = 8,
    corpus: options.CorpusOption = None,
    by: options.By = None,
    passages: options.Passages = 3,
    json: options.Json = False,
    **flags: Any,
) -> None:
    """List each word's senses and, given a corpus, their clearest passages and shares by group."""
    if by and not corpus:
        raise ValueError("--by groups the records of a corpus; add --corpus")
    model = ntsg.load(path)
    inventories = model.senses_batch(words, topn)
    surveys: Sequence[WordSurvey | None] = [None] * len(words)
    if corpus:
        from ntsg.analysis.surveys import survey

        reading = given_reading(flags)
        surveys = survey(model, words, corpus, reading=reading, by=by, passages=passages)

    results = list(zip(words, inventories, surveys, strict=True))
    if json:
        return print_json([_record(*result) for result in results])
    for number, (word, inventory, surveyed) in enumerate(results):
        if number:
            print_line()
        print_senses(word, model.count(word), inventory)
        if surveyed:
            _print_passages(surveyed)
            _print_groups(surveyed, " / ".join(by or ()))


def print_senses(word: str, count: int, inventory: list[ntsg.Sense]) -> None:
    print_line(f"{word} (seen {count:,} times in training)")
    rows = [(sense.id, f"{sense.share:.0%}", ", ".join(sense.neighbors)) for sense in inventory]
    print_table(("sense", "share", "neighbours"), rows, ">><")


def _print_passages(surveyed: "WordSurvey") -> None:
    if not surveyed.occurrences:
        return print_line(f"{surveyed.word} does not occur in the corpus")
    for use in surveyed.senses:
        print_line()
        tally = f"{use.occurrences:,} of {surveyed.occurrences:,} in the corpus ({use.share:.0%})"
        print_line(f"sense {use.sense.id}: {tally}")
        for passage in use.passages:
            print_line(f"  {passage.before}[{passage.word}]{passage.after}  ({passage.origin})")


def _print_groups(surveyed: "WordSurvey", by: str) -> None:
    if not surveyed.groups:
        return
    header = [by, "count", *(f"sense {use.sense.id}" for use in surveyed.senses)]
    rows = [
        [group.label, f"{group.occurrences:,}", *(f"{share:.0%}" for share in group.shares)]
        for group in surveyed.groups
    ]
    print_line()
    print_table(header, rows, "<".ljust(len(header), ">"))


def _record(word: str, inventory: list[ntsg.Sense], surveyed: "WordSurvey | None") -> Any:
    listed = [sense._asdict() for sense in inventory]
    if surveyed is None:
        return {"word": word, "senses": listed}
    for sense, use in zip(listed, surveyed.senses, strict=True):
        sense["occurrences"] = use.occurrences
        sense["passages"] = [passage._asdict() for passage in use.passages]
    groups = [group._asdict() | {"shares": group.shares} for group in surveyed.groups]
    return {"word": word, "senses": listed, "occurrences": surveyed.occurrences, "groups": groups}
