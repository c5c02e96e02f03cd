"""`ntsg export`."""

from typing import Annotated

from typer import Option

import ntsg
from ntsg import export as exports
from ntsg.cli.options import Force, ModelPath, Output
from ntsg.cli.output import note

_FORMATS = ", ".join(f"{name} ({format.suffix})" for name, format in exports.FORMATS.items())


def export(
    path: ModelPath,
    output: Output,
    format: Annotated[
        str | None, Option(metavar="NAME", help=f"{_FORMATS}. By default, the suffix decides.")
    ] = None,
    senses: Annotated[
        bool, Option("--senses", help="Write a vector for each sense, under keys like bank#0.")
    ] = False,
    force: Force = False,
) -> None:
    """Write the vectors for word2vec's readers, the TensorBoard projector or NumPy."""
    files = exports.export(ntsg.load(path), output, format, senses, force=force)
    note(f"wrote {' and '.join(map(str, files))}")
