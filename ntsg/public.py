"""The names that `import ntsg` offers. `ntsg/__init__.py` imports them when one is first used."""

from ntsg.analysis.change.comparison import Change, Comparison, compare
from ntsg.analysis.concordance import Concordance, Use, concordance, index
from ntsg.corpus.index import Index
from ntsg.embedding import Epoch
from ntsg.model import Model, load
from ntsg.queries.senses import Sense
from ntsg.queries.tokens import Token
from ntsg.settings import Settings
from ntsg.topics import Tagging, read_gibbslda
from ntsg.training.pipeline import fit_topics, train

__all__ = [
    "Change",
    "Comparison",
    "Concordance",
    "Epoch",
    "Index",
    "Model",
    "Sense",
    "Settings",
    "Tagging",
    "Token",
    "Use",
    "compare",
    "concordance",
    "fit_topics",
    "index",
    "load",
    "read_gibbslda",
    "train",
]
