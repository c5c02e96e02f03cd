"""SemEval-2013 Task 13, word sense induction (Jurgens and Klapaftis, 2013)."""

from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

from ntsg.errors import InputError
from ntsg.evaluation.induction import Target, adjusted_rand_index, group_targets, score_targets
from ntsg.evaluation.occurrences import Occurrence
from ntsg.evaluation.parsing import Location, blame, numbered_lines, rating
from ntsg.evaluation.protocol import ContextualVectors
from ntsg.evaluation.scores import Score


def read_semeval(path: Location) -> dict[str, Target]:
    """Read the task's folder, or one with all.key beside contexts/. Names are such as "add.v"."""
    key, contexts = Path(path, "keys", "gold", "all.key"), Path(path, "contexts", "xml-format")
    if not key.exists():
        key, contexts = Path(path, "all.key"), Path(path, "contexts")
    instances = dict(pair for file in sorted(contexts.glob("*.xml")) for pair in _instances(file))

    rows = []
    for number, line in numbered_lines(key):
        with blame(key, number):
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
    for instance in root.iter("instance"):
        name, lemma, start, end = (
            instance.get(field, "") for field in ("id", "lemma", "tokenStart", "tokenEnd")
        )
        text = instance.text or ""
        placed = start.isdecimal() and end.isdecimal() and int(start) < int(end) <= len(text)
        if not (lemma and placed):
            raise InputError(f"{file}, instance {name!r}: expected a lemma and its offsets")
        yield name, (lemma, text, (int(start), int(end)))


def _top_sense(senses: list[str]) -> str:
    """The first of the highest rated, among entries of the form "sense/rating" or "sense"."""
    rated = [entry.partition("/") for entry in senses]
    return max(rated, key=lambda entry: rating(entry[2] or "1"))[0]


def score_semeval(
    model: ContextualVectors, targets: dict[str, Target], *, intervals: bool = True
) -> list[Score]:
    """The adjusted Rand index between the likeliest sense and the top gold sense, over words."""
    return score_targets(model, "SemEval-2013", targets, {"ARI": adjusted_rand_index}, intervals)
