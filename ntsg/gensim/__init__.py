"""gensim's `Word2Vec` and `FastText`, counted and trained by ntsg. See docs/ecosystem.md."""

from ntsg.errors import needing_extra

with needing_extra("gensim", "ntsg.gensim"):
    from ntsg.gensim.models import FastText, Word2Vec

__all__ = ["FastText", "Word2Vec"]
