"""What a user gives to define senses, checked and turned into contexts."""

import re
from collections.abc import Iterable, Mapping
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from ntsg.arrays import Floats, Mask, unit
from ntsg.backends import Backend
from ntsg.definitions.constants import MAX_SUFFIX_LENGTH, MIN_FORM_COSINE, MIN_SHARE
from ntsg.definitions.prototypes import Evidence
from ntsg.errors import InputError
from ntsg.parts import Parts
from ntsg.queries.lookup import Lookup
from ntsg.queries.senses import Sense, branches
from ntsg.senses.inventory import FOUND, UNMATCHED_NAME, Entry, Inventory
from ntsg.sources.objects import checked_text
from ntsg.text import Span, Text


class Checked(NamedTuple):
    """An example that was drawn at random from the word's uses, and then labelled.

    It is used like any other example, but only these count in the estimate of accuracy.
    """

    text: Text
    span: Span | None = None


Example = Text | tuple[Text, Span] | Checked | Sense | int
Definitions = Mapping[str, Mapping[str, Iterable[Example]]]

MAX_SENSES, MAX_NAME_LENGTH = 100, 100
# Such as "2" or "0.1". A longer number is taken as a cue word, because it may be a year.
_SENSE_NUMBER = re.compile(r"[0-9]{1,2}(\.[0-9]+)?")


class DefinitionError(InputError):
    """A mistake in a word's definition. It knows where, so that a file's line can be named."""

    def __init__(self, cause: str, word: str, name: object = None, item: int | None = None) -> None:
        where = f"{word!r:.60}" + ("" if name is None else f", sense {name!r:.60}")
        super().__init__(f"{where}: {cause}")
        self.word, self.name, self.item = word, name, item


class Cues(str):
    """Words that go with a sense. Unlike in an example, none counts as a form of the word."""


class Label(str):
    """A sense to keep, by its name, or by a number such as "0" or "0.1"."""


class Given(NamedTuple):
    """What a user has given for one word, after checking and encoding."""

    id: int
    names: list[str]
    evidence: list[Evidence]
    found: Entry  # the prototypes that training found for it
    unclaimed: Entry  # those of them that no sense has kept
    checked: list[Mask]  # for each sense, which of its examples were drawn at random
    checked_texts: list[Text]


def key_of(name: str) -> str:
    """A sense's name as one word, for tagged text and for the keys of exports."""
    return re.sub(r"[\s/]+", "_", name)


def read_definition(parts: Parts, backend: Backend, word: str, senses: Any) -> Given:
    lookup = Lookup(parts)
    if (id_ := lookup.find(word)) < 0:
        raise lookup.unknown(word)
    if not isinstance(senses, Mapping) or not 1 <= len(senses) <= MAX_SENSES:
        advice = f'give 1 to {MAX_SENSES} senses by name, as in {{"bird": ["Cranes wade"]}}'
        raise DefinitionError(advice, word)
    _check_names(word, list(senses))

    listed = {name: _items_of(word, name, items) for name, items in senses.items()}
    claims: list[_Claim] = []
    examples: dict[str, list[_EncodedExample]] = {name: [] for name in listed}
    for name, items in listed.items():
        for place, item in enumerate(items):
            try:
                if isinstance(item, Sense | Integral | Label):
                    kept = _kept_prototypes(item, id_, parts.inventory)
                    claims.append(_claim(name, kept, claims))
                else:
                    examples[name].append(_encode_example(lookup, backend, word, item))
            except InputError as error:
                raise DefinitionError(str(error), word, name, place) from None

    found, evidence = parts.inventory.entry(id_, found=True), []
    for name, own in examples.items():
        claimed_rows = [_without_claimed_branches(c, claims) for c in claims if c.name == name]
        kept = Entry.concatenate([found.take(slice(0)), *claimed_rows])
        if not own and not kept.prototypes.shares.any():
            raise DefinitionError("other senses keep all its branches; drop it", word, name)
        contexts = np.array([each.context for each in own], np.float32)
        cases = np.array([each.case for each in own], np.int8)
        evidence.append(Evidence(contexts.reshape(-1, parts.space.size), cases, kept))

    claimed = {row.tobytes() for given in evidence for row in given.kept.prototypes.codes}
    unclaimed = np.array([row.tobytes() not in claimed for row in found.prototypes.codes], bool)
    checked = [np.array([each.is_checked for each in own], bool) for own in examples.values()]
    texts = [item.text for items in listed.values() for item in items if isinstance(item, Checked)]
    return Given(id_, list(senses), evidence, found, found.take(unclaimed), checked, texts)


