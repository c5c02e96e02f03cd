"""What the header of each kind of file must describe, checked before any of it is used.

The header's checksum catches damage. These checks catch a file that another program wrote wrongly,
so that any other failure in loading is a bug of ours.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ntsg.errors import InputError
from ntsg.io.schema import MODEL, OPTIONAL, TAGGING

NUMBER = int | float
_FIELDS: dict[str, dict[str, Any]] = {
    "model": {
        "settings": dict,
        "constants": dict,
        "tokenizer": dict,
        "granularity": str,
        "sense_names": dict,
        "timings": dict,
        "trained_with": str,
    },
    "tagging": {"settings": dict, "tokenizer": dict},
    "checkpoint": {"identity": dict, "position": int},
}


class JsonObject(dict[str, Any]):
    """An object from a file's header, in which a missing key is the file's fault."""

    def __missing__(self, key: str) -> Any:
        raise InputError(f"it lacks {key!r}")


def check_description(
    kind: str, version: int, description: Mapping[str, Any], arrays: Mapping[str, np.ndarray]
) -> None:
    """Raise InputError unless all that a reader will ask for is there, and of the right type."""
    _check_types(description, _FIELDS.get(kind, {}))
    if kind not in ("model", "tagging"):
        return
    settings, tokenizer = description["settings"], description["tokenizer"]
    if not all(_are_strings(value) for value in settings.values() if isinstance(value, list)):
        raise InputError("a list in its settings is malformed")
    if unknown := tokenizer.keys() - {"lowercase", "tokenized", "version", "segmented"}:
        raise InputError(f"its word rule has an unknown field {min(unknown)!r}")
    if kind == "model":
        for numbers in (description["constants"], description["timings"]):
            _check_types(numbers, dict.fromkeys(numbers, NUMBER))
        _check_sense_names(description["sense_names"])

    schema = MODEL if kind == "model" else TAGGING
    if version != schema.version:  # only the migrations know what else an earlier format held
        return
    if kind == "model":
        _check_types(description, {"has_trees": bool, "capitals_mark_names": bool})
    for array in schema.arrays:
        lacks_topics = array.name.startswith("lda.") and not settings.get("topics")
        if array.name in OPTIONAL or lacks_topics:
            continue
        if array.name not in arrays:
            raise InputError(f"it lacks the array {array.name!r}")
        if array.name.startswith("text.") and not arrays[array.name].size:
            raise InputError("it has no text")


def _check_types(values: Mapping[str, Any], types: Mapping[str, Any]) -> None:
    for name, expected in types.items():
        if not isinstance(values.get(name), expected):
            raise InputError(f"its field {name!r} is missing or has the wrong type")


def _are_strings(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(each, str) for each in value)


def _check_sense_names(names_by_word: Mapping[str, Any]) -> None:
    for word_id, names in names_by_word.items():
        if not (word_id.isdecimal() and _are_strings(names)):
            raise InputError("the names of its senses are malformed")
