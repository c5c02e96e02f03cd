"""Word and topic vectors, by SGD or by counting."""

from typing import TYPE_CHECKING

from ntsg.lazy import exports

if TYPE_CHECKING:
    from ntsg.embedding.embed import Embedding
    from ntsg.embedding.sgd import Epoch
    from ntsg.embedding.vectors import WordVectors
else:
    __getattr__ = exports(__name__, embed="Embedding", sgd="Epoch", vectors="WordVectors")

__all__ = ["Embedding", "Epoch", "WordVectors"]
