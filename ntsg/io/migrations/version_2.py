"""From format 2, of release 0.2.0, to format 3. Arrays are still checked only at first use."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

RENAMED_ARRAYS = {
    "prototype.originality": "prototype.non_duplicate_share",
    "sense.anchors": "sense.residual_weights",
    "sense.shifts": "prototype.corrections",
}
RENAMED_CONSTANTS = {
    "faint_bag": "bag_softening",
    "faint_context": "context_softening",
    "least_sense_topic_share": "min_sense_topic_share",
    "least_neighbor_count": "min_neighbor_count",
    "least_word_probability": "min_word_probability",
    "least_topic_share": "min_topic_share",
    "least_block_share": "min_block_share",
}
# Format 2 knew nothing of capitals, so these have no effect on its models.
ADDED_CONSTANTS = {"name_share": 0.75, "case_error_rate": 0.1}


class Contents(NamedTuple):
    description: dict[str, Any]
    arrays: Mapping[str, np.ndarray]  # not yet compared with their checksums
    checked: Callable[[str], np.ndarray]


def upgraded_tagging(old: Contents) -> Contents:
    """The arrays need no change: their punctuation bytes say that no token had a capital."""
    # Updated in place, since `|` would turn the `JsonObject` into a plain dict.
    old.description["settings"].update(lemmas=None, ids=False)
    return old


def upgraded_model(old: Contents) -> Contents:
    constants, settings = old.description["constants"], old.description["settings"]
    description = old.description | {
        "constants": {RENAMED_CONSTANTS.get(k, k): value for k, value in constants.items()}
        | ADDED_CONSTANTS,
        "capitals_mark_names": False,
        # A model that began in format 1 has one cut, which format 2 showed by equal thresholds.
        "has_trees": constants["coarse"] != constants["normal"],
        "settings": settings | {"senses": bool(settings["topics"])},
    }
    old_names = {RENAMED_ARRAYS.get(name, name): name for name in old.arrays}
    added: dict[str, np.ndarray] = {}
    if settings["topics"]:
        old_names["word.is_content"] = "lda.word_included"
    else:
        added["word.is_content"] = np.ones(len(old.arrays["vocabulary.counts"]), np.uint8)
    rows = len(old.arrays["sense.ids"])
    added["prototype.capital_shares"] = np.full(rows, 0.5, np.float32)
    if not len(old.arrays["sense.shifts"]):  # format 2 gave it no rows, and format 3 no columns
        added["prototype.corrections"] = np.empty((rows, 0), np.float32)
    defined = len(old.arrays["definition.word_ids"])  # format 2 had no classifiers
    added["classifier.offsets"] = np.zeros(defined + 1, np.int64)
    added["classifier.weights"] = np.empty(0, np.float32)
    added["classifier.trust"] = np.zeros(defined, np.float32)
    added["sense.origins"] = np.zeros(rows, np.int8)  # for its shape; `checked` has its values

    def checked(name: str) -> np.ndarray:
        if name == "sense.origins":
            return _origins(old)
        return added[name] if name in added else old.checked(old_names[name])

    arrays = {name: old.arrays[old_name] for name, old_name in old_names.items()}
    return Contents(description, arrays | added, checked)


def _origins(old: Contents) -> np.ndarray:
    """Infer where each prototype came from, which format 2 did not record.

    One that training found (0) has its share as its prior, unlike one that was grown from a user's
    examples (1). One that is an example itself (2) has a sense, but no share.
    """
    shares, priors, senses = map(old.checked, ("prototype.shares", "sense.priors", "sense.ids"))
    return np.select([priors == shares, (shares == 0) & (senses >= 0)], [0, 2], 1).astype(np.int8)
