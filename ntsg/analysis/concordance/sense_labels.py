"""Which of a word's senses a user means by a number, a name or a `Sense`."""

from ntsg.errors import InputError
from ntsg.model import Model
from ntsg.queries.lookup import Lookup
from ntsg.queries.senses import Sense, branches
from ntsg.senses.inventory import UNMATCHED_NAME


def find_sense(model: Model, word: str, sense: int | str | Sense) -> tuple[int, str | None]:
    """The sense's number, and the label of the sub-sense if `sense` is one.

    A sub-sense has the number of its top-level sense. "None of these" comes after the last sense.
    """
    if word not in model:
        raise InputError(f"the model has no senses of {word!r:.60}; leave sense= (--sense) out")
    inventory, id_ = model.parts.inventory, Lookup(model.parts).find(word)
    count, names = int(inventory.sense_counts[id_]), inventory.names.get(id_, [])
    numbers: dict[object, int] = {UNMATCHED_NAME: count, "none": count, "?": count}
    numbers |= {str(number): number for number in range(count)}
    numbers |= {name: number for number, name in enumerate(names)}
    label = sense.label if isinstance(sense, Sense) else str(sense)
    subsenses = [] if names else [each for each in branches(inventory, id_) if "." in each]
    if label in subsenses:
        if isinstance(sense, float):  # which cannot tell 0.1 from 0.10
            raise InputError(f"give the sub-sense's number as a string: {label!r}")
        return numbers[label.partition(".")[0]], label
    if label not in numbers:
        choices = ", ".join(map(repr, [*(names or range(count)), *subsenses, UNMATCHED_NAME]))
        raise InputError(f"{word!r:.60} has no sense {label!r:.60}; it has {choices}")
    return numbers[label], None
