"""What a trained model consists of, and its form in a file."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from ntsg import storage
from ntsg.arrays import Floats, padded
from ntsg.corpus import Tokenizer, Vocabulary
from ntsg.embedding import WordVectors
from ntsg.files import PathLike
from ntsg.senses.contexts import ContextSpace, side_dim
from ntsg.senses.inventory import MOST_SENSES, Inventory
from ntsg.settings import Settings
from ntsg.topics import TopicModel
from ntsg.topics.tagging import topics_layout


@dataclass(frozen=True)
class Parts:
    settings: Settings
    tokenizer: Tokenizer
    vocabulary: Vocabulary
    words: WordVectors
    topics: TopicModel | None
    topic_vectors: Floats  # (topics + 1, stride), or no rows
    topic_fits: Floats  # the same shape: the direction of M t
    space: ContextSpace
    inventory: Inventory
    timings: dict[str, float]
    trained_with: str  # the back end

    def to_arrays(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        description = {
            "settings": self.settings.stored(),
            "tokenizer": asdict(self.tokenizer),
            "timings": self.timings,
            "trained_with": self.trained_with,
        }
        arrays = self.vocabulary.to_arrays()
        arrays |= {"topic_vectors": self.topic_vectors, "topic_fits": self.topic_fits}
        for name in ("words", "topics", "space", "inventory"):
            if part := getattr(self, name):
                arrays |= storage.flatten(name, part)
        return description, arrays

    @classmethod
    def from_arrays(cls, description: dict[str, Any], arrays: dict[str, np.ndarray]) -> "Parts":
        settings, vocabulary = Settings(**description["settings"]), Vocabulary.from_arrays(arrays)
        _check_layout(arrays, settings, len(vocabulary))
        return cls(
            settings,
            Tokenizer(**{name: bool(value) for name, value in description["tokenizer"].items()}),
            vocabulary,
            storage.unflatten("words", WordVectors, arrays),
            storage.unflatten("topics", TopicModel, arrays) if settings.topics else None,
            arrays["topic_vectors"],
            arrays["topic_fits"],
            storage.unflatten("space", ContextSpace, arrays),
            storage.unflatten("inventory", Inventory, arrays),
            {str(stage): float(seconds) for stage, seconds in description["timings"].items()},
            str(description["trained_with"]),
        )

    def save(self, path: PathLike) -> None:
        storage.write(path, "model", *self.to_arrays())

    @classmethod
    def load(cls, path: PathLike, verify: bool) -> "Parts":
        stored = storage.read(path, "model")
        if verify:
            stored.verify(path)
        with storage.interpreting(path):
            return cls.from_arrays(stored.description, stored.arrays)

    def __reduce__(self) -> tuple:
        # As arrays, so that a pickle holds no caches and does not depend on a file.
        return Parts.from_arrays, self.to_arrays()


def _check_layout(arrays: dict[str, np.ndarray], settings: Settings, words: int) -> None:
    stride, side = padded(settings.dim), padded(side_dim(settings.dim))
    topics, senses = settings.topics or 0, len(arrays["inventory.shares"])
    starts, buckets = arrays["inventory.starts"], len(arrays["words.ngrams"])
    layout: dict[str, tuple] = {
        "words.table": ("f4", words, stride),
        "words.lengths": ("f4", words),
        "words.codes": ("i1", words, stride),
        "words.code_error": ("f4", 1),
        "words.ngrams": ("f4", max(buckets, 1) * settings.subwords, stride),
        "topic_vectors": ("f4", topics and topics + 1, stride),
        "topic_fits": ("f4", topics and topics + 1, stride),
        "space.rarity": ("f4", words),
        "space.bag_scales": ("f4", words),
        "space.common": ("f4", stride),
        "space.predictors": ("f4", words, stride),
        "space.sides": ("f4", words, side),
        "inventory.starts": ("i8", min(max(len(starts), 1), words + 1)),
        "inventory.shares": ("f4", senses if topics else 0),
        "inventory.signatures": ("f4", senses, stride + 2 * side),
        "inventory.shifts": ("f4", senses, stride),
        "inventory.topics": ("f4", senses, padded(topics)),
    }
    if topics:
        layout |= topics_layout(words, topics)
    storage.check_layout(arrays, layout)
    counts = np.diff(starts).view(np.uint64)
    if not words or starts[0] or starts[-1] != senses or counts.max(initial=0) > MOST_SENSES:
        raise ValueError("its list of senses is out of order")