def _items_of(word: str, name: str, items: Any) -> list[Any]:
    is_one = isinstance(items, str | Sense | Checked) or _has_span(items)
    if not (items := [items] if is_one or not isinstance(items, Iterable) else list(items)):
        raise DefinitionError("give it an example or a few cue words, or drop it", word, name)
    return [
        Label(item) if type(item) is str and _SENSE_NUMBER.fullmatch(item) else item
        for item in items
    ]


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


def _kept_prototypes(sense: Any, word: int, inventory: Inventory) -> Entry:
    """The prototypes of a defined sense by its name, or of a found sense or branch by number."""
    label = sense.label if isinstance(sense, Sense) else str(sense)
    if label[:1].isalpha():
        if label not in (names := inventory.names.get(word, [])):
            raise InputError(f"the model has no sense {label!r} of it to keep; give examples")
        current = inventory.entry(word)
        return current.take(current.senses == names.index(label))
    if not len((found := inventory.entry(word, found=True)).senses):
        raise InputError("the word was not examined, so it has no sense to keep; give examples")
    tree, top = branches(inventory, word), label.partition(".")[0]
    if top not in tree:
        raise InputError(f"no sense {label:.20} was found; the last is {found.senses.max()}")
    if label not in tree:
        choices = ", ".join(each for each in tree if each.startswith(f"{top}.")) or "none"
        raise InputError(f"no sub-sense {label:.20} was found; sense {top} has {choices}")
    kept = _subset(found.take(tree[top].members), tree[label].members[tree[top].members])
    if isinstance(sense, Sense) and abs(kept.prototypes.shares.sum() - sense.share) > 1e-4:
        raise InputError(
            "that Sense is of another word, model or granularity; "
            "call with_senses on the model that gave it"
        )
    return kept


class _Claim(NamedTuple):
    """The prototypes of an existing sense, which one of the new senses keeps."""

    name: str  # of the sense that keeps these rows
    entry: Entry
    # The found prototypes among them. One that an earlier definition divided among several senses
    # is not here, since each of those may keep its part.
    whole: frozenset[bytes]


def _claim(name: str, kept: Entry, earlier: list[_Claim]) -> _Claim:
    """Two claims may overlap only if one is a branch of the other."""
    whole = frozenset(map(bytes, kept.prototypes.codes[kept.origins == FOUND]))
    for other in earlier:
        if whole & other.whole and not (whole < other.whole or other.whole < whole):
            raise InputError(
                f"that sense is kept already, by {other.name!r}; "
                "to split it, keep one of its sub-senses, or give each part examples"
            )
    return _Claim(name, kept, whole)


def _without_claimed_branches(claim: _Claim, claims: list[_Claim]) -> Entry:
    """The claim's rows, less the branches that have a claim of their own."""
    taken = {row for other in claims if other.whole < claim.whole for row in other.whole}
    stays = [bytes(row) not in taken for row in claim.entry.prototypes.codes]
    return _subset(claim.entry, np.array(stays, bool))


def _subset(sense: Entry, rows: Mask) -> Entry:
    """Some of a sense's rows. Their residual weights shrink in proportion to their share."""
    if rows.all():
        return sense
    part, shares = sense.take(rows), sense.prototypes.shares
    fraction = shares[rows].sum() / max(shares.sum(), np.float32(MIN_SHARE))
    return part._replace(residual_weights=fraction * part.residual_weights)


def _has_span(item: Any) -> bool:
    match item:
        case [_, [Integral(), Integral()]]:
            return True
    return False


class _EncodedExample(NamedTuple):
    context: Floats
    case: int
    is_checked: bool


def _encode_example(lookup: Lookup, backend: Backend, word: str, example: Any) -> _EncodedExample:
    is_checked = isinstance(example, Checked)
    text, span = example if is_checked or _has_span(example) else (example, None)
    if span is None and not isinstance(text, Cues):
        span = _span_of_form(lookup, word, checked_text(text))
    targets = lookup.targets([word], [text], [span])
    context = lookup.parts.space.encode(backend, targets)[0]
    if not context.any():
        raise InputError(
            f"the model knows no informative word in {text!r:.60}; write a longer example"
        )
    return _EncodedExample(context, int(targets.cases()[0]), is_checked)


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
