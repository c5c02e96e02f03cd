"""A model's parts to and from the file that io/schema.py declares."""

import os
from collections.abc import Mapping
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

import numpy as np

from ntsg.arrays import padded
from ntsg.context.absent import AbsentSpace
from ntsg.context.space import ContextSpace
from ntsg.corpus import Vocabulary
from ntsg.embedding import WordVectors
from ntsg.errors import InputError
from ntsg.io import stored
from ntsg.io.container import interpreting
from ntsg.io.replacement import PathLike
from ntsg.io.schema import KEPT, LEMMAS, MODEL, check_shapes
from ntsg.parts import Parts
from ntsg.senses.classifiers import Classifiers
from ntsg.senses.inventory import Inventory
from ntsg.senses.prototypes import Prototypes
from ntsg.settings import Constants, Settings
from ntsg.text import Tokenizer
from ntsg.topics import TopicModel


def save_parts(parts: Parts, path: PathLike, force: bool = False) -> None:
    stored.write(path, MODEL, *packed(parts), parts.unchanged, force)


def is_ntsg_file(path: PathLike) -> bool:
    """Whether a file begins as ntsg's do, even if it is damaged: with a header's size, and "{"."""
    if not os.path.isfile(path):  # noqa: PTH113 - Path raises for a name that is too long
        return False
    with Path(path).open("rb") as file:
        return file.read(9)[4:] == b"\0\0\0\0{"


def load_parts(path: PathLike, verify: bool) -> Parts:
    contents = stored.read(path, MODEL)
    with contents.unchanged(), interpreting(path):
        if verify:
            contents.verify()
        return _assembled(contents)


def packed(parts: Parts) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    """The description and the arrays of a file, which is also what a pickle holds."""
    description = {
        "settings": parts.settings.stored(),
        "constants": asdict(parts.constants),
        "tokenizer": parts.tokenizer.description,
        "granularity": parts.inventory.granularity,
        "has_trees": parts.inventory.has_trees,
        "capitals_mark_names": parts.inventory.capitals_mark_names,
        "sense_names": {str(word): names for word, names in parts.inventory.names.items()},
        "timings": parts.timings,
        "trained_with": parts.trained_with,
    }
    with parts.unchanged():
        arrays = stored.arrays_of(parts, MODEL)
    absent = [array.name for array in KEPT if not len(arrays[array.name])]
    return description, {name: array for name, array in arrays.items() if name not in absent}


def unpacked(description: dict[str, Any], arrays: dict[str, np.ndarray], version: int) -> Parts:
    contents = stored.Stored(MODEL, description, arrays, arrays.__getitem__)
    return _assembled(contents.upgraded(version))


def _has_contexts(arrays: Mapping[str, np.ndarray]) -> bool:
    return len(arrays["context.readout"]) > 0


def _check_arrays(arrays: Mapping[str, np.ndarray], settings: Settings) -> None:
    """Raise InputError unless the arrays' shapes agree with each other and with the settings."""
    topics, stride = settings.topics or 0, padded(settings.dim)
    tags = topics + 1 if topics else 0  # the last is the background topic
    sizes = {"topics": topics, "padded_topics": padded(topics), "tags": tags, "stride": stride}
    check_shapes(MODEL, arrays, sizes)
    if arrays["context.output_rows"].shape[1] != (stride if _has_contexts(arrays) else 0):
        raise InputError("its array 'context.output_rows' has the wrong shape or type")
    # One of these two arrays has a row for every word, and the other is empty.
    rows = sorted(len(arrays[name]) for name in ("word.low_bytes", "word.unrounded"))
    has_outputs = "word.outputs" in arrays
    if rows != [0, len(arrays["word.steps"])] or has_outputs != settings.keep_outputs:
        raise InputError("its vectors are incomplete")


def _assembled(contents: stored.Stored) -> Parts:
    description = contents.description
    settings = Settings.from_keywords(description["settings"])
    constants = Constants(*(description["constants"][field.name] for field in fields(Constants)))
    _check_arrays(contents.arrays, settings)

    lemmas = contents.checked(LEMMAS) if LEMMAS in contents.arrays else None
    no_rows = np.empty((0, padded(settings.dim)), np.float32)
    absent = {a.field.split(".")[1]: no_rows for a in KEPT if a.name not in contents.arrays}
    space = ContextSpace if _has_contexts(contents.arrays) else AbsentSpace
    return Parts(
        settings,
        constants,
        Tokenizer.from_stored(description["tokenizer"], lemmas),
        contents.part(Vocabulary, "vocabulary"),
        contents.checked("word.is_content"),
        contents.part(TopicModel, "topics", constants=constants) if settings.topics else None,
        contents.part(WordVectors, "words", **absent),
        contents.checked("topic.vectors"),
        contents.part(space, "space", constants=constants),
        contents.part(
            Inventory,
            "inventory",
            prototypes=contents.part(Prototypes, "inventory.prototypes"),
            names={int(word): names for word, names in description["sense_names"].items()},
            classifiers=contents.part(Classifiers, "inventory.classifiers"),
            granularity=description["granularity"],
            capitals_mark_names=description["capitals_mark_names"],
            has_trees=description["has_trees"],
            constants=constants,
        ),
        dict(description["timings"]),
        description["trained_with"],
        contents.unchanged,
    )
