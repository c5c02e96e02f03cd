"""Which use to label next."""

import numpy as np

from ntsg.analysis.concordance import Concordance
from ntsg.arrays import Offsets, blocks
from ntsg.explore.corrections import CHECKED, EXAMPLES, Corrections
from ntsg.explore.words import Word

_READ_AT_ONCE = 64


def doubtful_use(sampled: Word, corrections: Corrections, skipped: int) -> int | None:
    """The place of the most doubtful use that has no label yet."""
    places = sampled.uses.places[np.argsort(-sampled.doubts(), kind="stable")]
    return _next(sampled.uses.word, places, corrections, (EXAMPLES, CHECKED), skipped)


def random_use(uses: Concordance, corrections: Corrections, skipped: int) -> int | None:
    """The place of the next use in one random order that has not been checked.

    A use that was labelled for being doubtful is offered too, or the sample would lack hard cases.
    """
    places = uses.places[uses.corpus.shuffled(uses.places)]
    return _next(uses.word, places, corrections, (CHECKED,), skipped)


def _next(
    word: str, places: Offsets, corrections: Corrections, keys: tuple[str, ...], skipped: int
) -> int | None:
    for block in blocks(len(places), _READ_AT_ONCE):
        labels = corrections.labels_at(word, places[block], keys)
        unlabelled = places[block][[label is None for label in labels]]
        if skipped < len(unlabelled):
            return int(unlabelled[skipped])
        skipped -= len(unlabelled)
    return None
