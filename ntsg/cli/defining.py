"""`ntsg define`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

import ntsg
from ntsg.analysis.constants import MIN_CHECKED_USES
from ntsg.cli import options
from ntsg.cli.flags import given_reading, with_reading
from ntsg.cli.inputs import input_files
from ntsg.cli.output import note, print_line, print_table
from ntsg.errors import InputError
from ntsg.io.outputs import check_output
from ntsg.report.style import percent, share_range

if TYPE_CHECKING:
    from ntsg.analysis.accuracy import Accuracy
    from ntsg.analysis.review import WordReview

SensesFile = Annotated[
    Path | None,
    Argument(
        metavar="[SENSES]", help="A file from `ntsg senses --draft`.", exists=True, dir_okay=False
    ),
]
Check = Annotated[int, Option(min=0, help="Random uses to offer for checking, for each word.")]
MAX_CANDIDATES = 4  # missing senses to suggest for each word


@with_reading
def define(
    path: options.ModelPath,
    output: options.Output,
    senses: SensesFile = None,
    corpus: options.CorpusOption = None,
    granularity: options.Granularity = None,
    passages: options.Passages = 3,
    check: Check = MIN_CHECKED_USES,
    force: options.Force = False,
    **flags: Any,
) -> None:
    """Write a model with your own senses, or with the found ones cut another way.

    With a corpus, each sense grows from its examples and gets its share there.
    """
    from ntsg.analysis.review import review
    from ntsg.definitions.drafts import Draft

    if senses is None and (granularity is None or corpus):
        raise InputError("give a file of senses, from `ntsg senses --draft`; or only --granularity")
    reading = given_reading(flags)
    check_output(output, "model", force, input_files(flags, corpus, senses))
    model = ntsg.load(path)
    granularity = granularity or model.granularity
    model.with_senses(granularity=granularity)  # a wrong one is refused before the work
    reviews: list[WordReview] = []
    if senses:
        draft = Draft(senses)
        model = model.with_senses(granularity=draft.granularity)
        definitions = draft.definitions(model.parts)
        with draft.naming_lines():
            model, reviews = review(
                model, definitions, corpus or None, reading=reading, shown=passages, to_check=check
            )
    model = model.with_senses(granularity=granularity)
    model.save(output, force=force)
    for number, found in enumerate(reviews):
        if number:
            print_line()
        _print_review(found, model.senses(found.word, 6), has_corpus=bool(corpus))
    note(f"wrote {output}")


def _print_review(found: "WordReview", senses: list[ntsg.Sense], has_corpus: bool) -> None:
    from ntsg.report.drafts import as_example

    print_line(found.word)
    _print_accuracy(found, senses, has_corpus)
    for name, uses in found.uses.items():
        if uses.occurrences:
            print_line()
            print_line(f"{name}: {uses.occurrences:,} uses")
        for kind, passages in [("clearest", uses.clearest), ("random", uses.random)]:
            for passage in passages:
                print_line(f"  {kind:8}  {as_example(passage)}")
    if found.doubtful:
        print_line()
        print_line("The most doubtful uses. Paste each under its sense's examples:")
    for passage in found.doubtful:
        print_line(f"  {as_example(passage)}")
    for candidate in found.candidates[:MAX_CANDIDATES]:
        print_line()
        print_line(f"A missing sense? {percent(candidate.share)}: {', '.join(candidate.neighbors)}")
        for passage in candidate.passages:
            print_line(f"  {as_example(passage)}")
    if any(found.to_check.values()):
        print_line()
        print_line("Random uses to check. Paste every one under `checked` of its right sense.")
    for name, passages in found.to_check.items():
        if passages:
            print_line(f"  # now tagged as: {name}")
        for passage in passages:
            print_line(f"  {as_example(passage)}")


def _print_accuracy(found: "WordReview", senses: list[ntsg.Sense], has_corpus: bool) -> None:
    """The table of senses, and then the accuracy of the whole."""
    validation = found.validation
    measures = [validation.precision, validation.recall] if validation else []
    header = ["sense", "share" if has_corpus else "likely share"]
    header += ["its tags right", "its uses found"] if validation else []
    rows = [
        [
            sense.label,
            percent(sense.share),
            *(_counted(measure[sense.label]) for measure in measures),
            ", ".join(sense.neighbors),
        ]
        for sense in senses
    ]
    print_table([*header, "neighbours"], rows, "<".ljust(len(header), ">") + "<")
    if validation:
        overall = validation.overall
        print_line(
            f"About {percent(overall.value)} of uses get the right sense (95% interval "
            f"{share_range(overall.interval)}), by cross-validation on {overall.examples} "
            "checked uses."
        )
    else:
        advice = "" if has_corpus else " Add --corpus to be offered some."
        print_line(
            f"The accuracy is unknown. It takes {MIN_CHECKED_USES} random uses under `checked`, "
            f"and there are {found.checked}.{advice}"
        )


def _counted(accuracy: "Accuracy") -> str:
    if not accuracy.examples:
        return "-"
    return f"{accuracy.right} of {accuracy.examples} ({share_range(accuracy.interval)})"
