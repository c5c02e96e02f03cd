"""A user's corrections: the edits of the draft that they stand for, and the model that results."""

import json
from collections.abc import Callable, Iterator, Sequence
from itertools import count
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ntsg.analysis.passages import passage_of
from ntsg.analysis.review import define_senses
from ntsg.arrays import Offsets
from ntsg.corpus.index import Index
from ntsg.definitions.drafts import Draft, as_list
from ntsg.definitions.fitting import DefinedWord
from ntsg.errors import InputError
from ntsg.explore.draft_file import DraftFile
from ntsg.explore.editing import WordTables
from ntsg.explore.words import NEIGHBORS
from ntsg.model import Model
from ntsg.queries.lookup import Lookup
from ntsg.queries.senses import Sense
from ntsg.report.drafts import draft_of, example_text

EXAMPLES, CHECKED = "examples", "checked"  # the draft's keys for chosen uses and for random ones
_CACHED_FITS = 8


class Fit(NamedTuple):
    model: Model  # in which this one word is defined
    word: DefinedWord


class Corrections:
    """The corrections of all words.

    The methods refer to a sense by its title, such as "sense 2". A word's first correction writes
    its senses into the draft, with those titles as their names.
    """

    def __init__(self, model: Model, model_path: Path, index: Index, file: DraftFile) -> None:
        self.file = file
        self._model, self._model_path, self._index = model, model_path, index
        self._lookup = Lookup(model.parts)
        self._by_granularity = {model.granularity: model}
        self._fits: dict[str, Fit] = {}
        if draft := file.read():  # a draft of another model is refused at the start
            draft.definitions(model.parts)

    # What the draft says

    def words(self) -> list[str]:
        return list(draft.tables) if (draft := self.file.read()) else []

    def model_for(self, word: str) -> Model:
        """A model with this word's corrections. It stays the same object until they change."""
        return fit.model if (fit := self.fit(word)) else self.uncorrected(self.file.read())

    def fit(self, word: str) -> Fit | None:
        if not (draft := self.file.read()):
            return None
        with draft.naming_lines():
            return self._fit(draft, word)

    def branches(self, word: str, senses: Sequence[Sense]) -> list[Sequence[Sense]]:
        """For each sense, the found senses that were merged in it, or else its sub-senses."""
        if not (tables := self._tables(self.file.read(), word)):
            return [sense.subsenses for sense in senses]
        found = self._found_senses(word)
        kept = [
            [found[str(item)] for item in _items(tables[sense.title], "from") if str(item) in found]
            for sense in senses
        ]
        return [own[0].subsenses if len(own) == 1 else own for own in kept]

    def labels_at(
        self, word: str, places: Offsets, keys: Sequence[str] = (EXAMPLES, CHECKED)
    ) -> list[str | None]:
        """The sense that the user has given each of these uses, if any."""
        tables = self._tables(self.file.read(), word)
        labels = {
            text: name
            for name, table in tables.items()
            for key in keys
            for text in _items(table, key)
        }
        if not labels:
            return [None] * len(places)
        return [labels.get(text) for text, _ in self._examples(places)]

    # Changing it

    def rename(self, word: str, sense: str, name: str) -> None:
        self._edit(word, f"naming “{name}”", lambda tables: tables.rename(sense, name))

    def merge(self, word: str, sense: str, into: str) -> None:
        self._edit(word, f"merging “{sense}” into “{into}”", lambda t: t.merge(sense, into))

    def drop(self, word: str, sense: str) -> None:
        def edit(tables: WordTables) -> None:
            if tables.names == [sense]:
                raise InputError("a word keeps at least one sense")
            tables.drop(sense)

        self._edit(word, f"dropping “{sense}”", edit)

    def move_branch(self, word: str, branch: str, into: str) -> None:
        """Split a branch off its sense. It goes to another or, without `into`, to a new one."""
        found = self._found_senses(word)

        def edit(tables: WordTables) -> None:
            holders = [
                (name, item)
                for name in tables.names
                for item in tables.items(name, "from")
                if f"{branch}.".startswith(f"{item}.")
            ]
            if branch not in found or not holders:
                raise InputError(f"no sense includes {branch!r:.60} any more; load the page again")
            name, item = max(holders, key=lambda holder: len(str(holder[1])))  # the nearest
            tables.remove(name, "from", item)
            tables.extend(name, "from", map(_from_item, _without(found[str(item)], branch)))
            if not into:
                tables.add_sense(found[branch].title, ", ".join(found[branch].neighbors))
            tables.extend(into or found[branch].title, "from", [_from_item(found[branch])])

        self._edit(word, f"moving sub-sense {branch}", edit)

    def label(self, word: str, place: int, sense: str, is_new: bool, is_random: bool) -> None:
        """Give one use a sense, in place of any that it was given before."""
        ((text, origin),) = self._examples(np.array([place]))

        def edit(tables: WordTables) -> None:
            # A use that was drawn at random remains a random one when its label is corrected.
            was_random = any(text in tables.items(name, CHECKED) for name in tables.names)
            key = CHECKED if is_random or was_random else EXAMPLES
            if is_new or not tables.names:
                tables.add_sense(sense)
            for name in tables.names:
                for each in (EXAMPLES, CHECKED):
                    if (name, each) != (sense, key):
                        tables.remove(name, each, text)
            tables.extend(sense, key, [text], origin)

        self._edit(word, f"labelling a use “{sense}”", edit)

    def write_model(self) -> Path:
        """Write what `ntsg define` would, beside the original and under a name that is unused."""
        if not (draft := self.file.read()) or not draft.tables:
            raise InputError("there are no corrections yet")
        model = self.uncorrected(draft)
        with draft.naming_lines():
            model = model.with_senses(draft.definitions(model.parts), self._index)
        endings = (f".corrected-{number}.ntsg" for number in count(1))
        paths = map(self._model_path.with_suffix, endings)
        path = next(path for path in paths if not path.exists() and not path.is_symlink())
        model.with_senses(granularity=self._model.granularity).save(path)
        return path

    def _edit(self, word: str, description: str, edit: Callable[[WordTables], None]) -> None:
        if (id_ := self._lookup.find(word)) < 0:
            raise InputError(f"{word!r:.60} is not in the model's vocabulary, so it has no senses")

        def edited(text: str) -> str:
            draft = self.file.read()
            key = self._key(draft, word) or self._model.parts.vocabulary.words[id_]
            tables = WordTables(text or draft_of(self._model, []), key)
            if not tables.names:
                for sense in self.uncorrected(draft).senses(word, NEIGHBORS):
                    if sense.examined:
                        tables.add_sense(sense.title, ", ".join(sense.neighbors))
                        tables.extend(sense.title, "from", [_from_item(sense)])
            edit(tables)
            for name in tables.names:
                if not tables.keys(name):  # its last example or branch has gone to another sense
                    tables.drop(name)
            return tables.text

        self.file.change(f"{word}: {description}", edited, lambda draft: self._fit(draft, word))

    def _fit(self, draft: Draft, word: str) -> Fit | None:
        if (key := self._key(draft, word)) is None:
            return None
        content = json.dumps([draft.model, draft.granularity, key, draft.tables[key]], default=str)
        if fit := self._fits.get(content):
            return fit
        model = self.uncorrected(draft)
        definition = {key: draft.definitions(model.parts)[key]}
        with model.parts.unchanged():
            corrected, (defined,) = define_senses(model, definition, self._index)
        fit = Fit(corrected, defined)
        self._fits = dict([*list(self._fits.items())[-_CACHED_FITS:], (content, fit)])
        return fit

    def uncorrected(self, draft: Draft | None) -> Model:
        """The model at the granularity that the draft's numbers refer to."""
        granularity = (draft and draft.granularity) or self._model.granularity
        if granularity not in self._by_granularity:
            self._by_granularity[granularity] = self._model.with_senses(granularity=granularity)
        return self._by_granularity[granularity]

    def _key(self, draft: Draft | None, word: str) -> str | None:
        """The word as the draft spells it, if it is there."""
        if not draft or (id_ := self._lookup.find(word)) < 0:
            return None
        return next((key for key in draft.tables if self._lookup.find(key) == id_), None)

    def _tables(self, draft: Draft | None, word: str) -> dict[str, dict]:
        return draft.tables[key] if draft and (key := self._key(draft, word)) else {}

    def _found_senses(self, word: str) -> dict[str, Sense]:
        """The senses and all their branches before any correction, by their labels."""
        senses = list(self.uncorrected(self.file.read()).senses(word, NEIGHBORS))
        for sense in senses:
            senses += sense.subsenses
        return {sense.label: sense for sense in senses}

    def _examples(self, places: Offsets) -> Iterator[tuple[str, str]]:
        """Each use's text as a draft has it, and its origin."""
        for excerpt in self._index.excerpts(places):
            yield example_text(passage_of(excerpt, 1.0)), excerpt.origin


def _items(table: dict, key: str) -> list:
    return as_list(table.get(key, []))


def _from_item(sense: Sense) -> int | str:
    """The sense as an item of a draft's `from` list."""
    return sense.label if sense.name or sense.parents else sense.id


def _without(sense: Sense, branch: str) -> Iterator[Sense]:
    """The fewest branches that make up the sense without this one."""
    if branch.startswith(f"{sense.label}."):
        for subsense in sense.subsenses:
            yield from _without(subsense, branch)
    elif branch != sense.label:
        yield sense
