"""The defaults for sequences of integer ids, which differ from those for text.

They were tuned on Cora and MovieLens over three seeds. docs/sequences.md has the comparison.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from ntsg.settings.declaration import Trait
from ntsg.settings.options import Settings

# Every node or item should get a vector, and a rare id is no misspelling.
MIN_COUNT = 1
# Common ids carry meaning, unlike "the", so only the very commonest are thinned out.
SAMPLE = 1e-3
LEARNING_RATE = 0.025  # of skip-gram with the logistic loss
# The epochs are enough to see an id about this many times on average. More would overfit.
USES_PER_ID = 300
MAX_EPOCHS = 30


def with_id_keywords(keywords: Mapping[str, Any], wants_topics: bool) -> dict[str, Any]:
    """The keywords of a run on ids. Without `init`, its model has only what they ask for."""
    if keywords.get("init") is not None:
        return {**keywords, "ids": True}
    about_topics = set(Settings.names(Trait.LDA | Trait.TENSOR)) - {"alpha", "stopwords"}
    wants_topics |= any(keywords.get(name) is not None for name in about_topics)
    defaults = {"model": "ntsg" if wants_topics else "skipgram", "min_count": MIN_COUNT}
    return {**defaults, **keywords, "ids": True}


def with_id_schedule(settings: Settings, tokens: int, distinct_ids: int) -> Settings:
    """With the defaults that depend on the corpus. `Resolved` supplies those that are left."""
    preset = settings.preset
    # In a catalogue of a few ids all are common, and the usual threshold would leave few tokens.
    defaults: dict[str, Any] = {"sample": max(SAMPLE, min(1 / distinct_ids, 0.5))}
    if preset.trained:
        defaults["epochs"] = min(max(round(USES_PER_ID * distinct_ids / tokens), 1), MAX_EPOCHS)
        if (settings.loss or preset.loss) == "logistic" and not preset.cbow:
            defaults["lr"] = LEARNING_RATE
    return replace(settings, **{k: v for k, v in defaults.items() if getattr(settings, k) is None})
