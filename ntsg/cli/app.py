"""The list of commands, and how any of them ends."""

import errno
import gc
import io
import logging
import os
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Annotated, Any

import typer

import ntsg
from ntsg.cli import (
    INTERRUPTED,
    comparing,
    defining,
    demo,
    describing,
    evaluating,
    exploring,
    exporting,
    pictures,
    senses,
    similar,
    texts,
    training,
    uses,
)
from ntsg.cli.output import note
from ntsg.errors import NtsgError

FAILED, MISUSED = 1, 2
# Click's class, which moves between typer's versions and has no public name in any.
UsageError: Any = typer.BadParameter.__base__

COMMANDS: dict[str, tuple[Callable[..., None], ...]] = {
    "Train": (demo.demo, training.train, training.lda),
    "Look at a model": (describing.info, describing.topics, pictures.plot, pictures.report),
    "Ask about words": (
        exploring.explore,
        senses.senses,
        uses.concordance,
        defining.define,
        similar.similar,
        similar.similarity,
    ),
    "Apply to texts": (uses.index, comparing.compare, texts.tag, texts.embed),
    "Score and export": (evaluating.eval, describing.perplexity, exporting.export),
}

app = typer.Typer(
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for panel, commands in COMMANDS.items():
    for command in commands:
        app.command(rich_help_panel=panel)(command)


@app.callback(invoke_without_command=True)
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
    gc.freeze()  # or every full collection would walk all that has been imported
    status = run()
    with suppress(OSError):  # or Python would meet a closed pipe or a full disk again at exit
        sys.stdout.close()
    gc.freeze()  # spares the collections at exit
    sys.exit(status)


def run(arguments: Sequence[str] | None = None) -> int:
    """Run a command and return its exit status. Only a fault of ours gets a traceback."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # only a terminal has a reason for its encoding
            encoding = stream.encoding if stream.isatty() else "utf-8"
            stream.reconfigure(encoding=encoding, errors="backslashreplace")
    logger, warnings = logging.getLogger("ntsg"), _Warnings(logging.WARNING)
    logger.addHandler(warnings)
    try:
        status = app(arguments, prog_name="ntsg", standalone_mode=False)
        sys.stdout.flush()
        return status or 0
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


def _explained(error: Exception) -> str:
    if isinstance(error, OSError) and error.filename:  # the system's own, not one of ours
        return f"{error.filename}: {error.strerror}; check the path"
    if isinstance(error, OSError) and error.strerror:
        is_bare = error.strerror == os.strerror(errno.ENOSPC)
        return f"cannot print: {error.strerror}; free some space" if is_bare else error.strerror
    return str(error) or "out of memory; close other programs, or use a smaller --dim"
