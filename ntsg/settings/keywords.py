"""The settings as a function's keyword arguments, for editors, type checkers and `help()`."""

from collections.abc import Callable
from inspect import Parameter, cleandoc, signature
from typing import Any, ParamSpec, Protocol, TypeVar, cast

from ntsg.settings.declaration import declaration
from ntsg.settings.options import Settings

Keywords = ParamSpec("Keywords")
Result = TypeVar("Result", covariant=True)


class TakesSettings(Protocol[Keywords, Result]):
    def __call__(self, corpus: Any, *_: Keywords.args, **settings: Keywords.kwargs) -> Result: ...


def takes_keywords_of(
    constructor: Callable[Keywords, Settings],
) -> Callable[[Callable[..., Result]], TakesSettings[Keywords, Result]]:
    """Spell out a function's `**settings` in its signature, and at "{settings}" in its help.

    The argument is always `Settings`. It is passed so that type checkers see its keywords.
    """

    def decorate(function: Callable[..., Result]) -> TakesSettings[Keywords, Result]:
        own, specs = signature(function), Settings.in_order()
        keywords = [
            Parameter(spec.name, Parameter.KEYWORD_ONLY, default=spec.default, annotation=spec.type)
            for spec in specs
        ]
        parameters = [*list(own.parameters.values())[:-1], *keywords]
        function.__signature__ = own.replace(parameters=parameters)  # type: ignore[attr-defined]
        described = "\n    ".join(f"{spec.name}: {declaration(spec).description}" for spec in specs)
        function.__doc__ = cleandoc(function.__doc__ or "").replace("{settings}", described)
        return cast(TakesSettings[Keywords, Result], function)

    return decorate
