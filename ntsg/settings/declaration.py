"""How a setting is declared: its default, help, permitted values and traits, all in one place.

The checks, the signature of `train`, the command line's flags and the model's file are all derived
from these declarations.
"""

import os
from collections.abc import Callable, Collection, Mapping
from dataclasses import Field, dataclass, field, fields
from enum import Flag, auto
from numbers import Integral, Real
from typing import Any

from ntsg.errors import InputError


class Trait(Flag):
    # What a setting is about. A model that lacks LDA, SGD or a tensor refuses their settings.
    FILES = auto()
    WORDS = auto()
    LDA = auto()
    SGD = auto()
    TENSOR = auto()
    RUNNING = auto()

    NOT_STORED = auto()  # in the model, since it concerns one run or names something outside it
    FREE_ON_RESUME = auto()  # a checkpoint resumes even if this has changed
    FIXED_BY_TAGGING = auto()

    # What happens when training goes on from a model, with `init`.
    FIXED_BY_INIT = auto()  # the model's words, vectors or topics would not hold with another value
    INHERITED = auto()  # the model's value is the default
    INHERITED_BY_SAME_MODEL = auto()  # likewise, unless another `model` is chosen


NO_TRAITS = Trait(0)
_KIND_NAMES = {
    bool: "True or False",
    float: "a number",
    int: "a whole number",
    os.PathLike: "a path",
    str: "a string",
}


@dataclass(frozen=True)
class Declaration:
    kind: type
    help: str
    traits: Trait = NO_TRAITS
    bounds: tuple[float, float] | None = None
    choices: Collection[str] = ()
    convert: Callable[[str, Any], Any] | None = None  # checks what the other fields cannot express
    when_unused: Any = None  # what the stages read in a model that has no use for it

    @property
    def description(self) -> str:
        """The help, with the permitted values if there is a list of them."""
        return f"{self.help.rstrip('.')}: {', '.join(self.choices)}." if self.choices else self.help

    def checked(self, name: str, value: Any) -> Any:
        """The value in its plain form, so that NumPy's numbers and any iterable can be stored."""
        if self.convert:
            return self.convert(name, value)
        if self.bounds:
            return self._checked_number(name, value, *self.bounds)
        if not isinstance(value, (str, os.PathLike) if self.kind is os.PathLike else self.kind):
            raise InputError(f"{name} must be {_KIND_NAMES[self.kind]}, not {value!r}")
        if self.choices and value not in self.choices:
            raise InputError(f"{name} must be one of {', '.join(self.choices)}, not {value!r}")
        return value

    def _checked_number(self, name: str, value: Any, low: float, high: float) -> Any:
        is_number = isinstance(value, Integral if self.kind is int else Real)
        if not is_number or isinstance(value, bool) or not low <= value <= high:
            # A bound that nobody would come near is mentioned only to one who has passed it.
            shows_high = high < 1e9 or (is_number and value > high)
            span = f"from {low:g} to {round(high):,}" if shows_high else f"of at least {low:g}"
            raise InputError(f"{name} must be {_KIND_NAMES[self.kind]} {span}, not {value!r}")
        return self.kind(value)


def setting(default: Any, kind: type, help: str, traits: Trait = NO_TRAITS, **more: Any) -> Any:
    """A dataclass field with a `Declaration`."""
    return field(
        default=default,
        metadata={"declaration": Declaration(kind, help, traits, **more)},
    )


def declaration(spec: Field) -> Declaration:
    return spec.metadata["declaration"]


class Declared:
    """The base of a frozen dataclass whose fields are all settings. It checks each of them."""

    def __post_init__(self) -> None:
        vars(self).update(self.checked_keywords(vars(self)))

    @classmethod
    def checked_keywords(cls, keywords: Mapping[str, Any]) -> dict[str, Any]:
        """With each setting's value in its plain form. An iterator among them has become a tuple,
        so these can be used more than once. Unknown names are left for the constructor."""
        checked = dict(keywords)
        for spec in fields(cls):  # type: ignore[arg-type]
            if checked.get(spec.name, spec.default) is not spec.default:
                checked[spec.name] = declaration(spec).checked(spec.name, checked[spec.name])
        return checked

    @classmethod
    def names(cls, traits: Trait) -> tuple[str, ...]:
        """The settings that have any of these traits."""
        specs = fields(cls)  # type: ignore[arg-type]
        return tuple(spec.name for spec in specs if declaration(spec).traits & traits)
