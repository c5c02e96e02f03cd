"""Attributes that are worked out, or imported, when they are first read."""

import sys
from collections.abc import Callable, Mapping
from functools import cache
from importlib import import_module
from typing import Any, Generic, TypeVar

Value = TypeVar("Value")


class cached_property(Generic[Value]):
    """`functools.cached_property` without a lock, as it is from Python 3.12.

    In Python 3.11 it takes one lock for all instances. That lets only one thread work at a time,
    and hangs a child that was forked while the lock was held.
    """

    def __init__(self, compute: Callable[[Any], Value]) -> None:
        self.compute, self.__doc__ = compute, compute.__doc__

    def __get__(self, instance: Any, owner: type | None = None) -> Value:
        if instance is None:
            return self  # type: ignore[return-value]
        return vars(instance).setdefault(self.compute.__name__, self.compute(instance))


def deferred(cls: type[Value], loaders: Mapping[str, Callable[[], Any]], **given: Any) -> Value:
    """An instance of a dataclass with the `given` fields, and others that `loaders` will fetch."""
    instance: Value = object.__new__(_deferring(cls))  # type: ignore[arg-type]
    vars(instance).update(given, _loaders=loaders)
    return instance


@cache
def _deferring(cls: type) -> type:
    def load(self: Any, name: str) -> Any:  # Python calls this only for what the instance lacks
        if name not in vars(self).get("_loaders", ()):
            raise AttributeError(f"{cls.__name__} has no attribute {name!r}")
        return vars(self).setdefault(name, self._loaders[name]())

    return type(cls.__name__, (cls,), {"__getattr__": load})


def exports(package: str, **names_by_module: str) -> Callable[[str], Any]:
    """A package's `__getattr__`, which imports a name from its module when it is first used.

    A query needs a small part of each package, and importing the rest would take longer than the
    query. Each keyword is a module of the package, with its names between spaces.
    """
    modules = {name: module for module, names in names_by_module.items() for name in names.split()}

    def find(name: str) -> Any:
        if name not in modules:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        value = getattr(import_module(f"{package}.{modules[name]}"), name)
        setattr(sys.modules[package], name, value)
        return value

    return find
