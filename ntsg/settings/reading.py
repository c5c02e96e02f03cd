"""The user's choices of how files are read."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

from ntsg.settings.options import FILE_SETTINGS, Settings


@dataclass(frozen=True)
class Reading:
    """The settings of `train` that say how files are read. Its help describes each.

    Example:
        >>> Reading(text_field="body", exclude="*.json", fields="{country}_{year}.txt")
    """

    encoding: str = "utf-8"
    text_field: str | None = None
    shards: bool = False
    format: str | None = None
    include: str | Iterable[str] | None = None
    exclude: str | Iterable[str] | None = None
    metadata: str | os.PathLike | None = None
    fields: str | None = None

    def __post_init__(self) -> None:
        checked = Settings(**vars(self))
        vars(self).update(include=checked.include, exclude=checked.exclude)

    @classmethod
    def of(cls, settings: Settings) -> Self:
        return cls(**{name: getattr(settings, name) for name in FILE_SETTINGS})


DEFAULT_READING = Reading()
