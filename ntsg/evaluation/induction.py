"""Scoring induced senses against gold ones, word by word. Several sets share this."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ntsg.evaluation.measures import mean
from ntsg.evaluation.occurrences import Occurrence, Occurrences, in_known_case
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


class Answer(NamedTuple):
    """What a model says of one word's occurrences."""

    gold: np.ndarray
    probabilities: np.ndarray  # (occurrences, senses)
    known: list[bool]  # for each occurrence


def answer_targets(model: ContextualVectors, targets: Mapping[str, Target]) -> list[Answer]:
    """An unknown word has one sense, which scores as chance."""

    def answer(target: Target, words: list[str]) -> Answer:
        known = list(map(model.knows, words))
        if not known[0]:
            return Answer(target.gold, np.ones((len(words), 1)), known)
        rows = model.disambiguate_batch(*target.occurrences._replace(words=words))
        return Answer(target.gold, np.array(rows), known)

    words_by_target = in_known_case(
        model, *(target.occurrences.words for target in targets.values())
    )
    return list(map(answer, targets.values(), words_by_target))


def adjusted_rand_index(gold: np.ndarray, induced: np.ndarray) -> float:
    from sklearn.metrics import adjusted_rand_score

    return float(adjusted_rand_score(gold, induced))


def score_targets(
    model: ContextualVectors,
    name: str,
    targets: Mapping[str, Target],
    measures: Mapping[str, Agreement],
    intervals: bool,
) -> list[Score]:
    return score_answers(name, answer_targets(model, targets), measures, intervals)


def score_answers(
    name: str, answers: list[Answer], measures: Mapping[str, Agreement], intervals: bool
) -> list[Score]:
    """Each measure's mean over words, and then the mean number of senses."""
    known = np.array([answer.known[0] for answer in answers])
    by_word = {
        measure: [agreement(gold, rows.argmax(axis=1)) for gold, rows, _ in answers]
        for measure, agreement in measures.items()
    }
    # `estimate` multiplies by 100, which a number of senses should not be.
    by_word["senses"] = [rows.shape[1] / 100 for _, rows, _ in answers]
    return [
        estimate(name, measure, mean, np.array(values), known=known, intervals=intervals)
        for measure, values in by_word.items()
    ]
