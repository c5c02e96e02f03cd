"""Arguments and flags that several commands share, and the checks on them."""

from collections.abc import Iterable
from dataclasses import fields
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from ntsg.corpus import list_files
from ntsg.corpus.sources import STDIN
from ntsg.io.container import kind_of
from ntsg.io.replacement import check_writable
from ntsg.settings import Settings

SETTING_HELP = {spec.name: spec.metadata["help"] for spec in fields(Settings)}


def _reading_flag(name: str, *declarations: str) -> Any:
    return Option(*declarations, help=SETTING_HELP[name], rich_help_panel="Reading")


ModelPath = Annotated[Path, Argument(metavar="MODEL", help="A file that `ntsg train` wrote.")]
Words = Annotated[list[str], Argument(metavar="WORD", help="One word or several.")]
Output = Annotated[Path, Option("--output", "-o", help="Where to write.")]
Json = Annotated[bool, Option("--json", help="Print JSON instead of a table.")]
Topn = Annotated[int, Option("--topn", "-n", min=0, help="How many words to list.")]
Threads = Annotated[int | None, Option(metavar="N", help=SETTING_HELP["threads"])]

# A list of paths is a source for `ntsg.corpus` as it is, and "-" in it is standard input.
CORPUS_ARGUMENT = Argument(
    metavar="CORPUS", help="Files or folders; - is standard input.", exists=True, allow_dash=True
)
CorpusPaths = Annotated[list[Path], CORPUS_ARGUMENT]
CorpusOption = Annotated[
    list[Path] | None,
    Option(
        "--corpus",
        metavar="PATH",
        help="A file or folder to take passages from; repeat it for more.",
        exists=True,
        allow_dash=True,
    ),
]
By = Annotated[
    str | None,
    Option(
        metavar="FIELD",
        help="Give shares by a field, file or folder; add :year or :decade for dates.",
    ),
]
Passages = Annotated[int, Option(min=0, help="Passages for each sense.")]

# The fields of `Reading`. Their defaults are `Reading.encoding` and so on.
Encoding = Annotated[str, _reading_flag("encoding")]
TextField = Annotated[str, _reading_flag("text_field")]
Shards = Annotated[bool, _reading_flag("shards", "--shards")]


def refuse_inputs(output: Path, inputs: Iterable[Path]) -> None:
    """Refuse an output that is one of the files, or of the folders' files, under any name."""
    if output == STDIN:
        raise ValueError("-o cannot be standard output; name a file")
    if output.exists() and any(map(output.samefile, list_files(list(inputs)))):
        raise FileExistsError(f"{output} is one of the inputs; give -o another path")


def check_output(output: Path, inputs: Iterable[Path]) -> None:
    """Refuse, before the work, a path that cannot be written or that holds an input or a model."""
    check_writable(output)
    refuse_inputs(output, inputs)
    if kind := kind_of(output):
        raise FileExistsError(f"{output} holds an ntsg {kind}; give -o another path")
