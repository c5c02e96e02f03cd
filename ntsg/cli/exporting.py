"""`ntsg export`."""

from typing import Annotated

from typer import Option

import ntsg
import ntsg.export as exports
from ntsg.cli.flags import VectorsEncoding, VectorsPath
from ntsg.cli.options import Force, Output
from ntsg.cli.output import note
from ntsg.io.outputs import check_output

_FORMATS = ", ".join(f"{name} ({format.suffix})" for name, format in exports.FORMATS.items())


def export(
    path: VectorsPath,
    output: Output,
    format: Annotated[
        str | None, Option(metavar="NAME", help=f"{_FORMATS}. By default, the suffix decides.")
    ] = None,
    senses: Annotated[
        bool, Option("--senses", help="Write a vector for each sense, under keys like bank#0.")
    ] = False,
    encoding: VectorsEncoding = "utf-8",
    force: Force = False,
) -> None:
    """Write the vectors for word2vec's readers, the TensorBoard projector or NumPy."""
    for file in exports.files_for(output, format):
        check_output(file, "export", force, [path])
    model = ntsg.load(path, encoding=encoding)
    files = exports.export(model, output, format, senses, force=force)
    note(f"wrote {' and '.join(map(str, files))}")
