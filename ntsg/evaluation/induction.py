"""What the sets of sense induction share: occurrences with gold senses, scored word by word."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from ntsg.evaluation.measures import mean
from ntsg.evaluation.occurrences import Occurrence, Occurrences, as_spelt
from ntsg.evaluation.protocol import ContextualVectors
from ntsg.evaluation.scores import Score, estimate

# Compares one word's gold senses with the induced ones.
Agreement = Callable[[np.ndarray, np.ndarray], float]


@dataclass(frozen=True)
class Target:
    """The labelled occurrences of one word."""

    occurrences: Occurrences
    gold: np.ndarray  # a sense for each occurrence, numbered from 0


def group_targets(rows: Iterable[tuple[str, Occurrence, str]]) -> dict[str, Target]:
    """Gather rows of (the target's name, an occurrence, its gold sense)."""
    occurrences, senses = defaultdict(list), defaultdict(list)
    for name, occurrence, sense in rows:
        occurrences[name].append(occurrence)
        senses[name].append(sense)
    return {
        name: Target(Occurrences.of(found), np.unique(senses[name], return_inverse=True)[1])
        for name, found in occurrences.items()
    }


def probabilities_of(model: ContextualVectors, target: Target) -> np.ndarray:
    """(occurrences, senses). An unknown word has one sense, which scores as chance."""
    if not model.knows(target.occurrences.words[0]):
        return np.ones((len(target.gold), 1))
    return np.array(model.disambiguate_batch(*target.occurrences))


def adjusted_rand_index(gold: np.ndarray, induced: np.ndarray) -> float:
    from sklearn.metrics import adjusted_rand_score

    return float(adjusted_rand_score(gold, induced))


def as_the_model_spells(model: ContextualVectors, targets: Mapping[str, Target]) -> list[Target]:
    spelt = as_spelt(model, *(target.occurrences.words for target in targets.values()))
    return [
        Target(target.occurrences._replace(words=words), target.gold)
        for target, words in zip(targets.values(), spelt, strict=True)
    ]


def score_targets(
    model: ContextualVectors,
    name: str,
    targets: Mapping[str, Target],
    measures: Mapping[str, Agreement],
    intervals: bool,
) -> list[Score]:
    """Each measure's mean over words, and then the mean number of senses."""
    spelt = as_the_model_spells(model, targets)
    known = np.array([model.knows(target.occurrences.words[0]) for target in spelt])
    found = [(target.gold, probabilities_of(model, target)) for target in spelt]
    by_word = {
        measure: [agreement(gold, rows.argmax(axis=1)) for gold, rows in found]
        for measure, agreement in measures.items()
    }
    by_word["senses"] = [rows.shape[1] / 100 for _, rows in found]  # a score is shown times 100
    return [
        estimate(name, measure, mean, np.array(values), known=known, intervals=intervals)
        for measure, values in by_word.items()
    ]
