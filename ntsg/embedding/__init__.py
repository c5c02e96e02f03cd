"""Word and topic vectors, by SGD or by counting."""

from ntsg.embedding.embed import Embedding, embed
from ntsg.embedding.sgd import Epoch
from ntsg.embedding.vectors import WordVectors

__all__ = ["Embedding", "Epoch", "WordVectors", "embed"]
