"""Uses of words that people have labelled with senses, such as CoarseWSD-20's and SemCor's."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ntsg.errors import InputError
from ntsg.evaluation.induction import (
    Target,
    adjusted_rand_index,
    answer_targets,
    group_targets,
    score_answers,
)
from ntsg.evaluation.measures import mean
from ntsg.evaluation.occurrences import Occurrence
from ntsg.evaluation.protocol import ContextualVectors
from ntsg.evaluation.scores import Score, Statistic, estimate
from ntsg.io.replacement import PathLike
from ntsg.sources import Document, read_documents

BINS = 10  # of confidence, for the calibration error


@dataclass(frozen=True)
class LabelledUses:
    name: str
    targets: dict[str, Target]


def read_labelled(path: PathLike) -> LabelledUses:
    """Read records with a `word`, its `sense`, a `text`, and the word's `start` and `end` there."""
    if not (targets := group_targets(map(_parse, read_documents(path)))):
        raise InputError(f"{path}: the file is empty")
    return LabelledUses(Path(path).name.partition(".")[0], targets)


def _parse(record: Document) -> tuple[str, Occurrence, str]:
    try:
        word, sense = str(record.fields["word"]), str(record.fields["sense"])
        start, end = int(record.fields["start"]), int(record.fields["end"])
    except (KeyError, TypeError, ValueError, OverflowError):
        raise InputError(
            f"{record.origin}: expected the fields word, sense, text, start and end"
        ) from None
    if not isinstance(record.text, str) or not 0 <= start < end <= len(record.text):
        raise InputError(f"{record.origin}: start and end must be offsets within the text")
    return word, (word, record.text, (start, end)), sense


def score_labelled(
    model: ContextualVectors, uses: LabelledUses, *, intervals: bool = True
) -> list[Score]:
    """The adjusted Rand index and the number of senses over words; calibration over uses."""
    answers = answer_targets(model, uses.targets)
    scores = score_answers(uses.name, answers, {"ARI": adjusted_rand_index}, intervals)
    verdicts = [_confidence_and_correctness(each.probabilities, each.gold) for each in answers]
    confidence, right = map(np.concatenate, zip(*verdicts, strict=True))
    # "None of these" has the probability that the senses leave over.
    tables = [answer.probabilities for answer in answers]
    unmatched = np.concatenate([1 - rows.sum(axis=1) > rows.max(axis=1) for rows in tables])
    known = np.concatenate([answer.known for answer in answers])
    measures: list[tuple[str, Statistic, list[np.ndarray]]] = [
        ("accuracy", mean, [right]),
        ("confidence", mean, [confidence]),
        ("calibration error", calibration_error, [confidence, right]),
        ("none of these", mean, [unmatched]),
    ]
    return scores + [
        estimate(uses.name, name, statistic, *columns, known=known, intervals=intervals)
        for name, statistic, columns in measures
    ]


def _confidence_and_correctness(
    probabilities: np.ndarray, gold: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """For each use, the probability of its likeliest label and whether that is right.

    A sense stands for the label that it mostly has in the other half of the uses.
    """
    one_hot = np.eye(gold.max() + 1)  # a row for each label
    half = np.arange(len(gold)) % 2
    by_label = np.empty((len(gold), len(one_hot)))
    for scored in (half == 0, half == 1):
        overlap = one_hot[gold[~scored]].T @ probabilities[~scored]  # (labels, senses)
        label_of_sense = overlap.argmax(axis=0)
        by_label[scored] = probabilities[scored] @ one_hot[label_of_sense]
    return by_label.max(axis=1), by_label.argmax(axis=1) == gold


def calibration_error(confidence: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Expected calibration error: the mean gap between confidence and accuracy, bin by bin."""
    samples, items = confidence.shape
    bins = np.minimum(confidence * BINS, BINS - 1).astype(int)
    bins += BINS * np.arange(samples)[:, None]  # each resample has its own, for a single bincount
    gaps = np.bincount(bins.ravel(), (confidence - right).ravel(), samples * BINS)
    return np.abs(gaps).reshape(samples, BINS).sum(axis=1) / items
