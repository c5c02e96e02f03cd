"""Making a model's queries raise an error, and give no answer, if its file has been overwritten."""

from collections.abc import Callable
from functools import wraps
from types import FunctionType
from typing import Any, TypeVar, cast

Method = TypeVar("Method", bound=Callable)
Instance = TypeVar("Instance")

_OPERATORS = "__len__", "__iter__", "__contains__", "__getitem__"


def checking_file(method: Method) -> Method:
    """For a method of an object that has `parts`."""

    @wraps(method)
    def checked(model: Any, *arguments: Any, **keywords: Any) -> Any:
        with model.parts.unchanged():
            return method(model, *arguments, **keywords)

    return cast(Method, checked)


def checking_file_in_every_query(cls: type[Instance]) -> type[Instance]:
    """Apply `checking_file` to all public methods, so that a new query cannot forget it."""
    for name, member in list(vars(cls).items()):
        if isinstance(member, FunctionType) and (name in _OPERATORS or not name.startswith("_")):
            setattr(cls, name, checking_file(member))
    return cls
