"""The sets by name."""

from collections.abc import Callable
from inspect import Parameter, signature
from typing import Any, NamedTuple

from ntsg.errors import InputError
from ntsg.evaluation.analogies import read_analogies, score_analogies
from ntsg.evaluation.classification import read_classification, score_classification
from ntsg.evaluation.labelled import read_labelled, score_labelled
from ntsg.evaluation.pairs import read_pairs, score_pairs
from ntsg.evaluation.protocol import ContextualVectors
from ntsg.evaluation.pseudowords import read_pseudowords, score_pseudowords
from ntsg.evaluation.scores import Score
from ntsg.evaluation.scws import read_scws, score_scws
from ntsg.evaluation.semeval import read_semeval, score_semeval
from ntsg.evaluation.wic import read_wic, score_wic
from ntsg.io.replacement import PathLike


class Task(NamedTuple):
    read: Callable[..., Any]
    score: Callable[..., list[Score]]


SETS = {
    "scws": Task(read_scws, score_scws),
    "wic": Task(read_wic, score_wic),
    "pairs": Task(read_pairs, score_pairs),
    "analogies": Task(read_analogies, score_analogies),
    "semeval": Task(read_semeval, score_semeval),
    "senses": Task(read_labelled, score_labelled),
    "pseudowords": Task(read_pseudowords, score_pseudowords),
    "classification": Task(read_classification, score_classification),
}


def evaluate(model: ContextualVectors, name: str, path: PathLike, **options: Any) -> list[Score]:
    """Read the set at `path`, whose kind is one of `SETS`, and score the model on it.

    The options are the keyword arguments of the set's reader and of its scoring function.
    """
    if name not in SETS:
        raise InputError(f"unknown set {name!r}; choose from {', '.join(SETS)}")
    read, score = SETS[name]
    reading, scoring = _options_for(read, options), _options_for(score, options)
    if unused := sorted(options.keys() - reading.keys() - scoring.keys()):
        raise InputError(f"the set {name!r} has no option {unused[0]!r}")
    return score(model, read(path, **reading), **scoring)


def _options_for(function: Callable[..., Any], options: dict[str, Any]) -> dict[str, Any]:
    return {
        name: options[name]
        for name, parameter in signature(function).parameters.items()
        if parameter.kind is Parameter.KEYWORD_ONLY and name in options
    }
