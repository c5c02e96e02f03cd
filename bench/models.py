"""The models that several benchmarks share, trained once."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import ntsg
from bench import data, pseudowords

SEEDS = (0, 1, 2)


def wikipedia_model(name: str = "ntsg", seed: int = 0) -> Path:
    return _trained(f"wikipedia.{name}.{seed}", data.wikipedia, model=name, dim=200, seed=seed)


def pseudoword_model(name: str = "ntsg", seed: int = 0, variant: str = "") -> Path:
    """`variant` names a model that the caller has patched."""
    corpus = pseudowords.pseudoword_corpus
    return _trained(f"pseudowords.{name}{variant}.{seed}", corpus, model=name, dim=100, seed=seed)


def speeches_model() -> Path:
    return _trained("un", data.speeches, phrases=True)


def _trained(name: str, corpus: Callable[[], Any], **settings: Any) -> Path:
    return data.cached(f"{name}.ntsg", lambda path: ntsg.train(corpus(), **settings).save(path))
