"""The flags of the commands that train or read a corpus, made from the fields of `Settings`."""

import os
from collections.abc import Callable, Collection
from dataclasses import Field
from inspect import Parameter, signature
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from ntsg.errors import InputError
from ntsg.settings import FILE_SETTINGS, Reading, Settings, Trait
from ntsg.settings.declaration import declaration
from ntsg.sources import read_documents

Command = Callable[..., None]
VectorsPath = Annotated[
    Path,
    Argument(metavar="MODEL", help="A file that `ntsg train` wrote, or a file of word vectors."),
]
VectorsEncoding = Annotated[
    str, Option(metavar="NAME", help="The encoding of a file of vectors that is not in UTF-8.")
]

READING, TOPICS = Settings.names(Trait.FILES | Trait.WORDS), Settings.names(Trait.LDA)
RUNNING = tuple(name for name in Settings.names(Trait.RUNNING) if name != "mpi")  # for LDA alone
_PANELS = {"Reading": Trait.FILES | Trait.WORDS, "Topics": Trait.LDA, "Running": Trait.RUNNING}
_METAVARS = {int: "N", float: "X", str: "NAME", os.PathLike: "FOLDER"}
# The settings whose form on a command line is not their form in Python.
_SPELT_OTHERWISE: dict[str, tuple[Any, str | None]] = {
    "init": (Path, "MODEL|VECTORS"),
    "phrases": (bool, None),
    "lemmas": (str, "LANGUAGE_OR_TABLE"),
    "topic_corpus": (list[Path], "PATH"),
    "stopwords": (str, "auto|none|FILE"),
    "include": (list[str], "PATTERN"),
    "exclude": (list[str], "PATTERN"),
    "metadata": (Path, "TABLE"),
    "fields": (str, "PATTERN"),
}


def with_settings(names: Collection[str] | None = None) -> Callable[[Command], Command]:
    """Show typer a flag for each named setting, or for all, in place of a command's `**flags`."""

    def decorate(command: Command) -> Command:
        own = signature(command)
        specs = [spec for spec in Settings.in_order() if spec.name != "callback"]
        flags = [_flag(spec) for spec in specs if names is None or spec.name in names]
        parameters = [*list(own.parameters.values())[:-1], *flags]
        command.__signature__ = own.replace(parameters=parameters)  # type: ignore[attr-defined]
        command.__annotations__ = {each.name: each.annotation for each in parameters}
        return command

    return decorate


with_reading = with_settings(FILE_SETTINGS)


def given_reading(flags: dict[str, Any]) -> Reading:
    return Reading(**given_settings(flags))


def given_settings(flags: dict[str, Any]) -> dict[str, Any]:
    """Only what the user set, so that a tagging or the corpus can decide the rest."""
    given = {name: value for name, value in flags.items() if value not in (None, [])}
    encoding = given.get("encoding", Reading.encoding)
    if (stopwords := given.get("stopwords", "auto")) != "auto":
        if stopwords != "none" and not Path(stopwords).is_file():
            raise InputError(
                f"--stopwords takes auto, none or a file with a word a line, not {stopwords!r}"
            )
        given["stopwords"] = None if stopwords == "none" else listed_words(stopwords, encoding)
    if phrase_list := given.pop("phrase_list", None):
        given["phrases"] = listed_words(phrase_list, encoding)
    return given


def listed_words(path: str | Path, encoding: str = Reading.encoding) -> list[str]:
    lines = read_documents(path, Reading(encoding, format="lines"))
    return [str(line.text).strip() for line in lines]


def _flag(spec: Field) -> Parameter:
    declared = declaration(spec)
    kind, help = declared.kind, declared.description
    usual = Path if kind is os.PathLike else kind, _METAVARS.get(kind)
    kind, metavar = _SPELT_OTHERWISE.get(spec.name, usual)
    if spec.default is not None:  # the flag's own default is None, which means "not given"
        switch = "on" if spec.default else "off"
        help += f" Default: {switch if kind is bool else spec.default}."
    panel = next((panel for panel, traits in _PANELS.items() if declared.traits & traits), "Model")
    option = Option(help=help, metavar=metavar, rich_help_panel=panel)
    annotation = Annotated[kind | None, option]  # type: ignore[valid-type]
    return Parameter(spec.name, Parameter.KEYWORD_ONLY, default=None, annotation=annotation)
