"""The errors that ntsg raises on purpose, whose messages are written for its users.

The command line prints these, and the system's own `OSError`, as one line. Any other exception is
a bug in ntsg, and keeps its traceback.
"""

from collections.abc import Iterator
from contextlib import contextmanager


class NtsgError(Exception):
    """The base of all the classes here."""


class InputError(NtsgError, ValueError):
    """A setting, an argument or a text that cannot be used."""


class BadFileError(InputError):
    """A file that is damaged, is not ntsg's, or comes from a newer release."""


class MissingExtraError(NtsgError, ModuleNotFoundError):
    """An optional package that is not installed. The message names the extra that brings it."""


class UnknownWordError(NtsgError, KeyError):
    """A word that the model has no vector for."""

    def __str__(self) -> str:
        return str(self.args[0])  # KeyError would show the message in quotes


@contextmanager
def needing_extra(extra: str, purpose: str) -> Iterator[None]:
    """Wrap the import of an optional package. If it is missing, the error names its extra."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise MissingExtraError(
            f"{purpose} needs the package {error.name}; run: pip install 'ntsg[{extra}]'",
            name=error.name,
        ) from error
