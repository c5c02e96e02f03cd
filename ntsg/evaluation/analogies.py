"""The Google analogy questions (Mikolov, Chen, Corrado and Dean, 2013): a is to b as c is to d."""

from dataclasses import dataclass

import numpy as np

from ntsg.arrays import blocks, unit
from ntsg.errors import InputError
from ntsg.evaluation.measures import mean
from ntsg.evaluation.parsing import errors_at, numbered_lines
from ntsg.evaluation.protocol import WordVectors
from ntsg.evaluation.scores import Score, estimate
from ntsg.io.replacement import PathLike

CANDIDATES = 300_000  # the commonest words, as in gensim
QUESTIONS_AT_ONCE = 256  # their scores against all candidates take 300 MB


@dataclass(frozen=True)
class Analogies:
    questions: list[list[str]]  # a, b, c, d
    syntactic: np.ndarray


def read_analogies(path: PathLike) -> Analogies:
    """Read lines of four words. Sections headed ": gram..." are syntactic, the rest semantic."""
    questions, syntactic = [], []
    section = ""
    for number, line in numbered_lines(path):
        if line.startswith(":"):
            section = line[1:].strip()
            continue
        with errors_at(path, number):
            if len(words := line.split()) != 4:
                raise InputError(f"expected four words, found {len(words)}")
        questions.append(words)
        syntactic.append(section.startswith("gram"))
    if not questions:
        raise InputError(f"{path}: no questions")
    return Analogies(questions, np.array(syntactic))


def score_analogies(
    model: WordVectors, analogies: Analogies, *, intervals: bool = True
) -> list[Score]:
    """Accuracy of 3CosAdd. A question with a word outside the candidates counts as wrong.

    gensim leaves such questions out; its figure is the one named "analogies covered".
    """
    # As in gensim, case does not matter, and a word's commonest form stands for it.
    lowercase = [word.lower() for word in model.words[:CANDIDATES]]
    index: dict[str, int] = {}
    for row, word in enumerate(lowercase):
        index.setdefault(word, row)
    commonest = np.array([index[word] for word in lowercase])  # for each row, that form's row

    rows = _candidate_rows(model, index, analogies.questions)
    known = rows.min(axis=1) >= 0
    answers = _answers(unit(model.vectors[:CANDIDATES]), commonest, rows[known, :3])
    right = np.zeros_like(known)
    right[known] = commonest[answers] == rows[known, 3]
    subsets = {
        "analogies": np.ones_like(known),
        "analogies semantic": ~analogies.syntactic,
        "analogies syntactic": analogies.syntactic,
        "analogies covered": known,
    }
    return [
        estimate(name, "accuracy", mean, right[subset], known=known[subset], intervals=intervals)
        for name, subset in subsets.items()
        if subset.any()
    ]


def _candidate_rows(
    model: WordVectors, index: dict[str, int], questions: list[list[str]]
) -> np.ndarray:
    """Each word's row among the candidates, or -1: (questions, 4)."""
    rows = {
        word: index.get(" ".join(model.tokenizer.words(word)).lower(), -1)
        for word in set().union(*questions)
    }
    return np.array([[rows[word] for word in question] for question in questions])


def _answers(candidates: np.ndarray, commonest: np.ndarray, given: np.ndarray) -> np.ndarray:
    """The row nearest to b - a + c for each (a, b, c), other than a form of those three."""
    answers = np.empty(len(given), np.int64)
    variants = np.flatnonzero(commonest != np.arange(len(commonest)))
    for batch in blocks(len(given), QUESTIONS_AT_ONCE):
        a, b, c = candidates[given[batch].T]
        similarities = (b - a + c) @ candidates.T
        np.put_along_axis(similarities, given[batch], -np.inf, axis=1)
        # A rarer capitalization of a given word is ruled out along with its commonest form.
        is_given = np.isinf(similarities[:, commonest[variants]])
        similarities[:, variants] = np.where(is_given, -np.inf, similarities[:, variants])
        answers[batch] = similarities.argmax(axis=1)
    return answers
