"""Training a word's classifier on the examples among its rows.

Prototypes make the most of one or two examples, but learn little from more. A logistic regression
is the reverse. So the two are blended, and the regression's weight, its `trust`, grows with the
number of examples.

The classifier depends only on the word's defined and found rows. It can therefore be trained again
when senses are renamed or merged, or when further training adds prototypes.
"""

import numpy as np

from ntsg.arrays import Floats
from ntsg.backends import Backend
from ntsg.definitions import constants
from ntsg.senses.classifiers import Classifier, softmax
from ntsg.senses.constants import TYPICAL_LENGTH
from ntsg.senses.inventory import EXAMPLE, FOUND, UNMATCHED, Definition, Entry, Inventory
from ntsg.settings import Constants

_ROUNDS = 60  # after which the probabilities have converged to about two decimal places


def with_classifier(
    names: list[str], entry: Entry, found: Entry, model_constants: Constants, backend: Backend
) -> Definition:
    """The definition with these rows, and with a classifier if they have enough examples."""
    definition = Definition(names, entry)
    # A new sense's first example only defines it. The classifier learns from those beyond that.
    kept_senses = len(set(entry.senses[_are_kept(entry)].tolist()))
    extra_examples = np.count_nonzero(entry.origins == EXAMPLE) - (len(names) - kept_senses)
    if extra_examples <= 0 or len(names) < 2:
        return definition
    rows, targets = _training_set(entry, len(names))
    inventory = Inventory.of_word(found, definition, model_constants)
    features = inventory.features(backend, 0, *as_uses(entry.take(rows)))
    weights = logistic_regression(features, targets, constants.INVERSE_PENALTY)
    trust = np.float32(extra_examples / (extra_examples + constants.HALF_TRUST_EXAMPLES))
    return definition._replace(classifier=Classifier(weights, float(trust)))


def sense_priors(definition: Definition) -> Floats:
    """The senses' prior probabilities, on which a defined word's posteriors rest."""
    names, entry, classifier = definition
    is_sense = entry.senses != UNMATCHED
    priors = np.bincount(entry.senses[is_sense], entry.priors[is_sense])
    if classifier.trust:
        labels = _training_set(entry, len(names))[1].sum(axis=0)
        priors = priors ** (1 - classifier.trust) * labels**classifier.trust
    return (priors / priors.sum()).astype(np.float32)


def as_uses(entry: Entry) -> tuple[Floats, np.ndarray]:
    """A context and a case for each row: an example's own, or the mean ones of a cluster."""
    prototypes = entry.prototypes
    lengths = prototypes.lengths / np.where(entry.origins == EXAMPLE, TYPICAL_LENGTH, 1)
    contexts = prototypes.directions() * lengths[:, None].astype(np.float32)
    return contexts, np.rint(2 * prototypes.capital_shares - 1).astype(np.int8)


def logistic_regression(features: Floats, targets: np.ndarray, inverse_penalty: float) -> Floats:
    """The weights, (classes, features), of a multinomial logistic regression with an L2 penalty.

    `targets` has the weight with which each row counts as an example of each class.

    This is Newton's method with Böhning's (1992) fixed bound on the Hessian, and with Nesterov's
    momentum. It takes a few milliseconds, where importing scikit-learn would take a second.
    """
    rows, totals = features.astype(np.float64), targets.sum(axis=1, keepdims=True)
    bound = 0.5 * rows.T @ (totals * rows) + np.eye(rows.shape[1]) / inverse_penalty
    inverse = np.linalg.inv(bound)
    weights = ahead = np.zeros((rows.shape[1], targets.shape[1]))
    for done in range(_ROUNDS):
        gradient = rows.T @ (targets - totals * softmax(rows @ ahead)) - ahead / inverse_penalty
        weights, previous = ahead + inverse @ gradient, weights
        ahead = weights + done / (done + 3) * (weights - previous)
    return np.ascontiguousarray(weights.T, np.float32)


def _training_set(entry: Entry, senses: int) -> tuple[np.ndarray, np.ndarray]:
    """The rows to learn from, and their `targets` for `logistic_regression`.

    The examples of kept senses may be only corrections. Those are the hard cases, and a classifier
    trained on them alone would get the ordinary uses wrong. So each kept prototype stands in for
    the ordinary uses of its cluster. Not all of those have its sense, so its label is soft.
    """
    is_kept = _are_kept(entry)
    rows = np.flatnonzero(is_kept | (entry.origins == EXAMPLE))
    labels, noise = np.eye(senses)[entry.senses[rows]], constants.KEPT_LABEL_NOISE
    if (kept := is_kept[rows]).any():
        priors = entry.priors[is_kept]
        soft_labels = (1 - noise) * labels[kept] + noise * np.average(labels[kept], 0, priors)
        labels[kept] = constants.KEPT_SENSE_EXAMPLES * priors[:, None] * soft_labels
    return rows, labels


def _are_kept(entry: Entry) -> np.ndarray:
    return (entry.origins == FOUND) & (entry.senses != UNMATCHED) & (entry.priors > 0)
