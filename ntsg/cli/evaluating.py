"""`ntsg eval`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import ntsg
from ntsg.cli.flags import VectorsPath
from ntsg.cli.options import Json, Threads
from ntsg.cli.output import print_json, print_table
from ntsg.errors import InputError

# Spelt out, since importing `ntsg.evaluation` would slow every command.
SET_HELP = "One of: scws, wic, pairs, analogies, semeval, senses, pseudowords, classification."


def eval(
    path: VectorsPath,
    name: Annotated[str, Argument(metavar="SET", help=SET_HELP)],
    data: Annotated[Path, Argument(metavar="PATH", help="The set, as its authors publish it.")],
    intervals: Annotated[bool, Option(help="Bootstrap 95% intervals.")] = True,
    readout: Annotated[
        list[str] | None,
        Option(
            metavar="NAME",
            help="For scws: score only this way of comparing words; repeat it for more.",
        ),
    ] = None,
    method: Annotated[
        str | None, Option(metavar="NAME", help="For classification: mean or blocks.")
    ] = None,
    encoding: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="The encoding of a file of vectors, and for classification that of the texts.",
        ),
    ] = None,
    threads: Threads = None,
    json: Json = False,
) -> None:
    """Score a model on a standard set, with coverage and intervals."""
    from ntsg.evaluation import evaluate
    from ntsg.queries.imported import IMPORTED

    model = ntsg.load(path, threads=threads, encoding=encoding or "utf-8")
    if model.settings.ids:
        raise InputError(f"{path} is a model of integer ids, and the standard sets are of words")
    options: dict[str, Any] = {"readouts": readout, "method": method}
    if name == "classification" or model.parts.trained_with != IMPORTED:
        options["encoding"] = encoding
    given = {option: value for option, value in options.items() if value}
    scores = evaluate(model, name, data, intervals=intervals, **given)
    if json:
        return print_json([asdict(score) for score in scores])
    rows = [
        (
            score.set,
            score.measure,
            f"{score.value:.1f}",
            "-" if score.low is None else f"{score.low:.1f} to {score.high:.1f}",
            f"{score.coverage:.1%}",
            f"{score.items:,}",
        )
        for score in scores
    ]
    print_table(("set", "measure", "score", "95% interval", "coverage", "items"), rows, "<<>>>>")
