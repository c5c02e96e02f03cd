"""Arguments and flags that several commands share."""

from dataclasses import fields
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ntsg.errors import InputError
from ntsg.settings import Settings
from ntsg.settings.declaration import declaration

SETTING_HELP = {spec.name: declaration(spec).help for spec in fields(Settings)}


ModelPath = Annotated[Path, Argument(metavar="MODEL", help="A file that `ntsg train` wrote.")]
Words = Annotated[list[str], Argument(metavar="WORD", help="One word or several.")]
Output = Annotated[Path, Option("--output", "-o", help="Where to write.")]
Force = Annotated[
    bool,
    Option(
        "--force",
        help="Replace an existing file, even one without ntsg's mark. Inputs are never replaced.",
    ),
]
Json = Annotated[bool, Option("--json", help="Print JSON instead of a table.")]
Topn = Annotated[int, Option("--topn", "-n", min=0, help="How many words to list.")]
Threads = Annotated[int | None, Option(metavar="N", help=SETTING_HELP["threads"])]

# `ntsg.sources` takes a list of paths as it is, and reads "-" in it as standard input.
CORPUS_ARGUMENT = Argument(
    metavar="CORPUS",
    help="Files, folders or archives; - is standard input.",
    exists=True,
    allow_dash=True,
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
    list[str] | None,
    Option(
        metavar="FIELD",
        help="Group by a field, file or folder; add :month, :year or :decade for dates. "
        "Repeat it to group by several fields at once.",
    ),
]
Passages = Annotated[int, Option(min=0, help="How many passages to show for each sense.")]
Csv = Annotated[Path | None, Option(metavar="FOLDER", help="Write the tables here, as CSV files.")]
Charts = Annotated[Path | None, Option(metavar="FOLDER", help="Write the charts here.")]
ChartFormat = Annotated[str, Option(metavar="svg|pdf|png", help="The format of those charts.")]
Granularity = Annotated[
    str | None, Option(metavar="coarse|normal|fine", help="How finely to cut the found senses.")
]
Where = Annotated[
    list[str] | None,
    Option(
        metavar="FIELD=VALUE",
        help="Keep only the documents with this value; repeat it for more values or fields.",
    ),
]


def conditions_of(given: list[str] | None) -> dict[str, list[str]] | None:
    """The `where` that some --where flags stand for."""
    conditions: dict[str, list[str]] = {}
    for condition in given or ():
        field, sign, value = condition.partition("=")
        if not sign:
            raise InputError(f"--where takes FIELD=VALUE, as in country=FIN, not {condition!r}")
        conditions.setdefault(field, []).append(value)
    return conditions or None
