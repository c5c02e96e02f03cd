"""SemEval-2013 Task 13 in its official measures, Fuzzy NMI and Fuzzy B-Cubed.

They are defined by Jurgens and Klapaftis (2013). A labelling is a matrix of (uses, senses), in
which a use may have several senses, with weights of which the greatest is one. A model gives
each use only its likeliest sense.
"""

from collections import defaultdict
from collections.abc import Mapping
from functools import cache
from typing import Any

import numpy as np
from scipy.special import entr

from bench import data
from ntsg.evaluation import read_semeval
from ntsg.evaluation.induction import answer_targets

BINS = 10  # of the weights, for their entropy


@cache
def gold_labellings() -> dict[str, np.ndarray]:
    """For each word, with its uses in the order of `read_semeval`."""
    uses = defaultdict(list)
    for line in data.data_path("semeval2013-wsi/all.key").read_text().splitlines():
        word, _, *entries = line.split()
        ratings = (entry.partition("/") for entry in entries)
        uses[word].append({sense: float(rating or 1) for sense, _, rating in ratings})
    labellings = {}
    for word, rows in uses.items():
        senses = sorted(set().union(*rows))
        weights = np.array([[row.get(sense, 0) for sense in senses] for row in rows])
        labellings[word] = weights / weights.max(axis=1, keepdims=True)
    return labellings


def model_scores(model: Any) -> dict[str, float]:
    targets = read_semeval(data.data_path("semeval2013-wsi"))
    answers = zip(targets, answer_targets(model, targets), strict=True)
    return scores({word: answer.probabilities.argmax(axis=1) for word, answer in answers})


def trivial_scores() -> dict[str, dict[str, float]]:
    """The task's two baselines, whose published scores check the measures."""
    uses = {word: np.arange(len(gold)) for word, gold in gold_labellings().items()}
    return {
        "one sense a word": scores({word: 0 * each for word, each in uses.items()}),
        "one sense a use": scores(uses),
    }


def scores(senses: Mapping[str, np.ndarray]) -> dict[str, float]:
    """From each use's sense to both measures and their geometric mean, times 100."""
    pairs = [
        (gold, (senses[word][:, None] == np.unique(senses[word])).astype(float))
        for word, gold in gold_labellings().items()
    ]
    nmi = np.mean([fuzzy_nmi(gold, found) for gold, found in pairs])
    recall = np.mean([b_cubed(gold, found) for gold, found in pairs])
    precision = np.mean([b_cubed(found, gold) for gold, found in pairs])
    f_score = 2 * precision * recall / max(precision + recall, 1e-12)
    values = {"Fuzzy NMI": nmi, "Fuzzy B-Cubed": f_score, "their mean": (nmi * f_score) ** 0.5}
    return {name: 100 * float(value) for name, value in values.items()}


def b_cubed(reference: np.ndarray, other: np.ndarray) -> float:
    """How much of the agreement of uses that share a sense of `reference` the `other` keeps."""
    expected, found = agreement(reference), agreement(other)
    share_a_sense = expected > 0
    np.fill_diagonal(share_a_sense, False)
    kept = np.minimum(expected, found) / np.maximum(expected, 1e-12) * share_a_sense
    return float(np.mean(kept.sum(axis=1) / np.maximum(share_a_sense.sum(axis=1), 1)))


def agreement(labelling: np.ndarray) -> np.ndarray:
    """For each pair of uses, how alike their weights are, summed over the senses that both have."""
    first, second = labelling[:, None], labelling[None]
    return ((1 - np.abs(first - second)) * (first > 0) * (second > 0)).sum(axis=2)


def fuzzy_nmi(gold: np.ndarray, found: np.ndarray) -> float:
    entropies = [sum(map(entropy, binned(labelling).T)) for labelling in (gold, found)]
    remaining = conditional_entropy(gold, found) + conditional_entropy(found, gold)
    return max((sum(entropies) - remaining) / 2, 0) / max(*entropies, 1e-12)


def conditional_entropy(labelling: np.ndarray, given: np.ndarray) -> float:
    """The sum, over the senses, of each one's entropy given the sense of `given` that tells most.

    A sense that mostly tells where the other is absent does not count (Lancichinetti and others).
    """
    total = 0.0
    for weights, bins in zip(labelling.T, binned(labelling).T, strict=True):
        least = entropy(bins)
        for other_weights, other_bins in zip(given.T, binned(given).T, strict=True):
            cells = np.bincount(2 * (weights > 0) + (other_weights > 0), minlength=4)
            neither, only_other, only_own, both = entr(cells / len(weights))
            if both + neither >= only_own + only_other:
                least = min(least, entropy(BINS * bins + other_bins) - entropy(other_bins))
        total += least
    return total


def binned(weights: np.ndarray) -> np.ndarray:
    return np.minimum(weights * BINS, BINS - 1).astype(int)


def entropy(values: np.ndarray) -> float:
    return float(entr(np.bincount(values) / len(values)).sum())
