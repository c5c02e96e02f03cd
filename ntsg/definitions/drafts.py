"""Reading a draft: the TOML file in which a user edits senses. report/drafts.py writes it."""

import re
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from ntsg.definitions.examples import Checked, Cues, DefinitionError, Example, Label
from ntsg.errors import InputError, UnknownWordError
from ntsg.io.container import crc32
from ntsg.parts import Parts
from ntsg.queries.lookup import Lookup
from ntsg.senses.prototypes import GRANULARITIES
from ntsg.text import Span

KEYS = ("from", "examples", "checked", "cues")
_NUMBERS = """senses' numbers, with a sub-sense's in quotes, as in [1, "0.2"]"""
_MARKED = re.compile(r"\[\[(.+?)\]\]")
_LINE = re.compile(r"at line (\d+)")


def fingerprint(parts: Parts) -> str:
    """A checksum of the found senses, which definitions and granularities leave as they are."""
    inventory = parts.inventory
    return f"{crc32(inventory.prototypes.shares[: inventory.starts[-1]]):08x}"


class Draft:
    """The definitions in a draft file. Every error names its line."""

    def __init__(self, path: Path) -> None:
        try:
            self.path, self.lines = path, path.read_text("utf-8-sig").split("\n")
            self.tables = tomllib.loads("\n".join(self.lines))
        except UnicodeDecodeError as error:
            line = error.object.count(b"\n", 0, error.start) + 1
            raise InputError(f"{path}:{line}: this is not UTF-8; save the file as UTF-8") from None
        except tomllib.TOMLDecodeError as error:
            line = int(found[1]) if (found := _LINE.search(str(error))) else len(self.lines)
            raise InputError(
                f"{path}:{line}: {str(error).partition(' (at ')[0]}. Texts and names with spaces "
                'need "straight quotes", the items of a list need commas between them, '
                "and each sense needs a name of its own"
            ) from None
        self.model: str | None = self.tables.pop("_model", None)
        self.granularity: str | None = self.tables.pop("_granularity", None)
        if self.granularity not in (None, *GRANULARITIES):
            line = next(i for i, text in enumerate(self.lines, 1) if "_granularity" in text)
            raise InputError(
                f"{path}:{line}: _granularity must be one of {', '.join(GRANULARITIES)}"
            )

    def definitions(self, parts: Parts) -> dict[str, dict[str, list[Example]]]:
        definitions: dict[str, dict[str, list[Example]]] = {}
        for word, senses in self.tables.items():
            with self.naming_lines():
                try:
                    Lookup(parts).ids([word])
                except UnknownWordError as error:
                    raise DefinitionError(str(error).partition("' ")[2], word) from None
                if not isinstance(senses, dict) or not all(
                    isinstance(s, dict) for s in senses.values()
                ):
                    raise DefinitionError(f"each sense needs a heading such as [{word}.name]", word)
                definitions[word] = {n: self._items(parts, word, n, t) for n, t in senses.items()}
        return definitions

    @contextmanager
    def naming_lines(self) -> Iterator[None]:
        """Put the file and the line in front of any mistake in a definition."""
        try:
            yield
        except DefinitionError as error:
            raise InputError(f"{self.path}:{self._line_of(error)}: {error}") from None

    def _items(self, parts: Parts, word: str, name: str, table: dict[str, Any]) -> list[Example]:
        for key, value in table.items():
            if key not in KEYS:
                advice = (
                    "quote a name that has a dot"
                    if isinstance(value, dict)
                    else f"use {', '.join(KEYS)}"
                )
                raise _BadKeyError(f"unknown key {key!r}; {advice}", word, name, key)
            kinds = (int, str) if key == "from" else (str,)
            if not all(type(item) in kinds for item in as_list(value)):
                wanted = _NUMBERS if key == "from" else "texts in quotes"
                raise _BadKeyError(f"{key} must be a list of {wanted}", word, name, key)
        kept, examples, checked, cues = (as_list(table.get(key, [])) for key in KEYS)
        if kept and self.model not in (None, fingerprint(parts)):
            cause = "`from` names the senses of another model; draft again from this one"
            raise _BadKeyError(cause, word, name, "from")
        for place, example in enumerate([*examples, *checked], len(kept)):
            if len(_MARKED.findall(example)) > 1:
                cause = "the example has [[brackets]] twice; keep only those around the word"
                raise DefinitionError(cause, word, name, place)
        # The cues become one text without the word itself, so none has a position beside it.
        around = " ".join(cue for cue in cues if parts.tokenizer.words(cue) != [word.lower()])
        return [
            *(Label(item) if isinstance(item, str) else item for item in kept),
            *(text if span is None else (text, span) for text, span in map(_unmarked, examples)),
            *(Checked(*_unmarked(example)) for example in checked),
            *[Cues(around)] * bool(cues),
        ]

    def _line_of(self, error: DefinitionError) -> int:
        """The line of the faulty item or key if it can be told, or else of the table's heading."""
        start = next((i for i, line in enumerate(self.lines) if _is_heading_of(line, error)), 0)
        key, text = getattr(error, "key", None), None
        if error.item is not None:
            table = self.tables[error.word][error.name]
            items = [(key, item) for key in KEYS[:-1] for item in as_list(table.get(key, []))]
            key, text = [*items, ("cues", None)][error.item]
        code = [
            (i, line) for i, line in enumerate(self.lines) if i > start and line.strip()[:1] != "#"
        ]
        if key in ("examples", "checked") and text:
            start = next((i for i, line in code if text[:30] in line), start)
        elif key:
            start = next((i for i, line in code if line.strip(" \t\"'").startswith(key)), start)
        return start + 1


class _BadKeyError(DefinitionError):
    def __init__(self, cause: str, word: str, name: str, key: str) -> None:
        super().__init__(cause, word, name)
        self.key = key


def _is_heading_of(line: str, error: DefinitionError) -> bool:
    with suppress(tomllib.TOMLDecodeError, KeyError, TypeError):
        senses = tomllib.loads(line)[error.word]
        return error.name is None or error.name in senses
    return False


def _unmarked(example: str) -> tuple[str, Span | None]:
    """The example without its [[brackets]], and the span of the word that they marked."""
    if not (found := _MARKED.search(example)):
        return example, None
    text = example[: found.start()] + found[1] + example[found.end() :]
    return text, (found.start(), found.start() + len(found[1]))


def as_list(value: Any) -> list:
    """A key's items. A draft may give a single item without brackets."""
    return value if isinstance(value, list) else [value]
