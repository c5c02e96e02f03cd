"""What a user gives to define senses, checked and turned into contexts."""

import re
from collections.abc import Iterable, Mapping
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from ntsg.arrays import unit
from ntsg.backends import Backend
from ntsg.definitions.constants import MAX_SUFFIX_LENGTH, MIN_FORM_COSINE
from ntsg.definitions.prototypes import Evidence
from ntsg.errors import InputError
from ntsg.parts import Parts
from ntsg.queries.lookup import Lookup
from ntsg.queries.senses import Sense
from ntsg.senses.inventory import UNMATCHED_NAME, Entry, Inventory
from ntsg.sources.objects import checked_text
from ntsg.text import Span, Text

Example = Text | tuple[Text, Span] | Sense | int
Definitions = Mapping[str, Mapping[str, Iterable[Example]]]

MAX_SENSES, MAX_NAME_LENGTH = 100, 100


class DefinitionError(InputError):
    """A mistake in a word's definition. It knows where, so that a file's line can be named."""

    def __init__(self, cause: str, word: str, name: object = None, item: int | None = None) -> None:
        where = f"{word!r:.60}" + ("" if name is None else f", sense {name!r:.60}")
        super().__init__(f"{where}: {cause}")
        self.word, self.name, self.item = word, name, item


class Cues(str):
    """Words that go with a sense. None of them is taken for a form of the word."""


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
    if not isinstance(senses, Mapping) or not 1 <= len(senses) <= MAX_SENSES:
        cure = f'give 1 to {MAX_SENSES} senses by name, as in {{"bird": ["Cranes wade"]}}'
        raise DefinitionError(cure, word)
    _check_names(word, list(senses))

    evidence: list[Evidence] = []
    owners: dict[bytes, str] = {}  # the sense that has kept each whole prototype
    found = parts.inventory.entry(id_, found=True)
    for name, items in senses.items():
        is_one = (
            isinstance(items, str | Sense) or _has_span(items) or not isinstance(items, Iterable)
        )
        if not (items := [items] if is_one else list(items)):
            raise DefinitionError("give it an example or a few cue words, or drop it", word, name)
        kept, examples = [found.take(found.senses[:0])], []
        for place, item in enumerate(items):
            try:
                if isinstance(item, Sense | Integral):
                    kept.append(_kept(item, id_, parts.inventory))
                    _claim(kept[-1], name, owners)
                else:
                    examples.append(_context(lookup, backend, word, item))
            except InputError as error:
                raise DefinitionError(str(error), word, name, place) from None
        contexts = np.array(examples, np.float32).reshape(-1, parts.space.size)
        evidence.append(Evidence(contexts, Entry.concatenate(kept)))

    claimed = {row.tobytes() for given in evidence for row in given.kept.prototypes.codes}
    unclaimed = [row.tobytes() not in claimed for row in found.prototypes.codes]
    return Given(id_, list(senses), evidence, found.take(np.array(unclaimed, bool)))


def _check_names(word: str, names: list[Any]) -> None:
    seen: dict[str, str] = {}
    for name in names:
        is_text = isinstance(name, str) and name.isprintable() and len(name) <= MAX_NAME_LENGTH
        if not is_text or not re.match(r"[^\W\d_]", name) or name == UNMATCHED_NAME:
            cause = (
                f"a name is one line of up to {MAX_NAME_LENGTH} characters "
                "that begins with a letter"
            )
            raise DefinitionError(f"{cause}, and is not {UNMATCHED_NAME!r}", word, name)
        if seen.setdefault(key_of(name), name) != name:
            raise DefinitionError(f"tags would not tell it from {seen[key_of(name)]!r}", word, name)


def _kept(sense: Any, word: int, inventory: Inventory) -> Entry:
    """The prototypes of a defined sense by its name, or of a found one by its number."""
    if isinstance(sense, Sense) and sense.name is not None:
        if sense.name not in (names := inventory.names.get(word, [])):
            raise InputError(f"the model has no sense {sense.name!r} of it to keep; give examples")
        current = inventory.entry(word)
        return current.take(current.senses == names.index(sense.name))
    found, number = inventory.entry(word, found=True), getattr(sense, "id", sense)
    if not len(found.senses):
        raise InputError("the word was not examined, so it has no sense to keep; give examples")
    if not 0 <= number <= found.senses.max():
        raise InputError(f"no sense {number} was found; the last is {found.senses.max()}")
    kept = found.take(found.senses == number)
    if isinstance(sense, Sense) and abs(kept.prototypes.shares.sum() - sense.share) > 1e-4:
        raise InputError(
            "that Sense is of another word, model or granularity; "
            "call with_senses on the model that gave it"
        )
    return kept


def _claim(kept: Entry, name: str, owners: dict[bytes, str]) -> None:
    """Record that a sense keeps these prototypes, and refuse any that another has kept.

    A prototype that an earlier definition divided among several senses may be kept by each.
    """
    whole = kept.prototypes.codes[kept.priors == kept.prototypes.shares]
    for row in map(bytes, whole):
        if row in owners:
            raise InputError(
                f"that sense is kept already, by {owners[row]!r}; "
                "to split it, give each part examples instead"
            )
    owners |= dict.fromkeys(map(bytes, whole), name)


def _has_span(item: Any) -> bool:
    match item:
        case [_, [Integral(), Integral()]]:
            return True
    return False


def _context(lookup: Lookup, backend: Backend, word: str, example: Any) -> np.ndarray:
    text, span = example if _has_span(example) else (example, None)
    if span is None and not isinstance(text, Cues):
        span = _span_of_form(lookup, word, checked_text(text))
    places = lookup.places([word], [text], [span])
    if not (context := lookup.parts.space.encode(backend, places)[0]).any():
        raise InputError(f"the model knows no telling word of {text!r:.60}; write a longer example")
    return context


def _span_of_form(lookup: Lookup, word: str, text: Text) -> Span | None:
    """Where an inflected form of the word stands, if the text lacks the word itself."""
    form, spans = lookup.form(word) or word, lookup.parts.tokenizer.spans(text)
    forms = [span for span in spans if span[0].startswith(form)]
    shortest = min(forms, key=lambda span: len(span[0]), default=None)
    if not shortest or len(spans) == 1 or not 0 < len(shortest[0]) - len(form) <= MAX_SUFFIX_LENGTH:
        return None
    ids = [lookup.find(form), lookup.find(shortest[0])]
    is_related = (
        ids[1] < 0 or np.dot(*unit(lookup.parts.words.rows(np.array(ids)))) > MIN_FORM_COSINE
    )
    return shortest[1:] if is_related else None
