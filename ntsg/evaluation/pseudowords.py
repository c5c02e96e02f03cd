"""Pseudo-words: one made-up word stands for several real ones, which are its known senses."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ntsg.errors import InputError
from ntsg.evaluation.induction import Target, adjusted_rand_index, group_targets, score_targets
from ntsg.evaluation.occurrences import Occurrence, occurrence_between
from ntsg.evaluation.parsing import parse_lines, tab_fields
from ntsg.evaluation.protocol import ContextualVectors
from ntsg.evaluation.scores import Score
from ntsg.io.replacement import PathLike


@dataclass(frozen=True)
class Pseudowords:
    name: str
    targets: dict[str, Target]


def read_pseudowords(path: PathLike) -> Pseudowords:
    """Read tab-separated lines: pseudo-word, the word it replaced, left and right context."""
    targets = group_targets(parse_lines(path, _parse))
    for pseudoword, target in targets.items():
        counts = np.bincount(target.gold)
        if len(counts) < 2 or counts.min() < 2:
            raise InputError(
                f"{path}: {pseudoword!r} needs two or more source words, each on two or more lines"
            )
    return Pseudowords(Path(path).stem, targets)


def _parse(line: str) -> tuple[str, Occurrence, str]:
    pseudoword, source, left, right = tab_fields(line, 4)
    return pseudoword, occurrence_between(f"{left} ", pseudoword, f" {right}"), source


def score_pseudowords(
    model: ContextualVectors, pseudowords: Pseudowords, *, intervals: bool = True
) -> list[Score]:
    """Balanced accuracy and the adjusted Rand index, averaged over pseudo-words."""
    measures = {"balanced accuracy": balanced_accuracy, "ARI": adjusted_rand_index}
    return score_targets(model, pseudowords.name, pseudowords.targets, measures, intervals)


def balanced_accuracy(gold: np.ndarray, induced: np.ndarray) -> float:
    """The mean recall of the source words, once each sense is mapped to one of them.

    A sense maps to the word that has the largest share of its occurrences there. Each half of
    the occurrences is scored with the mapping of the other half, so that a model gains nothing
    by splitting a word into many senses.
    """
    half = np.empty_like(gold)
    half[np.argsort(gold, kind="stable")] = np.arange(len(gold)) % 2  # alternates within a word
    counts = np.zeros((2, gold.max() + 1, induced.max() + 1))  # half, source word, sense
    np.add.at(counts, (half, gold, induced), 1)
    mapping = (counts / counts.sum(axis=2, keepdims=True)).argmax(axis=1)  # half, sense
    right = mapping[1 - half, induced] == gold
    return float(np.mean(np.bincount(gold, weights=right) / np.bincount(gold)))
