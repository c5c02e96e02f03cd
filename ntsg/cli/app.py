"""The list of commands, and how any of them ends."""

import errno
import gc
import io
import logging
import os
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from importlib import import_module
from typing import Annotated, Any

import typer

import ntsg
from ntsg.cli import INTERRUPTED
from ntsg.cli.output import note
from ntsg.cli.shortcut import plain_arguments
from ntsg.cli.wildcards import expand_wildcards
from ntsg.errors import NtsgError

FAILED, MISUSED = 1, 2
# Click's class, which moves between typer's versions and has no public name in any.
UsageError: Any = typer.BadParameter.__base__

# For each panel of the help, the commands and the modules that have a function of their name.
PANELS = {
    "Train": {"demo": "demo", "train": "training", "lda": "training"},
    "Look at a model": {
        "info": "describing",
        "topics": "describing",
        "plot": "pictures",
        "report": "pictures",
    },
    "Ask about words": {
        "explore": "exploring",
        "senses": "senses",
        "concordance": "uses",
        "define": "defining",
        "similar": "similar",
        "similarity": "similar",
    },
    "Apply to texts": {"index": "uses", "compare": "comparing", "tag": "texts", "embed": "texts"},
    "Score and export": {"eval": "evaluating", "perplexity": "describing", "export": "exporting"},
}
MODULES = {name: module for commands in PANELS.values() for name, module in commands.items()}


def named_command(arguments: Sequence[str]) -> str | None:
    return arguments[0] if arguments and arguments[0] in MODULES else None


def import_command(arguments: Sequence[str]) -> None:
    """Import the module of the command that is named, or those of all commands if none is."""
    only = named_command(arguments)
    for name in [only] if only else MODULES:
        command_function(name)


def command_function(name: str) -> Callable[..., None]:
    return getattr(import_module(f"ntsg.cli.{MODULES[name]}"), name)


def build_app(only: str | None = None) -> typer.Typer:
    """With all the commands, or with only one, which is much quicker to import and to set up."""
    app = typer.Typer(
        add_completion=False,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback(invoke_without_command=True)(_root)
    for panel, commands in PANELS.items():
        for name in commands:
            if only in (None, name):
                app.command(rich_help_panel=panel)(command_function(name))
    return app


def _root(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    """Word vectors that know a word's sense in its context. Start with `ntsg demo`."""
    if version:
        print(f"ntsg {ntsg.__version__}")
        raise typer.Exit
    if context.invoked_subcommand is None:
        typer.echo(context.get_help(), nl=False)


class _Warnings(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        note(f"ntsg: {record.getMessage()}")


def main() -> None:
    status = run(expand_wildcards(sys.argv[1:]) if sys.platform == "win32" else None)
    with suppress(OSError):  # or Python would meet a closed pipe or a full disk again at exit
        sys.stdout.close()
    gc.freeze()  # skips the garbage collections at exit
    sys.exit(status)


def run(arguments: Sequence[str] | None = None) -> int:
    """Run a command and return its exit status. Only a bug gets a traceback."""
    arguments = sys.argv[1:] if arguments is None else arguments
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # files and pipes get UTF-8 on every system
            encoding = stream.encoding if stream.isatty() else "utf-8"
            stream.reconfigure(encoding=encoding, errors="backslashreplace")
    logger, warnings = logging.getLogger("ntsg"), _Warnings(logging.WARNING)
    logger.addHandler(warnings)
    try:
        status = _call(arguments)
        sys.stdout.flush()
        return status
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:
        return FAILED
    except UsageError as error:
        command = error.ctx.command_path if error.ctx else "ntsg"
        note(f"ntsg: {error.format_message().rstrip('.')}; see `{command} --help`")
        return MISUSED
    except (NtsgError, OSError, MemoryError) as error:
        note(f"ntsg: {_explained(error)}")
        return FAILED
    finally:
        logger.removeHandler(warnings)


def _call(arguments: Sequence[str]) -> int:
    name = named_command(arguments)
    if name and (keywords := plain_arguments(command_function(name), arguments[1:])) is not None:
        command_function(name)(**keywords)
        return 0
    return build_app(name)(arguments, prog_name="ntsg", standalone_mode=False) or 0


def _explained(error: Exception) -> str:
    if isinstance(error, OSError) and error.filename:  # raised by the system, and not by ntsg
        return f"{error.filename}: {error.strerror}; check the path"
    if isinstance(error, OSError) and error.strerror:
        is_bare = error.strerror == os.strerror(errno.ENOSPC)
        return f"cannot print: {error.strerror}; free some space" if is_bare else error.strerror
    return str(error) or "out of memory; close other programs, or use a smaller --dim"
