"""The default models that several benchmarks share, trained once."""

from pathlib import Path

import ntsg
from bench import data, pseudowords


def wikipedia_model(name: str = "ntsg") -> Path:
    def write(path: Path) -> None:
        ntsg.train(data.wikipedia(), model=name, dim=200, epochs=5).save(path)

    return data.cached(f"wikipedia.{name}.ntsg", write)


def pseudoword_model() -> Path:
    def write(path: Path) -> None:
        ntsg.train(pseudowords.pseudoword_corpus(), dim=100, epochs=5).save(path)

    return data.cached("pseudowords.ntsg", write)
