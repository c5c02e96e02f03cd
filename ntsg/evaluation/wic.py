"""The Word-in-Context set (Pilehvar and Camacho-Collados, 2019): the same sense, or not?"""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ntsg.errors import InputError
from ntsg.evaluation.measures import auc, mean
from ntsg.evaluation.occurrences import Occurrence, Occurrences, pair_similarities
from ntsg.evaluation.parsing import parse_lines, tab_fields, whole_number
from ntsg.evaluation.protocol import ContextualVectors
from ntsg.evaluation.scores import Score, estimate
from ntsg.io.replacement import PathLike


@dataclass(frozen=True)
class WicSplit:
    first: Occurrences
    second: Occurrences
    same: np.ndarray


@dataclass(frozen=True)
class Wic:
    train: WicSplit
    held_out: dict[str, WicSplit]  # "dev", and "test" where its labels are present


def read_wic(path: PathLike) -> Wic:
    """Read the folder that holds train/ and dev/."""
    held_out = ["dev", "test"] if Path(path, "test", "test.gold.txt").exists() else ["dev"]
    return Wic(_read_split(path, "train"), {name: _read_split(path, name) for name in held_out})


def _read_split(folder: PathLike, name: str) -> WicSplit:
    data, gold = (Path(folder, name, f"{name}.{kind}.txt") for kind in ("data", "gold"))
    first, second = zip(*parse_lines(data, _parse_pair), strict=True)
    same = parse_lines(gold, _parse_label)
    if len(same) != len(first):
        raise InputError(f"{gold}: {len(same)} labels for the {len(first)} lines of {data.name}")
    return WicSplit(Occurrences.of(first), Occurrences.of(second), np.array(same))


def _parse_pair(line: str) -> tuple[Occurrence, Occurrence]:
    lemma, _, indices, sentence1, sentence2 = tab_fields(line, 5)
    index1, _, index2 = indices.partition("-")
    first = _locate(lemma, sentence1, whole_number(index1))
    return first, _locate(lemma, sentence2, whole_number(index2))


def _locate(lemma: str, sentence: str, index: int) -> Occurrence:
    tokens = list(re.finditer("[^ ]+", sentence))
    if not 0 <= index < len(tokens):
        raise InputError(f"no token {index} in {sentence!r}")
    return lemma, sentence, tokens[index].span()


def _parse_label(line: str) -> bool:
    if line.strip() not in ("T", "F"):
        raise InputError(f"expected T or F, found {line!r}")
    return line.strip() == "T"


def score_wic(model: ContextualVectors, wic: Wic, *, intervals: bool = True) -> list[Score]:
    """Held-out accuracy with a threshold on the cosine fitted on train, then the AUC on train."""

    def cosines(split: WicSplit) -> tuple[np.ndarray, np.ndarray]:
        # Infinity passes every threshold: an unknown word is taken to keep its sense.
        return pair_similarities(model, split.first, split.second, unknown=np.inf)

    train, train_known = cosines(wic.train)
    threshold = best_threshold(train, wic.train.same)
    scores = []
    for name, split in wic.held_out.items():
        similarities, known = cosines(split)
        right = (similarities >= threshold) == split.same
        scores.append(
            estimate(f"WiC {name}", "accuracy", mean, right, known=known, intervals=intervals)
        )
    columns = train, wic.train.same
    scores.append(
        estimate("WiC train", "AUC", auc, *columns, known=train_known, intervals=intervals)
    )
    return scores


def best_threshold(similarities: np.ndarray, same: np.ndarray) -> float:
    """The most accurate cut for `similarities >= cut`, midway between two observed values."""
    values, groups = np.unique(similarities, return_inverse=True)
    cuts = np.concatenate([[-np.inf], (values[:-1] + values[1:]) / 2, [np.inf]])
    # Once the cut passes a value, the pairs with that value are called different. That is a gain
    # for those that are different, and a loss for the others.
    gains = np.bincount(groups, weights=np.where(same, -1, 1))
    return float(cuts[np.argmax(np.cumsum([0, *gains]))])
