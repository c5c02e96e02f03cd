"""Context-sensitive word vectors and word senses from raw text."""

from importlib import import_module
from typing import TYPE_CHECKING

from ntsg.version import __version__ as __version__

if TYPE_CHECKING:
    from ntsg.public import *  # noqa: F403
else:
    # Nothing is imported before it is used, so that the command can take over Ctrl-C first.
    def __getattr__(name: str) -> object:
        if name in ("load", "Model", "Sense", "Settings", "Token"):  # without importing training
            return getattr(import_module("ntsg.model"), name)
        public = import_module("ntsg.public")
        globals().update({key: getattr(public, key) for key in ["__all__", *public.__all__]})
        if name not in globals():
            raise AttributeError(f"module 'ntsg' has no attribute {name!r}")
        return globals()[name]

    def __dir__() -> list[str]:
        return [*__getattr__("__all__"), "__version__"]
