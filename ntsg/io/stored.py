"""Reading and writing a file of a given schema, and mapping its arrays to objects' fields."""

from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from functools import partial, reduce
from typing import Any, TypeVar

import numpy as np

from ntsg.errors import BadFileError
from ntsg.io import container, migrations
from ntsg.io.container import MappedFile, interpreting
from ntsg.io.outputs import check_output
from ntsg.io.replacement import PathLike
from ntsg.io.schema import Schema
from ntsg.lazy import deferred

Part = TypeVar("Part")
Guard = Callable[[], AbstractContextManager[None]]


@dataclass(frozen=True)
class Stored:
    """The contents of a file in today's format, or of a pickle."""

    schema: Schema
    description: dict[str, Any]
    arrays: Mapping[str, np.ndarray]  # not yet checked, so good only for their shapes
    checked: Callable[[str], np.ndarray]
    unchanged: Guard = nullcontext

    def part(self, cls: type[Part], name: str, **given: Any) -> Part:
        """The dataclass whose fields the schema lists under `name`. Each array is checked when it
        is first used, so that a query pays only for those that it reads."""
        loaders = {
            array.field.rpartition(".")[2]: partial(self.checked, array.name)
            for array in self.schema.arrays
            if array.field.rpartition(".")[0] == name
        }
        return deferred(cls, loaders, **given)

    def upgraded(self, version: int) -> "Stored":
        """These contents of a pickled model, converted from format `version` to today's."""
        if version > self.schema.version:
            raise BadFileError("the pickle is from a newer version of ntsg; upgrade ntsg")
        if version == self.schema.version:
            return self
        contents = migrations.Contents(self.description, self.arrays, self.checked)
        return Stored(self.schema, *migrations.upgraded_model(contents))

    def verify(self) -> None:
        for name in self.arrays:
            self.checked(name)


def read(path: PathLike, schema: Schema) -> Stored:
    file = MappedFile(path)
    kind, version = file.entry["kind"], file.entry["version"]
    if kind != schema.kind:
        raise BadFileError(f"{path} is an ntsg {kind!r} file, not a {schema.kind}")
    if version > schema.version:
        raise BadFileError(f"{path} is from a newer version of ntsg; upgrade ntsg to open it")
    with file.unchanged(), interpreting(path):
        if version < schema.version:
            return Stored(schema, *migrations.read_earlier(file), file.unchanged)
        file.check_header()
        description = dict(file.entry["description"])
        return Stored(schema, description, file.unchecked, file.checked, file.unchanged)


def write(
    path: PathLike,
    schema: Schema,
    description: dict[str, Any],
    arrays: Mapping[str, np.ndarray],
    unchanged: Guard = nullcontext,
    force: bool = False,
) -> None:
    """Write a file. If the arrays are mapped from another, `unchanged` is that one's guard."""
    check_output(path, schema.kind, force)

    def check_source() -> None:
        with unchanged():
            pass

    entry = {"kind": schema.kind, "version": schema.version, "description": description}
    container.write(path, entry, arrays, check_source)


def arrays_of(whole: object, schema: Schema) -> dict[str, np.ndarray]:
    """The arrays that the schema's fields name, except those of a part that is None."""

    def follow(part: Any, name: str) -> Any:
        return None if part is None else getattr(part, name)

    found = {array.name: reduce(follow, array.field.split("."), whole) for array in schema.arrays}
    return {name: array for name, array in found.items() if isinstance(array, np.ndarray)}
