"""What a user gives to define senses, checked and turned into contexts."""

import re
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from ntsg.backends import Backend
from ntsg.corpus.given import checked_text
from ntsg.parts import Parts
from ntsg.queries.lookup import Lookup, Span, Text
from ntsg.queries.senses import Sense
from ntsg.senses.definition import Evidence
from ntsg.senses.inventory import NONE_NAME, Entry

Example = Text | tuple[Text, Span] | Sense | int
Definitions = Mapping[str, Mapping[str, Iterable[Example]]]

MOST_SENSES, LONGEST_NAME = 100, 100
LONGEST_ENDING = 3  # characters that a form may add to its word, as in "cranes" and "banking"


class DefinitionError(ValueError):
    """A mistake in a word's definition. It knows where, so that a file's line can be named."""

    def __init__(self, cause: str, word: str, name: object = None, item: int | None = None) -> None:
        where = f"{word!r:.60}" + ("" if name is None else f", sense {name!r:.60}")
        super().__init__(f"{where}: {cause}")
        self.word, self.name, self.item = word, name, item


class Given(NamedTuple):
    """One word's definition."""

    id: int
    names: list[str]
    evidence: list[Evidence]
    unclaimed: Entry  # its found prototypes that no sense has kept


def key_of(name: str) -> str:
    """A sense's name as one word, for tagged text and for the keys of exports."""
    return re.sub(r"[\s/]+", "_", name)


def read_definition(parts: Parts, backend: Backend, word: str, senses: Any) -> Given:
    lookup = Lookup(parts)
    if (id_ := lookup.find(word)) < 0:
        raise lookup.unknown(word)
    if not isinstance(senses, Mapping) or not 1 <= len(senses) <= MOST_SENSES:
        cure = f'give 1 to {MOST_SENSES} senses by name, as in {{"bird": ["Cranes wade"]}}'
        raise DefinitionError(cure, word)
    _check_names(word, list(senses))

    found, current = parts.inventory.entry(id_, found=True), parts.inventory.entry(id_)
    evidence: list[Evidence] = []
    owners: dict[int | str, str] = {}
    for name, items in senses.items():
        is_one = isinstance(items, str | int | Sense) or _has_span(items)
        if not (items := [items] if is_one else list(items)):
            raise DefinitionError("give it an example or a few cue words, or drop it", word, name)
        kept, examples = [found.take(found.senses[:0])], []
        for place, item in enumerate(items):
            try:
                if not isinstance(item, Sense | int | np.integer):
                    examples.append(_context(lookup, backend, word, item))
                    continue
                label = _label(item)
                kept.append(_kept(label, found, current, parts.inventory.names.get(id_, [])))
                if label in owners:
                    raise ValueError(
                        f"sense {label!r} is kept already, by {owners[label]!r}; "
                        "to split it, give each part examples instead"
                    )
                owners[label] = name
            except ValueError as error:
                raise DefinitionError(str(error), word, name, place) from None
        contexts = np.array(examples, np.float32).reshape(-1, parts.space.size)
        evidence.append(Evidence(contexts, Entry.joined(kept)))

    if any(isinstance(label, str) for label in owners):  # what it had then was the defined senses
        names = parts.inventory.names[id_]
        claimed = np.isin(current.senses, [names.index(n) for n in owners if isinstance(n, str)])
        return Given(id_, list(senses), evidence, current.take(~claimed))
    return Given(id_, list(senses), evidence, found.take(~np.isin(found.senses, list(owners))))


def _check_names(word: str, names: list[Any]) -> None:
    seen: dict[str, str] = {}
    for name in names:
        is_text = isinstance(name, str) and name.isprintable() and len(name) <= LONGEST_NAME
        if not is_text or not re.match(r"[^\W\d_]", name) or name == NONE_NAME:
            cause = (
                f"a name is one line of up to {LONGEST_NAME} characters that begins with a letter"
            )
            raise DefinitionError(f"{cause}, and is not {NONE_NAME!r}", word, name)
        if seen.setdefault(key_of(name), name) != name:
            raise DefinitionError(f"tags would not tell it from {seen[key_of(name)]!r}", word, name)


def _label(item: Any) -> int | str:
    if not isinstance(item, Sense):
        return int(item)
    return item.id if item.name is None else item.name


def _kept(label: int | str, found: Entry, current: Entry, names: list[str]) -> Entry:
    """The prototypes of a found sense by its number, or of a defined one by its name."""
    if isinstance(label, str):
        if label not in names:
            raise ValueError(f"the model has no sense {label!r} of it to keep; give examples")
        return current.take(current.senses == names.index(label))
    if not len(found.senses):
        raise ValueError("the word was not examined, so it has no sense to keep; give examples")
    if not 0 <= label <= found.senses.max():
        raise ValueError(f"no sense {label} was found; the last is {found.senses.max()}")
    return found.take(found.senses == label)


def _has_span(item: Any) -> bool:
    match item:
        case [_, [start, _]]:
            return not isinstance(start, str)
    return False


def _context(lookup: Lookup, backend: Backend, word: str, example: Any) -> np.ndarray:
    text, span = example if _has_span(example) else (example, None)
    text = checked_text(text)
    places = lookup.places([word], [text], [span or _span_of_form(lookup, word, text)])
    if not (context := lookup.parts.space.encode(backend, places)[0]).any():
        raise ValueError(f"the model knows no telling word of {text!r:.60}; write a longer example")
    return context


def _span_of_form(lookup: Lookup, word: str, text: Text) -> Span | None:
    """Where the word stands with an ending, if the text lacks the word itself."""
    form, spans = lookup.form(word) or word, lookup.parts.tokenizer.spans(text)
    forms = [span for span in spans if span[0].startswith(form)]
    shortest = min(forms, key=lambda span: len(span[0]), default=None)
    if shortest and 0 < len(shortest[0]) - len(form) <= LONGEST_ENDING:
        return shortest[1:]
    return None
