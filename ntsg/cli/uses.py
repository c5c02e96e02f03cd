"""`ntsg index` and `ntsg concordance`."""

import json
import sys
from itertools import chain
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import ntsg
from ntsg.analysis.passages import on_one_line
from ntsg.cli import options
from ntsg.cli.flags import given_reading, with_reading
from ntsg.cli.inputs import input_files
from ntsg.cli.output import note, printable
from ntsg.corpus.excerpts import SHOWN_WORDS
from ntsg.errors import InputError
from ntsg.io.outputs import check_output

Show = Annotated[
    list[str] | None,
    Option(metavar="FIELD", help="Also show this field of each document; repeat it for more."),
]
_MEASURED_ROWS = 1000  # whose cells set the columns' widths, so that the rest can stream


@with_reading
def index(
    path: options.ModelPath,
    corpus: options.CorpusPaths,
    output: options.Output,
    force: options.Force = False,
    threads: options.Threads = None,
    **flags: Any,
) -> None:
    """Write one file that stands for a corpus in every query. It holds all the text and fields."""
    reading = given_reading(flags)
    check_output(output, "index", force, input_files(flags, corpus, path))
    made = ntsg.index(ntsg.load(path, threads=threads), corpus, reading=reading, progress=True)
    made.save(output, force=force)
    note(f"wrote {output}, which holds the corpus's text and all of its fields")


@with_reading
def concordance(
    path: options.ModelPath,
    word: Annotated[str, Argument(metavar="WORD", help="A word, or several in quotes.")],
    corpus: options.CorpusOption = None,
    sense: Annotated[
        str | None,
        Option(metavar="S", help="Keep one sense: a number such as 2 or 2.1, a name, or none."),
    ] = None,
    where: options.Where = None,
    sample: Annotated[int | None, Option(min=0, help="Draw this many uses at random.")] = None,
    seed: Annotated[int, Option(min=0, help="The seed of that sample.")] = 0,
    sort: Annotated[
        str | None, Option(metavar="left|right|FIELD", help="Sort by a context or a field.")
    ] = None,
    show: Show = None,
    context: Annotated[int, Option(min=0, help="Words on each side.")] = SHOWN_WORDS,
    width: Annotated[int, Option(min=1, help="Columns on each side, in a terminal's table.")] = 45,
    csv: Annotated[Path | None, Option(metavar="FILE", help="Write the uses as CSV.")] = None,
    json: options.Json = False,
    force: options.Force = False,
    threads: options.Threads = None,
    **flags: Any,
) -> None:
    """List every use of a word or phrase, aligned on it, with its sense and its origin."""
    if not corpus:
        raise InputError("a model holds no text; give a corpus or its index with --corpus")
    reading, conditions = given_reading(flags), options.conditions_of(where)
    if csv:
        check_output(csv, "table", force, input_files(flags, corpus, path))
    model = ntsg.load(path, threads=threads)
    chosen = ntsg.concordance(
        model, corpus, word, sense, conditions, fields=show, context=context, reading=reading
    )
    uses = chosen if sample is None else chosen.sample(sample, seed)
    uses = uses if sort is None else uses.sorted(sort)
    if csv:
        uses.to_csv(csv, force=force)
    if json:
        _print_json(uses)
    elif not csv:
        _print_aligned(uses, width)
    summary = f"{len(chosen):,} use{'s' * (len(chosen) != 1)}"
    summary += f", {chosen.in_phrases:,} of them within phrases" * bool(chosen.in_phrases)
    summary += f"; this is a random sample of {len(uses):,}" * (len(uses) < len(chosen))
    note(summary + f"; wrote {csv}" * bool(csv))


def _print_json(uses: ntsg.Concordance) -> None:
    """One list, written a use at a time."""
    sys.stdout.write("[")
    for number, use in enumerate(uses):
        record = use._asdict() | {"name": use.name, "phrase": use.phrase, "subsense": use.subsense}
        sys.stdout.write(",\n" * bool(number) + json.dumps(record))
    sys.stdout.write("]\n")


def _print_aligned(uses: ntsg.Concordance, width: int) -> None:
    def cells_of(row: Any) -> list[str]:
        before, word, after, sense, probability, origin, _, *fields = row
        left = _fitted(_shown(before)[::-1], width)[::-1]
        right = _shown(f"[{word}]{after}")
        shown = "" if probability is None else f"{probability:.2f}"
        text = left + _fitted(right, right_width)
        return [text, *map(printable, [sense, shown, origin, *fields])]

    if not len(uses):
        return
    right_width = width + len(uses.word) + 2
    header = [" " * (width + right_width), "sense", "prob.", "origin"]
    header += map(printable, uses.keys)
    first = [header, *map(cells_of, uses[:_MEASURED_ROWS].rows())]
    widths = [max(map(len, column)) for column in zip(*first, strict=True)][1:]
    line = "  ".join(["{}", *(f"{{:{size}}}" for size in widths)]).format
    rows = chain(first, map(cells_of, uses[_MEASURED_ROWS:].rows()))
    sys.stdout.writelines(f"{line(*cells).rstrip()}\n" for cells in rows)


def _shown(text: str) -> str:
    """The text on one line, and safe for a terminal. Most are so already, which is quick to see."""
    text = text.replace("\n", " ")
    return text if text.isprintable() and "  " not in text else printable(on_one_line(text))


def _fitted(text: str, width: int) -> str:
    """The text, cut or padded at its end to fill so many of a terminal's columns."""
    if text.isascii():
        return text[:width].ljust(width)
    from rich.cells import set_cell_size

    return set_cell_size(text, width)
