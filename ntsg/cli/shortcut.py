"""The arguments of an ordinary call of a command, without setting up typer's parser.

Typer checks values with pydantic, which takes longer to import than most queries take to run. So a
call is read here, from the same declarations, if it is correct and spelt in the plainest way.
Everything else, help and all mistakes included, is left to typer.
"""

import os
from collections.abc import Callable, Sequence
from inspect import Parameter, signature
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, NamedTuple, Union, get_args, get_origin

from typer.models import ArgumentInfo


class _NotPlainError(Exception):
    pass


class _Declared(NamedTuple):
    name: str
    kind: Any  # of one value
    is_list: bool
    info: Any  # what typer's `Argument` or `Option` has made

    @classmethod
    def of(cls, parameter: Parameter) -> "_Declared":
        kind, info = get_args(parameter.annotation)
        if get_origin(kind) in (Union, UnionType):
            (kind,) = (member for member in get_args(kind) if member is not NoneType)
        is_list = get_origin(kind) is list
        return cls(parameter.name, get_args(kind)[0] if is_list else kind, is_list, info)

    def flags(self) -> list[str]:
        """Within `Annotated`, an option's first spelling stands in the place of its default."""
        spellings = [self.info.default, *(self.info.param_decls or ())]
        given = [spelling for spelling in spellings if isinstance(spelling, str)]
        return given or [f"--{self.name.replace('_', '-')}"]

    def value(self, text: str) -> Any:
        if not text or text.startswith("-"):
            raise _NotPlainError
        if self.kind is str:
            return text
        if self.kind is Path and os.access(text, os.R_OK) and self.info.dir_okay:
            return Path(text)
        if self.kind is Path and not self.info.exists and not os.path.lexists(text):
            return Path(text)
        if self.kind is int and text.isascii() and text.isdigit() and len(text) < 10:
            number, low, high = int(text), self.info.min, self.info.max
            if (low is None or number >= low) and (high is None or number <= high):
                return number
        raise _NotPlainError


def plain_arguments(command: Callable[..., None], words: Sequence[str]) -> dict[str, Any] | None:
    """The keywords that typer would call the command with, or None if typer must decide."""
    parameters = signature(command).parameters.values()
    try:
        given = _given(list(map(_Declared.of, parameters)), words)
    except _NotPlainError:
        return None
    keywords = {each.name: given.get(each.name, each.default) for each in parameters}
    return None if any(value is Parameter.empty for value in keywords.values()) else keywords


def _given(declared: list[_Declared], words: Sequence[str]) -> dict[str, Any]:
    waiting = [each for each in declared if isinstance(each.info, ArgumentInfo)]
    options = {flag: each for each in declared if each not in waiting for flag in each.flags()}
    if any(each.is_list for each in waiting[:-1]):
        raise _NotPlainError
    given: dict[str, Any] = {}
    rest = iter(words)
    for word in rest:
        if word in options:
            target = options[word]
            value = True if target.kind is bool else target.value(next(rest, ""))
        elif waiting:
            target = waiting[0] if waiting[0].is_list else waiting.pop(0)
            value = target.value(word)
        else:
            raise _NotPlainError
        given[target.name] = [*given.get(target.name, ()), value] if target.is_list else value
    return given
