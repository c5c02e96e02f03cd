"""How often defined senses are right, by cross-validation on the examples drawn at random.

Examples that a user chose are clearer than most uses, or else they are the hardest ones. Either
way, the accuracy on them says little about the accuracy on the rest, so they are never tested.
"""

from typing import NamedTuple

import numpy as np

from ntsg.analysis import constants
from ntsg.analysis.shares import wilson_interval
from ntsg.arrays import Floats, Mask, Offsets, unit
from ntsg.definitions.fitting import DefinedWord, EncodedUses, fit_word, probabilities
from ntsg.definitions.prototypes import Evidence
from ntsg.model import Model
from ntsg.senses.inventory import EXAMPLE

_SAME_EXAMPLE = 0.999  # a cosine that allows for the rounding of a stored example


class Accuracy(NamedTuple):
    """How many of some random uses got the right sense.

    Attributes:
        right: The number that did.
        examples: The number of uses.
    """

    right: int
    examples: int

    @property
    def value(self) -> float:
        """The share that were right."""
        return self.right / max(self.examples, 1)

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's 95% interval."""
        low, high = wilson_interval(*map(np.array, (self.value, self.examples, np.inf))).tolist()
        return low, high


class Validation(NamedTuple):
    """The accuracy of a word's senses. A use that comes out as "none of these" counts as wrong.

    Attributes:
        overall: The accuracy over all the checked uses.
        recall: For each sense, how many of the uses that truly have it were given it.
        precision: For each sense, how many of the uses that were given it truly have it.
    """

    overall: Accuracy
    recall: dict[str, Accuracy]
    precision: dict[str, Accuracy]


def checked_count(word: DefinedWord) -> int:
    return int(sum(map(np.count_nonzero, word.given.checked)))


def cross_validate(model: Model, word: DefinedWord) -> Validation | None:
    """Each checked example is judged by senses that were fitted without it.

    The result is None if there are too few for an estimate.
    """
    if (count := checked_count(word)) < constants.MIN_CHECKED_USES:
        return None
    given = word.given
    truth = np.repeat(np.arange(len(given.names)), [own.sum() for own in given.checked])
    pairs = zip(given.evidence, given.checked, strict=True)
    by_sense = [EncodedUses(evidence.examples, evidence.cases).take(own) for evidence, own in pairs]
    checked = EncodedUses(*map(np.concatenate, zip(*by_sense, strict=True)))
    # The examples are in the order of their senses, so each fold gets its part of every sense.
    folds, predicted = np.arange(count) % constants.FOLDS, np.empty_like(truth)
    for fold in range(constants.FOLDS):
        predicted[folds == fold] = _held_out_senses(model, word, checked.take(folds == fold))

    def accuracy(among: Mask) -> Accuracy:
        return Accuracy(int((predicted == truth)[among].sum()), int(among.sum()))

    return Validation(
        accuracy(np.ones(count, bool)),
        {name: accuracy(truth == sense) for sense, name in enumerate(given.names)},
        {name: accuracy(predicted == sense) for sense, name in enumerate(given.names)},
    )


def _held_out_senses(model: Model, word: DefinedWord, tested: EncodedUses) -> Offsets:
    """The likeliest sense of each of these examples, when the word is defined without them."""
    given, model_constants = word.given, model.parts.constants
    evidence = [_without(own, tested.contexts) for own in given.evidence]
    # A sense whose only examples are among the tested ones does not exist without them.
    senses = [s for s, own in enumerate(evidence) if len(own.examples) or len(own.kept.senses)]
    if not senses:
        return np.full(len(tested.cases), len(evidence))
    given = given._replace(
        names=[given.names[s] for s in senses], evidence=[evidence[s] for s in senses]
    )
    step = len(word.places) // constants.FITTED_USES_PER_FOLD + 1
    sample = word.uses.take(slice(None, None, step))
    definition = fit_word(given, word.clusters, sample, model_constants, model.backend)
    posteriors = probabilities(given.found, definition, tested, model_constants, model.backend)
    return np.array([*senses, len(evidence)])[posteriors.argmax(axis=1)]


def _without(evidence: Evidence, contexts: Floats) -> Evidence:
    """The evidence without these examples or any copy of them.

    A checked example may also be listed as a chosen one, or be a prototype of a kept sense.
    """

    def are_others(directions: Floats) -> Mask:
        return (directions @ unit(contexts).T).max(axis=1) < _SAME_EXAMPLE

    stays, kept = are_others(unit(evidence.examples)), evidence.kept
    kept = kept.take((kept.origins != EXAMPLE) | are_others(kept.prototypes.directions()))
    return Evidence(evidence.examples[stays], evidence.cases[stays], kept)
