"""The settings as keyword arguments, for editors, type checkers and `help()`."""

import os
from collections.abc import Callable, Iterable
from dataclasses import fields
from inspect import Parameter, cleandoc, signature
from typing import Any, TypedDict, TypeVar

from ntsg.settings.options import Settings

Function = TypeVar("Function", bound=Callable)


class Keywords(TypedDict, total=False):
    """The fields of `Settings`, which has their defaults and meanings."""

    model: str
    init: Any
    dim: int
    window: int
    negative: int | None
    min_count: int
    sample: float | None
    epochs: int | None
    lr: float | None
    topics: int | None
    lda_iterations: int | None
    alpha: float | None
    beta: float | None
    topic_corpus: Any
    slices: int | None
    rank: int | None
    loss: str | None
    l2: float | None
    subwords: bool
    phrases: bool | Iterable[str]
    stopwords: str | Iterable[str] | None
    threads: int | None
    mpi: bool
    seed: int
    backend: str
    checkpoint: str | os.PathLike | None
    lowercase: bool
    tokenized: bool
    encoding: str
    text_field: str | None
    shards: bool
    format: str | None
    include: str | Iterable[str] | None
    exclude: str | Iterable[str] | None
    metadata: str | os.PathLike | None
    fields: str | None
    progress: bool
    callback: Callable | None


def takes_settings(function: Function) -> Function:
    """Spell out a function's `**settings` in its signature, and at "{settings}" in its help."""
    own, types = signature(function), Keywords.__annotations__
    keywords = [
        Parameter(f.name, Parameter.KEYWORD_ONLY, default=f.default, annotation=types[f.name])
        for f in fields(Settings)
    ]
    parameters = [*list(own.parameters.values())[:-1], *keywords]
    function.__signature__ = own.replace(parameters=parameters)  # type: ignore[attr-defined]
    described = "\n    ".join(f"{f.name}: {f.metadata['help']}" for f in fields(Settings))
    function.__doc__ = cleandoc(function.__doc__ or "").replace("{settings}", described)
    return function
