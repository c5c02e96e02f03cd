"""`ntsg plot` and `ntsg report`. They import late, because matplotlib is slow to load."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import ntsg
from ntsg.cli import options
from ntsg.cli.flags import given_reading, with_reading
from ntsg.cli.inputs import input_files
from ntsg.cli.output import note


def plot(
    path: options.ModelPath,
    output: Annotated[Path, Option("--output", "-o", help="A .png, .svg or .pdf file.")],
    word: Annotated[
        str | None, Argument(metavar="[WORD]", help="Without one, words are drawn by topic.")
    ] = None,
    topic: Annotated[
        list[int] | None, Option(help="A topic to draw instead of the largest; repeat it for more.")
    ] = None,
    topn: Annotated[int, Option("--topn", "-n", min=1, help="Words for each sense or topic.")] = 15,
    force: options.Force = False,
) -> None:
    """Draw a t-SNE map of a word's senses among their neighbours, or of words by topic."""
    from ntsg.report import figures

    figures.plot(ntsg.load(path), word, output, topics=topic or (), topn=topn, force=force)
    note(f"wrote {output}")


@with_reading
def report(
    path: options.ModelPath,
    words: options.Words,
    output: Annotated[Path, Option("--output", "-o", help="An .html file.")],
    corpus: options.CorpusOption = None,
    by: options.By = None,
    passages: options.Passages = 3,
    csv: options.Csv = None,
    charts: options.Charts = None,
    chart_format: options.ChartFormat = "svg",
    force: options.Force = False,
    **flags: Any,
) -> None:
    """Write one HTML page with the words' senses, passages, maps and shares by group."""
    from ntsg.report import page

    page.report(
        ntsg.load(path),
        words,
        output,
        corpus=corpus or None,
        reading=given_reading(flags),
        by=by,
        passages=passages,
        csv=csv,
        charts=charts,
        chart_format=chart_format,
        force=force,
        inputs=input_files(flags, corpus, path),
    )
    note(f"wrote {output}" + (f", and tables in {csv}" if csv else ""))
