"""SemEval-2013 Task 13, word sense induction (Jurgens and Klapaftis, 2013)."""

import re
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

from ntsg.errors import InputError
from ntsg.evaluation.induction import Target, adjusted_rand_index, group_targets, score_targets
from ntsg.evaluation.occurrences import Occurrence
from ntsg.evaluation.parsing import errors_at, numbered_lines, rating
from ntsg.evaluation.protocol import ContextualVectors
from ntsg.evaluation.scores import Score
from ntsg.io.replacement import PathLike

_OFFSETS = re.compile(r"\d{1,18} \d{1,18}")


def read_semeval(path: PathLike) -> dict[str, Target]:
    """Read the task's folder, or one with all.key beside contexts/. Names are such as "add.v"."""
    key, contexts = Path(path, "keys", "gold", "all.key"), Path(path, "contexts", "xml-format")
    if not key.exists():
        key, contexts = Path(path, "all.key"), Path(path, "contexts")
    instances = dict(pair for file in sorted(contexts.glob("*.xml")) for pair in _instances(file))

    rows = []
    for number, line in numbered_lines(key):
        with errors_at(key, number):
            if len(fields := line.split()) < 3:
                raise InputError("expected a word, an instance and its senses")
            name, instance, *senses = fields
            if instance not in instances:
                raise InputError(f"no instance {instance!r} in {contexts}")
            rows.append((name, instances[instance], _top_sense(senses)))
    return group_targets(rows)


def _instances(file: Path) -> Iterator[tuple[str, Occurrence]]:
    try:
        root = ElementTree.parse(file).getroot()
    except ElementTree.ParseError as error:
        raise InputError(f"{file}, line {error.position[0]}: malformed XML") from None
    except (LookupError, ValueError) as error:  # it declares an encoding that the parser lacks
        raise InputError(f"{file}: {error}") from None
    for instance in root.iter("instance"):
        name, lemma, start, end = (
            instance.get(field, "") for field in ("id", "lemma", "tokenStart", "tokenEnd")
        )
        text = instance.text or ""
        span = (int(start), int(end)) if _OFFSETS.fullmatch(f"{start} {end}") else (0, 0)
        if not (lemma and span[0] < span[1] <= len(text)):
            raise InputError(f"{file}, instance {name!r}: expected a lemma and its offsets")
        yield name, (lemma, text, span)


def _top_sense(senses: list[str]) -> str:
    """The first of the highest rated, among entries of the form "sense/rating" or "sense"."""
    entries = (entry.partition("/") for entry in senses)
    rated = [(sense, rating(weight or "1")) for sense, _, weight in entries]
    top_sense, _ = max(rated, key=lambda pair: pair[1])
    return top_sense


def score_semeval(
    model: ContextualVectors, targets: dict[str, Target], *, intervals: bool = True
) -> list[Score]:
    """The adjusted Rand index between the likeliest sense and the top gold sense, over words."""
    return score_targets(model, "SemEval-2013", targets, {"ARI": adjusted_rand_index}, intervals)
