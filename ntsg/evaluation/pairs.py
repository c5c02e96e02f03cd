"""Word pairs rated out of context: MEN, SimLex-999, WordSim-353, Rare Words and their like."""

import csv
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import compress
from pathlib import Path

import numpy as np

from ntsg.errors import InputError
from ntsg.evaluation.measures import cosines, spearman
from ntsg.evaluation.occurrences import in_known_case, known_pairs
from ntsg.evaluation.parsing import errors_at, is_number, numbered_lines, rating
from ntsg.evaluation.protocol import WordVectors
from ntsg.evaluation.scores import Score, estimate
from ntsg.io.replacement import PathLike

PART_OF_SPEECH_SUFFIXES = ("-n", "-v", "-j")  # in MEN's lemma form


@dataclass(frozen=True)
class WordPairs:
    name: str
    first: list[str]
    second: list[str]
    ratings: np.ndarray


def read_pairs(path: PathLike) -> WordPairs:
    """Read lines of two words and a rating, which is the first column of numbers after them."""
    rows = []
    for number, line in numbered_lines(path):
        if not line.startswith("#"):
            with errors_at(path, number):
                rows.append((number, _fields(line)))
    if not rows:
        raise InputError(f"{path}: no rated pairs")
    # The second row decides, because the first may be a header, and a header may hold numbers.
    _, sample = rows[1] if len(rows) > 1 else rows[0]
    column = next((i for i in range(2, len(sample)) if is_number(sample[i])), 2)

    first, second, ratings = [], [], []
    for position, (number, fields) in enumerate(rows):
        with errors_at(path, number):
            if len(fields) <= column:
                raise InputError("expected two words and a rating")
            if position == 0 and not is_number(fields[column]):
                continue
            first.append(fields[0])
            second.append(fields[1])
            ratings.append(rating(fields[column]))
    if not ratings:
        raise InputError(f"{path}: no rated pairs")
    if all(word.endswith(PART_OF_SPEECH_SUFFIXES) for word in first + second):
        first, second = [word[:-2] for word in first], [word[:-2] for word in second]
    return WordPairs(Path(path).stem, first, second, np.array(ratings))


def score_pairs(model: WordVectors, pairs: WordPairs, *, intervals: bool = True) -> list[Score]:
    """Spearman's correlation of cosines with ratings. A pair with an unknown word has cosine 0."""
    firsts, seconds = in_known_case(model, pairs.first, pairs.second)
    known = known_pairs(model, firsts, seconds)
    similarities = np.zeros(len(known))
    if known.any():
        first, second = compress(firsts, known), compress(seconds, known)
        similarities[known] = static_cosines(model, first, second)
    columns = similarities, pairs.ratings
    return [estimate(pairs.name, "Spearman", spearman, *columns, known=known, intervals=intervals)]


def static_cosines(model: WordVectors, first: Iterable[str], second: Iterable[str]) -> np.ndarray:
    return cosines(np.array([model[w] for w in first]), np.array([model[w] for w in second]))


def _fields(line: str) -> list[str]:
    if "\t" in line:
        fields = line.split("\t")
    elif "," in line:
        try:
            fields = next(csv.reader([line]))
        except csv.Error as error:
            raise InputError(f"malformed CSV: {error}") from None
    else:
        fields = line.split()
    return [field.strip() for field in fields]
